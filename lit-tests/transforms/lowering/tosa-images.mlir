// RUN: anf opt %s -p convert-to-anf,anf-validate | filecheck %s

// Channels go first for MindSpore, which pads for itself. A bias of zero is left out.
// CHECK-LABEL: anf.graph @main
// CHECK:         "Transpose"(%x, {{.*}} : tensor<?x3x8x8xf32>
// CHECK:         "Conv2D"{{.*}}group = 3{{.*}} : tensor<?x6x4x4xf32>
// CHECK-NOT:     "Add"
// CHECK:         "AvgPool"{{.*}} : tensor<?x6x2x2xf32>
// CHECK:         %flat = anf.primitive "Reshape"{{.*}} : tensor<?x24xf32>
// CHECK:         %best = anf.primitive "Argmax"(%flat,
func.func @main(%x: tensor<?x8x8x3xf32>, %w: tensor<2x2x3x2xf32>) -> tensor<?xi32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shape = tosa.const_shape {values = dense<[-1, 24]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.depthwise_conv2d %x, %w, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<?x8x8x3xf32>, tensor<2x2x3x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x4x4x6xf32>
  %mean = tosa.avg_pool2d %y, %zero, %zero {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<?x4x4x6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x2x2x6xf32>
  %flat = tosa.reshape %mean, %shape : (tensor<?x2x2x6xf32>, !tosa.shape<2>) -> tensor<?x24xf32>
  %best = tosa.argmax %flat {axis = 1 : i32, nan_mode = PROPAGATE} : (tensor<?x24xf32>) -> tensor<?xi32>
  return %best : tensor<?xi32>
}

// Repeating axes of size 1 is a broadcast.
// CHECK-LABEL: anf.graph @repeat
// CHECK:         %once = anf.primitive "BroadcastTo"(%x,
// CHECK:         %twice = anf.primitive "Tile"(%once,
func.func @repeat(%x: tensor<1x3xf32>) -> tensor<4x3xf32> {
  %counts = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %once = tosa.tile %x, %counts : (tensor<1x3xf32>, !tosa.shape<2>) -> tensor<2x3xf32>
  %twice = tosa.tile %once, %counts : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<4x3xf32>
  return %twice : tensor<4x3xf32>
}

// TOSA rounds and saturates where a Cast would truncate and wrap.
// CHECK-LABEL: anf.graph @to_integers
// CHECK:         "Rint"(%x)
// CHECK:         "Cast"
// CHECK:         "Select"
func.func @to_integers(%x: tensor<3xf32>) -> tensor<3xi8> {
  %y = tosa.cast %x : (tensor<3xf32>) -> tensor<3xi8>
  return %y : tensor<3xi8>
}
