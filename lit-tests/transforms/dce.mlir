// RUN: xdsl-opt %s --split-input-file -p anf-dce | filecheck %s

// A read is renumbered, in a constant tuple and a computed one alike.
// CHECK-LABEL: @slots
// CHECK-NEXT: %fixed = anf.constant (3)
// CHECK-NEXT: %built = anf.make_tuple(%x) : tuple<i64>
// CHECK-NEXT: %t = anf.switch(%c, %fixed, %built) : tuple<i64>
// CHECK-NEXT: %[[ZERO:.*]] = anf.constant 0
// CHECK-NEXT: anf.tuple_getitem(%t, %[[ZERO]])
anf.graph @slots(%c, %x: i64) {
  %fixed = anf.constant (1, (2), 3)
  %one = anf.make_tuple(%x) : tuple<i64>
  %built = anf.make_tuple(%x, %one, %x) : tuple<i64, tuple<i64>, i64>
  %t = anf.switch(%c, %fixed, %built) : tuple<i64, tuple<i64>, i64>
  %two = anf.constant 2
  %r = anf.tuple_getitem(%t, %two) : i64
  anf.return %r
}

// -----
// @other needs the position, so a dead argument becomes zeros of its own type.
// A Ref has no constant: another Ref that is live anyway stands in.
// CHECK-LABEL: @placeholders
// CHECK-NOT:  "Sin"
// CHECK:      %[[ZEROS:.*]] = anf.constant unused #anf.tensor<0.0 : tensor<2x3xf32>>
// CHECK-NEXT: %a = anf.call %ignores(%[[ZEROS]], %w)
anf.graph @placeholders(%c, %x: tensor<2x3xf32>, %w: !anf.ref<tensor<f32>>, %v: !anf.ref<tensor<f32>>) {
  %ignores = anf.closure @ignores
  %other = anf.closure @other
  %dead = anf.primitive "Sin"(%x) : tensor<2x3xf32>
  %a = anf.call %ignores(%dead, %v)
  %s = anf.switch(%c, %ignores, %other)
  %b = anf.call %s(%x, %w)
  %r = anf.make_tuple(%a, %b)
  anf.return %r
}
anf.graph private @ignores(%x: tensor<2x3xf32>, %w: !anf.ref<tensor<f32>>) {
  %one = anf.constant 1
  anf.return %one
}
anf.graph private @other(%x: tensor<2x3xf32>, %w: !anf.ref<tensor<f32>>) {
  %r = anf.primitive "Add"(%x, %w)
  anf.return %r
}

// -----
// A public graph keeps its signature, and nothing can stand in for an unknown size.
// CHECK-LABEL: @irreplaceable
// CHECK: %dead = anf.primitive "Unique"(%x)
// CHECK: anf.call %f(%dead)
// CHECK: anf.graph @ignores(%x: tensor<?xf32>)
anf.graph @irreplaceable(%x: tensor<4xf32>) {
  %dead = anf.primitive "Unique"(%x) : tensor<?xf32>
  %f = anf.closure @ignores
  %r = anf.call %f(%dead)
  anf.return %r
}
anf.graph @ignores(%x: tensor<?xf32>) {
  %one = anf.constant 1
  anf.return %one
}

// -----
// Dead captures and bound arguments go, and so does a partial that binds nothing.
// CHECK-LABEL: @bindings
// CHECK-NEXT: %f = anf.closure @f[%y]
// CHECK-NEXT: %r = anf.call %f(%z)
// CHECK:      anf.graph private @f[%live](%last)
anf.graph @bindings(%x, %y, %z) {
  %f = anf.closure @f[%x, %y]
  %p = anf.partial(%f, %x)
  %r = anf.call %p(%z)
  anf.return %r
}
anf.graph private @f[%dead, %live](%bound, %last) {
  %r = anf.primitive "Add"(%live, %last)
  anf.return %r
}

// -----
// An effect in a dead slot stays, and the return still reaches it.
// CHECK-LABEL: @anchored
// CHECK-NEXT: %printed = anf.primitive "Shout"(%x)
// CHECK-NEXT: %t = anf.make_tuple(%x)
// CHECK:      %[[R:.*]] = anf.depend(%r, %printed)
// CHECK-NEXT: anf.return %[[R]]
anf.graph @anchored(%x) {
  %printed = anf.primitive "Shout"(%x) [side_effect_io = true]
  %t = anf.make_tuple(%x, %printed)
  %zero = anf.constant 0
  %r = anf.tuple_getitem(%t, %zero)
  anf.return %r
}

// -----
// A call that runs only for its effects computes no result.
// CHECK-LABEL: @effects_only
// CHECK:      anf.call %f(%w, %x, %u)
// CHECK:      anf.graph private @store
// CHECK-NOT:  "Sin"
// CHECK:      %set = anf.primitive "Assign"(%w, %x, %u)
// CHECK:      %[[ZERO:.*]] = anf.constant unused #anf.tensor<0.0 : tensor<f32>>
// CHECK-NEXT: anf.depend(%[[ZERO]], %after)
anf.graph @effects_only(%w, %x) {
  %u = anf.constant #anf.u
  %f = anf.closure @store
  %ignored = anf.call %f(%w, %x, %u)
  %after = anf.update_state(%u, %ignored)
  %r = anf.depend(%x, %after)
  anf.return %r
}
anf.graph private @store(%w, %x, %u) {
  %sin = anf.primitive "Sin"(%x) : tensor<f32>
  %set = anf.primitive "Assign"(%w, %x, %u)
  %after = anf.update_state(%u, %set)
  %r = anf.depend(%sin, %after) : tensor<f32>
  anf.return %r
}

// -----
// Each of these is unused, and all but the last two may have an effect.
// CHECK-LABEL: @unused
// CHECK:      anf.primitive "StandardNormal"
// CHECK:      anf.primitive "InplaceAddExt"
// CHECK:      anf.primitive "SelectExtView"
// CHECK:      anf.call %absent(%x)
// CHECK:      anf.call %callback(%x)
// CHECK:      anf.primitive "MapOver"(%noisy, %x)
// CHECK:      anf.primitive "MapOver"(%maker, %x)
// CHECK:      anf.call %threads(%u)
// CHECK-NEXT: anf.primitive "Neg"(%x) {anf.marker = 0 : i64}
// CHECK-NEXT: anf.return %x
// CHECK-NOT:  @quiet
anf.graph @unused(%x, %w: !anf.ref<tensor<2xf32>, inplace>, %callback) {
  %random = anf.primitive "StandardNormal"(%x)
  %written = anf.primitive "InplaceAddExt"(%w, %x)
  %view = anf.primitive "SelectExtView"(%w, %x, %x)
  %absent = anf.closure @absent
  %external = anf.call %absent(%x)
  %unknown = anf.call %callback(%x)
  %noisy = anf.closure @noisy
  %mapped = anf.primitive "MapOver"(%noisy, %x)
  %maker = anf.closure @returns_noisy
  %made = anf.primitive "MapOver"(%maker, %x)
  %u = anf.constant #anf.u
  %threads = anf.closure @threads
  %threaded = anf.call %threads(%u)
  %marked = anf.primitive "Neg"(%x) {anf.marker = 0}
  %quiet = anf.closure @quiet
  %pure = anf.primitive "MapOver"(%quiet, %x)
  %propagates = anf.primitive "Other"(%x) [side_effect_propagate = 1]
  anf.return %x
}
anf.graph private @absent
anf.graph private @noisy(%x) {
  %r = anf.primitive "Print"(%x)
  anf.return %r
}
anf.graph private @returns_noisy() {
  %noisy = anf.closure @noisy
  anf.return %noisy
}
anf.graph private @threads(%untyped_state) {
  %r = anf.primitive "Other"(%untyped_state)
  anf.return %r
}
anf.graph private @quiet(%x) {
  anf.return %x
}

// -----
// A graph inside a constant has escaped, and so has every candidate of a doubt.
// CHECK-LABEL: @escapes
// CHECK: anf.ambiguous "t"(%s, %t)
// CHECK: anf.graph private @g(%ignored)
anf.graph @escapes(%x) {
  %table = anf.constant (@g)
  %s = anf.make_tuple(%x, %table)
  %t = anf.make_tuple(%x, %x)
  %either = anf.ambiguous "t"(%s, %t)
  %zero = anf.constant 0
  %r = anf.tuple_getitem(%either, %zero)
  anf.return %r
}
anf.graph private @g(%ignored) {
  %one = anf.constant 1
  anf.return %one
}

// -----
// Ops of other dialects follow their own traits.
// CHECK-LABEL: @foreign
// CHECK-NEXT: %a, %b = "test.op"(%x)
// CHECK-NEXT: anf.return %x
anf.graph @foreign(%x: i64) {
  %a, %b = "test.op"(%x) : (i64) -> (i64, i64)
  %sum = arith.addi %a, %b : i64
  anf.return %x
}
