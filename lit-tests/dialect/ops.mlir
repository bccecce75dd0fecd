// RUN: xdsl-opt %s | xdsl-opt | filecheck %s
// RUN: xdsl-opt %s --print-op-generic | xdsl-opt | filecheck %s
// Every op survives its custom and its generic form.

// CHECK: anf.graph @main(%x: tensor<3xf32>, %n, %w: !anf.ref<tensor<3xf32>, "w", parameter>) attributes {flags = #anf.dict<("training"), (true)>, defaults = #anf.tuple<#anf.tensor<? : tensor<3xf32>>>} {
anf.graph @main(%x: tensor<3xf32>, %n, %w: !anf.ref<tensor<3xf32>, "w", parameter>)
    attributes {flags = #anf.dict<("training"), (true)>, defaults = #anf.tuple<#anf.tensor<? : tensor<3xf32>>>} {
  // CHECK-NEXT: %one = anf.constant 1
  %one = anf.constant 1
  // CHECK-NEXT: %untyped = anf.constant unused (1, "a") -> !anf.unknown
  %untyped = anf.constant unused (1, "a") -> !anf.unknown
  // CHECK-NEXT: %sum = anf.primitive "ReduceSum"(%x, %one) <prim_type = 2> [keep_dims = false, "odd key" = ["x"]] : tensor<f32>
  %sum = anf.primitive "ReduceSum"(%x, %one) <prim_type = 2> [keep_dims = false, "odd key" = ["x"]] : tensor<f32>
  // CHECK-NEXT: %f = anf.closure @inner[%sum] : !anf.func
  %f = anf.closure @inner[%sum] : !anf.func
  // CHECK-NEXT: %g = anf.closure @absent
  %g = anf.closure @absent
  // CHECK-NEXT: %p = anf.partial(%f, %x)
  %p = anf.partial(%f, %x)
  // CHECK-NEXT: %s = anf.switch(%n, %p, %g)
  %s = anf.switch(%n, %p, %g)
  // CHECK-NEXT: %t = anf.make_tuple(%s, %g) : tuple<!anf.func, !anf.func>
  %t = anf.make_tuple(%s, %g) as "MakeTuple" : tuple<!anf.func, !anf.func>
  // CHECK-NEXT: %l = anf.make_tuple() as "make_list" <kind = "PrimitivePy">
  %l = anf.make_tuple() as "make_list" <kind = "PrimitivePy">
  // CHECK-NEXT: %e = anf.tuple_getitem(%t, %one)
  %e = anf.tuple_getitem(%t, %one)
  // CHECK-NEXT: %layer = anf.switch_layer(%n, %t)
  %layer = anf.switch_layer(%n, %t)
  // CHECK-NEXT: %r = anf.call %layer(%e, %l) {anf.marker = 2 : i64} : i64
  %r = anf.call %layer(%e, %l) {anf.marker = 2} : i64
  // CHECK-NEXT: %u = anf.constant #anf.u
  %u = anf.constant #anf.u
  // CHECK-NEXT: %v = anf.load(%w, %u) : tensor<3xf32>
  %v = anf.load(%w, %u) : tensor<3xf32>
  // CHECK-NEXT: %after = anf.update_state(%u, %v, %r) : !anf.umonad
  %after = anf.update_state(%u, %v, %r) : !anf.umonad
  // CHECK-NEXT: %either = anf.ambiguous "v"(%v, %x)
  %either = anf.ambiguous "v"(%v, %x)
  // CHECK-NEXT: %d = anf.depend(%either, %after)
  %d = anf.depend(%either, %after)
  // CHECK-NEXT: anf.return %d as "Return" <kind = "PrimitivePy">
  anf.return %d as "Return" <kind = "PrimitivePy">
}

// CHECK:      anf.graph private @inner[%captured: tensor<f32>](%y) {
// CHECK-NEXT:   anf.return %captured
anf.graph private @inner[%captured: tensor<f32>](%y) {
  anf.return %captured
}

// CHECK: anf.graph private @absent{{$}}
anf.graph private @absent
