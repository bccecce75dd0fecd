// RUN: xdsl-opt %s -t anf -o %t.dat && filecheck %s --input-file %t.dat
// RUN: xdsl-opt %t.dat -t anf | diff %t.dat -
// Every form of value, type and comment prints as MindSpore's, and reads back.

// CHECK:      switch_input: 1
// CHECK-NEXT: # [No.1] ✓values.7
// CHECK-NEXT: # In file net.py(3)/def values(x):/
// CHECK-NEXT: funcgraph fg_7(
// CHECK-NEXT: %para1 : Tensor(F32)[2, 3] # x
// CHECK-NEXT: , %para2 # untyped
// CHECK-NEXT: , %para3 : Ref[Tensor(F32)][3] # w
// CHECK-NEXT: ) {
anf.graph @"%E2%9C%93values.7"(%x: tensor<2x3xf32>, %untyped, %w: !anf.ref<tensor<3xf32>>)
    attributes {flags = #anf.dict<("switch_input"), (true)>} {
  // CHECK-NEXT: %1 = PrimitivePy::Scalars{prim_type=2}[keep=Bool(0), to=F16, names=["x", "y"]]((Bool(1), I64(-1), I32(7), U8(255), F32(0.1), F32(1e-07), F32(-inf), F64(nan), F32(0.12345679)))
  // CHECK-SAME: #(Tuple[Bool,I64,I32,U8,F32*3,F64,F32]) #scope: Default/cell
  // CHECK-NEXT: # In file net.py(4)/ y = x / 2 # half/#y
  %0 = anf.constant (true, -1, 7 : i32, 255 : ui8, 0.1 : f32, 1.0e-07 : f32, 0xFF800000 : f32, 0x7FF8000000000000 : f64, 0.123456789 : f32)
  %1 = anf.primitive "Scalars"(%0) <kind = "PrimitivePy", prim_type = 2> [keep = false, to = f16, names = ["x", "y"]]
      loc("y"(fused["scope:Default/cell", "source:    y = x / 2  # half"("net.py":4:0)]))

  // CHECK-NEXT: (%1, ["say "hi", twice", (), (I64(0)), {"axis": I64(1)}, Slice[1 : None : -1], KeywordArg[key : kvalue : 2]])
  // CHECK-SAME{LITERAL}: #(Undefined, List[String,Tuple[],Tuple[I64],Dictionary[[axis,],[Int64]],Slice[Int64 : kMetaTypeNone : Int64],Keyword[key : kvalue : Int64]])
  // CHECK-NEXT: #[CNode]1
  %2 = anf.constant ["say \"hi\", twice", (), (0), #anf.dict<("axis"), (1)>, #anf.slice<1, #anf.none, -1>, #anf.keyword<"k", 2>]
  %3 = anf.primitive "Containers"(%1, %2)

  // CHECK: (%2, Tensor(43)[2], Tensor(46)[], "DeadNode", (None, Ellipsis[Ellipsis], UMonad[U], IOMonad[IO], Tensor))
  // CHECK-SAME: #(Undefined, Tensor(F32)[2](...), Tensor(C64)[](...), ProblemType, Tuple[NoneType,Ellipsis,UMonad,IOMonad,TypeType])
  %4 = anf.constant #anf.tensor<[1.0, 2.0] : tensor<2xf32>>
  %5 = anf.constant #anf.tensor<? : tensor<complex<f32>>>
  %6 = anf.constant #anf.problem<"DeadNode">
  %7 = anf.constant (#anf.none, #anf.ellipsis, #anf.u, #anf.io, !anf.generic<"Tensor">)
  %8 = anf.primitive "Atoms"(%3, %4, %5, %6, %7)

  // CHECK: %4 : ExternalType = Primitive::resolve{prim_type=1}(NameSpace::Ast, add) #(ExternalType, ExternalType)
  %9 = anf.constant #anf.namespace<"Ast", "">
  %10 = anf.constant #anf.symbol<"add">
  %11 = anf.primitive "resolve"(%9, %10) : !anf.external

  // CHECK: %5 = ClassType(%3, %4, (SymInst(%para3), RefKey["w"], Future[a, b], Opaque[not%29closed], FuncGraph::fg_8))
  %12 = anf.constant #anf.python_object<"ClassType", "">
  %13 = anf.constant (#anf.symbolic_key<"w">, #anf.ref_key<"w">, #anf.opaque<"Future[a, b]">, #anf.opaque<"not)closed">, @types)
  %14 = anf.call %12(%8, %11, %13)

  // CHECK: %6 = HyperMap::hyper_map[add]{fn_leaf=MultitypeFuncGraph::add{(Number, Number), (F32)}}(%5, (GradOperation::grad{get_all=1, get_by_list=0, sens_param=0}, TupleAdd::tuple_add))
  %15 = anf.constant #anf.meta_graph<"HyperMap", "hyper_map[add]", #anf.dict<("fn_leaf"), (#anf.meta_graph<"MultitypeFuncGraph", "add", #anf.dict<("signatures"), (((!anf.generic<"Number">, !anf.generic<"Number">), (f32)))>>)>>
  %16 = anf.constant (#anf.meta_graph<"GradOperation", "grad", #anf.dict<("get_all", "get_by_list", "sens_param"), (true, false, false)>>, #anf.meta_graph<"TupleAdd", "tuple_add", #anf.dict<(), ()>>)
  %17 = anf.call %15(%14, %16)

  // CHECK: %7 = DoSignaturePrimitive::S-Prim-Neg{prim_type=1}[outer=I64(1)][inner=I64(2)](%6)
  %18 = anf.primitive "S-Prim-Neg"(%17) <kind = "DoSignaturePrimitive", inner = #anf.primitive<"Neg" [inner = 2]>> [outer = 1]

  // A primitive of 2.x has no prim_type.
  // CHECK: %8 = PrimFunc::Add(%7, %para1)
  %19 = anf.primitive "Add"(%18, %x) <kind = "PrimFunc", prim_type = #anf.none>

  // CHECK: %9 = Primitive::AmbiguousReference[reference="grads"](%8, %para2)
  %20 = anf.ambiguous "grads"(%19, %untyped)

  // CHECK: %10 = %9[FuncUnion(types.8, Partial(gone.2))]() #scope: Default
  %21 = anf.call %20() {anf.targets = #anf.tuple<#anf.target<"types", false>, #anf.target<"gone.2", true>>}

  // CHECK: Primitive::Return{prim_type=1}(%10) #(Undefined) #scope: Default
  anf.return %21
} loc(fused["source:def values(x):"("net.py":3:0)])

// CHECK:      # [No.2] types.8
// CHECK:      %para4 : Tensor(F32)[-1_1^6, 2] # bounded
// CHECK-NEXT: %para5 : Tensor(BF16) # unranked
// CHECK-NEXT: %para6 : Tuple[EnvType,Tensor(F32)*2,Ref[Tensor(I8)]] # shapeless
// CHECK-NEXT: %para7 : Cls.Point[u:Tensor(F32), v:SymType] # record
// CHECK-NEXT: %para8 : RowTensor[F32] # sparse
// CHECK-NEXT: %para9 : Tuple[Func,Undetermined,RefKeyType,JT[F32]] # atoms
// CHECK-NEXT: %para10 : Dynamic Tuple[element: I64] # dynamic
// CHECK-NEXT: %para11 : Any[Tensor(F64)] # any
// CHECK-NEXT: %para12 : Future[a, b] # opaque
// CHECK:      # order:
// CHECK-NEXT: # 1: as it was read
// CHECK:      # num of total function graphs: 2
anf.graph private @types(
    %bounded: tensor<?x2xf32, #anf.bounds<(1, 2), (6, 2)>>,
    %unranked: tensor<*xbf16>,
    %shapeless: tuple<!anf.env, tensor<2xf32>, tensor<3xf32>, !anf.ref<tensor<i8>>>,
    %record: !anf.record<"Point", ("u", "v"), (tensor<*xf32>, !anf.symbolic_key)>,
    %sparse: !anf.sparse<"RowTensor", tensor<*xf32>>,
    %atoms: tuple<!anf.func, !anf.undetermined, !anf.ref_key, !anf.jtagged<f32>>,
    %dynamic: !anf.dynamic_sequence<"Tuple", i64>,
    %any: !anf.any<"Any", tensor<*xf64>>,
    %opaque: !anf.opaque<"Future[a, b]">)
    attributes {order = #anf.order<"#   1: as it was read", 0>} {
  anf.return %bounded
}
