// RUN: xdsl-opt %s -t 'anf-dot{graph=main}' | filecheck %s
// One graph of the picture: the dead node is grey, and the other graph is a stand-in.

anf.graph @main(%x: tensor<2x3xf32>) {
  %junk = anf.primitive "Exp"(%x) : tensor<2x3xf32>
  %f = anf.closure @inner
  %r = anf.call %f(%x)
  anf.return %r
}
anf.graph private @inner(%y) {
  %s = anf.primitive "Abs"(%y)
  anf.return %s
}

// CHECK:      digraph anf {
// CHECK:      label="main";
// CHECK:      n2 [label="%junk = Exp", {{.*}}fillcolor="#e6e6e6"
// CHECK-NEXT: n3 [label="%r = call inner"
// CHECK:      n5 [label="inner", shape=folder
// CHECK-NEXT: n3 -> n5
// CHECK-NEXT: n1 -> n3 [label=" F32[2, 3]"];
// CHECK-NOT:  Abs
