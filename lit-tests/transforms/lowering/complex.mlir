// RUN: xdsl-opt %s -p convert-to-anf | filecheck %s

// CHECK:      %z = anf.primitive "Complex"(%x, %y) {{.*}} : tensor<complex<f32>>
// CHECK-NEXT: %square = anf.primitive "Mul"(%z, %z)
// CHECK-NEXT: %part = anf.primitive "Imag"(%square) {{.*}} : tensor<f32>
func.func @main(%x: f32, %y: f32) -> f32 {
  %z = complex.create %x, %y : complex<f32>
  %square = complex.mul %z, %z : complex<f32>
  %part = complex.im %square : complex<f32>
  return %part : f32
}
