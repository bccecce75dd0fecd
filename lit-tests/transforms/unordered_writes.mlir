// RUN: not xdsl-opt %s -p 'anf-validate{strict=true}' 2>&1 | filecheck %s
// RUN: xdsl-opt %s -p 'anf-erase-state,anf-thread-state,anf-validate{strict=true}'

// The call writes %w on the monad that %first has. The writes of %v are in order.
// CHECK:     Unordered writes to
// CHECK:     the other is
// CHECK-NOT: Unordered
anf.graph @main(%w: !anf.ref<tensor<f32>>, %v: !anf.ref<tensor<f32>>, %x: tensor<f32>) {
  %u = anf.constant #anf.u
  %first = anf.primitive "Assign"(%w, %x, %u) : tensor<f32>
  %set = anf.closure @set[%w]
  %second = anf.call %set(%x, %u) : tensor<f32>
  %u1 = anf.update_state(%u, %first, %second) : !anf.umonad
  %third = anf.primitive "Assign"(%v, %x, %u1) : tensor<f32>
  %u2 = anf.update_state(%u1, %third) : !anf.umonad
  %fourth = anf.primitive "AssignAdd"(%v, %x, %u2) : tensor<f32>
  anf.return %fourth
}
anf.graph private @set[%w: !anf.ref<tensor<f32>>](%x: tensor<f32>, %u: !anf.umonad) {
  %r = anf.primitive "Assign"(%w, %x, %u) : tensor<f32>
  anf.return %r
}
