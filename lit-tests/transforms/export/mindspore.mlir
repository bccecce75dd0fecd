// RUN: xdsl-opt %s -p anf-to-mindspore | filecheck %s
// MindSpore's backend takes no captures, no partial of a partial, no None inside a
// constant and no None from a call. The entry's result is still None.

anf.graph @main(%x: tensor<f32>, %y: tensor<f32>) {
  %f = anf.closure @f[%x] : !anf.func
  %p = anf.partial(%f, %y) : !anf.func
  %pair = anf.constant (1, #anf.none)
  %r = anf.call %p(%pair) : none
  anf.return %r
}
anf.graph private @f[%a: tensor<f32>](%b: tensor<f32>, %c: tuple<i64, none>) {
  %one = anf.constant 1 : i32
  %r = anf.tuple_getitem(%c, %one) : none
  anf.return %r
}

// CHECK:      %f = anf.closure @f :
// CHECK-NOT:  anf.partial
// CHECK:      %[[PAIR:.*]] = anf.make_tuple({{.*}}) : tuple<i64, i64>
// CHECK-NEXT: %r = anf.call %f(%x, %y, %[[PAIR]]) : i64
// CHECK-NEXT: %[[NONE:.*]] = anf.constant #anf.none
// CHECK-NEXT: %[[RESULT:.*]] = anf.depend(%[[NONE]], %r)
// CHECK-NEXT: anf.return %[[RESULT]]
// CHECK:      anf.graph private @f(%a: tensor<f32>, %b: tensor<f32>, %c: tuple<i64, i64>)
// CHECK:      %[[INDEX:.*]] = anf.constant 1{{$}}
// CHECK-NEXT: anf.tuple_getitem(%c, %[[INDEX]]) : i64
