// RUN: xdsl-opt %s -p anf-freeze --split-input-file | filecheck %s

// A weight that is only read becomes a named constant, and the state goes.
// CHECK:      anf.graph @main(%x: tensor<2xf32>) attributes {flags = {{.*}}frozen_weights{{.*}}fc.bias
// CHECK-NEXT:   %w = anf.constant #anf.tensor<[1.0, 2.0] : tensor<2xf32>> {anf.weight = {{.*}}fc.bias
// CHECK-NEXT:   %y = anf.primitive "Add"(%x, %w)
// CHECK-NEXT:   anf.return %y
anf.graph @main(%x: tensor<2xf32>, %w: !anf.ref<tensor<2xf32>, "fc.bias", parameter>)
    attributes {defaults = #anf.tuple<#anf.tensor<[1.0, 2.0] : tensor<2xf32>>>} {
  %u = anf.constant #anf.u
  %v = anf.load(%w, %u) : tensor<2xf32>
  %y = anf.primitive "Add"(%x, %v) : tensor<2xf32>
  %u1 = anf.update_state(%u, %v) : !anf.umonad
  %r = anf.depend(%y, %u1) : tensor<2xf32>
  anf.return %r
}

// -----

// One that a callee writes stays a parameter, and so does one without data.
// CHECK:      anf.graph @main(%x: tensor<f32>, %count: !anf.ref<{{.*}}>, %empty: !anf.ref<{{.*}}>)
// CHECK-NEXT:   %step = anf.constant #anf.tensor<2.0 : tensor<f32>> {anf.weight
// CHECK:        "AssignAdd"
anf.graph @main(%x: tensor<f32>, %count: !anf.ref<tensor<f32>, "count", parameter>,
    %step: !anf.ref<tensor<f32>, "step", parameter>, %empty: !anf.ref<tensor<f32>, "empty", parameter>)
    attributes {defaults = #anf.tuple<#anf.tensor<0.0 : tensor<f32>>, #anf.tensor<2.0 : tensor<f32>>, #anf.tensor<? : tensor<f32>>>} {
  %both = anf.make_tuple(%count)
  %bump = anf.closure @bump
  %done = anf.call %bump(%both, %step)
  %y = anf.primitive "Add"(%x, %empty) : tensor<f32>
  anf.return %y
}
anf.graph private @bump(%refs, %by) {
  %first = anf.constant 0
  %ref = anf.tuple_getitem(%refs, %first)
  %new = anf.primitive "AssignAdd"(%ref, %by)
  anf.return %new
}

// -----

// `out += x` becomes pure. The Load above the write keeps the old value.
// CHECK:      anf.graph @main(%x: tensor<2xf32>) {
// CHECK-NEXT:   %out = anf.primitive "Exp"(%x) : tensor<2xf32>
// CHECK-NEXT:   anf.constant 1
// CHECK-NEXT:   %[[NEW:.*]] = anf.primitive "AddExt"(%out, %x,
// CHECK-NEXT:   %y = anf.primitive "Sub"(%[[NEW]], %out)
// CHECK-NEXT:   anf.return %y
anf.graph @main(%x: tensor<2xf32>) {
  %u = anf.constant #anf.u
  %out = anf.primitive "Exp"(%x) : !anf.ref<tensor<2xf32>, inplace>
  %old = anf.load(%out, %u) : tensor<2xf32>
  %u1 = anf.update_state(%u, %old) : !anf.umonad
  %ref = anf.primitive "InplaceAddExt"(%out, %x, %u1) : !anf.ref<tensor<2xf32>, inplace>
  %u2 = anf.update_state(%u1, %ref) : !anf.umonad
  %new = anf.load(%out, %u2) : tensor<2xf32>
  %y = anf.primitive "Sub"(%new, %old) : tensor<2xf32>
  %r = anf.depend(%y, %u2) : tensor<2xf32>
  anf.return %r
}

// -----

// `out[1] = x` becomes a Concat. A write to the caller's own tensor stays.
// CHECK:      anf.graph @main
// CHECK-NOT:    View
// CHECK:        "StridedSlice"(%out
// CHECK:        %[[WHOLE:.*]] = anf.primitive "Concat"
// CHECK-NEXT:   "InplaceCopy"(%theirs, %[[WHOLE]])
anf.graph @main(%theirs: !anf.ref<tensor<2x3xf32>, inplace>, %x: tensor<3xf32>) {
  %axis = anf.constant 0
  %index = anf.constant 1
  %out = anf.primitive "Exp"(%theirs) : !anf.ref<tensor<2x3xf32>, inplace>
  %row = anf.primitive "SelectExtView"(%out, %axis, %index) : !anf.ref<tensor<3xf32>, inplace>
  %set = anf.primitive "InplaceCopy"(%row, %x) : !anf.ref<tensor<3xf32>, inplace>
  %copy = anf.primitive "InplaceCopy"(%theirs, %out) : !anf.ref<tensor<2x3xf32>, inplace>
  anf.return %copy
}

// -----

// Only the assertion that is known to hold goes.
// CHECK:      anf.graph @main(%c: tensor<i1>) {
// CHECK-NEXT:   %unknown = anf.primitive "Assert"(%c)
// CHECK-NOT:    Assert
anf.graph @main(%c: tensor<i1>) {
  %true = anf.constant #anf.tensor<true : tensor<i1>>
  %known = anf.primitive "Assert"(%true)
  %unknown = anf.primitive "Assert"(%c)
  anf.return %c
}
