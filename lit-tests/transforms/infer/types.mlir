// RUN: xdsl-opt %s --split-input-file -p anf-infer | filecheck %s

// Types flow through closures, partials, switches and recursion, to a fixpoint.
anf.graph @main(%x: tensor<2x3xf32>, %n: i64) {
  %loop = anf.closure @loop[%n]
  %zero = anf.constant 0
  %bound = anf.partial(%loop, %zero)
  %r = anf.call %bound(%x)
  anf.return %r
}
anf.graph private @loop[%n](%i, %x) {
  %more = anf.primitive "scalar_lt"(%i, %n)
  %body = anf.closure @body[%n, %i, %x]
  %exit = anf.closure @exit[%i, %x]
  %next = anf.switch(%more, %body, %exit)
  %r = anf.call %next()
  anf.return %r
}
anf.graph private @body[%n, %i, %x]() {
  %one = anf.constant 1
  %j = anf.primitive "ScalarAdd"(%i, %one)
  %y = anf.primitive "Neg"(%x)
  %loop = anf.closure @loop[%n]
  %r = anf.call %loop(%j, %y)
  anf.return %r
}
anf.graph private @exit[%i, %x]() {
  %r = anf.make_tuple(%i, %x)
  anf.return %r
}
// CHECK:      %bound = anf.partial(%loop, %zero) : !anf.func
// CHECK-NEXT: %r = anf.call %bound(%x) : tuple<i64, tensor<2x3xf32>>
// CHECK:      @loop[%n: i64](%i: i64, %x: tensor<2x3xf32>)
// CHECK-NEXT: "scalar_lt"(%i, %n) : i1
// CHECK:      %r = anf.call %loop(%j, %y) : tuple<i64, tensor<2x3xf32>>

// -----

// A graph may be called with different types: each call gets its own result.
anf.graph @main(%x: tensor<2xf32>, %k: tensor<i32>) {
  %f = anf.closure @negate
  %a = anf.call %f(%x)
  %b = anf.call %f(%k)
  %t = anf.make_tuple(%a, %b)
  anf.return %t
}
anf.graph private @negate(%v) {
  %r = anf.primitive "Neg"(%v)
  anf.return %r
}
// CHECK:      %t = anf.make_tuple(%a, %b) : tuple<tensor<2xf32>, tensor<i32>>
// CHECK:      @negate(%v) {
// CHECK-NEXT: "Neg"(%v){{$}}

// -----

// A primitive with no rule keeps its type, or stays unknown. So does a function that
// only it can call.
anf.graph @main(%x: tensor<2xf32>) {
  %f = anf.closure @callback[%x]
  %kept = anf.primitive "Mystery"(%f) : tensor<5xi8>
  %after = anf.primitive "Neg"(%kept)
  %open = anf.primitive "Mystery"(%x)
  %also = anf.primitive "Neg"(%open)
  anf.return %also
}
anf.graph private @callback[%x](%y) {
  %r = anf.primitive "Neg"(%x)
  anf.return %r
}
// CHECK:      "Neg"(%kept) : tensor<5xi8>
// CHECK-NEXT: "Mystery"(%x){{$}}
// CHECK-NEXT: "Neg"(%open){{$}}
// CHECK:      @callback[%x: tensor<2xf32>](%y) {
// CHECK-NEXT: "Neg"(%x) : tensor<2xf32>

// -----

// Sizes that differ join within bounds. What is dead joins with anything.
anf.graph @main(%c: i1, %x: tensor<2xf32>, %y: tensor<5xf32>) {
  %sizes = anf.switch(%c, %x, %y)
  %zero = anf.constant 0 : i32
  %unused = anf.constant unused false
  %dead = anf.constant #anf.problem<"DeadNode">
  %erased = anf.make_tuple(%zero, %unused, %dead)
  %whole = anf.make_tuple(%x, %x, %x)
  %slots = anf.switch(%c, %erased, %whole)
  anf.return %slots
}
// CHECK: anf.switch(%c, %x, %y) : tensor<?xf32, #anf.bounds<(2), (5)>>
// CHECK: anf.make_tuple(%zero, %unused, %dead) : tuple<i32, i1, !anf.problem>
// CHECK: anf.switch(%c, %erased, %whole) : tuple<tensor<2xf32>, tensor<2xf32>, tensor<2xf32>>

// -----

// Constants pass through calls, and a branch that is never taken is not looked at.
anf.graph @main(%x: tensor<6xf32>) {
  %shape = anf.constant (2, 3)
  %yes = anf.constant true
  %good = anf.closure @reshape
  %bad = anf.closure @main
  %f = anf.switch(%yes, %good, %bad)
  %r = anf.call %f(%x, %shape)
  anf.return %r
}
anf.graph private @reshape(%x, %shape) {
  %r = anf.primitive "Reshape"(%x, %shape)
  anf.return %r
}
// CHECK: anf.call %f(%x, %shape) : tensor<2x3xf32>

// -----

// A loop that grows a tensor, or nests a tuple, still ends.
anf.graph @main(%c: i1, %x: tensor<1xf32>) {
  %f = anf.closure @grow[%c]
  %r = anf.call %f(%x, %x)
  anf.return %r
}
anf.graph private @grow[%c](%x, %nest) {
  %again = anf.closure @again[%c]
  %stop = anf.closure @stop
  %f = anf.switch(%c, %again, %stop)
  %r = anf.call %f(%x, %nest)
  anf.return %r
}
anf.graph private @again[%c](%x, %nest) {
  %pair = anf.make_tuple(%x, %x)
  %longer = anf.primitive "Concat"(%pair) [axis = 0]
  %deeper = anf.make_tuple(%nest)
  %f = anf.closure @grow[%c]
  %r = anf.call %f(%longer, %deeper)
  anf.return %r
}
anf.graph private @stop(%x, %nest) {
  anf.return %x
}
// CHECK: anf.call %f(%x, %x) : tensor<?xf32>{{$}}

// -----

// Undetermined spreads, but not through a tuple.
anf.graph @main(%u: !anf.undetermined) {
  %a = anf.primitive "Neg"(%u)
  %t = anf.make_tuple(%a)
  anf.return %t
}
// CHECK:      "Neg"(%u) : !anf.undetermined
// CHECK-NEXT: anf.make_tuple(%a) : tuple<!anf.undetermined>
