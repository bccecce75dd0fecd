// RUN: xdsl-opt %s -p cse,dce,canonicalize | filecheck %s
// xDSL's own passes keep effects, and merge only what is surely equal.

// CHECK-LABEL: @main
anf.graph @main(%x: tensor<2xf32>, %w: !anf.ref<tensor<2xf32>>, %f) {
  // Pure twins merge, and an unused pure node goes.
  // CHECK-NEXT: %a = anf.primitive "Sin"(%x)
  %a = anf.primitive "Sin"(%x) : tensor<2xf32>
  %b = anf.primitive "Sin"(%x) : tensor<2xf32>
  %unused = anf.primitive "Cos"(%x) : tensor<2xf32>

  // An effect is an attribute, a monad operand, an entry in the registry, or a call.
  // CHECK-NEXT: anf.primitive "Shout"(%x)
  // CHECK-NEXT: anf.primitive "Shout"(%x)
  // CHECK-NEXT: anf.constant #anf.u
  // CHECK-NEXT: anf.primitive "Other"(%x, %u)
  // CHECK-NEXT: anf.primitive "StandardNormal"(%x)
  // CHECK-NEXT: anf.call %f(%x)
  %c = anf.primitive "Shout"(%x) [side_effect_io = true]
  %d = anf.primitive "Shout"(%x) [side_effect_io = true]
  %u = anf.constant #anf.u
  %e = anf.primitive "Other"(%x, %u)
  %random = anf.primitive "StandardNormal"(%x)
  %called = anf.call %f(%x)

  // Two reads of a Ref differ if a write lies between them.
  // CHECK-NEXT: %before = anf.primitive "Neg"(%w)
  // CHECK-NEXT: anf.primitive "Assign"(%w, %x)
  // CHECK-NEXT: %after = anf.primitive "Neg"(%w)
  %before = anf.primitive "Neg"(%w) : tensor<2xf32>
  %set = anf.primitive "Assign"(%w, %x)
  %after = anf.primitive "Neg"(%w) : tensor<2xf32>

  // Tensors whose data the dump left out may differ. Those with equal data do not.
  // CHECK-NEXT: %p = anf.constant #anf.tensor<? : tensor<2xf32>>
  // CHECK-NEXT: %q = anf.constant #anf.tensor<? : tensor<2xf32>>
  // CHECK-NEXT: %s = anf.constant #anf.tensor<1.0 : tensor<2xf32>>
  // CHECK-NEXT: anf.make_tuple(%a, %a, %before, %after, %p, %q, %s, %s)
  %p = anf.constant #anf.tensor<? : tensor<2xf32>>
  %q = anf.constant #anf.tensor<? : tensor<2xf32>>
  %s = anf.constant #anf.tensor<1.0 : tensor<2xf32>>
  %t = anf.constant #anf.tensor<1.0 : tensor<2xf32>>
  %r = anf.make_tuple(%a, %b, %before, %after, %p, %q, %s, %t)
  anf.return %r
}
