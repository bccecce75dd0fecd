// RUN: xdsl-opt %s -p convert-to-anf,anf-validate | filecheck %s

// Zero points and shifts of zero leave nothing behind.
// CHECK: anf.graph @main
func.func @main(%x: tensor<1x2x3xf32>, %w: tensor<1x3x4xf32>, %c: tensor<i1>) -> tensor<1x2x1xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // CHECK:      %y = anf.primitive "BatchMatMul"(%x, %w,
  %y = tosa.matmul %x, %w, %zero, %zero : (tensor<1x2x3xf32>, tensor<1x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  // CHECK-NEXT: %square = anf.primitive "Mul"(%y, %y)
  %square = tosa.mul %y, %y, %shift : (tensor<1x2x4xf32>, tensor<1x2x4xf32>, tensor<1xi8>) -> tensor<1x2x4xf32>
  // CHECK:      %sum = anf.primitive "ReduceSum"(%square, {{.*}} : tensor<1x2x1xf32>
  %sum = tosa.reduce_sum %square {axis = 2 : i32} : (tensor<1x2x4xf32>) -> tensor<1x2x1xf32>
  // CHECK:      anf.switch(%c,
  // CHECK:      anf.graph private @main.then
  // CHECK:        "Maximum"
  // CHECK:        "Minimum"
  %r = tosa.cond_if %c : tensor<i1> -> tensor<1x2x1xf32> {
    %clamped = tosa.clamp %sum {min_val = 1.0 : f32, max_val = 6.0 : f32} : (tensor<1x2x1xf32>) -> tensor<1x2x1xf32>
    tosa.yield %clamped : tensor<1x2x1xf32>
  } else {
    tosa.yield %sum : tensor<1x2x1xf32>
  }
  return %r : tensor<1x2x1xf32>
}
