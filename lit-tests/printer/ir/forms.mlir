// RUN: xdsl-opt %s -t anf-ir | filecheck %s
// A module that no dump made: values and names that the format has no plain way to say.

anf.graph @main(%x: tensor<2xf32>, %Neg, %w: !anf.ref<tensor<2xf32>, "w", parameter>)
    attributes {flags = #anf.dict<("training"), (true)>, defaults = #anf.tuple<#anf.tensor<[1.0, 2.0] : tensor<2xf32>>>} {
  %digits = anf.constant (0.123456789 : f32, #anf.tensor<[0.1234567890123, 1.0] : tensor<2xf64>>)
  %zeros = anf.constant #anf.tensor<0.0 : tensor<100x100xf32>>
  %a = anf.primitive "Neg"(%digits, %zeros) : f32 loc("y")
  %b = anf.primitive "my op"(%a) [sizes = (1.0 : f32, 0.5 : f32, 2 : i32), words = ["x", "12", "a, b"]] : f32 loc("y")
  %text = anf.constant "a\", \"b"
  %c = anf.primitive "Print"(%text, %text) : i1
  %f = anf.closure @"f(1)"[%a] : !anf.func
  %one = anf.closure @shared[%a] : !anf.func
  %two = anf.closure @shared[%b] : !anf.func
  %k = anf.constant 1
  %either = anf.ambiguous "v"(%b, %k)
  %elsewhere = anf.closure @elsewhere
  %t = anf.make_tuple(%c, %f, %one, %two, %either, %elsewhere)
  anf.return %t
}
anf.graph private @"f(1)"[%a: f32]() {
  anf.return %a
}
anf.graph private @shared[%v: f32]() {
  anf.return %v
}
anf.graph @other(%n: index) {
  anf.return %n
}
anf.graph private @elsewhere

// CHECK:      # IR entry: @main
// CHECK-NEXT: # Total subgraphs: 4
// CHECK-NEXT: # Public: @other
// CHECK-NEXT: # Declared: @elsewhere
// CHECK:      training: 1
// CHECK:      %para2_Neg: <null>
// CHECK-NEXT: %para3_w: <Ref[Tensor[Float32]], (2), ref_key=w, is_parameter>  :  has_default
// CHECK:      subgraph @main() {
// A captured node gets a name of its own. No digit is lost, and a splat stays short.
// CHECK-NEXT: %0(y_1) = Primitive["Neg"]((F32(0.12345679), Tensor(shape=[2], dtype=Float64, value=[1.234567890123e-01  1.00000000e+00])), Tensor(shape=[100, 100], dtype=Float32, value=0))
// CHECK-NEXT:   : (<Tuple[Float32,Tensor[Float64]], TupleShape(NoShape, (2))>, <Tensor[Float32], (100, 100), value=...>) -> (<Float32, NoShape>)
// CHECK-NEXT: %1(y) = Primitive["my op"](%0) primitive_attrs: {sizes: (F32(1), 0.5, I32(2)), words: [x, "12", "a, b"]}
// CHECK:      %2(c) = Print(String["a%22, %22b"], String["a%22, %22b"])
// A graph that is closed over two different values has no one free variable.
// CHECK:      %3(one) = Partial(@shared, %0)
// CHECK:      %4(two) = Partial(@shared, %1)
// CHECK:      %5(k) = Depend(I64(1), None)
// CHECK:      %6(t) = MakeTuple(%2, @f_1_, %3, %4, $(@main:v), @elsewhere)
// CHECK:        # Input 5 is one of (%1, %5)
// CHECK:      subgraph @f_1_ parent: [subgraph @main]() {
// CHECK-NEXT: Return($(@main:y_1))
// CHECK:      # Parameters: 1, (<Float32, NoShape>)
// CHECK-NEXT: subgraph @shared(%para4_v) {
