// RUN: xdsl-opt %s --split-input-file -p convert-to-anf,anf-validate | filecheck %s

// A sum of products is a matrix product. Starting from zero costs nothing.
// CHECK:      anf.graph @main
// CHECK-NEXT:   %[[NO:.*]] = anf.constant false
// CHECK-NEXT:   %[[YES:.*]] = anf.constant true
// CHECK-NEXT:   %r = anf.primitive "BatchMatMul"(%q, %k, %[[NO]], %[[YES]])
// CHECK-NEXT:   anf.return %r
func.func @main(%q: tensor<2x3x4xf32>, %k: tensor<2x5x4xf32>) -> tensor<2x3x5xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x3x5xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  %r = linalg.generic {
      indexing_maps = [affine_map<(b, i, j, d) -> (b, i, d)>, affine_map<(b, i, j, d) -> (b, j, d)>,
                       affine_map<(b, i, j, d) -> (b, i, j)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%q, %k : tensor<2x3x4xf32>, tensor<2x5x4xf32>) outs(%init : tensor<2x3x5xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %product = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<2x3x5xf32>
  return %r : tensor<2x3x5xf32>
}

// -----

// A reduction that no primitive does loops over its own dimension, a column at a time.
// CHECK:      anf.graph private @main.body
// CHECK:        "Gather"(%t, {{.*}} : tensor<3xi32>
// CHECK:        "BitwiseXor"{{.*}} : tensor<3x1xi32>
func.func @main(%t: tensor<3x4xi32>, %init: tensor<3xi32>) -> tensor<3xi32> {
  %r = linalg.reduce ins(%t : tensor<3x4xi32>) outs(%init : tensor<3xi32>) dimensions = [1]
    (%x: i32, %all: i32) {
      %next = arith.xori %x, %all : i32
      linalg.yield %next : i32
    }
  return %r : tensor<3xi32>
}

// -----

// xDSL gives this form a wrong body, so it is lowered by its name.
// CHECK:      "MaxPool"(%x) {{.*}}kernel_size = (1, 1, 2, 2), strides = (1, 1, 2, 2)
// CHECK-NOT:  %window
func.func @main(%x: tensor<1x1x4x4xf32>, %window: tensor<2x2xf32>, %init: tensor<1x1x2x2xf32>) -> tensor<1x1x2x2xf32> {
  %r = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
      ins(%x, %window : tensor<1x1x4x4xf32>, tensor<2x2xf32>) outs(%init : tensor<1x1x2x2xf32>) -> tensor<1x1x2x2xf32>
  return %r : tensor<1x1x2x2xf32>
}
