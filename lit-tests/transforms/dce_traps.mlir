// RUN: xdsl-opt %s --split-input-file -p anf-dce | filecheck %s
// Nineteen programs on which MindSpore 1.6's eliminator erases live code (1 to 7), does
// not finish (8 to 11), fails (12 to 16) or leaves dead code (17 to 19).

// 1. A tuple that is indexed once and also used whole keeps every element.
// CHECK-LABEL: @trap1
// CHECK:      %b = anf.primitive "Cos"(%x)
// CHECK-NEXT: %t = anf.make_tuple(%a, %b)
anf.graph @trap1(%x) {
  %a = anf.primitive "Sin"(%x)
  %b = anf.primitive "Cos"(%x)
  %t = anf.make_tuple(%a, %b)
  %zero = anf.constant 0
  %first = anf.tuple_getitem(%t, %zero)
  %all = anf.primitive "AddN"(%t)
  %r = anf.primitive "Add"(%first, %all)
  anf.return %r
}

// -----
// 2. An inner tuple that is used whole stays whole; its dead neighbour goes.
// CHECK-LABEL: @trap2
// CHECK:      %inner = anf.make_tuple(%a, %b)
// CHECK-NEXT: %t = anf.make_tuple(%inner)
anf.graph @trap2(%x) {
  %a = anf.primitive "Sin"(%x)
  %b = anf.primitive "Cos"(%x)
  %inner = anf.make_tuple(%a, %b)
  %c = anf.primitive "Neg"(%x)
  %t = anf.make_tuple(%inner, %c)
  %zero = anf.constant 0
  %first = anf.tuple_getitem(%t, %zero)
  %r = anf.primitive "AddN"(%first)
  anf.return %r
}

// -----
// 3. Demand passes through Depend: %b stays, and only %c goes.
// CHECK-LABEL: @trap3
// CHECK:      %b = anf.primitive "Cos"(%x)
// CHECK-NEXT: %t = anf.make_tuple(%a, %b)
anf.graph @trap3(%x, %u) {
  %a = anf.primitive "Sin"(%x)
  %b = anf.primitive "Cos"(%x)
  %c = anf.primitive "Neg"(%x)
  %t = anf.make_tuple(%a, %b, %c)
  %zero = anf.constant 0
  %one = anf.constant 1
  %first = anf.tuple_getitem(%t, %zero)
  %later = anf.depend(%t, %u)
  %second = anf.tuple_getitem(%later, %one)
  %r = anf.primitive "Add"(%first, %second)
  anf.return %r
}

// -----
// 4. A graph that escapes may be called, so what it reads stays, as does its open parameter.
// CHECK-LABEL: @trap4
// CHECK: %t = anf.make_tuple(%a, %b)
// CHECK: anf.graph private @g(%t, %y)
anf.graph @trap4(%x) {
  %a = anf.primitive "Sin"(%x)
  %b = anf.primitive "Cos"(%x)
  %t = anf.make_tuple(%a, %b)
  %zero = anf.constant 0
  %first = anf.tuple_getitem(%t, %zero)
  %g = anf.closure @g
  %p = anf.partial(%g, %t)
  %r = anf.make_tuple(%first, %p)
  anf.return %r
}
anf.graph private @g(%t, %y) {
  %one = anf.constant 1
  %second = anf.tuple_getitem(%t, %one)
  anf.return %second
}

// -----
// 5. Both arms of a switch come out of one tuple, and both are found.
// CHECK-LABEL: @trap5
// CHECK: anf.graph private @f[%x]()
// CHECK: anf.graph private @g[%t]()
// CHECK: anf.tuple_getitem(%t,
anf.graph @trap5(%c, %x) {
  %a = anf.primitive "Sin"(%x)
  %t = anf.make_tuple(%a)
  %f = anf.closure @f[%x]
  %g = anf.closure @g[%t]
  %p = anf.make_tuple(%f, %g)
  %h = anf.closure @h[%c]
  %r = anf.call %h(%p)
  anf.return %r
}
anf.graph private @h[%c](%p) {
  %zero = anf.constant 0
  %one = anf.constant 1
  %yes = anf.tuple_getitem(%p, %zero)
  %no = anf.tuple_getitem(%p, %one)
  %s = anf.switch(%c, %yes, %no)
  %r = anf.call %s()
  anf.return %r
}
anf.graph private @f[%x]() {
  anf.return %x
}
anf.graph private @g[%t]() {
  %zero = anf.constant 0
  %r = anf.tuple_getitem(%t, %zero)
  anf.return %r
}

// -----
// 6. A loop swaps two functions, so the second is called too.
// CHECK-LABEL: @trap6
// CHECK: %p = anf.make_tuple(%f, %g)
// CHECK: anf.graph private @g[%x]()
// CHECK-NEXT: "Cos"(%x)
anf.graph @trap6(%x) {
  %f = anf.closure @f[%x]
  %g = anf.closure @g[%x]
  %p = anf.make_tuple(%f, %g)
  %loop = anf.closure @loop
  %r = anf.call %loop(%p)
  anf.return %r
}
anf.graph private @loop(%p) {
  %zero = anf.constant 0
  %one = anf.constant 1
  %first = anf.tuple_getitem(%p, %zero)
  %second = anf.tuple_getitem(%p, %one)
  %now = anf.call %first()
  %swapped = anf.make_tuple(%second, %first)
  %loop = anf.closure @loop
  %rest = anf.call %loop(%swapped)
  %r = anf.primitive "Add"(%now, %rest)
  anf.return %r
}
anf.graph private @f[%x]() {
  anf.return %x
}
anf.graph private @g[%x]() {
  %r = anf.primitive "Cos"(%x)
  anf.return %r
}

// -----
// 7. A partial that an uncalled graph mentions keeps its argument for its real call.
// CHECK-LABEL: @trap7
// CHECK:     %a = anf.primitive "Sin"(%x)
// CHECK:     %p = anf.partial(%h, %a)
// CHECK-NOT: @g
anf.graph @trap7(%c, %x) {
  %a = anf.primitive "Sin"(%x)
  %h = anf.closure @h
  %p = anf.partial(%h, %a)
  %r = anf.call %p()
  %g = anf.closure @g[%c, %p]
  %t = anf.make_tuple(%r, %g)
  %zero = anf.constant 0
  %first = anf.tuple_getitem(%t, %zero)
  anf.return %first
}
anf.graph private @h(%a) {
  anf.return %a
}
anf.graph private @g[%c, %p]() {
  %g = anf.closure @g[%c, %p]
  %s = anf.switch(%c, %p, %g)
  %r = anf.call %s()
  anf.return %r
}

// -----
// 8. A shared identity feeds itself, and the analysis still ends.
// CHECK-LABEL: @trap8
// CHECK: %inner = anf.make_tuple(%a)
// CHECK: anf.return %r
anf.graph @trap8(%a) {
  %inner = anf.make_tuple(%a)
  %outer = anf.make_tuple(%inner)
  %id = anf.closure @id
  %zero = anf.constant 0
  %once = anf.call %id(%outer)
  %read = anf.tuple_getitem(%once, %zero)
  %twice = anf.call %id(%read)
  %r = anf.tuple_getitem(%twice, %zero)
  anf.return %r
}
anf.graph private @id(%x) {
  anf.return %x
}

// -----
// 9. A graph that only calls itself goes, with the argument that passed it.
// CHECK-LABEL: @trap9
// CHECK-NEXT: %k = anf.closure @k
// CHECK-NEXT: %r = anf.call %k(%x)
// CHECK-NOT:  @g
anf.graph @trap9(%x) {
  %g = anf.closure @g
  %k = anf.closure @k
  %r = anf.call %k(%g, %x)
  anf.return %r
}
anf.graph private @k(%f, %x) {
  anf.return %x
}
anf.graph private @g() {
  %g = anf.closure @g
  %r = anf.call %g()
  anf.return %r
}

// -----
// 10. A function is returned through recursion and then called; its dead parameter goes.
// CHECK-LABEL: @trap10
// CHECK: %result = anf.call %f()
// CHECK: anf.graph private @f()
anf.graph @trap10(%c, %x) {
  %r = anf.closure @r[%c]
  %f = anf.call %r()
  %result = anf.call %f(%x)
  anf.return %result
}
anf.graph private @r[%c]() {
  %a = anf.closure @a[%c]
  %b = anf.closure @b
  %s = anf.switch(%c, %a, %b)
  %f = anf.call %s()
  anf.return %f
}
anf.graph private @a[%c]() {
  %r = anf.closure @r[%c]
  %f = anf.call %r()
  anf.return %f
}
anf.graph private @b() {
  %f = anf.closure @f
  anf.return %f
}
anf.graph private @f(%ignored) {
  %one = anf.constant 1
  anf.return %one
}

// -----
// 11. Each level calls the one below twice. (test_dce.py has 200 levels.)
// CHECK-LABEL: @trap11
// CHECK: anf.graph private @h1(%k)
// CHECK: anf.graph private @h0(%k)
// CHECK: anf.call %k()
anf.graph @trap11(%x) {
  %f = anf.closure @f[%x]
  %h1 = anf.closure @h1
  %r = anf.call %h1(%f, %x)
  anf.return %r
}
anf.graph private @h1(%k, %junk) {
  %h0 = anf.closure @h0
  %a = anf.call %h0(%k, %junk)
  %b = anf.call %h0(%k, %a)
  %r = anf.primitive "Add"(%a, %b)
  anf.return %r
}
anf.graph private @h0(%k, %junk) {
  %r = anf.call %k(%junk)
  anf.return %r
}
anf.graph private @f[%x](%junk) {
  anf.return %x
}

// -----
// 12. The callee is the result of calling a parameter.
// CHECK-LABEL: @trap12
// CHECK: anf.graph private @h(%k)
// CHECK: %r = anf.call %f()
anf.graph @trap12(%x) {
  %mk = anf.closure @mk
  %h = anf.closure @h
  %r = anf.call %h(%mk, %x)
  anf.return %r
}
anf.graph private @h(%k, %x) {
  %f = anf.call %k()
  %r = anf.call %f(%x)
  anf.return %r
}
anf.graph private @mk() {
  %f = anf.closure @f
  anf.return %f
}
anf.graph private @f(%ignored) {
  %one = anf.constant 1
  anf.return %one
}

// -----
// 13. A callee that a primitive made, or that is a primitive, gets all its arguments.
// CHECK-LABEL: @trap13
// CHECK: %a = anf.call %j(%x, %y)
// CHECK: %b = anf.call %found(%x)
// CHECK: %p = anf.partial(%add, %a)
// CHECK: %r = anf.call %p(%b)
// CHECK: anf.graph private @f(%x, %ignored)
anf.graph @trap13(%x, %y, %env, %key) {
  %f = anf.closure @f
  %j = anf.primitive "J"(%f)
  %a = anf.call %j(%x, %y)
  %found = anf.primitive "EnvironGet"(%env, %key, %y)
  %b = anf.call %found(%x)
  %add = anf.constant #anf.primitive<"Add">
  %p = anf.partial(%add, %a)
  %r = anf.call %p(%b)
  anf.return %r
}
anf.graph private @f(%x, %ignored) {
  anf.return %x
}

// -----
// 14. Tuples of two lengths share an identity. They keep their layouts.
// CHECK-LABEL: @trap14
// CHECK: %short = anf.make_tuple(%a)
// CHECK: %long = anf.make_tuple(%a, %b)
anf.graph @trap14(%a, %b) {
  %id = anf.closure @id
  %zero = anf.constant 0
  %one = anf.constant 1
  %short = anf.make_tuple(%a)
  %long = anf.make_tuple(%a, %b)
  %s = anf.call %id(%short)
  %l = anf.call %id(%long)
  %first = anf.tuple_getitem(%s, %zero)
  %second = anf.tuple_getitem(%l, %one)
  %r = anf.primitive "Add"(%first, %second)
  anf.return %r
}
anf.graph private @id(%x) {
  anf.return %x
}

// -----
// 15. A run-time index keeps all, -1 keeps the last, and a call of `*args` is left alone.
// CHECK-LABEL: @trap15
// CHECK: %any = anf.make_tuple(%a, %b)
// CHECK: %last = anf.make_tuple(%b)
// CHECK: anf.call %f(%p, %q)
// CHECK: anf.graph private @f(%args)
anf.graph @trap15(%a, %b, %i) {
  %any = anf.make_tuple(%a, %b)
  %p = anf.tuple_getitem(%any, %i)
  %last = anf.make_tuple(%a, %b)
  %back = anf.constant -1
  %q = anf.tuple_getitem(%last, %back)
  %f = anf.closure @f
  %r = anf.call %f(%p, %q)
  anf.return %r
}
anf.graph private @f(%args) {
  %one = anf.constant 1
  anf.return %one
}

// -----
// 16. A slot goes from the types too.
// CHECK-LABEL: @trap16
// CHECK: %t = anf.call %f(%x) : tuple<tensor<2xf32>>
// CHECK: %t = anf.make_tuple(%x) : tuple<tensor<2xf32>>
anf.graph @trap16(%x: tensor<2xf32>) {
  %f = anf.closure @f
  %t = anf.call %f(%x) : tuple<tensor<2xf32>, tensor<2xi1>>
  %zero = anf.constant 0
  %r = anf.tuple_getitem(%t, %zero) : tensor<2xf32>
  anf.return %r
}
anf.graph private @f(%x: tensor<2xf32>) {
  %b = anf.primitive "IsNan"(%x) : tensor<2xi1>
  %t = anf.make_tuple(%x, %b) : tuple<tensor<2xf32>, tensor<2xi1>>
  anf.return %t
}

// -----
// 17. The first argument of a call can be dead.
// CHECK-LABEL: @trap17
// CHECK-NOT: "Sin"
// CHECK:     anf.call %f(%b)
// CHECK:     anf.graph private @f(%y)
anf.graph @trap17(%x, %b) {
  %a = anf.primitive "Sin"(%x)
  %f = anf.closure @f
  %r = anf.call %f(%a, %b)
  anf.return %r
}
anf.graph private @f(%ignored, %y) {
  anf.return %y
}

// -----
// 18. A value that only feeds itself round a loop is dead.
// CHECK-LABEL: @trap18
// CHECK:     anf.graph private @loop(%n)
// CHECK-NOT: "Mul"
// CHECK:     anf.call %loop(%fewer)
anf.graph @trap18(%n, %x) {
  %loop = anf.closure @loop
  %r = anf.call %loop(%n, %x)
  anf.return %r
}
anf.graph private @loop(%n, %junk) {
  %more = anf.closure @more[%n, %junk]
  %done = anf.closure @done[%n]
  %s = anf.switch(%n, %more, %done)
  %r = anf.call %s()
  anf.return %r
}
anf.graph private @more[%n, %junk]() {
  %one = anf.constant 1
  %fewer = anf.primitive "Sub"(%n, %one)
  %doubled = anf.primitive "Mul"(%junk, %junk)
  %loop = anf.closure @loop
  %r = anf.call %loop(%fewer, %doubled)
  anf.return %r
}
anf.graph private @done[%n]() {
  anf.return %n
}

// -----
// 19. A first-order program is not skipped.
// CHECK-LABEL: @trap19(%a, %b)
// CHECK: anf.call %f(%a)
// CHECK: anf.graph private @f(%x)
anf.graph @trap19(%a, %b) {
  %f = anf.closure @f
  %r = anf.call %f(%a, %b)
  anf.return %r
}
anf.graph private @f(%x, %y) {
  anf.return %x
}
