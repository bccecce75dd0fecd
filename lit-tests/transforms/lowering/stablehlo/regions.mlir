// A common region is a primitive, and only another takes a loop.
// RUN: xdsl-opt %s -p convert-to-anf,anf-validate | filecheck %s

// CHECK-LABEL: anf.graph @main
// CHECK:       "ReduceSum"(%x,
// CHECK-NOT:   "Add"
// CHECK:       anf.return
func.func @main(%x: tensor<2x30xf32>) -> tensor<2xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x30xf32>, tensor<f32>) -> tensor<2xf32>
  return %sums : tensor<2xf32>
}

// CHECK-LABEL: anf.graph @argmax
// CHECK:       "ArgMaxWithValue"(%x,
func.func @argmax(%x: tensor<30xf32>) -> tensor<i32> {
  %places = stablehlo.iota dim = 0 : tensor<30xi32>
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %found:2 = stablehlo.reduce(%x init: %lowest), (%places init: %zero) across dimensions = [0] : (tensor<30xf32>, tensor<30xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
   reducer(%a: tensor<f32>, %b: tensor<f32>) (%i: tensor<i32>, %j: tensor<i32>) {
    %0 = stablehlo.compare GT, %a, %b, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %1 = stablehlo.compare NE, %a, %a, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %2 = stablehlo.or %0, %1 : tensor<i1>
    %3 = stablehlo.compare EQ, %a, %b, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %4 = stablehlo.compare LT, %i, %j, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %5 = stablehlo.and %3, %4 : tensor<i1>
    %6 = stablehlo.or %2, %5 : tensor<i1>
    %7 = stablehlo.select %2, %a, %b : tensor<i1>, tensor<f32>
    %8 = stablehlo.select %6, %i, %j : tensor<i1>, tensor<i32>
    stablehlo.return %7, %8 : tensor<f32>, tensor<i32>
  }
  return %found#1 : tensor<i32>
}

// CHECK-LABEL: anf.graph @pooling
// CHECK:       "MaxPool"{{.*}} : tensor<1x3x4x4xf32>
func.func @pooling(%x: tensor<1x8x8x3xf32>) -> tensor<1x4x4x3xf32> {
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %y = "stablehlo.reduce_window"(%x, %lowest) <{window_dimensions = array<i64: 1, 2, 2, 1>, window_strides = array<i64: 1, 2, 2, 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %0 = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %0 : tensor<f32>
  }) : (tensor<1x8x8x3xf32>, tensor<f32>) -> tensor<1x4x4x3xf32>
  return %y : tensor<1x4x4x3xf32>
}

// CHECK-LABEL: anf.graph @cumsum
// CHECK:       %y = anf.primitive "CumSum"(%x,
func.func @cumsum(%x: tensor<30xi32>) -> tensor<30xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %y = "stablehlo.reduce_window"(%x, %zero) <{window_dimensions = array<i64: 30>, padding = dense<[[29, 0]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %0 = stablehlo.add %a, %b : tensor<i32>
    stablehlo.return %0 : tensor<i32>
  }) : (tensor<30xi32>, tensor<i32>) -> tensor<30xi32>
  return %y : tensor<30xi32>
}

// The same function of both elements is a key.
// CHECK-LABEL: anf.graph @sort
// CHECK:       %[[KEY:.*]] = anf.primitive "Abs"(%x)
// CHECK:       "Sort"{{.*}}(%[[KEY]])
// CHECK:       %y = anf.primitive "GatherD"(%x,
func.func @sort(%x: tensor<30xi32>) -> tensor<30xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %0 = stablehlo.abs %a : tensor<i32>
    %1 = stablehlo.abs %b : tensor<i32>
    %2 = stablehlo.compare GT, %0, %1 : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %2 : tensor<i1>
  }) : (tensor<30xi32>) -> tensor<30xi32>
  return %y : tensor<30xi32>
}

// Each step of this loop takes a whole column.
// CHECK-LABEL: anf.graph @parity
// CHECK:       anf.call
// CHECK:       anf.graph private @parity.loop
// CHECK:       anf.call
// CHECK:       "BitwiseXor"{{.*}} : tensor<2xi32>
// CHECK:       anf.call
func.func @parity(%x: tensor<2x30xi32>, %start: tensor<i32>) -> tensor<2xi32> {
  %y = stablehlo.reduce(%x init: %start) applies stablehlo.xor across dimensions = [1] : (tensor<2x30xi32>, tensor<i32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}
