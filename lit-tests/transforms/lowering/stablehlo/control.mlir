// RUN: xdsl-opt %s -p convert-to-anf,anf-dce,anf-validate | filecheck %s

// A loop is a tail call, and `anf-dce` drops what it carries in vain.
// CHECK-LABEL: anf.graph @main
// CHECK:       anf.graph private @main.loop(%{{[^,]*}}, %{{[^,]*}})
// CHECK:         anf.switch(
// CHECK-NOT:     "Sin"
func.func @main(%start: tensor<i32>, %limit: tensor<i32>, %x: tensor<f32>) -> tensor<i32> {
  %end:2 = stablehlo.while(%n = %start, %unused = %x) : tensor<i32>, tensor<f32>
  cond {
    %more = stablehlo.compare LT, %n, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %twice = stablehlo.add %n, %n : tensor<i32>
    %sine = stablehlo.sine %unused : tensor<f32>
    stablehlo.return %twice, %sine : tensor<i32>, tensor<f32>
  }
  return %end#0 : tensor<i32>
}

// An index that is out of range takes the last branch.
// CHECK-LABEL: anf.graph @cond
// CHECK:       %[[FIRST:.*]] = anf.primitive "Equal"(%index,
// CHECK:       anf.switch(%[[FIRST]],
func.func @cond(%index: tensor<i32>, %x: tensor<f32>) -> tensor<f32> {
  %y = "stablehlo.case"(%index) ({
    stablehlo.return %x : tensor<f32>
  }, {
    %negated = stablehlo.negate %x : tensor<f32>
    stablehlo.return %negated : tensor<f32>
  }) : (tensor<i32>) -> tensor<f32>
  return %y : tensor<f32>
}

// Nothing uses these two, yet they stay, in their order. A region is a function operand.
// CHECK-LABEL: anf.graph @effects
// CHECK:       %[[SUM:.*]] = anf.closure @effects.region
// CHECK:       "stablehlo_all_reduce"{{.*}}(%x, %[[SUM]],
// CHECK:       %[[STATE:.*]] = anf.update_state
// CHECK:       "custom_call_my_kernel"{{.*}}(%x, %[[STATE]])
func.func @effects(%x: tensor<2xf32>) -> tensor<2xf32> {
  %total = "stablehlo.all_reduce"(%x) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<2xf32>) -> tensor<2xf32>
  stablehlo.custom_call @my.kernel(%x) : (tensor<2xf32>) -> ()
  return %x : tensor<2xf32>
}
