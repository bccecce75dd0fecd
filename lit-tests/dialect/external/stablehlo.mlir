// What is read prints back as it was written, also by way of the generic form.
// RUN: xdsl-opt %s | filecheck %s
// RUN: xdsl-opt %s --print-op-generic | xdsl-opt | filecheck %s

// CHECK: sdy.mesh @mesh = <["x"=2]>
sdy.mesh @mesh = <["x"=2]>

func.func @elementwise(%x: tensor<2xf32>, %p: tensor<2xi1>) {
  // CHECK: %sum = stablehlo.add %x, %x : tensor<2xf32>
  %sum = stablehlo.add %x, %x : tensor<2xf32>
  // CHECK: %half = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xf16>
  %half = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xf16>
  // CHECK: %exp = stablehlo.exponential %x {result_accuracy = #stablehlo.result_accuracy<atol = 1.000000e-03, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<2xf32>
  %exp = stablehlo.exponential %x {result_accuracy = #stablehlo.result_accuracy<atol = 1.000000e-03, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<2xf32>
  // CHECK: %z = stablehlo.complex %x, %x : tensor<2xcomplex<f32>>
  %z = stablehlo.complex %x, %x : tensor<2xcomplex<f32>>
  // CHECK: %less = stablehlo.compare LT, %x, %x, TOTALORDER : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %less = stablehlo.compare LT, %x, %x, TOTALORDER : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  // CHECK: %same = stablehlo.compare EQ, %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %same = stablehlo.compare EQ, %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  // CHECK: %chosen = stablehlo.select %p, %x, %sum : tensor<2xi1>, tensor<2xf32>
  %chosen = stablehlo.select %p, %x, %sum : tensor<2xi1>, tensor<2xf32>
  // CHECK: %coarse = stablehlo.reduce_precision %x, format = e5m10 : tensor<2xf32>
  %coarse = stablehlo.reduce_precision %x, format = e5m10 : tensor<2xf32>
  // CHECK: %c = stablehlo.constant dense<[1, 2]> : tensor<2xui8>
  %c = stablehlo.constant dense<[1, 2]> : tensor<2xui8>
  // CHECK: %zeta = chlo.zeta %x, %x : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  %zeta = chlo.zeta %x, %x : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
  // CHECK: %values, %indices = chlo.top_k(%x, k = 1) : tensor<2xf32> -> (tensor<1xf32>, tensor<1xi32>)
  %values, %indices = chlo.top_k(%x, k = 1) : tensor<2xf32> -> (tensor<1xf32>, tensor<1xi32>)
  // CHECK: %more = chlo.broadcast_compare %x, %x {comparison_direction = #chlo<comparison_direction GT>} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  %more = chlo.broadcast_compare %x, %x {comparison_direction = #chlo<comparison_direction GT>} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  func.return
}

func.func @movement(%x: tensor<2x6xf32>, %s: tensor<f32>, %i: tensor<i32>) {
  // CHECK: %count = stablehlo.iota dim = 0 : tensor<3xi32>
  %count = stablehlo.iota dim = 0 : tensor<3xi32>
  // CHECK: %wide = stablehlo.broadcast_in_dim %s, dims = [] : (tensor<f32>) -> tensor<2xf32>
  %wide = stablehlo.broadcast_in_dim %s, dims = [] : (tensor<f32>) -> tensor<2xf32>
  // CHECK: %padded = stablehlo.pad %x, %s, low = [1, -1], high = [0, 0], interior = [1, 0] : (tensor<2x6xf32>, tensor<f32>) -> tensor<4x5xf32>
  %padded = stablehlo.pad %x, %s, low = [1, -1], high = [0, 0], interior = [1, 0] : (tensor<2x6xf32>, tensor<f32>) -> tensor<4x5xf32>
  // CHECK: %part = stablehlo.slice %x [0:1, 1:6:2] : (tensor<2x6xf32>) -> tensor<1x3xf32>
  %part = stablehlo.slice %x [0:1, 1:6:2] : (tensor<2x6xf32>) -> tensor<1x3xf32>
  // CHECK: %moving = stablehlo.dynamic_slice %x, %i, %i, sizes = [1, 2] : (tensor<2x6xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
  %moving = stablehlo.dynamic_slice %x, %i, %i, sizes = [1, 2] : (tensor<2x6xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
  // CHECK: %pair = stablehlo.tuple %s, %i : tuple<tensor<f32>, tensor<i32>>
  %pair = stablehlo.tuple %s, %i : tuple<tensor<f32>, tensor<i32>>
  // CHECK: %second = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<f32>, tensor<i32>>) -> tensor<i32>
  %second = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<f32>, tensor<i32>>) -> tensor<i32>
  // CHECK: %row = "stablehlo.gather"(%x, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 1, 6>}> : (tensor<2x6xf32>, tensor<i32>) -> tensor<6xf32>
  %row = "stablehlo.gather"(%x, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>, slice_sizes = array<i64: 1, 6>}> : (tensor<2x6xf32>, tensor<i32>) -> tensor<6xf32>
  // CHECK: %placed = sdy.sharding_constraint %x <@mesh, [{"x"}, {?}]> : tensor<2x6xf32>
  %placed = sdy.sharding_constraint %x <@mesh, [{"x"}, {?}]> : tensor<2x6xf32>
  func.return
}

func.func @algebra(%x: tensor<2x3x3xf32>) {
  // CHECK: %product = stablehlo.dot_general %x, %x, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, HIGHEST] : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %product = stablehlo.dot_general %x, %x, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, HIGHEST] : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  // CHECK{LITERAL}: %filtered = stablehlo.convolution(%x, %x) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = [[1, -1]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x1x3xf32>
  %filtered = stablehlo.convolution(%x, %x) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = [[1, -1]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x1x3xf32>
  // CHECK: %spectrum = stablehlo.fft %x, type = RFFT, length = [3] : (tensor<2x3x3xf32>) -> tensor<2x3x2xcomplex<f32>>
  %spectrum = stablehlo.fft %x, type = RFFT, length = [3] : (tensor<2x3x3xf32>) -> tensor<2x3x2xcomplex<f32>>
  // CHECK: %factor = stablehlo.cholesky %x, lower = true : tensor<2x3x3xf32>
  %factor = stablehlo.cholesky %x, lower = true : tensor<2x3x3xf32>
  func.return
}

func.func @regions(%x: tensor<4xf32>, %s: tensor<f32>, %p: tensor<i1>) {
  // CHECK: %total = stablehlo.reduce(%x init: %s) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  %total = stablehlo.reduce(%x init: %s) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  // CHECK: %first, %last = stablehlo.reduce(%x init: %s), (%x init: %total) across dimensions = [0] : (tensor<4xf32>, tensor<4xf32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
  %first, %last = stablehlo.reduce(%x init: %s), (%x init: %total) across dimensions = [0] : (tensor<4xf32>, tensor<4xf32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
   // CHECK: reducer(%a: tensor<f32>, %b: tensor<f32>) (%c: tensor<f32>, %d: tensor<f32>) {
   reducer(%a: tensor<f32>, %b: tensor<f32>) (%c: tensor<f32>, %d: tensor<f32>) {
    // CHECK: stablehlo.return %a, %d : tensor<f32>, tensor<f32>
    stablehlo.return %a, %d : tensor<f32>, tensor<f32>
  }
  func.return
}

func.func @effects(%x: tensor<4xf32>) {
  // CHECK: %token = stablehlo.create_token : !stablehlo.token
  %token = stablehlo.create_token : !stablehlo.token
  // CHECK: %kept = stablehlo.optimization_barrier %x : tensor<4xf32>
  %kept = stablehlo.optimization_barrier %x : tensor<4xf32>
  // CHECK: %own = stablehlo.custom_call @"my kernel"(%x) {backend_config = "", has_side_effect = true} : (tensor<4xf32>) -> tensor<4xf32>
  %own = stablehlo.custom_call @"my kernel"(%x) {backend_config = "", has_side_effect = true} : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: stablehlo.composite "my.op" %x {decomposition = @effects} : (tensor<4xf32>) -> ()
  stablehlo.composite "my.op" %x {decomposition = @effects} : (tensor<4xf32>) -> ()
  // CHECK: %shards = sdy.manual_computation(%x) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>] manual_axes={"x"} (%shard: tensor<2xf32>) {
  %shards = sdy.manual_computation(%x) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>] manual_axes={"x"} (%shard: tensor<2xf32>) {
    // CHECK: sdy.return %shard : tensor<2xf32>
    sdy.return %shard : tensor<2xf32>
  } : (tensor<4xf32>) -> tensor<4xf32>
  func.return
}

// The regions of a loop share the names of their arguments.
// CHECK:      %end = stablehlo.while(%iterArg = %p) : tensor<i1>
// CHECK-NEXT: cond {
// CHECK-NEXT:   stablehlo.return %iterArg : tensor<i1>
// CHECK-NEXT: } do {
// CHECK-NEXT:   %flipped = stablehlo.not %iterArg : tensor<i1>
func.func @loop(%p: tensor<i1>) {
  %end = stablehlo.while(%iterArg = %p) : tensor<i1>
  cond {
    stablehlo.return %iterArg : tensor<i1>
  } do {
    %flipped = stablehlo.not %iterArg : tensor<i1>
    stablehlo.return %flipped : tensor<i1>
  }
  func.return
}
