// RUN: xdsl-opt %s -p convert-to-anf,anf-validate | filecheck %s

// A broadcast that the primitive does by itself leaves no node.
// CHECK-LABEL: anf.graph @main
// CHECK-NOT:   "BroadcastTo"
// CHECK:       %sum = anf.primitive "Add"(%x, %bias)
// CHECK-NOT:   "BroadcastTo"
// CHECK:       anf.primitive "Erf"(%sum)
func.func @main(%x: tensor<2x3xf32>, %bias: tensor<3xf32>) -> tensor<2x3xf32> {
  %wide = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
  %sum = stablehlo.add %x, %wide : tensor<2x3xf32>
  %erf = chlo.erf %sum : tensor<2x3xf32> -> tensor<2x3xf32>
  return %erf : tensor<2x3xf32>
}

// Booleans add as `or`.
// CHECK-LABEL: anf.graph @booleans
// CHECK-NEXT:  anf.primitive "LogicalOr"(%p, %q)
func.func @booleans(%p: tensor<2xi1>, %q: tensor<2xi1>) -> tensor<2xi1> {
  %either = stablehlo.add %p, %q : tensor<2xi1>
  return %either : tensor<2xi1>
}

// Only a divisor or a shift that is not known needs a guard.
// CHECK-LABEL: anf.graph @integers
// CHECK-NOT:   "Select"
// CHECK:       %third = anf.primitive "TruncateDiv"(%n,
// CHECK-NOT:   "Select"
// CHECK:       %eightfold = anf.primitive "LeftShift"(%third,
// CHECK:       "Mod"(%eightfold,
// CHECK:       %rest = anf.primitive "Select"
func.func @integers(%n: tensor<i32>) -> tensor<i32> {
  %three = stablehlo.constant dense<3> : tensor<i32>
  %third = stablehlo.divide %n, %three : tensor<i32>
  %eightfold = stablehlo.shift_left %third, %three : tensor<i32>
  %rest = stablehlo.remainder %eightfold, %n : tensor<i32>
  return %rest : tensor<i32>
}

// The stock parser would read these bits as 4286578688.
// CHECK-LABEL: anf.graph @lowest
// CHECK-NEXT:  anf.constant #anf.tensor<"0x000080ff"
func.func @lowest() -> tensor<f32> {
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  return %lowest : tensor<f32>
}
