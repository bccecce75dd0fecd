// RUN: xdsl-opt %s --split-input-file -p anf-sink | filecheck %s

// Work for one arm moves into it. Work for both stays.
// CHECK-LABEL: @branch
// CHECK-NEXT:  %both = anf.primitive "Sin"(%x)
// CHECK-NOT:   "Exp"
// CHECK:       anf.graph private @then
// CHECK-NEXT:  %one = anf.primitive "Exp"
// CHECK-NEXT:  "Add"(%both, %one)
anf.graph @branch(%c, %x) {
  %both = anf.primitive "Sin"(%x)
  %one = anf.primitive "Exp"(%x)
  %then = anf.closure @then[%both, %one]
  %else = anf.closure @else[%both]
  %arm = anf.switch(%c, %then, %else)
  %r = anf.call %arm()
  anf.return %r
}
anf.graph private @then[%both, %one]() {
  %r = anf.primitive "Add"(%both, %one)
  anf.return %r
}
anf.graph private @else[%both]() {
  anf.return %both
}

// -----
// So does an argument of the call that only one arm reads.
// CHECK-LABEL: @argument
// CHECK-NOT:   "Exp"
// CHECK:       anf.graph private @reads
// CHECK-NEXT:  "Exp"
anf.graph @argument(%c, %x) {
  %reads = anf.closure @reads
  %ignores = anf.closure @ignores
  %arm = anf.switch(%c, %reads, %ignores)
  %one = anf.primitive "Exp"(%x)
  %r = anf.call %arm(%x, %one)
  anf.return %r
}
anf.graph private @reads(%x, %one) {
  anf.return %one
}
anf.graph private @ignores(%x, %one) {
  anf.return %x
}

// -----
// A switch of values becomes a branch. An effect stays, and so does a read of a Ref that
// would pass a write.
// CHECK-LABEL: @values
// CHECK-NEXT:  %old = anf.primitive "Neg"(%w)
// CHECK-NEXT:  "Assign"
// CHECK-NOT:   "Exp"
// CHECK:       anf.call
// CHECK:       anf.graph private @values.then
// CHECK-NEXT:  "Exp"
anf.graph @values(%c, %x: tensor<f32>, %w: !anf.ref<tensor<f32>>) {
  %old = anf.primitive "Neg"(%w) : tensor<f32>
  %written = anf.primitive "Assign"(%w, %x) : tensor<f32>
  %a = anf.primitive "Exp"(%old) : tensor<f32>
  %r = anf.switch(%c, %a, %written) : tensor<f32>
  anf.return %r
}

// -----
// Nothing moves into a loop: a new arm does the work once, and then enters it.
// CHECK-LABEL: @into_loop
// CHECK-NOT:   "Exp"
// CHECK:       anf.graph private @into_loop.arm
// CHECK-NEXT:  "Exp"
// CHECK:       anf.graph private @again
// CHECK-NOT:   "Exp"
anf.graph @into_loop(%c, %x) {
  %k = anf.primitive "Exp"(%x)
  %again = anf.closure @again[%k, %x]
  %done = anf.closure @done[%x]
  %arm = anf.switch(%c, %again, %done)
  %r = anf.call %arm()
  anf.return %r
}
anf.graph private @again[%k, %x]() {
  %y = anf.primitive "Mul"(%x, %k)
  %again = anf.closure @again[%k, %y]
  %done = anf.closure @done[%y]
  %arm = anf.switch(%y, %again, %done)
  %r = anf.call %arm()
  anf.return %r
}
anf.graph private @done[%x]() {
  anf.return %x
}

// -----
// Each iteration computed an Exp, of which only the last was used. Now the exit does.
// CHECK-LABEL: @out_of_loop
// CHECK:       anf.graph private @body[
// CHECK-NOT:   "Exp"
// CHECK:       anf.graph private @body.arm
// CHECK-NEXT:  "Exp"
// CHECK-NEXT:  anf.closure @exit
anf.graph @out_of_loop(%x) {
  %header = anf.closure @header
  %r = anf.call %header(%x, %x)
  anf.return %r
}
anf.graph private @header(%x, %last) {
  %body = anf.closure @body[%x]
  %exit = anf.closure @exit[%last]
  %arm = anf.switch(%x, %body, %exit)
  %r = anf.call %arm()
  anf.return %r
}
anf.graph private @body[%x]() {
  %last = anf.primitive "Exp"(%x)
  %next = anf.primitive "Decrement"(%x)
  %header = anf.closure @header
  %r = anf.call %header(%next, %last)
  anf.return %r
}
anf.graph private @exit[%last]() {
  anf.return %last
}
