// RUN: xdsl-opt %s --split-input-file --verify-diagnostics --parsing-diagnostics | filecheck %s
// The verifier checks form. Whether a program is legal is for anf-validate to say.

// CHECK: @main mentions @nowhere, which is not a graph of this module
anf.graph @main() {
  %f = anf.closure @nowhere
  anf.return %f
}

// -----
// CHECK: @main mentions @inner, which takes 1 captures, not 0
anf.graph @main() {
  %f = anf.closure @inner
  anf.return %f
}
anf.graph private @inner[%x]() {
  anf.return %x
}

// -----
// CHECK: %y is not defined above
anf.graph @main(%x) {
  anf.return %y
}

// -----
// CHECK: anf.make_tuple uses a value that is not defined above it in its graph
anf.graph @main() {
  %t = "anf.make_tuple"(%t) : (i64) -> i64
  anf.return %t
}

// -----
// CHECK: anf.switch cannot take 2 operands
anf.graph @main(%x) {
  %s = anf.switch(%x, %x)
  anf.return %s
}

// -----
// CHECK: Add is not a spelling of Depend
anf.graph @main(%x) {
  %d = anf.depend(%x, %x) as "Add"
  anf.return %d
}

// -----
// CHECK: a primitive has no option colour
anf.graph @main(%x) {
  %d = anf.primitive "Neg"(%x) <colour = 1>
  anf.return %d
}

// -----
// CHECK: tensor<3xf32> takes 12 bytes, not 8
anf.graph @main() {
  %c = anf.constant #anf.tensor<[1.0, 2.0] : tensor<3xf32>>
  anf.return %c
}

// -----
// CHECK: defaults must be tensors, at most one per parameter
anf.graph @main(%w) attributes {defaults = #anf.tuple<1>} {
  anf.return %w
}
