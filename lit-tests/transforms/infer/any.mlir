// RUN: xdsl-opt %s -p anf-infer | filecheck %s
// MindSpore 2.x accepts branches of different dtypes, and exports the call's type `Any`
// as float64 of unknown rank. That is no conflict, and no fact about what uses it.

// CHECK: %r = anf.call %f(%x, %y) : tensor<*xf64>
// CHECK: anf.primitive "MatMul"(%r, %y)
builtin.module attributes {anf.entry = @main} {
  anf.graph @main(%c: tensor<i1>, %x: tensor<2x2xf16>, %y: tensor<2x2xf32>) {
    %first = anf.closure @first : !anf.func
    %second = anf.closure @second : !anf.func
    %f = anf.switch(%c, %first, %second) : !anf.func
    %r = anf.call %f(%x, %y) : tensor<*xf64>
    %s = anf.primitive "MatMul"(%r, %y)
    anf.return %s
  }
  anf.graph private @first(%a: tensor<2x2xf16>, %b: tensor<2x2xf32>) {
    anf.return %a
  }
  anf.graph private @second(%a: tensor<2x2xf16>, %b: tensor<2x2xf32>) {
    anf.return %b
  }
}
