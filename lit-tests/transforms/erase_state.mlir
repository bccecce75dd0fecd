// RUN: xdsl-opt %s -p anf-erase-state | filecheck %s

// The old value is copied at its state, above the write, though it is listed below it.
// The new one is read in place. The callee loses its monad, and keeps its effect.
// CHECK:      anf.graph @main(%w: !anf.ref<tensor<f32>>, %x: tensor<f32>) {
// CHECK-NEXT:   %old = anf.primitive "TensorMove"(%w)
// CHECK-NEXT:   %set = anf.primitive "Assign"(%w, %x)
// CHECK-NEXT:   %r = anf.primitive "Sub"(%w, %old)
// CHECK-NEXT:   %log = anf.closure @log
// CHECK-NEXT:   %logged = anf.call %log(%r)
// CHECK-NEXT:   anf.return %r
// CHECK:      anf.graph private @log(%x) {
// CHECK-NEXT:   anf.primitive "Log.v2"(%x) [side_effect_io = true]
anf.graph @main(%w: !anf.ref<tensor<f32>>, %x: tensor<f32>) {
  %u = anf.constant #anf.u
  %set = anf.primitive "Assign"(%w, %x, %u) [side_effect_mem = true] : tensor<f32>
  %old = anf.load(%w, %u) : tensor<f32>
  %u1 = anf.update_state(%u, %set) : !anf.umonad
  %new = anf.load(%w, %u1) : tensor<f32>
  %r = anf.primitive "Sub"(%new, %old) : tensor<f32>
  %io = anf.constant #anf.io
  %log = anf.closure @log
  %logged = anf.call %log(%r, %io)
  %io1 = anf.update_state(%io, %logged) : !anf.iomonad
  %result = anf.depend(%r, %io1) : tensor<f32>
  anf.return %result
}
anf.graph private @log(%x, %io) {
  %done = anf.primitive "Log.v2"(%x, %io)
  anf.return %done
}
