// RUN: python %S/fold_batch_norm.py %s -p fold-batch-norm | filecheck %s

// The filters take the factor, and the convolution keeps its stride.
// CHECK:     anf.constant #anf.tensor<[2.0, 0.5] : tensor<2x1x1x1xf32>>
// CHECK:     "Conv2D"(%x, {{.*}}stride = (1, 1, 2, 2){{.*}} : tensor<1x2x2x2xf32>
// CHECK:     anf.constant #anf.tensor<[-1.0, 0.5] : tensor<2xf32>>
// CHECK:     %y = anf.primitive "BiasAdd"
// CHECK-NOT: BatchNorm
anf.graph @main(%x: tensor<1x1x4x4xf32>) {
  %w = anf.constant #anf.tensor<[2.0, 1.0] : tensor<2x1x1x1xf32>>
  %conv = anf.primitive "Conv2D"(%x, %w) [stride = (1, 1, 2, 2)] : tensor<1x2x2x2xf32>
  %ones = anf.constant #anf.tensor<1.0 : tensor<2xf32>>
  %mean = anf.constant #anf.tensor<[2.0, 1.0] : tensor<2xf32>>
  %variance = anf.constant #anf.tensor<[0.5, 3.5] : tensor<2xf32>>
  %all = anf.primitive "BatchNorm"(%conv, %ones, %ones, %mean, %variance) [epsilon = 0.5 : f32]
  %first = anf.constant 0
  %y = anf.tuple_getitem(%all, %first) : tensor<1x2x2x2xf32>
  anf.return %y
}
