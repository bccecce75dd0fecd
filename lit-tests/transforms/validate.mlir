// RUN: xdsl-opt %s --split-input-file --verify-diagnostics -p anf-validate | filecheck %s
// RUN: xdsl-opt %s --split-input-file --verify-diagnostics -p 'anf-validate{strict=true}' | filecheck %s --check-prefix=STRICT

// White-listed, loaded, inferred or checked in Python, or from a format with no prim_type.
// CHECK:  anf.graph @legal
// STRICT: anf.graph @legal
anf.graph @legal(%x: tensor<f32>, %sparse: !anf.sparse<"CSRTensor", tensor<*xf32>>, %any: !anf.any<"Any", tensor<*xf64>>) {
  %a = anf.primitive "identity"(%x) : tensor<f32>
  %b = anf.primitive "Mine"(%a) [is_load = false] : tensor<f32>
  %c = anf.primitive "Mine"(%b) <prim_type = 2> : tensor<f32>
  %d = anf.primitive "Mine"(%c) <prim_type = 3> : tensor<f32>
  %e = anf.primitive "Mine"(%d) <prim_type = 4> : tensor<f32>
  %f = anf.primitive "Mine"(%e) <prim_type = #anf.none> : !anf.dynamic_sequence<"Tuple", i64>
  %g = anf.primitive "TensorMove"(%x) : tensor<f32>
  %text = anf.constant "a string may be External" -> !anf.external
  anf.return %g
}
anf.graph private @unreachable(%x) {
  %a = anf.primitive "Mine"(%x)
  anf.return %a
}

// -----
// Every fault is reported, with its node, graph and source line.
// CHECK:      Illegal primitive: Mine
// CHECK-NEXT:   node %3 = Mine (y) in graph primitives, at net.py:7: y = mine(x)
// CHECK-NEXT: Illegal primitive: Primitive Sign's bprop not defined.
// CHECK:      Illegal primitive: Passed
// CHECK:      Illegal primitive: J
// CHECK:      Illegal primitive: S_Prim_add
// CHECK:      Illegal primitive: hyper_map
// CHECK:      Should not use Python object in runtime
anf.graph @primitives(%x) {
  %a = anf.primitive "Mine"(%x) loc("y|3"(fused["source:y = mine(x)"("net.py":7:0)]))
  %b = anf.primitive "fake_bprop"(%a) [info = "Primitive Sign's bprop not defined."]
  %c = anf.constant #anf.primitive<"Passed">
  %d = anf.primitive "J"(%c) <prim_type = #anf.none>
  %e = anf.primitive "S_Prim_add"(%d) <kind = "DoSignaturePrimitive", prim_type = #anf.none>
  %f = anf.constant #anf.meta_graph<"HyperMap", "hyper_map", #anf.dict<(), ()>>
  %g = anf.constant #anf.python_object<"InterpretedObject", "">
  anf.return %b
}

// -----
// CHECK:      Illegal type in the graph: AbstractClass
// CHECK-NEXT:   node %record in graph types
// CHECK-NEXT:   its type is !anf.record<"Point", (), ()>
// CHECK:      Illegal type in the graph: AbstractJTagged
// CHECK:      Illegal type in the graph: AbstractScalar(Type: EnvType)
// CHECK:      Illegal type in the graph: AbstractScalar(Type: kMetaTypeProblem)
// CHECK:      Illegal type in the graph: AbstractUndetermined
// CHECK:      Illegal type in the graph: AbstractScalar(Type: kMetaTypeExternal)
// CHECK:      Illegal type in the graph: AbstractDictionary
// CHECK:      Illegal type in the graph: AbstractSlice
// CHECK:      Illegal type in the graph: AbstractKeywordArg
// CHECK:      Illegal type in the graph: AbstractEllipsis
anf.graph @types(%record: !anf.record<"Point", (), ()>, %j: !anf.jtagged<i64>, %env: !anf.env, %problem: !anf.problem, %open: !anf.undetermined) {
  %module = anf.constant #anf.namespace<"Module", "">
  %dict = anf.constant #anf.dict<(), ()>
  %slice = anf.constant #anf.slice<1, 2, 3>
  %keyword = anf.constant #anf.keyword<"k", 1>
  %dots = anf.constant #anf.ellipsis
  anf.return %dots
}

// -----
// MindSpore's validator lets all of these through.
// CHECK:  anf.graph @missed
// STRICT:      node %nested in graph missed
// STRICT-NEXT: its type is tuple<i64, tuple<!anf.jtagged<i64>>>
// STRICT:      Untyped node in the graph
// STRICT:      Illegal value in the graph: DeadNode
// STRICT:      Illegal primitive: Hidden
// STRICT:      Wrong number of arguments: identity: it takes 1 operand
// STRICT:      Wrong number of arguments: Switch cannot take 1 operands
// STRICT:      Wrong number of arguments: one takes 1, but is given 2
anf.graph @missed(%nested: tuple<i64, tuple<!anf.jtagged<i64>>>, %x: i64) {
  %untyped = anf.primitive "identity"(%x)
  %dead = anf.constant #anf.problem<"DeadNode">
  %table = anf.constant (1, #anf.primitive<"Hidden">)
  %two = anf.primitive "identity"(%x, %x) : i64
  %short = anf.primitive "Switch"(%x) : i64
  %f = anf.closure @one
  %r = anf.call %f(%x, %x) : i64
  anf.return %r
}
anf.graph private @one(%x: i64) {
  anf.return %x
}
