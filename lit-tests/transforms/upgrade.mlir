// RUN: xdsl-opt %s -p anf-upgrade | filecheck %s
// Options become operands, integer division stays whole, and annotations stay.

anf.graph @main(%a: tensor<2x3xi32>, %x: tensor<2x3xf32>, %n: i64) {
  %whole = anf.primitive "Div"(%a, %a) : tensor<2x3xi32>
  %ratio = anf.primitive "Div"(%x, %x) : tensor<2x3xf32>
  %soft = anf.primitive "Softmax"(%ratio) [axis = 1, note = "mine"] : tensor<2x3xf32>
  %half = anf.primitive "ScalarDiv"(%n, %n) : i64
  %mine = anf.primitive "Unheard"(%x) [option = 1]
  %r = anf.make_tuple(%whole, %soft, %half, %mine)
  anf.return %r
}

// CHECK:      anf.version = "2.x"
// CHECK:      "RealDiv"(%a, %a) <kind = "PrimFunc"
// CHECK-NEXT: %ratio = anf.primitive "Div"(%x, %x) <kind = "PrimFunc"
// CHECK-NEXT: %[[AXIS:.*]] = anf.constant (1)
// CHECK-NEXT: "Softmax"(%ratio, %[[AXIS]]) <kind = "PrimFunc", prim_type = #anf.none> [note = "mine"]
// CHECK-NEXT: %[[EXACT:.*]] = anf.primitive "ScalarDiv"(%n, %n) {{.*}} : f32
// CHECK:      "ScalarCast"(%[[EXACT]], {{.*}} : i64
// CHECK-NEXT: "Unheard"(%x) [option = 1]
