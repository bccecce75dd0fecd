// RUN: xdsl-opt %s -p convert-to-anf,anf-validate | filecheck %s

// An embedding is one `Gather`, of indices that are clamped into the table.
// CHECK-LABEL: anf.graph @main
// CHECK:       "Maximum"
// CHECK:       %[[INSIDE:.*]] = anf.primitive "Minimum"
// CHECK:       %rows = anf.primitive "Gather"(%table, %[[INSIDE]],
func.func @main(%table: tensor<9x4xf32>, %ids: tensor<5x1xi32>) -> tensor<5x4xf32> {
  %rows = "stablehlo.gather"(%table, %ids) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>}> : (tensor<9x4xf32>, tensor<5x1xi32>) -> tensor<5x4xf32>
  return %rows : tensor<5x4xf32>
}

// Its gradient adds rows. One that misses goes to a tenth, which is cut off.
// CHECK-LABEL: anf.graph @gradient
// CHECK:       "TensorScatterAdd"{{.*}} : tensor<10x4xf32>
// CHECK:       %sums = anf.primitive "StridedSlice"{{.*}} : tensor<9x4xf32>
func.func @gradient(%table: tensor<9x4xf32>, %ids: tensor<5x1xi32>, %rows: tensor<5x4xf32>) -> tensor<9x4xf32> {
  %sums = "stablehlo.scatter"(%table, %ids, %rows) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    %sum = stablehlo.add %old, %new : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<9x4xf32>, tensor<5x1xi32>, tensor<5x4xf32>) -> tensor<9x4xf32>
  return %sums : tensor<9x4xf32>
}

// A step of a scan reads and writes one row. The index of a whole axis is not used.
// CHECK-LABEL: anf.graph @step
// CHECK-NOT:   (%any
// CHECK:       %row = anf.primitive "Gather"(%rows,
// CHECK-NOT:   (%any
// CHECK:       %next = anf.primitive "TensorScatterUpdate"(%rows,
func.func @step(%rows: tensor<9x4xf32>, %i: tensor<i32>, %j: tensor<i32>, %any: tensor<i32>) -> tensor<9x4xf32> {
  %row = stablehlo.dynamic_slice %rows, %i, %any, sizes = [1, 4] : (tensor<9x4xf32>, tensor<i32>, tensor<i32>) -> tensor<1x4xf32>
  %next = stablehlo.dynamic_update_slice %rows, %row, %j, %any : (tensor<9x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<9x4xf32>
  return %next : tensor<9x4xf32>
}
