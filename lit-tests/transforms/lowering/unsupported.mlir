// RUN: xdsl-opt %s --allow-unregistered-dialect --verify-diagnostics -p convert-to-anf | filecheck %s

// CHECK:      these ops cannot be lowered to ANF:
// CHECK-NEXT:   toy.exp (2 ops, the first at net.py:4:9): no lowering
// CHECK-NEXT:   memref.alloc (1 op at %buffer in @main): no lowering
// CHECK-NEXT:   arith.constant (1 op at %wide in @main): MindSpore has no type for i128
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %once = "toy.exp"(%x) : (tensor<2xf32>) -> tensor<2xf32> loc("net.py":4:9)
  %buffer = memref.alloc() : memref<2xf32>
  %twice = "toy.exp"(%once) : (tensor<2xf32>) -> tensor<2xf32>
  %wide = arith.constant 1 : i128
  return %twice : tensor<2xf32>
}
