// RUN: anf opt %s -p 'convert-to-anf,anf-validate{strict=true}' | filecheck %s

// A global that may change is a weight, and one that nothing mentions goes.
// CHECK-NOT: ml_program
// CHECK:     anf.graph @main(%x: tensor<i64>, %[[SEED:.*]]: !anf.ref<tensor<i64>, "seed", parameter>)
// CHECK:       anf.load(%[[SEED]],
// CHECK:       "Assign"(%[[SEED]], %next,
ml_program.global private mutable @seed(dense<7> : tensor<i64>) : tensor<i64>
ml_program.global private mutable @unused(dense<0> : tensor<i64>) : tensor<i64>
func.func @main(%x: tensor<i64>) -> tensor<i64> {
  %seed = ml_program.global_load @seed : tensor<i64>
  %next = arith.muli %seed, %x : tensor<i64>
  ml_program.global_store @seed = %next : tensor<i64>
  return %seed : tensor<i64>
}
