// RUN: anf opt %s -p convert-to-anf,anf-validate | filecheck %s

// Bodies that MindSpore has a primitive for leave no loop.
// CHECK-LABEL: anf.graph @main
// CHECK:         "CumSum"(%x,
// CHECK:         "TensorScatterAdd"
// CHECK:         "Sort"
// CHECK-NOT:   anf.graph private
func.func @main(%x: tensor<4xf32>, %start: tensor<f32>, %at: tensor<4x1xi64>) -> tensor<4xf32> {
  %sums:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%x : tensor<4xf32>) outs(%x, %start : tensor<4xf32>, tensor<f32>) {
  ^bb0(%total: f32, %term: f32):
    %sum = arith.addf %total, %term : f32
    tm_tensor.yield %sum : f32
  } -> tensor<4xf32>, tensor<f32>
  %added = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false) ins(%x, %at : tensor<4xf32>, tensor<4x1xi64>) outs(%sums#0 : tensor<4xf32>) {
  ^bb0(%update: f32, %old: f32):
    %sum = arith.addf %update, %old : f32
    tm_tensor.yield %sum : f32
  } -> tensor<4xf32>
  %sorted = tm_tensor.sort dimension(0) outs(%added : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    %in_order = arith.cmpf oge, %a, %b : f32
    tm_tensor.yield %in_order : i1
  } -> tensor<4xf32>
  return %sorted : tensor<4xf32>
}

// Any other is a loop along the scanned axis only.
// CHECK-LABEL: anf.graph @running_maximum
// CHECK:       anf.graph private @running_maximum.loop
// CHECK:         "Maximum"{{.*}} : tensor<1x3xi32>
func.func @running_maximum(%x: tensor<3x4xi32>, %start: tensor<3xi32>) -> tensor<3x4xi32> {
  %y:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%x : tensor<3x4xi32>) outs(%x, %start : tensor<3x4xi32>, tensor<3xi32>) {
  ^bb0(%best: i32, %term: i32):
    %larger = arith.maxsi %best, %term : i32
    tm_tensor.yield %larger : i32
  } -> tensor<3x4xi32>, tensor<3xi32>
  return %y#0 : tensor<3x4xi32>
}
