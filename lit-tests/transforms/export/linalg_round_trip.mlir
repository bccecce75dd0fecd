// RUN: anf opt %s -p convert-to-anf,anf-dce,convert-anf-to-linalg --to mlir | filecheck %s
// The signature comes back, the dead result goes, a loop is a loop and recursion a call.

func.func private @fib(%n: i32, %dead: f32) -> (i32, f32) {
  %one = arith.constant 1 : i32
  %small = arith.cmpi sle, %n, %one : i32
  %r:2 = scf.if %small -> (i32, f32) {
    scf.yield %n, %dead : i32, f32
  } else {
    %s = math.sin %dead : f32
    %a = arith.subi %n, %one : i32
    %b = arith.subi %a, %one : i32
    %x:2 = func.call @fib(%a, %s) : (i32, f32) -> (i32, f32)
    %y:2 = func.call @fib(%b, %x#1) : (i32, f32) -> (i32, f32)
    %sum = arith.addi %x#0, %y#0 : i32
    scf.yield %sum, %y#1 : i32, f32
  }
  func.return %r#0, %r#1 : i32, f32
}

func.func @main(%n: i32, %count: index, %x: f32) -> (i32, index, f32) {
  %f:2 = func.call @fib(%n, %x) : (i32, f32) -> (i32, f32)
  %zero = arith.constant 0 : index
  %step = arith.constant 1 : index
  %y = scf.for %i = %zero to %count step %step iter_args(%t = %x) -> (f32) {
    %c = math.cos %t : f32
    scf.yield %c : f32
  }
  func.return %f#0, %count, %y : i32, index, f32
}

// CHECK:     func.func @main({{.*}}: i32{{.*}}: index{{.*}}: f32{{.*}}) -> (i32, index, f32)
// CHECK:     scf.while
// CHECK:     math.cos {{.*}} : f32
// CHECK:     func.func private @fib({{[^,]*}}) -> i32
// CHECK-NOT: {{math.sin|tensor}}
// CHECK:     func.call @fib
// CHECK-NOT: {{math.sin|tensor}}
