// RUN: xdsl-opt %s -p 'anf-cut{inputs=Exp outputs=Mul}' | filecheck %s
// RUN: xdsl-opt %s -p 'anf-cut{outputs=Exp,Add}' | filecheck %s --check-prefix=HEAD

// The part keeps the write that its Load sees, but not the one after, nor the Print.
// CHECK:      anf.graph @main_cut(%a: tensor<f32>, %v: !anf.ref<tensor<f32>, "v", parameter>)
// CHECK-SAME:   defaults = {{[^,]*}}2.0 : tensor<f32>
// CHECK-NOT:    Print
// CHECK:        %before = anf.primitive "AssignAdd"(%v, %a, %u)
// CHECK-NEXT:   %u2 = anf.update_state(%u, %before)
// CHECK-NEXT:   %now = anf.load(%v, %u2)
// CHECK-NEXT:   %b = anf.primitive "Mul"(%a, %now)
// CHECK-NEXT:   anf.return %b
// CHECK-NOT:  anf.graph

// HEAD:       anf.graph @main_cut(%x: tensor<f32>, %w: !anf.ref<tensor<f32>, "w", parameter>)
// HEAD-NOT:     Assign
// HEAD:         anf.make_tuple(%a, %sum)
anf.graph @main(%x: tensor<f32>, %w: !anf.ref<tensor<f32>, "w", parameter>, %v: !anf.ref<tensor<f32>, "v", parameter>)
    attributes {defaults = #anf.tuple<#anf.tensor<1.0 : tensor<f32>>, #anf.tensor<2.0 : tensor<f32>>>} {
  %u = anf.constant #anf.u
  %bias = anf.load(%w, %u) : tensor<f32>
  %sum = anf.primitive "Add"(%x, %bias) : tensor<f32>
  %a = anf.primitive "Exp"(%sum) : tensor<f32>
  %shown = anf.primitive "Print"(%a)
  %u1 = anf.update_state(%u, %bias) : !anf.umonad
  %before = anf.primitive "AssignAdd"(%v, %a, %u1) : tensor<f32>
  %u2 = anf.update_state(%u1, %before) : !anf.umonad
  %now = anf.load(%v, %u2) : tensor<f32>
  %b = anf.primitive "Mul"(%a, %now) : tensor<f32>
  %u3 = anf.update_state(%u2, %now) : !anf.umonad
  %after = anf.primitive "Assign"(%v, %b, %u3) : tensor<f32>
  %u4 = anf.update_state(%u3, %after) : !anf.umonad
  %y = anf.primitive "Neg"(%b) : tensor<f32>
  %r = anf.depend(%y, %u4) : tensor<f32>
  anf.return %r
}
