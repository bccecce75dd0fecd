// RUN: xdsl-opt %s --split-input-file -p 'anf-dce{specialize=true}' | filecheck %s
// RUN: xdsl-opt %s --split-input-file -p 'anf-dce{specialize=true max_growth=1}' | filecheck %s --check-prefix=TIGHT
// TIGHT-LABEL: @three_callers
// TIGHT-NOT:   "1_

// Two callers read the sine and share a copy; the third gets the cosine alone.
// CHECK-LABEL: @three_callers
// CHECK:      anf.graph private @pair(%x) {
// CHECK-NEXT:   anf.primitive "[[ONE:Sin|Cos]]"
// CHECK-NEXT:   anf.make_tuple(%{{[a-z]+}})
// CHECK:      anf.graph private @"1_pair"(%x) {
// CHECK-NOT:    "[[ONE]]"
// CHECK:        anf.make_tuple(%{{[a-z]+}})
// CHECK-NOT:  "2_pair"
anf.graph @three_callers(%x, %y) {
  %f = anf.closure @pair
  %zero = anf.constant 0
  %one = anf.constant 1
  %s = anf.call %f(%x)
  %t = anf.call %f(%y)
  %v = anf.call %f(%y)
  %a = anf.tuple_getitem(%s, %zero)
  %b = anf.tuple_getitem(%t, %zero)
  %c = anf.tuple_getitem(%v, %one)
  %r = anf.make_tuple(%a, %b, %c)
  anf.return %r
}
anf.graph private @pair(%x) {
  %sin = anf.primitive "Sin"(%x)
  %cos = anf.primitive "Cos"(%x)
  %t = anf.make_tuple(%sin, %cos)
  anf.return %t
}

// -----
// The demands differ, but a copy would save no work, so none is made.
// CHECK-LABEL: @no_saving
// CHECK-NEXT: %f = anf.closure @swap
// CHECK-NOT:  anf.closure
// CHECK-NOT:  "1_swap"
anf.graph @no_saving(%x, %y) {
  %f = anf.closure @swap
  %zero = anf.constant 0
  %one = anf.constant 1
  %s = anf.call %f(%x, %y)
  %t = anf.call %f(%y, %x)
  %a = anf.tuple_getitem(%s, %zero)
  %b = anf.tuple_getitem(%t, %one)
  %r = anf.make_tuple(%a, %b)
  anf.return %r
}
anf.graph private @swap(%x, %y) {
  %t = anf.make_tuple(%y, %x)
  anf.return %t
}

// -----
// The function that is passed decides whether the other argument is needed.
// CHECK-LABEL: @by_function
// CHECK-NOT: "Exp"
// CHECK:     "Log"
// CHECK:     anf.graph private @"1_apply"
anf.graph @by_function(%x) {
  %apply = anf.closure @apply
  %ignores = anf.closure @ignores
  %uses = anf.closure @uses
  %dead = anf.primitive "Exp"(%x)
  %live = anf.primitive "Log"(%x)
  %a = anf.call %apply(%ignores, %dead)
  %b = anf.call %apply(%uses, %live)
  %r = anf.make_tuple(%a, %b)
  anf.return %r
}
anf.graph private @apply(%f, %x) {
  %r = anf.call %f(%x)
  anf.return %r
}
anf.graph private @ignores(%x) {
  %one = anf.constant 1
  anf.return %one
}
anf.graph private @uses(%x) {
  anf.return %x
}

// -----
// Each copy of a loop calls itself, and carries one value.
// CHECK-LABEL: @loops
// CHECK-DAG: anf.graph private @loop(%n, %{{[ab]}}) {
// CHECK-DAG: anf.graph private @"{{[0-9]}}_loop"(%n, %{{[ab]}}) {
anf.graph @loops(%n, %x) {
  %loop = anf.closure @loop
  %zero = anf.constant 0
  %one = anf.constant 1
  %s = anf.call %loop(%n, %x, %x)
  %t = anf.call %loop(%n, %x, %x)
  %a = anf.tuple_getitem(%s, %zero)
  %b = anf.tuple_getitem(%t, %one)
  %r = anf.make_tuple(%a, %b)
  anf.return %r
}
anf.graph private @loop(%n, %a, %b) {
  %more = anf.closure @more[%n, %a, %b]
  %done = anf.closure @done[%a, %b]
  %s = anf.switch(%n, %more, %done)
  %r = anf.call %s()
  anf.return %r
}
anf.graph private @more[%n, %a, %b]() {
  %fewer = anf.primitive "Decrement"(%n)
  %sin = anf.primitive "Sin"(%a)
  %cos = anf.primitive "Cos"(%b)
  %loop = anf.closure @loop
  %r = anf.call %loop(%fewer, %sin, %cos)
  anf.return %r
}
anf.graph private @done[%a, %b]() {
  %t = anf.make_tuple(%a, %b)
  anf.return %t
}
