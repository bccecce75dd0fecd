// RUN: xdsl-opt %s --split-input-file -p anf-fold | filecheck %s

// Tensors fold through their kernels, one after the other.
// CHECK-LABEL: @tensors
// CHECK-NEXT: %negated = anf.constant #anf.tensor<[-1.0, -3.0, -2.0, -4.0] : tensor<2x2xf32>>
// CHECK-NEXT: anf.primitive "Add"(%x, %negated)
anf.graph @tensors(%x: tensor<2x2xf32>) {
  %w = anf.constant #anf.tensor<[1.0, 2.0, 3.0, 4.0] : tensor<2x2xf32>>
  %one = anf.constant 1
  %zero = anf.constant 0
  %order = anf.make_tuple(%one, %zero)
  %transposed = anf.primitive "Transpose"(%w, %order)
  %negated = anf.primitive "Neg"(%transposed)
  %r = anf.primitive "Add"(%x, %negated)
  anf.return %r
}

// -----
// A splat stays a splat. What would turn into a large tensor is not folded.
// CHECK-LABEL: @budget
// CHECK:      %splat = anf.constant #anf.tensor<-2.0 : tensor<100x100xf32>>
// CHECK:      %dense = anf.primitive "CumSum"
// CHECK:      %large = anf.primitive "Tile"
anf.graph @budget() {
  %twos = anf.constant #anf.tensor<2.0 : tensor<100x100xf32>>
  %splat = anf.primitive "Neg"(%twos)
  %threes = anf.constant #anf.tensor<3.0 : tensor<100x100xf32>>
  %axis = anf.constant 0
  %dense = anf.primitive "CumSum"(%threes, %axis)
  %pair = anf.constant #anf.tensor<[1.0, 2.0] : tensor<2xf32>>
  %times = anf.constant (1000000000)
  %large = anf.primitive "Tile"(%pair, %times)
  %r = anf.make_tuple(%splat, %dense, %large)
  anf.return %r
}

// -----
// What a dump left out or rounded is not computed with, nor is what would fail.
// CHECK-LABEL: @unknown
// CHECK: %a = anf.primitive "Neg"(%absent)
// CHECK: %b = anf.primitive "Neg"(%rounded)
// CHECK: %c = anf.constant #anf.tensor<-0.5 : tensor<f32>>
// CHECK: %d = anf.primitive "ScalarDiv"
builtin.module attributes {anf.rounded} {
  anf.graph @unknown() {
    %absent = anf.constant #anf.tensor<? : tensor<2xf32>>
    %a = anf.primitive "Neg"(%absent)
    %rounded = anf.constant #anf.tensor<0.333333 : tensor<f32>>
    %b = anf.primitive "Neg"(%rounded)
    %exact = anf.constant #anf.tensor<0.5 : tensor<f32>>
    %c = anf.primitive "Neg"(%exact)
    %zero = anf.constant 0
    %d = anf.primitive "ScalarDiv"(%zero, %zero)
    %r = anf.make_tuple(%a, %b, %c, %d)
    anf.return %r
  }
}

// -----
// Of a shape, the sizes that the type gives.
// CHECK-LABEL: @shapes
// CHECK: %batch = anf.tuple_getitem(%shape
// CHECK: %width = anf.constant 3
// CHECK: %whole = anf.constant (4, 5)
anf.graph @shapes(%x: tensor<?x3xf32>, %y: tensor<4x5xf32>) {
  %shape = anf.primitive "Shape"(%x)
  %zero = anf.constant 0
  %one = anf.constant 1
  %batch = anf.tuple_getitem(%shape, %zero)
  %width = anf.tuple_getitem(%shape, %one)
  %whole = anf.primitive "Shape"(%y)
  %r = anf.make_tuple(%batch, %width, %whole)
  anf.return %r
}

// -----
// A constant that every call passes, also by way of the graph itself, decides a branch.
// CHECK-LABEL: @passed
// CHECK:      anf.call %f(%x)
// CHECK:      anf.graph private @f(%x) {
// CHECK-NOT:  anf.switch
// CHECK-NOT:  "Cos"
// CHECK:      anf.call %f(%sin)
anf.graph @passed(%x) {
  %flag = anf.constant #anf.tensor<true : tensor<1xi1>>
  %f = anf.closure @f
  %r = anf.call %f(%flag, %x)
  anf.return %r
}
anf.graph private @f(%flag, %x) {
  %sin = anf.primitive "Sin"(%x)
  %cos = anf.primitive "Cos"(%x)
  %y = anf.switch(%flag, %sin, %cos)
  %f = anf.closure @f
  %r = anf.call %f(%flag, %y)
  %both = anf.primitive "Add"(%r, %y)
  anf.return %both
}

// -----
// Dictionaries and keywords that are built in sight. A list that is changed stays.
// CHECK-LABEL: @containers
// CHECK-NOT:  dict
// CHECK:      %first = anf.tuple_getitem(%list
// CHECK-NEXT: anf.make_tuple(%y, %first)
anf.graph @containers(%x, %y) {
  %keys = anf.constant ("a", "b")
  %values = anf.make_tuple(%x, %y)
  %all = anf.primitive "make_dict"(%keys, %values)
  %b = anf.constant "b"
  %value = anf.primitive "dict_getitem"(%all, %b)
  %keyword = anf.primitive "make_keyword_arg"(%b, %value)
  %given = anf.primitive "extract_keyword_arg"(%b, %keyword)
  %list = anf.make_tuple(%x, %y) as "make_list"
  %reversed = anf.primitive "ListInplaceReverse"(%list)
  %zero = anf.constant 0
  %first = anf.tuple_getitem(%list, %zero)
  %r = anf.make_tuple(%given, %first)
  anf.return %r
}
