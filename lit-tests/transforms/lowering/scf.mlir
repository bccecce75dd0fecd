// RUN: xdsl-opt %s --split-input-file -p convert-to-anf,anf-validate | filecheck %s

// The division is in its arm's graph, so it runs only if that arm is taken.
// CHECK:      anf.graph @main
// CHECK-NOT:    Div
// CHECK:        %[[ARM:.*]] = anf.switch(%c,
// CHECK-NEXT:   %r = anf.call %[[ARM]]()
// CHECK:      anf.graph private @main.then(%x: tensor<i32>, %y: tensor<i32>)
// CHECK-NEXT:   "TruncateDiv"(%x, %y)
// CHECK:      anf.graph private @main.else(%x: tensor<i32>)
func.func @main(%c: i1, %x: i32, %y: i32) -> i32 {
  %r = scf.if %c -> (i32) {
    %q = arith.divsi %x, %y : i32
    scf.yield %q : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}

// -----

// A loop's body ends in a tail call of its header.
// CHECK:      anf.graph private @main.loop
// CHECK:        "Less"
// CHECK:      anf.graph private @main.body
// CHECK:        %[[LOOP:.*]] = anf.closure @main.loop
// CHECK-NEXT:   %[[AGAIN:.*]] = anf.call %[[LOOP]](%n, %{{.*}}, %square)
// CHECK-NEXT:   anf.return %[[AGAIN]]
func.func @main(%n: index, %x: f32) -> f32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %i = %zero to %n step %one iter_args(%y = %x) -> (f32) {
    %square = arith.mulf %y, %y : f32
    scf.yield %square : f32
  }
  return %r : f32
}

// -----

// CHECK:      anf.graph private @main.loop(%limit: tensor<i64>, %k: tensor<i64>)
// CHECK:      anf.graph private @main.body
// CHECK:        anf.switch_layer
// CHECK:      anf.graph private @main.case
// CHECK:      anf.graph private @main.default
func.func @main(%start: index, %limit: index) -> index {
  %r = scf.while (%k = %start) : (index) -> index {
    %more = arith.cmpi slt, %k, %limit : index
    scf.condition(%more) %k : index
  } do {
  ^bb0(%j: index):
    %next = scf.index_switch %j -> index
    case 0 {
      scf.yield %limit : index
    }
    default {
      %twice = arith.addi %j, %j : index
      scf.yield %twice : index
    }
    scf.yield %next : index
  }
  return %r : index
}
