// RUN: xdsl-opt %s -p convert-to-anf,anf-validate | filecheck %s

// CHECK: anf.graph @main
func.func @main(%x: tensor<4xf32>, %n: i16) -> (tensor<4xf32>, i16) {
  // CHECK-NEXT: %even = anf.primitive "Rint"(%x) {{.*}} : tensor<4xf32>
  %even = math.roundeven %x : tensor<4xf32>
  // CHECK-NEXT: %fused = anf.primitive "Fma"(%x, %x, %even)
  %fused = math.fma %x, %x, %even : tensor<4xf32>
  // MindSpore rounds ties to even only.
  // CHECK-NEXT: "Trunc"(%fused)
  // CHECK:      %away = anf.primitive "Select"
  %away = math.round %fused : tensor<4xf32>
  // CHECK-NEXT: "PopulationCount"(%n) {{.*}} : tensor<ui8>
  // CHECK:      %ones = anf.primitive "Cast"{{.*}} : tensor<i16>
  %ones = math.ctpop %n : i16
  return %away, %ones : tensor<4xf32>, i16
}
