// RUN: xdsl-opt %s --split-input-file -p anf-simplify | filecheck %s

// Inlining shows the constant, that decides the branch, and equal nodes merge.
// CHECK-LABEL: @together
// CHECK-NEXT: %[[SIN:.*]] = anf.primitive "Sin"(%x)
// CHECK-NEXT: %r = anf.primitive "Mul"(%[[SIN]], %[[SIN]])
// CHECK-NEXT: anf.return %r
// CHECK-NOT:  private
anf.graph @together(%x) {
  %two = anf.constant 2
  %sin = anf.constant #anf.primitive<"Sin">
  %f = anf.closure @maybe
  %a = anf.call %f(%two, %sin, %x)
  %b = anf.primitive "Sin"(%x)
  %r = anf.primitive "Mul"(%a, %b)
  anf.return %r
}
anf.graph private @maybe(%n, %f, %x) {
  %one = anf.constant 1
  %c = anf.primitive "ScalarGt"(%n, %one)
  %y = anf.call %f(%x)
  %r = anf.switch(%c, %y, %x)
  anf.return %r
}

// -----
// Equal calls of a pure graph merge, but not across a write. Effects never do.
// CHECK-LABEL: @merging
// CHECK:      %a = anf.call
// CHECK-NEXT: %first = anf.primitive "AssignAdd"
// CHECK-NEXT: %second = anf.primitive "AssignAdd"
// CHECK-NEXT: %c = anf.call
// CHECK-NEXT: anf.make_tuple(%a, %a, %c, %first, %second)
anf.graph @merging(%x: tensor<f32>, %w: !anf.ref<tensor<f32>>) {
  %f = anf.closure @recursive
  %a = anf.call %f(%w) : tensor<f32>
  %b = anf.call %f(%w) : tensor<f32>
  %first = anf.primitive "AssignAdd"(%w, %x) : tensor<f32>
  %second = anf.primitive "AssignAdd"(%w, %x) : tensor<f32>
  %c = anf.call %f(%w) : tensor<f32>
  %r = anf.make_tuple(%a, %b, %c, %first, %second)
  anf.return %r
}
anf.graph private @recursive(%v) {
  %f = anf.closure @recursive
  %inner = anf.call %f(%v)
  %r = anf.primitive "Add"(%inner, %v)
  anf.return %r
}

// -----
// A function that is applied to itself can be inlined without end. The pass stops.
// CHECK-LABEL: @omega
// CHECK:       anf.call
anf.graph @omega() {
  %w = anf.closure @self
  %r = anf.call %w(%w)
  anf.return %r
}
anf.graph private @self(%f) {
  %r = anf.call %f(%f)
  anf.return %r
}
