// RUN: xdsl-opt %s --split-input-file -p anf-thread-state | filecheck %s

// A read before a write and a read after it each get a Load. The write, in a callee,
// waits for the node that uses the first.
// CHECK:      anf.graph @main(%w: !anf.ref<tensor<f32>>, %x: tensor<f32>) {
// CHECK-NEXT:   %[[U:.*]] = anf.constant #anf.u
// CHECK-NEXT:   %[[OLD:.*]] = anf.load(%w, %[[U]])
// CHECK-NEXT:   %before = anf.primitive "Neg"(%[[OLD]])
// CHECK:        %u = anf.update_state(%[[U]], %before)
// CHECK-NEXT:   %done = anf.call %set(%w, %x, %u)
// CHECK-NEXT:   %u_1 = anf.update_state(%u, %done)
// CHECK-NEXT:   %[[NEW:.*]] = anf.load(%w, %u_1)
// CHECK-NEXT:   %r = anf.primitive "Add"(%before, %[[NEW]])
// CHECK-NEXT:   anf.return %r
// CHECK:      anf.graph private @set({{.*}}, %u: !anf.umonad) {
// CHECK-NEXT:   %r = anf.primitive "Assign"(%w, %x, %u)
// CHECK-NEXT:   anf.return %r
anf.graph @main(%w: !anf.ref<tensor<f32>>, %x: tensor<f32>) {
  %before = anf.primitive "Neg"(%w) : tensor<f32>
  %set = anf.closure @set
  %done = anf.call %set(%w, %x) : tensor<f32>
  %r = anf.primitive "Add"(%before, %w) : tensor<f32>
  anf.return %r
}
anf.graph private @set(%w: !anf.ref<tensor<f32>>, %x: tensor<f32>) {
  %r = anf.primitive "Assign"(%w, %x) : tensor<f32>
  anf.return %r
}

// -----

// MindSpore passes no monad to a collective, so it waits through its operand.
// CHECK:      %printed = anf.primitive "Print"(%x, %[[IO:.*]]) [
// CHECK-NEXT: %io = anf.update_state(%[[IO]], %printed)
// CHECK-NEXT: %[[LATE:.*]] = anf.depend(%x, %io)
// CHECK-NEXT: %sum = anf.primitive "AllReduce"(%[[LATE]])
anf.graph @main(%x: tensor<f32>) {
  %printed = anf.primitive "Print"(%x) [side_effect_io = true]
  %sum = anf.primitive "AllReduce"(%x) : tensor<f32>
  anf.return %sum
}
