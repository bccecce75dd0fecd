// RUN: xdsl-opt %s | xdsl-opt | filecheck %s
// RUN: xdsl-opt %s --print-op-generic | xdsl-opt | filecheck %s
// Every kind of value survives MLIR text bit for bit, and has a type of its own.

anf.graph @"%E2%9C%93values.1"() {
  // CHECK: anf.graph @"%E2%9C%93values.1"()
  // CHECK-NEXT: anf.constant (true, -1, 7 : i32, 255 : ui8, 1.000000e-01 : f32, 0xff800000 : f32, 0x7ff8000000000000 : f64)
  %0 = anf.constant (true, -1, 7 : i32, 255 : ui8, 0.1 : f32, 0xFF800000 : f32, 0x7FF8000000000000 : f64)
  // CHECK-NEXT: anf.constant ["gr%C3%B6%C3%9Fe", "say %22hi%22%0A", "100%25", (), []]
  %1 = anf.constant ["größe", "say \"hi\"\n", "100%", (), []]
  // CHECK-NEXT: anf.constant #anf.tensor<[1.0, -0.0, 1.0e-05] : tensor<3xf32>>
  %2 = anf.constant #anf.tensor<[1, -0.0, 0.00001] : tensor<3xf32>>
  // CHECK-NEXT: anf.constant #anf.tensor<"0x000080ff0100c07f" : tensor<2xf32>>
  %3 = anf.constant #anf.tensor<"0x000080FF0100C07F" : tensor<2xf32>>
  // CHECK-NEXT: anf.constant (#anf.tensor<false : tensor<2x3xi1>>, #anf.tensor<? : tensor<4xi8>>, #anf.tensor<[] : tensor<0xf16>>, #anf.tensor<1.5 : tensor<bf16>>)
  %4 = anf.constant (#anf.tensor<false : tensor<2x3xi1>>, #anf.tensor<? : tensor<4xi8>>, #anf.tensor<[] : tensor<0xf16>>, #anf.tensor<1.5 : tensor<bf16>>)
  // CHECK-NEXT: anf.constant (#anf.dict<("axis"), (1)>, #anf.slice<1, #anf.none, #anf.none>, #anf.keyword<"k", 2>, #anf.ellipsis, f32)
  %5 = anf.constant (#anf.dict<("axis"), (1)>, #anf.slice<1, #anf.none, #anf.none>, #anf.keyword<"k", 2>, #anf.ellipsis, f32)
  // CHECK-NEXT: anf.constant (#anf.u, #anf.io, #anf.problem<"DeadNode">, #anf.namespace<"Ast", "">, #anf.symbol<"add">, #anf.python_object<"ClassType", "">)
  %6 = anf.constant (#anf.u, #anf.io, #anf.problem<"DeadNode">, #anf.namespace<"Ast", "">, #anf.symbol<"add">, #anf.python_object<"ClassType", "">)
  // CHECK-NEXT: anf.constant (#anf.symbolic_key<"w">, #anf.ref_key<"w">, #anf.absent<"p">, #anf.opaque<"What[ever]">, #anf.meta_graph<"TupleAdd", "tuple_add", #anf.dict<(), ()>>)
  %7 = anf.constant (#anf.symbolic_key<"w">, #anf.ref_key<"w">, #anf.absent<"p">, #anf.opaque<"What[ever]">, #anf.meta_graph<"TupleAdd", "tuple_add", #anf.dict<(), ()>>)
  // CHECK-NEXT: anf.constant #anf.primitive<"S-Prim-Neg" <kind = "DoSignaturePrimitive", prim_type = #anf.none, const_input_indexes = (1), inner = #anf.primitive<"Neg" [b = 1, a = 2]>>>
  %8 = anf.constant #anf.primitive<"S-Prim-Neg" <inner = #anf.primitive<"Neg" [b = 1, a = 2]>, const_input_indexes = (1), prim_type = #anf.none, kind = "DoSignaturePrimitive">>
  anf.return %0
}

// CHECK: @types(%a: tensor<?x2xf32, #anf.bounds<(1, 2), (6, 2)>>, %b: !anf.ref<tensor<*xf32>, inplace>, %c: !anf.list<i64, !anf.string>, %d: !anf.dict<("k"), (none)>, %e: !anf.keyword<"k", i1>, %f: !anf.slice<i64, none, none>)
anf.graph @types(%a: tensor<?x2xf32, #anf.bounds<(1, 2), (6, 2)>>, %b: !anf.ref<tensor<*xf32>, inplace>, %c: !anf.list<i64, !anf.string>, %d: !anf.dict<("k"), (none)>, %e: !anf.keyword<"k", i1>, %f: !anf.slice<i64, none, none>) {
  anf.return %a
}

// CHECK: @more(%a: !anf.record<"Point", ("u"), (f32)>, %b: !anf.sparse<"RowTensor", tensor<*xf32>>, %c: !anf.any<"Any", tensor<*xf64>>, %d: !anf.jtagged<!anf.env>, %e: !anf.generic<"Number">, %f: !anf.opaque<"New">, %g: !anf.dynamic_sequence<"Tuple", i64>)
anf.graph @more(%a: !anf.record<"Point", ("u"), (f32)>, %b: !anf.sparse<"RowTensor", tensor<*xf32>>, %c: !anf.any<"Any", tensor<*xf64>>, %d: !anf.jtagged<!anf.env>, %e: !anf.generic<"Number">, %f: !anf.opaque<"New">, %g: !anf.dynamic_sequence<"Tuple", i64>) {
  anf.return %a
}
