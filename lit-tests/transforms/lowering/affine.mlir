// RUN: xdsl-opt %s -p convert-to-anf,anf-validate | filecheck %s

// CHECK:      anf.graph @main(%i: tensor<i64>, %n: tensor<i64>) attributes {anf.function_type = (index, index) -> index}
// CHECK:        "FloorDiv"(%i,
// CHECK:        "Mul"(%n,
// CHECK:        %place = anf.primitive "Add"
func.func @main(%i: index, %n: index) -> index {
  %place = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 2 + s0 * 5)>(%i)[%n]
  return %place : index
}
