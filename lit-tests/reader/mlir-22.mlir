// RUN: anf opt %s | filecheck %s
// RUN: anf opt %s -o %t.mlir && anf opt %t.mlir | filecheck %s

// MLIR 22's syntax, where xDSL's own parser stops. All of it prints back.

ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>

// CHECK-LABEL: func.func @arithmetic
func.func @arithmetic(%i: i32, %f: f32, %t: tensor<2xi32>, %x: tensor<2xf32>, %n: index) {
  // CHECK: arith.truncf %f toward_zero fastmath<fast> : f32 to f16
  %0 = arith.truncf %f toward_zero fastmath<fast> : f32 to f16
  // CHECK: arith.divsi %i, %i exact : i32
  %1 = arith.divsi %i, %i exact : i32
  // CHECK: arith.trunci %t overflow<nsw> : tensor<2xi32> to tensor<2xi8>
  %2 = arith.trunci %t overflow<nsw> : tensor<2xi32> to tensor<2xi8>
  // CHECK: %less = arith.cmpi slt, %t, %t {note} : tensor<2xi32>
  %less = arith.cmpi slt, %t, %t {note} : tensor<2xi32>
  // CHECK: arith.select %less, %x, %x : tensor<2xi1>, tensor<2xf32>
  %3 = arith.select %less, %x, %x : tensor<2xi1>, tensor<2xf32>
  %4 = arith.remf %f, %f fastmath<nnan,ninf> : f32
  %5 = arith.index_castui %t : tensor<2xi32> to tensor<2xindex>
  %6 = arith.extf %f fastmath<contract> : f32 to f64
  %7:2 = arith.mulsi_extended %t, %t : tensor<2xi32>
  %8 = math.isnan %x : tensor<2xf32>
  %9 = math.clampf %f to [%f, %f] : f32
  %10:2 = math.sincos %x : tensor<2xf32>
  %11 = math.fpowi %x, %t : tensor<2xf32>, tensor<2xi32>
  %12 = math.erfc %f fastmath<afn> : f32
  %13 = math.fma %x, %x, %x : tensor<2xf32>
  %14 = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 2 + s0 * 5)>(%n)[%n]
  %15 = complex.create %f, %f : complex<f32>
  %16 = complex.constant [1.0 : f32, -2.0 : f32] : complex<f32>
  %17 = complex.abs %15 : complex<f32>
  %18 = ml_program.global_load @seed : tensor<i64>
  ml_program.global_store @seed = %18 : tensor<i64>
  return
}

// CHECK-LABEL: func.func @control
func.func @control(%c: i1, %b: i8, %n: index, %f: f32, %v: tensor<2xf32>, %one: tensor<1xf32>) {
  %0 = scf.if %c -> f32 {
    scf.yield %f : f32
  } else {
    scf.yield %f : f32
  }
  scf.if %c {
  }
  // CHECK: scf.for %i = %b to %b step %b
  // CHECK: } {unsignedCmp}
  %1 = scf.for unsigned %i = %b to %b step %b iter_args(%a = %f) -> f32 : i8 {
    scf.yield %a : f32
  }
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  %2 = scf.parallel (%j, %k) = (%n, %n) to (%n, %n) step (%n, %n) init (%f) -> f32 {
    scf.reduce(%f : f32) {
    ^bb0(%p: f32, %q: f32):
      scf.reduce.return %p : f32
    }
  }
  scf.parallel (%j) = (%n) to (%n) step (%n) {
  }
  // CHECK: scf.forall (%row) = (0) to (%n) step (1) shared_outs(%out = %v)
  %3 = scf.forall (%row) in (%n) shared_outs(%out = %v) -> tensor<2xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %out[%row] [1] [1] : tensor<1xf32> into tensor<2xf32>
    }
  }
  scf.forall (%j) = (1) to (%n) step (2) {
  }
  %4 = scf.execute_region -> f32 no_inline {
    scf.yield %f : f32
  }
  scf.index_switch %n
  case 1 {
    scf.yield
  }
  default {
  }
  %5 = func.constant @same : (f32) -> f32
  %6 = func.call_indirect %5(%f) : (f32) -> f32
  cf.assert %c, "n\C3\A9gatif"
  cf.switch %b : i8, [
    default: ^end(%f : f32),
    -3: ^end(%0 : f32)
  ]
^end(%last: f32):
  return
}

func.func private @same(f32) -> f32

// CHECK-LABEL: func.func @tensors
func.func @tensors(%x: tensor<?x3xf32> {my.note = 1 : i64}, %n: index, %f: f32, %at: tensor<2x1xi32>, %shape: tensor<2xindex>, %v: tensor<?xf32>) {
  %0 = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %f : f32
  } : tensor<?xf32>
  %1 = tensor.pad %x low[%n, 0] high[0, %n] {
  ^bb0(%i: index, %j: index):
    tensor.yield %f : f32
  } : tensor<?x3xf32> to tensor<5x4xf32>
  %2 = tensor.reshape %x(%shape) : (tensor<?x3xf32>, tensor<2xindex>) -> tensor<2x?xf32>
  %3 = tensor.expand_shape %x [[0, 1], [2]] output_shape [%n, 2, 3] : tensor<?x3xf32> into tensor<?x2x3xf32>
  %4 = tensor.gather %x[%at] gather_dims([0]) unique : (tensor<?x3xf32>, tensor<2x1xi32>) -> tensor<2x3xf32>
  %5 = tensor.scatter %4 into %x[%at] scatter_dims([0]) unique : (tensor<2x3xf32>, tensor<?x3xf32>, tensor<2x1xi32>) -> tensor<?x3xf32>
  %6 = tensor.rank %x : tensor<?x3xf32>
  %7 = tensor.bitcast %at : tensor<2x1xi32> to tensor<2x1xui32>
  // CHECK: tensor.empty(%n) {note} : tensor<?xf32>
  %8 = tensor.empty(%n) {note} : tensor<?xf32>
  %9 = linalg.softmax dimension(1) ins(%x : tensor<?x3xf32>) outs(%x : tensor<?x3xf32>) -> tensor<?x3xf32>
  // CHECK: } -> (tensor<?xf32>, tensor<?xf32>)
  %10:2 = linalg.generic {doc = "both", indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} outs(%v, %v : tensor<?xf32>, tensor<?xf32>) attrs = {note} {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %b, %a : f32, f32
  } -> (tensor<?xf32>, tensor<?xf32>)
  %11:2 = linalg.reduce ins(%x, %x : tensor<?x3xf32>, tensor<?x3xf32>) outs(%v, %v : tensor<?xf32>, tensor<?xf32>) dimensions = [1] (%a: f32, %b: f32, %c: f32, %d: f32) {
    linalg.yield %a, %b : f32, f32
  }
  %12 = linalg.broadcast ins(%v : tensor<?xf32>) outs(%x : tensor<?x3xf32>) dimensions = [1]
  %13 = linalg.transpose ins(%v : tensor<?xf32>) outs(%v : tensor<?xf32>) permutation = [0]
  return
}
