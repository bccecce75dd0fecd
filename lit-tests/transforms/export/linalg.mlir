// RUN: xdsl-opt %s --split-input-file -p convert-anf-to-linalg | filecheck %s

// A product is a named op, a broadcast is an indexing map, and a tuple is flattened.
anf.graph @main(%x: tensor<?x3xf32>, %w: tensor<3x4xf32>, %b: tensor<4xf32>) {
  %p = anf.primitive "MatMul"(%x, %w) : tensor<?x4xf32>
  %y = anf.primitive "Add"(%p, %b) : tensor<?x4xf32>
  %r = anf.make_tuple(%y, %b)
  anf.return %r
}

// CHECK-LABEL: func.func @main(%x: tensor<?x3xf32>, %w: tensor<3x4xf32>, %b: tensor<4xf32>) -> (tensor<?x4xf32>, tensor<4xf32>)
// CHECK:       %[[N:.*]] = tensor.dim %x
// CHECK:       tensor.empty(%[[N]]) : tensor<?x4xf32>
// CHECK:       linalg.matmul ins(%x, %w
// CHECK:       linalg.generic {{.*}}affine_map<(d0, d1) -> (d1)>
// CHECK:       arith.addf
// CHECK:       func.return %{{.*}}, %b

// -----

// Integers lose their sign, and the ops keep it.
anf.graph @main(%u: tensor<2xui8>, %v: tensor<2xui8>, %s: tensor<2xi8>, %t: tensor<2xi8>) {
  %a = anf.primitive "Less"(%u, %v) : tensor<2xi1>
  %b = anf.primitive "Less"(%s, %t) : tensor<2xi1>
  %r = anf.make_tuple(%a, %b)
  anf.return %r
}

// CHECK-LABEL: func.func @main(%u: tensor<2xi8>, %v: tensor<2xi8>, %s
// CHECK:       arith.cmpi ult
// CHECK:       arith.cmpi slt

// -----

// Rank 0 is scalar arithmetic, inside a signature that keeps its tensors.
anf.graph @main(%x: tensor<f32>) {
  %y = anf.primitive "Exp"(%x) : tensor<f32>
  anf.return %y
}

// CHECK-LABEL: func.func @main(%x: tensor<f32>) -> tensor<f32>
// CHECK-NEXT:  %[[X:.*]] = tensor.extract %x[]
// CHECK-NEXT:  %[[Y:.*]] = math.exp %[[X]] : f32
// CHECK-NEXT:  tensor.from_elements %[[Y]]

// -----

// The sign of a zero survives xDSL's own printer.
anf.graph @main() {
  %zeros = anf.constant #anf.tensor<[0.0, -0.0] : tensor<2xf32>>
  anf.return %zeros
}

// CHECK-LABEL: func.func @main() -> tensor<2xf32>
// CHECK:       arith.constant dense<[0, -2147483648]> : tensor<2xi32>
// CHECK:       arith.bitcast
