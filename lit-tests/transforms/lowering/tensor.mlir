// RUN: xdsl-opt %s -p convert-to-anf,anf-validate | filecheck %s

// CHECK: anf.graph @main
func.func @main(%t: tensor<?x6xf32>, %i: index, %x: f32) -> (tensor<?xf32>, tensor<5xf32>, index) {
  // CHECK:      %put = anf.primitive "TensorScatterUpdate"(%t,
  %put = tensor.insert %x into %t[%i, %i] : tensor<?x6xf32>
  // CHECK:      %[[ANY:.*]] = anf.constant (-1)
  // CHECK-NEXT: %flat = anf.primitive "Reshape"(%put, %[[ANY]]) {{.*}} : tensor<?xf32>
  %flat = tensor.collapse_shape %put [[0, 1]] : tensor<?x6xf32> into tensor<?xf32>
  // CHECK:      "TensorToScalar"(%i)
  // CHECK:      "StridedSlice"(%t, {{.*}} : tensor<1x3xf32>
  // CHECK:      %row = anf.primitive "Reshape"{{.*}} : tensor<3xf32>
  %row = tensor.extract_slice %t[%i, 0] [1, 3] [1, 2] : tensor<?x6xf32> to tensor<3xf32>
  // CHECK:      "BroadcastTo"(%x,
  // CHECK:      %padded = anf.primitive "Concat"{{.*}} : tensor<5xf32>
  %padded = tensor.pad %row low[2] high[0] {
  ^bb0(%at: index):
    tensor.yield %x : f32
  } : tensor<3xf32> to tensor<5xf32>
  // CHECK-NEXT: "Shape"(%t)
  // CHECK:      %rows = anf.primitive "ScalarToTensor"
  %zero = arith.constant 0 : index
  %rows = tensor.dim %t, %zero : tensor<?x6xf32>
  return %flat, %padded, %rows : tensor<?xf32>, tensor<5xf32>, index
}
