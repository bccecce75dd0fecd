// RUN: xdsl-opt %s -p anf-simplify --split-input-file | filecheck %s

// With s = 6 / sqrt(3.75 + 0.25) = 3, the weight is 2 * 3 and the bias 1 - 5 * 3.
// CHECK:      anf.graph @main(%x: tensor<1x1x2x2xf32>) {
// CHECK-NEXT:   %[[W:.*]] = anf.constant #anf.tensor<6.0 : tensor<1x1x1x1xf32>> {anf.weight = {{.*}}conv.weight{{.*}}, anf.folded}
// CHECK-NEXT:   %conv = anf.primitive "Conv2D"(%x, %[[W]])
// CHECK-NEXT:   %[[B:.*]] = anf.constant #anf.tensor<-14.0 : tensor<1xf32>> {anf.weight = {{.*}}bn.beta{{.*}}, anf.folded}
// CHECK:        anf.primitive "BiasAdd"(%conv, %[[B]]
// CHECK-NEXT:   anf.return
anf.graph @main(%x: tensor<1x1x2x2xf32>) {
  %w = anf.constant #anf.tensor<2.0 : tensor<1x1x1x1xf32>> {anf.weight = #anf.str<"conv.weight">}
  %scale = anf.constant #anf.tensor<6.0 : tensor<1xf32>>
  %beta = anf.constant #anf.tensor<1.0 : tensor<1xf32>> {anf.weight = #anf.str<"bn.beta">}
  %mean = anf.constant #anf.tensor<5.0 : tensor<1xf32>>
  %variance = anf.constant #anf.tensor<3.75 : tensor<1xf32>>
  %conv = anf.primitive "Conv2D"(%x, %w) : tensor<1x1x2x2xf32>
  %all = anf.primitive "BatchNorm"(%conv, %scale, %beta, %mean, %variance) [epsilon = 0.25]
      : tuple<tensor<1x1x2x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>>
  %first = anf.constant 0
  %y = anf.tuple_getitem(%all, %first) : tensor<1x1x2x2xf32>
  anf.return %y
}

// -----

// A scale stays if the weight would overflow, or if the product has another user.
// CHECK:      %large = anf.primitive "Mul"(%first
// CHECK:      %small = anf.primitive "Mul"(%second
anf.graph @main(%x: tensor<1x1xf16>, %y: tensor<1x1xf16>) {
  %w = anf.constant #anf.tensor<300.0 : tensor<1x1xf16>>
  %two = anf.constant #anf.tensor<2.0 : tensor<f16>>
  %first = anf.primitive "MatMul"(%x, %w) : tensor<1x1xf16>
  %large = anf.primitive "Mul"(%first, %w) : tensor<1x1xf16>
  %second = anf.primitive "MatMul"(%y, %w) : tensor<1x1xf16>
  %small = anf.primitive "Mul"(%second, %two) : tensor<1x1xf16>
  %all = anf.make_tuple(%large, %second, %small)
  anf.return %all
}

// -----

// Adding 0.0 changes -0.0, and a cast through a narrower type wraps around.
// CHECK:      %plus = anf.primitive "Add"(%x, %zero)
// CHECK:      %narrow = anf.primitive "Cast"(%n)
// CHECK-NEXT: %wrapped = anf.primitive "Cast"(%narrow)
// CHECK-NEXT: anf.make_tuple(%plus, %x, %wrapped, %n)
anf.graph @main(%x: tensor<2xf32>, %n: tensor<2xi32>) {
  %zero = anf.constant #anf.tensor<0.0 : tensor<f32>>
  %one = anf.constant #anf.tensor<1.0 : tensor<f32>>
  %plus = anf.primitive "Add"(%x, %zero) : tensor<2xf32>
  %minus = anf.primitive "Sub"(%x, %zero) : tensor<2xf32>
  %times = anf.primitive "Mul"(%one, %minus) : tensor<2xf32>
  %narrow = anf.primitive "Cast"(%n) [dst_type = i8] : tensor<2xi8>
  %wrapped = anf.primitive "Cast"(%narrow) [dst_type = i32] : tensor<2xi32>
  %wide = anf.primitive "Cast"(%n) [dst_type = i64] : tensor<2xi64>
  %same = anf.primitive "Cast"(%wide) [dst_type = i32] : tensor<2xi32>
  %all = anf.make_tuple(%plus, %times, %wrapped, %same)
  anf.return %all
}

// -----

// The transposes around elementwise nodes cancel, with a batch of any size.
// CHECK:      anf.graph @main(%x: tensor<?x2x3xf32>, %y: tensor<?x2x3xf32>) {
// CHECK-NEXT:   %sum = anf.primitive "Add"(%x, %y) : tensor<?x2x3xf32>
// CHECK-NEXT:   %relu = anf.primitive "ReLU"(%sum) : tensor<?x2x3xf32>
// CHECK-NEXT:   anf.return %relu
anf.graph @main(%x: tensor<?x2x3xf32>, %y: tensor<?x2x3xf32>) {
  %swap = anf.constant (0, 2, 1)
  %a = anf.primitive "Transpose"(%x, %swap) : tensor<?x3x2xf32>
  %b = anf.primitive "Transpose"(%y, %swap) : tensor<?x3x2xf32>
  %sum = anf.primitive "Add"(%a, %b) : tensor<?x3x2xf32>
  %relu = anf.primitive "ReLU"(%sum) : tensor<?x3x2xf32>
  %z = anf.primitive "Transpose"(%relu, %swap) : tensor<?x2x3xf32>
  anf.return %z
}

// -----

// A slice of a Concat is its part. A copy that a write depends on stays.
// CHECK:      %old = anf.primitive "Identity"(%w)
// CHECK-NEXT: "Assign"(%w, %y)
// CHECK-NEXT: anf.return %old
anf.graph @main(%w: !anf.ref<tensor<2xf32>>, %x: tensor<3xf32>, %y: tensor<2xf32>) {
  %parts = anf.make_tuple(%x, %y) : tuple<tensor<3xf32>, tensor<2xf32>>
  %joined = anf.primitive "Concat"(%parts) : tensor<5xf32>
  %end = anf.primitive "Narrow"(%joined) [axis = 0, start = 3, size = 2] : tensor<2xf32>
  %old = anf.primitive "Identity"(%w) : tensor<2xf32>
  %set = anf.primitive "Assign"(%w, %end) : tensor<2xf32>
  anf.return %old
}

// -----

// A node that inference objects to is left to fail where it does.
// CHECK:      %t = anf.primitive "Transpose"(%y
// CHECK-NEXT: %z = anf.primitive "MatMul"(%x, %t)
anf.graph @main(%x: tensor<2x3xf32>, %y: tensor<4x5xf32>) {
  %swap = anf.constant (1, 0)
  %t = anf.primitive "Transpose"(%y, %swap) : tensor<5x4xf32>
  %z = anf.primitive "MatMul"(%x, %t) : tensor<2x4xf32>
  anf.return %z
}

// -----

// MindSpore's Load shares the memory of the Ref, so a copy of it must outlast the write.
// CHECK:      %copy = anf.primitive "TensorMove"(%old)
// CHECK:      %same = anf.primitive "Mul"(%old, %one)
// CHECK:      anf.make_tuple(%copy, %same)
anf.graph @main(%w: !anf.ref<tensor<2xf32>>, %y: tensor<2xf32>) {
  %u = anf.constant #anf.u
  %old = anf.load(%w, %u) : tensor<2xf32>
  %copy = anf.primitive "TensorMove"(%old) : tensor<2xf32>
  %one = anf.constant #anf.tensor<1.0 : tensor<f32>>
  %same = anf.primitive "Mul"(%old, %one) : tensor<2xf32>
  %read = anf.update_state(%u, %copy, %same) : !anf.umonad
  %set = anf.primitive "Assign"(%w, %y, %read) : tensor<2xf32>
  %written = anf.update_state(%read, %set) : !anf.umonad
  %both = anf.make_tuple(%copy, %same)
  %r = anf.depend(%both, %written)
  anf.return %r
}
