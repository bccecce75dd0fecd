// RUN: xdsl-opt %s -p convert-to-anf,anf-validate | filecheck %s

// A scalar is a tensor of rank 0, whose arithmetic wraps around.
// CHECK:      anf.graph @main(%x: tensor<i8>, %p: tensor<i1>, %f: tensor<f32>)
func.func @main(%x: i8, %p: i1, %f: f32) -> (i8, i1, i1) {
  // CHECK-NEXT: %c = anf.constant #anf.tensor<-56 : tensor<i8>>
  // CHECK-NEXT: %sum = anf.primitive "Add"(%x, %c)
  %c = arith.constant 200 : i8
  %sum = arith.addi %x, %c : i8
  // An unsigned op reads its operands as unsigned.
  // CHECK:      "Cast"(%sum, {{.*}} : tensor<ui8>
  // CHECK-NEXT: anf.constant #anf.tensor<200 : tensor<ui8>>
  // CHECK-NEXT: "FloorDiv"
  // CHECK:      %q = anf.primitive "Cast"{{.*}} : tensor<i8>
  %q = arith.divui %sum, %c : i8
  // CHECK-NEXT: %bit = anf.primitive "NotEqual"(%p, %p)
  %bit = arith.addi %p, %p : i1
  // An unordered comparison holds for NaN.
  // CHECK-NEXT: "GreaterEqual"(%f, %f)
  // CHECK-NEXT: %less = anf.primitive "LogicalNot"
  %less = arith.cmpf ult, %f, %f : f32
  // Dead code is left for anf-dce.
  // CHECK-NEXT: %dead = anf.primitive "Neg"(%f)
  %dead = arith.negf %f : f32
  return %q, %bit, %less : i8, i1, i1
}
