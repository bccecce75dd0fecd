// RUN: xdsl-opt %s --split-input-file --verify-diagnostics -t anf | filecheck %s

// Captures are free variables again. The outer node is printed in the graph that uses it,
// graphs come breadth-first, and the unused Neg is left out.
// CHECK-LABEL: # [No.1] main.1
// CHECK:       %1 = FuncGraph::fg_2() # fg_2=middle.2 #scope: Default
// CHECK-NOT:   Neg
// CHECK:       funcgraph fg_2[fg_1](
// CHECK:       funcgraph fg_3[fg_1](
// CHECK-NEXT:  ) {
// CHECK-NEXT:  %1 : $(main.1):F32 = Primitive::Sin{prim_type=1}(%para1)
// CHECK-NEXT:  #s
// CHECK-NEXT:  %2 = Primitive::Add{prim_type=1}(%1, %para1)
anf.graph @main(%x: f32) {
  %s = anf.primitive "Sin"(%x) : f32
  %unused = anf.primitive "Neg"(%x) : f32
  %f = anf.closure @middle[%s, %x]
  %r = anf.call %f()
  anf.return %r
}
anf.graph private @inner[%a: f32, %b: f32]() {
  %r = anf.primitive "Add"(%a, %b)
  anf.return %r
}
anf.graph private @middle[%a: f32, %b: f32]() {
  %f = anf.closure @inner[%a, %b]
  anf.return %f
}

// -----
// Closures that bind different values: only that capture becomes a parameter.
// CHECK-LABEL: # [No.1] differing.1
// CHECK:       %1 = Primitive::Partial{prim_type=1}(FuncGraph::fg_2, %para1)
// CHECK:       %2 = Primitive::Partial{prim_type=1}(FuncGraph::fg_2, %para2)
// CHECK:       funcgraph fg_2[fg_1](
// CHECK-NEXT:  %para3 # varies
// CHECK-NEXT:  , %para4 # own
// CHECK:       Primitive::MakeTuple{prim_type=1}(%para3, %para1, %para4)
anf.graph @differing(%x, %y) {
  %f = anf.closure @g[%x, %x]
  %g = anf.closure @g[%y, %x]
  %r = anf.make_tuple(%f, %g)
  anf.return %r
}
anf.graph private @g[%varies, %same](%own) {
  %r = anf.make_tuple(%varies, %same, %own)
  anf.return %r
}

// -----
// A graph that captures its own parameter means that of an earlier call.
// CHECK-LABEL: # [No.1] earlier.1
// CHECK:       %para1 # previous
// CHECK-NEXT:  , %para2 # current
// CHECK:       %1 = Primitive::Partial{prim_type=1}(FuncGraph::fg_1, %para2)
// CHECK:       Primitive::MakeTuple{prim_type=1}(%para1, %1)
anf.graph @earlier[%previous](%current) {
  %f = anf.closure @earlier[%current]
  %r = anf.make_tuple(%previous, %f)
  anf.return %r
}

// -----
// An effect that the return does not reach is attached to it. An unused pure call is not.
// CHECK-LABEL: # [No.1] effect.1
// CHECK-NOT:   FuncGraph
// CHECK:       %1 = Primitive::Print{prim_type=1}[side_effect_io=Bool(1)](%para1)
// CHECK:       %2 = Primitive::Depend{prim_type=1}(%para1, %1)
// CHECK:       Primitive::Return{prim_type=1}(%2)
anf.graph @effect(%x) {
  %f = anf.closure @pure
  %unused = anf.call %f(%x)
  %p = anf.primitive "Print"(%x) [side_effect_io = true]
  anf.return %x
}
anf.graph private @pure(%x) {
  anf.return %x
}

// -----
// Such an effect stays ahead of a read that followed it.
// CHECK-LABEL: # [No.1] ordered.1
// CHECK:       %1 = Primitive::Assign
// CHECK:       %2 = Primitive::Neg
// CHECK:       Primitive::Depend
anf.graph @ordered(%x, %w: !anf.ref<tensor<f32>>) {
  %a = anf.primitive "Assign"(%w, %x) [side_effect_mem = true]
  %n = anf.primitive "Neg"(%w)
  anf.return %n
}

// -----
// Two nodes that would print alike get different names, as an inner graph uses the second.
// CHECK-LABEL: # [No.1] twins.1
// CHECK:       #noise~1
// CHECK:       #noise~2
// CHECK:       %1 = $(twins.1):Primitive::Random{prim_type=1}()
// CHECK-NEXT:  #noise~2
anf.graph @twins() {
  %a = anf.primitive "Random"() loc("noise")
  %b = anf.primitive "Random"() loc("noise")
  %f = anf.closure @second[%b]
  %r = anf.make_tuple(%a, %b, %f)
  anf.return %r
}
anf.graph private @second[%b]() {
  anf.return %b
}

// -----
// Graphs that share an id, or a whole name, are told apart.
// CHECK-LABEL: # [No.1] copies.4
// CHECK:       # fg_5=f.5, fg_6=f.6
anf.graph @copies.4() {
  %f = anf.closure @f.4
  %g = anf.closure @f.4_copy
  %r = anf.make_tuple(%f, %g)
  anf.return %r
}
anf.graph private @f.4(%x) {
  anf.return %x
}
anf.graph private @f.4_copy(%x) attributes {label = #anf.str<"f.4">} {
  anf.return %x
}

// -----
// An unclosed module keeps its order, its error and its markers, and ends as such dumps do.
// CHECK-LABEL: # The following shows the last analyze fail log message.
// CHECK:       Shapes differ.
// CHECK:       # [No.1] failed.1
// CHECK:       #------------------------> 0
// CHECK-NEXT:  %1 = FuncGraph::fg_3(%para-1) #(Undefined) # fg_3=absent.3
// CHECK:       # [No.2] unmentioned.2
// CHECK:       #=========================================
// CHECK-NEXT:  # num of function graphs in stack: 2
builtin.module attributes {anf.unclosed, anf.error = #anf.str<"Shapes differ.">} {
  anf.graph @failed() {
    %f = anf.closure @absent
    %p = anf.constant #anf.absent<"p">
    %r = anf.call %f(%p) {anf.marker = 0}
    anf.return %r
  }
  anf.graph private @unmentioned(%x) {
    anf.return %x
  }
  anf.graph private @absent
}

// -----
// CHECK-LABEL: arith.constant is not a graph or a node; convert-to-anf lowers it
%0 = arith.constant 1 : i32
