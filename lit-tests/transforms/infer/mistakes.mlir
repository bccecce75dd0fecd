// RUN: xdsl-opt %s --split-input-file --verify-diagnostics -p anf-infer | filecheck %s
// A conflict names its node, its source line, the operand types and the calls before it.

anf.graph @matmul_shape(%x: tensor<2x3xf32>, %w: tensor<4x5xf32>) {
  %f = anf.closure @project
  %y = anf.call %f(%x, %w) loc("net.py":15:0)
  anf.return %y
}
anf.graph private @project(%x, %w) {
  %sum = anf.primitive "Add"(%x, %x)
  %y = anf.primitive "MatMul"(%sum, %w) loc("source:return matmul(x + x, w)"("net.py":11:0))
  anf.return %y
}
// CHECK:      MatMul: the inner sizes of [2, 3] and [4, 5] differ
// CHECK-NEXT: node %y = MatMul{{.*}} in graph project, at net.py:11
// CHECK-NEXT: operand types: tensor<2x3xf32>, tensor<4x5xf32>
// CHECK-NEXT: called from node %y = call in graph matmul_shape, at net.py:15

// -----

anf.graph @branch_shapes(%c: tensor<i1>, %x: tensor<2x3xf32>) {
  %whole = anf.closure @whole[%x]
  %summed = anf.closure @summed[%x]
  %f = anf.switch(%c, %whole, %summed)
  %r = anf.call %f() loc("net.py":19:0)
  anf.return %r
}
anf.graph private @whole[%x]() {
  anf.return %x
}
anf.graph private @summed[%x]() {
  %axis = anf.constant 0
  %r = anf.primitive "ReduceSum"(%x, %axis)
  anf.return %r
}
// CHECK:      the branches do not join: tensor<2x3xf32> and tensor<3xf32> differ in rank
// CHECK-NEXT: node %r = call in graph branch_shapes, at net.py:19

// -----

anf.graph @argument_count(%x: tensor<2xf32>, %y: tensor<2xf32>) {
  %f = anf.closure @add3
  %r = anf.call %f(%x, %y) loc("net.py":29:0)
  anf.return %r
}
anf.graph private @add3(%a, %b, %c) {
  anf.return %a
}
// CHECK:      add3 takes 3 arguments, but is given 2
// CHECK-NEXT: node %r = call in graph argument_count, at net.py:29
// CHECK-NEXT: operand types: tensor<2xf32>, tensor<2xf32>

// -----

anf.graph @tuple_index(%x: tensor<2xf32>) {
  %t = anf.make_tuple(%x, %x)
  %f = anf.closure @third
  %r = anf.call %f(%t)
  anf.return %r
}
anf.graph private @third(%t) {
  %two = anf.constant 2
  %e = anf.tuple_getitem(%t, %two) loc("net.py":34:0)
  anf.return %e
}
// CHECK:      TupleGetItem: index 2 is outside the range [-2, 2)
// CHECK-NEXT: node %e = TupleGetItem in graph third, at net.py:34
// CHECK-NEXT: operand types: tuple<tensor<2xf32>, tensor<2xf32>>, i64
// CHECK-NEXT: called from node %r = call in graph tuple_index

// -----

// `while i < n: i = i + x` returns an i32 if it never runs, and else an f32.
anf.graph @loop_dtype(%x: tensor<f32>, %i: tensor<i32>, %n: tensor<i32>) {
  %f = anf.closure @header[%x, %n]
  %r = anf.call %f(%i)
  anf.return %r
}
anf.graph private @header[%x, %n](%i) {
  %more = anf.primitive "S-Prim-Less"(%i, %n) <kind = "DoSignaturePrimitive">
  %body = anf.closure @body[%x, %n, %i]
  %after = anf.closure @after[%i]
  %f = anf.switch(%more, %body, %after)
  %r = anf.call %f() loc("net.py":39:0)
  anf.return %r
}
anf.graph private @body[%x, %n, %i]() {
  %j = anf.primitive "S-Prim-Add"(%i, %x) <kind = "DoSignaturePrimitive">
  %f = anf.closure @header[%x, %n]
  %r = anf.call %f(%j)
  anf.return %r
}
anf.graph private @after[%i]() {
  anf.return %i
}
// CHECK:      the branches do not join: tensor<f32> and tensor<i32> have no common type
// CHECK-NEXT: node %r = call in graph header, at net.py:39
// CHECK-NEXT: called from node %r = call in graph loop_dtype

// -----

anf.graph @call_tensor(%x: tensor<2xf32>) {
  %z = anf.primitive "Mul"(%x, %x)
  %r = anf.call %z(%x) loc("net.py":46:0)
  anf.return %r
}
// CHECK:      a value of type tensor<2xf32> cannot be called
// CHECK-NEXT: node %r = call in graph call_tensor, at net.py:46

// -----

// Every conflict is reported, those of the rewriting evaluators too.
anf.graph @signatures(%x: tensor<2xf32>, %u: tensor<2xui32>, %i: tensor<2xi32>, %w: !anf.ref<tensor<2xi32>>) {
  // CHECK: S-Prim-Add: it takes 2 operands {{.*}}but is given 1
  %0 = anf.primitive "S-Prim-Add"(%x) <kind = "DoSignaturePrimitive">
  // CHECK: S-Prim-Add: there is no implicit cast between Int32 and UInt32
  %1 = anf.primitive "S-Prim-Add"(%u, %i) <kind = "DoSignaturePrimitive">
  // CHECK: S-Prim-Assign: it writes operand 0, which must be a Ref, not tensor<2xf32>
  %2 = anf.primitive "S-Prim-Assign"(%x, %x) <kind = "DoSignaturePrimitive">
  // CHECK: S-Prim-Assign: it writes operand 0, which cannot be cast from Int32 to Float32
  %3 = anf.primitive "S-Prim-Assign"(%w, %x) <kind = "DoSignaturePrimitive">
  %f = anf.closure @callee
  // CHECK: UnpackGraph: it unpacks tuples and dictionaries, not tensor<2xf32>
  %4 = anf.primitive "UnpackGraph"(%f, %x) [need_unpack_args = true]
  // CHECK: UnpackGraph: there is no argument to be the sens
  %5 = anf.primitive "UnpackGraph"(%f) [with_sens_in_args = true]
  // CHECK: UnpackGraph: callee takes 1 argument, but is given 2
  %6 = anf.primitive "UnpackGraph"(%f, %x, %x) [with_sens_in_args = false]
  %keywords = anf.constant #anf.dict<("b"), (1)>
  // CHECK: UnpackGraph: callee has no open parameter b
  %7 = anf.primitive "UnpackGraph"(%f, %keywords) [need_unpack_args = true]
  // CHECK: UnpackGraph: its first operand must be a graph
  %8 = anf.primitive "UnpackGraph"(%x)
  // CHECK: mixed_precision_cast: it takes 2 operands {{.*}}but is given 1
  %9 = anf.primitive "mixed_precision_cast"(%x)
  // CHECK: Switch: tensor<2xf32> cannot be a condition
  %10 = anf.switch(%x, %f, %f)
  anf.return %x
}
anf.graph private @callee(%a) {
  anf.return %a
}
