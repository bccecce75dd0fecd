// RUN: anf opt %s -p convert-to-anf,anf-validate | filecheck %s

// A grouped convolution is one Conv2D, whatever the batch.
// CHECK-LABEL: anf.graph @main
// CHECK:         "Conv2D"{{.*}}group = 2{{.*}} : tensor<?x6x3x3xf32>
// CHECK-NOT:     "Add"
// CHECK:         anf.return
func.func @main(%x: tensor<?x2x2x5x5xf32>, %w: tensor<2x3x2x3x3xf32>, %n: index) -> tensor<?x2x3x3x3xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty(%n) : tensor<?x2x3x3x3xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x2x3x3x3xf32>) -> tensor<?x2x3x3x3xf32>
  %y = linalg.conv_2d_ngchw_gfchw ins(%x, %w : tensor<?x2x2x5x5xf32>, tensor<2x3x2x3x3xf32>) outs(%zeros : tensor<?x2x3x3x3xf32>) -> tensor<?x2x3x3x3xf32>
  return %y : tensor<?x2x3x3x3xf32>
}

// One along a line has height 1. What the output held is added.
// CHECK-LABEL: anf.graph @line
// CHECK:         "Conv2D"{{.*}} : tensor<1x4x1x3xf32>
// CHECK:         "Add"({{.*}}, %bias)
func.func @line(%x: tensor<1x2x7xf32>, %w: tensor<4x2x3xf32>, %bias: tensor<1x4x3xf32>) -> tensor<1x4x3xf32> {
  %y = linalg.conv_1d_ncw_fcw {strides = dense<2> : vector<1xi64>} ins(%x, %w : tensor<1x2x7xf32>, tensor<4x2x3xf32>) outs(%bias : tensor<1x4x3xf32>) -> tensor<1x4x3xf32>
  return %y : tensor<1x4x3xf32>
}

// MindSpore convolves no integers, so the windows become a matrix.
// CHECK-LABEL: anf.graph @integers
// CHECK-NOT:     "Conv2D"
// CHECK:         "Gather"
// CHECK:         "MatMul"
func.func @integers(%x: tensor<1x7x2xi32>, %w: tensor<3x2x4xi32>, %y0: tensor<1x5x4xi32>) -> tensor<1x5x4xi32> {
  %y = linalg.conv_1d_nwc_wcf ins(%x, %w : tensor<1x7x2xi32>, tensor<3x2x4xi32>) outs(%y0 : tensor<1x5x4xi32>) -> tensor<1x5x4xi32>
  return %y : tensor<1x5x4xi32>
}

// A window as large as the image is a plain reduction.
// CHECK-LABEL: anf.graph @global_pool
// CHECK-NOT:     "Gather"
// CHECK:         "ReduceSum"(%x,
func.func @global_pool(%x: tensor<1x2x3x3xf32>, %window: tensor<3x3xf32>, %y0: tensor<1x2x1x1xf32>) -> tensor<1x2x1x1xf32> {
  %y = linalg.pooling_nchw_sum ins(%x, %window : tensor<1x2x3x3xf32>, tensor<3x3xf32>) outs(%y0 : tensor<1x2x1x1xf32>) -> tensor<1x2x1x1xf32>
  return %y : tensor<1x2x1x1xf32>
}

// Indexing maps that transpose an operand become the product's flag.
// CHECK-LABEL: anf.graph @transposed
// CHECK-NOT:     "Transpose"
// CHECK:         "MatMul"(%x, %w,
func.func @transposed(%x: tensor<2x3xf32>, %w: tensor<4x3xf32>, %y0: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %y = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>] ins(%x, %w : tensor<2x3xf32>, tensor<4x3xf32>) outs(%y0 : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %y : tensor<2x4xf32>
}
