// RUN: xdsl-opt %s -t 'anf{entry_only=true tagged="sum","main:%%r"}' | filecheck %s --check-prefix ENTRY
// RUN: xdsl-opt %s -t 'anf{check_integrity=true}' --verify-diagnostics | filecheck %s --check-prefix CHECKED

// ENTRY:      # [No.1] main.1
// ENTRY:      #------------------------> 1
// ENTRY-NEXT: %1 = FuncGraph::fg_2(%para1)
// ENTRY:      #------------------------> 0
// ENTRY-NEXT: %2 = Primitive::Add
// ENTRY-NOT:  funcgraph
// ENTRY:      # num of total function graphs: 1
anf.graph @main(%x) {
  %f = anf.closure @doubtful
  %r = anf.call %f(%x)
  %sum = anf.primitive "Add"(%r, %x)
  anf.return %sum
}

// CHECKED-NOT:  funcgraph
// CHECKED:      Can not find func graph 'absent.3'
// CHECKED-NEXT: node %r = call in graph doubtful
// CHECKED:      Can not find index for param '%para-1'
// CHECKED:      Need to process type: Future[1]
anf.graph private @doubtful(%x) {
  %f = anf.closure @absent
  %p = anf.constant #anf.absent<"p">
  %v = anf.constant #anf.opaque<"Future[1]">
  %r = anf.call %f(%p, %v)
  anf.return %r
}
anf.graph private @absent
