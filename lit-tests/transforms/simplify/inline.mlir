// RUN: xdsl-opt %s --split-input-file -p anf-inline | filecheck %s
// RUN: xdsl-opt %s --split-input-file -p 'anf-inline{max_growth=0}' | filecheck %s --check-prefix=TIGHT

// A closure, a partial, and a function that is passed as an argument.
// CHECK-LABEL: @higher_order
// CHECK-NEXT: %[[ONCE:.*]] = anf.primitive "Select"(%c, %x, %y)
// CHECK-NEXT: %[[TWICE:.*]] = anf.primitive "Select"(%c, %x, %[[ONCE]])
// CHECK-NEXT: anf.return %[[TWICE]]
// CHECK-NOT:  private
anf.graph @higher_order(%c, %x, %y) {
  %pick = anf.closure @pick[%c]
  %f = anf.partial(%pick, %x)
  %twice = anf.closure @twice
  %r = anf.call %twice(%f, %y)
  anf.return %r
}
anf.graph private @twice(%f, %v) {
  %a = anf.call %f(%v)
  %b = anf.call %f(%a)
  anf.return %b
}
anf.graph private @pick[%c](%a, %b) {
  %r = anf.primitive "Select"(%c, %a, %b)
  anf.return %r
}

// -----
// A loop stays a loop, but the one function that it is passed is inlined into it, and what
// that function has bound becomes an argument.
// CHECK-LABEL: @loop
// CHECK:       anf.call %header(%n, %k, %x)
// CHECK:       anf.graph private @header
// CHECK:       anf.graph private @body[%n, %[[K:.*]], %x]() {
// CHECK-NEXT:  "Mul"(%x, %[[K]])
// CHECK:       anf.closure @header
// CHECK-NOT:   @scale
anf.graph @loop(%n, %k, %x) {
  %f = anf.closure @scale[%k]
  %header = anf.closure @header
  %r = anf.call %header(%n, %f, %x)
  anf.return %r
}
anf.graph private @header(%n, %f, %x) {
  %body = anf.closure @body[%n, %f, %x]
  %exit = anf.closure @exit[%x]
  %arm = anf.switch(%n, %body, %exit)
  %r = anf.call %arm()
  anf.return %r
}
anf.graph private @body[%n, %f, %x]() {
  %y = anf.call %f(%x)
  %fewer = anf.primitive "Decrement"(%n)
  %header = anf.closure @header
  %r = anf.call %header(%fewer, %f, %y)
  anf.return %r
}
anf.graph private @exit[%x]() {
  anf.return %x
}
anf.graph private @scale[%k](%v) {
  %r = anf.primitive "Mul"(%v, %k)
  anf.return %r
}

// -----
// The function that a branch gives is called in each arm.
// CHECK-LABEL: @chosen
// CHECK:       anf.switch
// CHECK-NEXT:  anf.call
// CHECK-NEXT:  anf.return
// CHECK-NOT:   anf.call
anf.graph @chosen(%c, %x) {
  %a = anf.closure @gives_sin
  %b = anf.closure @gives_cos
  %arm = anf.switch(%c, %a, %b)
  %f = anf.call %arm()
  %r = anf.call %f(%x)
  anf.return %r
}
anf.graph private @gives_sin() {
  %f = anf.closure @sin
  anf.return %f
}
anf.graph private @gives_cos() {
  %f = anf.closure @cos
  anf.return %f
}
anf.graph private @sin(%x) {
  %r = anf.primitive "Sin"(%x)
  anf.return %r
}
anf.graph private @cos(%x) {
  %r = anf.primitive "Cos"(%x)
  anf.return %r
}

// -----
// Two copies of a generator would draw the same numbers. Its only call is inlined.
// CHECK-LABEL: @generators
// CHECK-COUNT-2: anf.call %shared
// CHECK-NEXT:    "StandardNormal"
// CHECK:         anf.graph private @shared
// CHECK-NOT:     @alone
anf.graph @generators(%shape) {
  %shared = anf.closure @shared
  %alone = anf.closure @alone
  %a = anf.call %shared(%shape)
  %b = anf.call %shared(%shape)
  %c = anf.call %alone(%shape)
  %r = anf.make_tuple(%a, %b, %c)
  anf.return %r
}
anf.graph private @shared(%shape) {
  %r = anf.primitive "StandardNormal"(%shape) [seed = 1]
  anf.return %r
}
anf.graph private @alone(%shape) {
  %r = anf.primitive "StandardNormal"(%shape) [seed = 2]
  anf.return %r
}

// -----
// `max_growth` bounds the copies of a graph that has several callers.
// CHECK-LABEL: @growth
// CHECK-NOT:   anf.call
// TIGHT-LABEL: @growth
// TIGHT-COUNT-2: anf.call %long
anf.graph @growth(%x) {
  %long = anf.closure @long
  %a = anf.call %long(%x)
  %b = anf.call %long(%a)
  anf.return %b
}
anf.graph private @long(%x) {
  %a = anf.primitive "Sin"(%x)
  %b = anf.primitive "Sin"(%a)
  %c = anf.primitive "Sin"(%b)
  %d = anf.primitive "Sin"(%c)
  %e = anf.primitive "Sin"(%d)
  %f = anf.primitive "Sin"(%e)
  %g = anf.primitive "Sin"(%f)
  %h = anf.primitive "Sin"(%g)
  %i = anf.primitive "Sin"(%h)
  anf.return %i
}

// -----
// A graph with an op of another dialect stays whole.
// CHECK-LABEL: @foreign
// CHECK:       anf.call
// CHECK:       "test.op"
anf.graph @foreign(%x: i64) {
  %f = anf.closure @holder
  %r = anf.call %f(%x)
  anf.return %r
}
anf.graph private @holder(%x: i64) {
  "test.op"(%x) : (i64) -> ()
  anf.return %x
}

// -----
// The Depend on the callee is all that orders the second Print after the first.
// CHECK-LABEL: @ordered
// CHECK:       %after = anf.depend(%f, %printed)
// CHECK-NEXT:  anf.call %after(%x)
anf.graph @ordered(%x) {
  %io = anf.constant #anf.io
  %first = anf.primitive "Print"(%x, %io)
  %printed = anf.update_state(%io, %first)
  %f = anf.closure @show
  %after = anf.depend(%f, %printed)
  %r = anf.call %after(%x)
  anf.return %r
}
anf.graph private @show(%x) {
  %r = anf.primitive "Print"(%x)
  anf.return %r
}
