// RUN: xdsl-opt %s --split-input-file -p 'anf-infer{fold=true}' | filecheck %s

// DoSignature casts by MindSpore's ranking, and appends defaults.
anf.graph @signatures(%i: tensor<2xi64>, %h: tensor<2xf16>, %open) {
  // CHECK:      %[[F16:.*]] = anf.constant f16
  // CHECK-NEXT: %[[CAST:.*]] = anf.primitive "Cast"(%i, %[[F16]]) {{.*}} : tensor<2xf16>
  // CHECK-NEXT: %sum = anf.primitive "Add"(%[[CAST]], %h) <kind = "PrimitivePy", prim_type = 2> : tensor<2xf16>
  %sum = anf.primitive "S-Prim-Add"(%i, %h) <kind = "DoSignaturePrimitive">
  // CHECK:      %[[TENSOR:.*]] = anf.primitive "Cast"(%k, %{{.*}} : tensor<f16>
  // CHECK-NEXT: %scaled = anf.primitive "Mul"(%sum, %[[TENSOR]]) {{.*}} : tensor<2xf16>
  %k = anf.constant 2.5 : f32
  %scaled = anf.primitive "S-Prim-Mul"(%sum, %k) <kind = "DoSignaturePrimitive">
  // CHECK-NEXT: %[[AXES:.*]] = anf.constant ()
  // CHECK-NEXT: %total = anf.primitive "ReduceSum"(%scaled, %[[AXES]]) {{.*}}[keep_dims = true] : tensor<1xf16>
  %total = anf.primitive "S-Prim-ReduceSum"(%scaled) <kind = "DoSignaturePrimitive", inner = #anf.primitive<"ReduceSum" [keep_dims = true]>>
  // The casts depend on a type that is not known, and a meta graph is no primitive.
  // CHECK-NEXT: "S-Prim-Add"(%h, %open)
  // CHECK-NEXT: "S-Prim-hyper_map"(%h)
  %waits = anf.primitive "S-Prim-Add"(%h, %open) <kind = "DoSignaturePrimitive">
  %meta = anf.primitive "S-Prim-hyper_map"(%h) <kind = "DoSignaturePrimitive">
  // CHECK-NEXT: %t = anf.make_tuple(%total, %waits) : tuple<tensor<1xf16>, !anf.unknown>
  %t = anf.primitive "S-Prim-MakeTuple"(%total, %waits) <kind = "DoSignaturePrimitive">
  anf.return %t
}

// -----

// Under mixed precision a float weight is cast where it is read, not where it is written.
anf.graph @mixed(%w: !anf.ref<tensor<2xf32>>, %x: tensor<2xf32>) attributes {flags = #anf.dict<("fp16"), (true)>} {
  // CHECK:      %[[HALF:.*]] = anf.primitive "Cast"(%w, %{{.*}} : tensor<2xf16>
  // CHECK-NEXT: "Neg"(%[[HALF]]) {{.*}} : tensor<2xf16>
  // CHECK-NEXT: "Assign"(%w, %x)
  %read = anf.primitive "S-Prim-Neg"(%w) <kind = "DoSignaturePrimitive">
  %written = anf.primitive "S-Prim-Assign"(%w, %x) <kind = "DoSignaturePrimitive">
  anf.return %read
}

// -----

// MixedPrecisionCast rebuilds tuples, dictionaries and keywords, and leaves the rest.
anf.graph @cast(%x: tuple<tensor<2xf32>, tensor<2xi32>, !anf.list<tensor<f32>>, !anf.dict<("k"), (tensor<f64>)>, !anf.keyword<"b", tensor<f32>>>) {
  %f16 = anf.constant f16
  %r = anf.primitive "mixed_precision_cast"(%f16, %x)
  anf.return %r
}
// CHECK-LABEL: @cast
// CHECK:       "Cast"({{.*}} : tensor<2xf16>
// CHECK:       "dict_getitem"
// CHECK:       "make_dict"
// CHECK:       "extract_keyword_arg"
// CHECK:       "make_keyword_arg"
// CHECK-NEXT:  %r = anf.make_tuple({{.*}} : tuple<tensor<2xf16>, tensor<2xi32>, !anf.list<tensor<f32>>, !anf.dict<("k"), (tensor<f16>)>, !anf.keyword<"b", tensor<f16>>>

// -----

// UnpackGraph gives the graph itself, or a wrapper that takes the keywords.
anf.graph @unpack(%x: tensor<2xf32>, %args: tuple<i64>, %kwargs: !anf.dict<("c", "b"), (f32, i1)>, %c: !anf.keyword<"c", f32>, %b: !anf.keyword<"b", i1>, %n: i64) {
  %f = anf.closure @target
  %plain = anf.primitive "UnpackGraph"(%f, %n, %n, %n, %x) <kind = "UnpackGraphPrimitive">
  %wrapped = anf.primitive "UnpackGraph"(%f, %args, %kwargs) [need_unpack_args = true]
  // CHECK:      %wrapped = anf.closure @target_unpacked
  // CHECK-NEXT: anf.call %{{f|plain}}(%n, %n, %n) : tuple<i64, i64, i64>
  // CHECK-NEXT: anf.call %wrapped(%n, %c, %b) : tuple<i64, i1, f32>
  %0 = anf.call %plain(%n, %n, %n)
  %1 = anf.call %wrapped(%n, %c, %b)
  anf.return %1
}
anf.graph private @target(%a, %b, %c) {
  %t = anf.make_tuple(%a, %b, %c)
  anf.return %t
}

// -----

// Scalars fold with MindSpore's arithmetic, where every call agrees.
anf.graph @fold(%n: i64) {
  %seven = anf.constant 7
  %two = anf.constant 2
  // CHECK:      %half = anf.constant 3
  // CHECK-NEXT: %less = anf.constant true
  // CHECK-NEXT: %open = anf.primitive "ScalarAdd"(%n, %half) : i64
  %half = anf.primitive "ScalarDiv"(%seven, %two)
  %less = anf.primitive "scalar_lt"(%half, %seven)
  %open = anf.primitive "ScalarAdd"(%n, %half)
  anf.return %open
}

// -----

// A public graph may have other callers, so nothing is folded in it or narrowed.
anf.graph @caller(%x: tensor<2xf32>) {
  %one = anf.constant 1
  %f = anf.closure @public
  %r = anf.call %f(%one, %x)
  anf.return %r
}
// CHECK:      @public(%n: i64, %y: tensor<?xf32>)
// CHECK-NEXT: "ScalarAdd"(%n, %n) : i64
anf.graph @public(%n: i64, %y: tensor<?xf32>) {
  %r = anf.primitive "ScalarAdd"(%n, %n)
  anf.return %r
}
