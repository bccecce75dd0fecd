// RUN: xdsl-opt %s --split-input-file -p convert-to-anf,anf-dce,anf-validate | filecheck %s

// A block is a graph. The float that is carried round the loop is dead.
// CHECK:      anf.graph @main(%n: tensor<i32>, %start: tensor<f32>) attributes {anf.function_type = (i32, f32) -> i32}
// CHECK-NOT:    f32
// CHECK:      anf.graph private @main.head(%n: tensor<i32>, %i: tensor<i32>)
// CHECK-NOT:    f32
// CHECK:        anf.switch(%more,
// CHECK-NOT:    f32
// CHECK:        "Add"(%i, %i)
// CHECK-NOT:    f32
// CHECK:      anf.graph private @main.done(%i: tensor<i32>)
func.func @main(%n: i32, %start: f32) -> i32 {
  %one = arith.constant 1 : i32
  cf.br ^head(%one, %start : i32, f32)
^head(%i: i32, %junk: f32):
  %more = arith.cmpi slt, %i, %n : i32
  cf.cond_br %more, ^next, ^done
^next:
  %twice = arith.addi %i, %i : i32
  %waste = arith.mulf %junk, %junk : f32
  cf.br ^head(%twice, %waste : i32, f32)
^done:
  return %i : i32
}

// -----

// A switch picks a layer. An assertion survives, though no result needs it, and every
// arm takes the monad if one does.
// CHECK:      anf.graph @main(%k: tensor<i8>, %ok: tensor<i1>)
// CHECK:        anf.switch_layer
// CHECK:      anf.graph private @main.out(%r: tensor<i8>, %io: !anf.iomonad)
// CHECK:      anf.graph private @main.check({{.*}}, %io: !anf.iomonad)
// CHECK:        "Assert"(%ok, {{.*}}, %io) {{.*}} message = "seven needs ok"
func.func @main(%k: i8, %ok: i1) -> i8 {
  cf.switch %k : i8, [
    default: ^out(%k : i8),
    7: ^check
  ]
^check:
  cf.assert %ok, "seven needs ok"
  cf.br ^out(%k : i8)
^out(%r: i8):
  return %r : i8
}
