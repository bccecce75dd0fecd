// RUN: xdsl-opt %s --split-input-file -p canonicalize | filecheck %s

// CHECK:      anf.graph @tuples
// CHECK-NEXT:   %one = anf.constant 1
// CHECK-NEXT:   %k = anf.constant "b"
// CHECK-NEXT:   %r = anf.make_tuple(%b, %k, %one)
anf.graph @tuples(%a, %b) {
  %one = anf.constant 1
  %last = anf.constant -1
  %unused = anf.primitive "Neg"(%a)
  %t = anf.make_tuple(%unused, %b)
  %x = anf.tuple_getitem(%t, %last)
  %names = anf.constant ("a", "b")
  %k = anf.tuple_getitem(%names, %one)
  %r = anf.make_tuple(%x, %k, %one)
  anf.return %r
}

// CHECK:      anf.graph @functions
// CHECK-NEXT:   %r = anf.call %f(%a, %b, %a)
// CHECK-NEXT:   %kept = anf.partial(%g, %b, %r)
// CHECK-NEXT:   anf.return %kept
anf.graph @functions(%f, %g, %a, %b) {
  %p = anf.partial(%f, %a)
  %q = anf.partial(%p, %b)
  %yes = anf.constant #anf.tensor<true : tensor<i1>>
  %s = anf.switch(%yes, %q, %g)
  %r = anf.call %s(%a)
  %one = anf.constant 1
  %both = anf.make_tuple(%f, %g)
  %layer = anf.switch_layer(%one, %both)
  %inner = anf.partial(%layer, %b)
  %kept = anf.partial(%inner, %r)
  anf.return %kept
}

// Folding is MindSpore's: 7 / 2 is 3, and a tensor wraps around. What fails stays.
// CHECK:      anf.graph @scalars
// CHECK:        %half = anf.constant 3
// CHECK-NEXT:   %fails = anf.primitive "ScalarDiv"(%half, %zero)
// CHECK-NEXT:   %wrapped = anf.constant #anf.tensor<-56 : tensor<i8>>
// CHECK:        %unknown = anf.primitive "Neg"(%hidden)
// CHECK:        %outside = anf.tuple_getitem(%pair, %half)
anf.graph @scalars() {
  %zero = anf.constant 0
  %two = anf.constant 2
  %seven = anf.constant 7
  %half = anf.primitive "ScalarDiv"(%seven, %two)
  %fails = anf.primitive "ScalarDiv"(%half, %zero)
  %small = anf.constant #anf.tensor<100 : tensor<i8>>
  %wrapped = anf.primitive "Add"(%small, %small) : tensor<i8>
  %hidden = anf.constant #anf.tensor<? : tensor<i8>>
  %unknown = anf.primitive "Neg"(%hidden) : tensor<i8>
  %pair = anf.make_tuple(%fails, %wrapped)
  %outside = anf.tuple_getitem(%pair, %half)
  %r = anf.make_tuple(%outside, %unknown)
  anf.return %r
}

// -----

// An effect that loses its last use stays in its place.
// CHECK:      anf.graph @effects
// CHECK-NEXT:   %printed = anf.primitive "Print"(%a, %io)
// CHECK-NEXT:   %called = anf.call %f()
// CHECK-NEXT:   anf.return %a
anf.graph @effects(%a, %f, %io: !anf.iomonad) {
  %zero = anf.constant 0
  %printed = anf.primitive "Print"(%a, %io)
  %after = anf.update_state(%io, %printed)
  %t = anf.make_tuple(%a, %after)
  %x = anf.tuple_getitem(%t, %zero)
  %called = anf.call %f()
  %p = anf.partial(%f, %called)
  %no = anf.constant false
  %s = anf.switch(%no, %p, %x)
  anf.return %s
}

// -----

// A list that another node can change is read when the program says.
// CHECK:      anf.graph @lists
// CHECK:        %x = anf.tuple_getitem(%changed, %zero)
// CHECK-NEXT:   %r = anf.make_tuple(%x, %a, %done)
anf.graph @lists(%a, %f) {
  %zero = anf.constant 0
  %changed = anf.make_tuple(%a) as "make_list"
  %done = anf.call %f(%changed)
  %x = anf.tuple_getitem(%changed, %zero)
  %read = anf.make_tuple(%a) as "make_list"
  %y = anf.tuple_getitem(%read, %zero)
  %r = anf.make_tuple(%x, %y, %done)
  anf.return %r
}

// A marked node is neither rewritten nor removed.
// CHECK:      anf.graph @marked
// CHECK:        %r = anf.call %p() {anf.marker = 0 : i64}
// CHECK-NEXT:   %failed = anf.primitive "Neg"(%a) {anf.marker = 1 : i64}
anf.graph @marked(%a, %f) {
  %zero = anf.constant 0
  %p = anf.partial(%f, %a)
  %r = anf.call %p() {anf.marker = 0}
  %failed = anf.primitive "Neg"(%a) {anf.marker = 1}
  %t = anf.make_tuple(%r, %failed)
  %x = anf.tuple_getitem(%t, %zero)
  anf.return %x
}
