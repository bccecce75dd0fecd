// RUN: xdsl-opt %s -p convert-to-anf,anf-validate | filecheck %s

// A contraction of the last axes is a product with a flag, and needs no transpose.
// CHECK-LABEL: anf.graph @main
// CHECK-NOT:   "Transpose"
// CHECK:       %scores = anf.primitive "BatchMatMul"(%q, %k,
func.func @main(%q: tensor<2x3x4xf32>, %k: tensor<2x5x4xf32>) -> tensor<2x3x5xf32> {
  %scores = stablehlo.dot_general %q, %k, batching_dims = [0] x [0], contracting_dims = [2] x [2] : (tensor<2x3x4xf32>, tensor<2x5x4xf32>) -> tensor<2x3x5xf32>
  return %scores : tensor<2x3x5xf32>
}

// Narrow operands are widened first, so that the sum does not wrap around.
// CHECK-LABEL: anf.graph @widening
// CHECK:       "Cast"(%x, {{.*}} : tensor<2x2xi32>
// CHECK:       "MatMul"
func.func @widening(%x: tensor<2x2xi8>) -> tensor<2x2xi32> {
  %y = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : (tensor<2x2xi8>, tensor<2x2xi8>) -> tensor<2x2xi32>
  return %y : tensor<2x2xi32>
}

// Channels move to the front for `Conv2D`, and back.
// CHECK-LABEL: anf.graph @convolution
// CHECK:       "Transpose"(%x, {{.*}} : tensor<1x3x8x8xf32>
// CHECK:       "Transpose"(%w, {{.*}} : tensor<4x3x3x3xf32>
// CHECK:       "Conv2D"{{.*}} : tensor<1x4x4x4xf32>
// CHECK:       %y = anf.primitive "Transpose"
func.func @convolution(%x: tensor<1x8x8x3xf32>, %w: tensor<3x3x3x4xf32>) -> tensor<1x4x4x4xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 2], pad = [[0, 1], [0, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<1x4x4x4xf32>
  return %y : tensor<1x4x4x4xf32>
}

// CHECK-LABEL: anf.graph @spectrum
// CHECK:       anf.primitive "RFFTN"(%x, {{.*}} : tensor<2x5xcomplex<f32>>
func.func @spectrum(%x: tensor<2x8xf32>) -> tensor<2x5xcomplex<f32>> {
  %y = stablehlo.fft %x, type = RFFT, length = [8] : (tensor<2x8xf32>) -> tensor<2x5xcomplex<f32>>
  return %y : tensor<2x5xcomplex<f32>>
}
