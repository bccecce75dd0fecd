// RUN: xdsl-opt %s --split-input-file -p convert-to-anf,anf-dce,anf-validate | filecheck %s

// Several results are a tuple. A public function keeps a parameter that it never uses.
// CHECK:      anf.entry = @main
// CHECK:      anf.graph @swap(%a: tensor<i32>, %b: tensor<f32>, %unused: tensor<i64>)
// CHECK-NEXT:   %[[PAIR:.*]] = anf.make_tuple(%b, %a)
// CHECK-NEXT:   anf.return %[[PAIR]]
func.func @swap(%a: i32, %b: f32, %unused: index) -> (f32, i32) {
  return %b, %a : f32, i32
}
// Passing on all the results of a call is a tail call.
// CHECK:      anf.graph @main
// CHECK:        %[[CALL:.*]] = anf.call
// CHECK-NEXT:   anf.return %[[CALL]]
func.func @main(%a: i32, %b: f32, %i: index) -> (f32, i32) {
  %r:2 = call @swap(%a, %b, %i) : (i32, f32, index) -> (f32, i32)
  return %r#0, %r#1 : f32, i32
}

// -----

// A declaration may do anything, so its calls stay, in order. `@pure` gets no monad.
// CHECK:      anf.graph private @log{{$}}
// CHECK:      anf.graph private @pure(%x: tensor<i32>) {
// CHECK:      anf.graph @main(%x: tensor<i32>)
// CHECK:        %[[IO:.*]] = anf.constant #anf.io
// CHECK-NEXT:   %[[FIRST:.*]] = anf.call %{{.*}}(%x, %[[IO]])
// CHECK:        %io = anf.update_state(%[[IO]], %[[FIRST]])
// CHECK-NEXT:   %[[SECOND:.*]] = anf.call %{{.*}}(%y, %io)
// CHECK-NEXT:   %io_1 = anf.update_state(%io, %[[SECOND]])
// CHECK-NEXT:   %[[RESULT:.*]] = anf.depend(%x, %io_1)
// CHECK-NEXT:   anf.return %[[RESULT]]
func.func private @log(i32)
func.func private @pure(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}
func.func @main(%x: i32) -> i32 {
  call @log(%x) : (i32) -> ()
  %y = call @pure(%x) : (i32) -> i32
  call @log(%y) : (i32) -> ()
  return %x : i32
}

// -----

// A value that is only returned through a recursion is dead.
// CHECK:      anf.graph private @count(%n: tensor<i32>) {
// CHECK-NOT:    f32
// CHECK:        "Add"
// CHECK-NOT:    f32
// CHECK:      anf.graph @main
// CHECK-SAME: (%n: tensor<i32>, %junk: tensor<f32>)
func.func private @count(%n: i32, %junk: f32) -> (i32, f32) {
  %one = arith.constant 1 : i32
  %more = arith.cmpi sgt, %n, %one : i32
  %r:2 = scf.if %more -> (i32, f32) {
    %half = arith.shrsi %n, %one : i32
    %inner:2 = func.call @count(%half, %junk) : (i32, f32) -> (i32, f32)
    %total = arith.addi %inner#0, %one : i32
    %waste = math.exp %inner#1 : f32
    scf.yield %total, %waste : i32, f32
  } else {
    scf.yield %one, %junk : i32, f32
  }
  return %r#0, %r#1 : i32, f32
}
func.func @main(%n: i32, %junk: f32) -> i32 {
  %r:2 = call @count(%n, %junk) : (i32, f32) -> (i32, f32)
  return %r#0 : i32
}
