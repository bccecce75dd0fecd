// Shapes that MindSpore's own compiler never exports, but that passes and people make.
// Each module takes a vector and a flag, and runs in MindSpore with the flag on and off.

// case: bare_graphs_from_a_switch
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @negate : !anf.func
  %g = anf.closure @square : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %r = anf.call %s(%x) : !v
  anf.return %r
}

// case: graphs_with_no_parameters
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @ones : !anf.func
  %g = anf.closure @twos : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %k = anf.call %s() : !v
  %r = anf.primitive "Add"(%x, %k) : !v
  anf.return %r
}

// case: bare_graph_beside_a_partial
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @ones : !anf.func
  %g = anf.closure @square : !anf.func
  %p = anf.partial(%g, %x) : !anf.func
  %s = anf.switch(%c, %f, %p) : !anf.func
  %r = anf.call %s() : !v
  anf.return %r
}

// case: direct_call_with_no_arguments
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @twos : !anf.func
  %k = anf.call %f() : !v
  %r = anf.primitive "Mul"(%x, %k) : !v
  anf.return %r
}

// case: partials_that_bind_nothing
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @negate : !anf.func
  %g = anf.closure @square : !anf.func
  %p = anf.partial(%f) : !anf.func
  %q = anf.partial(%g) : !anf.func
  %s = anf.switch(%c, %p, %q) : !anf.func
  %r = anf.call %s(%x) : !v
  anf.return %r
}

// case: captures
anf.graph @main(%x: !v, %c: !b) {
  %y = anf.primitive "Exp"(%x) : !v
  %f = anf.closure @minus[%y] : !anf.func
  %g = anf.closure @negate : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %t = anf.call %s(%x) : !v
  %r = anf.call %f(%t) : !v
  anf.return %r
}

// case: partial_of_a_closure
anf.graph @main(%x: !v, %c: !b) {
  %y = anf.primitive "Exp"(%x) : !v
  %f = anf.closure @minus[%y] : !anf.func
  %p = anf.partial(%f, %x) : !anf.func
  %g = anf.closure @ones : !anf.func
  %s = anf.switch(%c, %p, %g) : !anf.func
  %r = anf.call %s() : !v
  anf.return %r
}

// case: partial_of_a_switch
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @negate : !anf.func
  %g = anf.closure @square : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %p = anf.partial(%s, %x) : !anf.func
  %r = anf.call %p() : !v
  anf.return %r
}

// case: function_as_an_argument
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @minus[%x] : !anf.func
  %h = anf.closure @apply : !anf.func
  %y = anf.primitive "Exp"(%x) : !v
  %r = anf.call %h(%f, %y) : !v
  anf.return %r
}
anf.graph private @apply(%f: !anf.func, %x: !v) {
  %r = anf.call %f(%x) : !v
  anf.return %r
}

// case: function_as_a_result
anf.graph @main(%x: !v, %c: !b) {
  %h = anf.closure @make : !anf.func
  %f = anf.call %h(%x) : !anf.func
  %y = anf.primitive "Exp"(%x) : !v
  %r = anf.call %f(%y) : !v
  anf.return %r
}
anf.graph private @make(%x: !v) {
  %f = anf.closure @minus[%x] : !anf.func
  anf.return %f
}

// case: switch_of_tensors
anf.graph @main(%x: !v, %c: !b) {
  %y = anf.primitive "Exp"(%x) : !v
  %s = anf.switch(%c, %x, %y) : !v
  %r = anf.primitive "Neg"(%s) : !v
  anf.return %r
}

// case: switch_of_switches
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @negate : !anf.func
  %g = anf.closure @square : !anf.func
  %h = anf.closure @minus[%x] : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %t = anf.switch(%c, %h, %s) : !anf.func
  %r = anf.call %t(%x) : !v
  anf.return %r
}

// case: switch_on_a_constant
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @negate : !anf.func
  %g = anf.closure @square : !anf.func
  %no = anf.constant false
  %s = anf.switch(%no, %f, %g) : !anf.func
  %r = anf.call %s(%x) : !v
  anf.return %r
}

// case: switch_on_a_constant_tensor
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @negate : !anf.func
  %g = anf.closure @square : !anf.func
  %no = anf.constant #anf.tensor<false : !b>
  %s = anf.switch(%no, %f, %g) : !anf.func
  %r = anf.call %s(%x) : !v
  anf.return %r
}

// case: one_element_tuples
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @wrap[%x] : !anf.func
  %y = anf.primitive "Exp"(%x) : !v
  %g = anf.closure @wrap[%y] : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %t = anf.call %s() : tuple<!v>
  %zero = anf.constant 0
  %e = anf.tuple_getitem(%t, %zero) : !v
  %r = anf.primitive "Neg"(%e) : !v
  anf.return %r
}
anf.graph private @wrap[%x: !v]() {
  %y = anf.primitive "Sin"(%x) : !v
  %t = anf.make_tuple(%y) : tuple<!v>
  anf.return %t
}

// case: negative_index
anf.graph @main(%x: !v, %c: !b) {
  %y = anf.primitive "Exp"(%x) : !v
  %t = anf.make_tuple(%x, %y) : tuple<!v, !v>
  %last = anf.constant -1
  %e = anf.tuple_getitem(%t, %last) : !v
  %r = anf.primitive "Neg"(%e) : !v
  anf.return %r
}

// case: lists
anf.graph @main(%x: !v, %c: !b) {
  %y = anf.primitive "Exp"(%x) : !v
  %t = anf.make_tuple(%x, %y) as "make_list" : !anf.list<!v, !v>
  %one = anf.constant 1
  %e = anf.tuple_getitem(%t, %one) as "list_getitem" : !v
  %r = anf.primitive "Neg"(%e) : !v
  anf.return %r
}

// case: old_spellings
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @negate : !anf.func
  %g = anf.closure @square : !anf.func
  %s = anf.switch(%c, %f, %g) as "switch" : !anf.func
  %y = anf.call %s(%x) : !v
  %t = anf.make_tuple(%x, %y) as "make_tuple" : tuple<!v, !v>
  %one = anf.constant 1 : i32
  %e = anf.tuple_getitem(%t, %one) as "tuple_getitem" : !v
  %r = anf.depend(%e, %y) as "depend" : !v
  anf.return %r
}

// case: empty_tuple_as_an_argument
anf.graph @main(%x: !v, %c: !b) {
  %e = anf.make_tuple() : tuple<>
  %k = anf.constant ()
  %f = anf.closure @second : !anf.func
  %p = anf.partial(%f, %e) : !anf.func
  %q = anf.partial(%f, %k) : !anf.func
  %s = anf.switch(%c, %p, %q) : !anf.func
  %r = anf.call %s(%x) : !v
  anf.return %r
}
anf.graph private @second(%e: tuple<>, %x: !v) {
  %r = anf.primitive "Neg"(%x) : !v
  anf.return %r
}

// case: empty_tuple_inside_a_result
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @pair[%x] : !anf.func
  %y = anf.primitive "Exp"(%x) : !v
  %g = anf.closure @pair[%y] : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %t = anf.call %s() : tuple<tuple<>, !v>
  %one = anf.constant 1
  %e = anf.tuple_getitem(%t, %one) : !v
  %r = anf.primitive "Neg"(%e) : !v
  anf.return %r
}
anf.graph private @pair[%x: !v]() {
  %e = anf.make_tuple() : tuple<>
  %y = anf.primitive "Sin"(%x) : !v
  %t = anf.make_tuple(%e, %y) : tuple<tuple<>, !v>
  anf.return %t
}

// case: empty_tuple_as_a_result
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @nothing : !anf.func
  %g = anf.closure @nothing_again : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %t = anf.call %s(%x) : tuple<>
  %y = anf.primitive "Neg"(%x) : !v
  %r = anf.depend(%y, %t) : !v
  anf.return %r
}
anf.graph private @nothing(%x: !v) {
  %e = anf.make_tuple() : tuple<>
  anf.return %e
}
anf.graph private @nothing_again(%x: !v) {
  %y = anf.primitive "Neg"(%x) : !v
  %e = anf.constant ()
  %r = anf.depend(%e, %y) : tuple<>
  anf.return %r
}

// case: empty_values_that_are_used
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @options : !anf.func
  %t = anf.call %f(%x) : tuple<tuple<>, none, !v>
  %zero = anf.constant 0
  %two = anf.constant 2
  %axes = anf.tuple_getitem(%t, %zero) : tuple<>
  %y = anf.tuple_getitem(%t, %two) : !v
  %no = anf.constant false
  %mean = anf.primitive "ReduceMean"(%y, %axes, %no) <kind = "PrimFunc"> : tensor<f32>
  %dims = anf.constant #anf.none
  %sum = anf.primitive "SumExt"(%y, %dims, %no, %dims) <kind = "PrimFunc"> : tensor<f32>
  %r = anf.make_tuple(%mean, %sum) : tuple<tensor<f32>, tensor<f32>>
  anf.return %r
}
anf.graph private @options(%x: !v) {
  %axes = anf.constant ()
  %none = anf.constant #anf.none
  %y = anf.primitive "Neg"(%x) : !v
  %t = anf.make_tuple(%axes, %none, %y) : tuple<tuple<>, none, !v>
  anf.return %t
}

// case: placeholders_as_arguments
anf.graph @main(%x: !v, %c: !b) {
  %0 = anf.constant unused #anf.tensor<0.0 : !v>
  %1 = anf.constant unused ""
  %2 = anf.constant unused #anf.none
  %3 = anf.constant unused #anf.u
  %4 = anf.constant unused 0
  %5 = anf.constant unused #anf.primitive<"identity">
  %6 = anf.constant unused (#anf.tensor<0.0 : !v>, (#anf.none, 0.0 : f32), #anf.primitive<"identity">)
  %f = anf.closure @last : !anf.func
  %p = anf.partial(%f, %0, %1, %2, %3, %4, %5, %6) : !anf.func
  %g = anf.closure @square : !anf.func
  %s = anf.switch(%c, %p, %g) : !anf.func
  %r = anf.call %s(%x) : !v
  anf.return %r
}
anf.graph private @last(%0: !v, %1: !anf.string, %2: none, %3: !anf.umonad, %4: i64, %5: !anf.func, %6: tuple<!v, tuple<none, f32>, !anf.func>, %x: !v) {
  %r = anf.primitive "Neg"(%x) : !v
  anf.return %r
}

// case: placeholders_inside_a_result
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @padded : !anf.func
  %g = anf.closure @full : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %t = anf.call %s(%x) : tuple<!v, !anf.func, !v>
  %two = anf.constant 2
  %e = anf.tuple_getitem(%t, %two) : !v
  %whole = anf.call %g(%e) : tuple<!v, !anf.func, !v>
  %one = anf.constant 1
  %h = anf.tuple_getitem(%whole, %one) : !anf.func
  %r = anf.call %h(%e) : !v
  anf.return %r
}
anf.graph private @padded(%x: !v) {
  %0 = anf.constant unused #anf.tensor<0.0 : !v>
  %1 = anf.constant unused #anf.primitive<"identity">
  %t = anf.make_tuple(%0, %1, %x) : tuple<!v, !anf.func, !v>
  anf.return %t
}
anf.graph private @full(%x: !v) {
  %y = anf.primitive "Exp"(%x) : !v
  %f = anf.closure @negate : !anf.func
  %t = anf.make_tuple(%x, %f, %y) : tuple<!v, !anf.func, !v>
  anf.return %t
}

// case: placeholder_as_an_arm
anf.graph @main(%x: !v, %c: !b) {
  %f = anf.closure @negate : !anf.func
  %g = anf.constant unused #anf.primitive<"identity">
  %yes = anf.constant true
  %s = anf.switch(%yes, %f, %g) : !anf.func
  %r = anf.call %s(%x) : !v
  anf.return %r
}

// case: dead_node_as_an_argument
anf.graph @main(%x: !v, %c: !b) {
  %dead = anf.constant #anf.problem<"DeadNode">
  %f = anf.closure @second : !anf.func
  %r = anf.call %f(%dead, %x) : !v
  anf.return %r
}
anf.graph private @second(%e, %x: !v) {
  %r = anf.primitive "Neg"(%x) : !v
  anf.return %r
}

// case: graphs_inside_a_constant
anf.graph @main(%x: !v, %c: !b) {
  %id = anf.constant 34
  %i = anf.primitive "Cast"(%c, %id) <kind = "PrimFunc"> : tensor<i32>
  %t = anf.constant (@negate, @square)
  %s = anf.switch_layer(%i, %t) : !anf.func
  %r = anf.call %s(%x) : !v
  anf.return %r
}

// case: primitive_as_a_callee
anf.graph @main(%x: !v, %c: !b) {
  %add = anf.constant #anf.primitive<"Add">
  %p = anf.partial(%add, %x) : !anf.func
  %y = anf.call %p(%x) : !v
  %r = anf.call %add(%x, %y) : !v
  anf.return %r
}

// case: result_is_an_input
anf.graph @main(%x: !v, %c: !b) {
  anf.return %x
}

// case: result_is_a_constant
anf.graph @main(%x: !v, %c: !b) {
  %k = anf.constant #anf.tensor<4.0 : !v>
  anf.return %k
}

// case: only_the_inputs_are_typed
anf.graph @main(%x: !v, %c: !b) {
  %y = anf.primitive "Exp"(%x)
  %f = anf.closure @untyped[%y]
  %p = anf.partial(%f, %x)
  %q = anf.partial(%f, %y)
  %s = anf.switch(%c, %p, %q)
  %r = anf.call %s()
  anf.return %r
}
anf.graph private @untyped[%y](%x) {
  %r = anf.primitive "Sub"(%y, %x)
  anf.return %r
}

// case: options_as_attributes
anf.graph @main(%x: !v, %c: !b) {
  %axes = anf.constant (0)
  %r = anf.primitive "ReduceMean"(%x, %axes) [keep_dims = true] : tensor<1xf32>
  anf.return %r
}

// case: repeated_scopes
anf.graph @main(%x: !v, %c: !b) {
  %0 = anf.primitive "Exp"(%x) : !v loc(fused["scope:Default"])
  %1 = anf.primitive "Sin"(%0) : !v loc(fused["scope:Default"])
  %f = anf.closure @minus[%1] : !anf.func
  %g = anf.closure @negate : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func loc(fused["scope:Default"])
  %2 = anf.call %s(%x) : !v loc(fused["scope:Default"])
  %3 = anf.call %s(%2) : !v loc(fused["scope:Default"])
  anf.return %3
}

// case: write_that_the_result_does_not_reach
anf.graph @main(%x: !v, %c: !b, %w: !w) attributes {defaults = #anf.tuple<#anf.tensor<1.0 : !v>>} {
  %u = anf.constant #anf.u
  %0 = anf.primitive "AssignAdd"(%w, %x, %u) [side_effect_mem = true] : !w
  %r = anf.primitive "Neg"(%x) : !v
  anf.return %r
}

// case: monad_parameters
anf.graph @main(%x: !v, %c: !b, %w: !w) attributes {defaults = #anf.tuple<#anf.tensor<1.0 : !v>>} {
  %u = anf.constant #anf.u
  %f = anf.closure @write[%w, %x] : !anf.func
  %g = anf.closure @skip : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %0 = anf.call %s(%u) : tuple<>
  %after = anf.update_state(%u, %0) : !anf.umonad
  %v = anf.load(%w, %after) : !v
  %r = anf.primitive "Neg"(%v) : !v
  anf.return %r
}
anf.graph private @write[%w: !w, %x: !v](%u: !anf.umonad) {
  %0 = anf.primitive "AssignAdd"(%w, %x, %u) [side_effect_mem = true] : !w
  %after = anf.update_state(%u, %0) : !anf.umonad
  %e = anf.make_tuple() : tuple<>
  %r = anf.depend(%e, %after) : tuple<>
  anf.return %r
}
anf.graph private @skip(%u: !anf.umonad) {
  %e = anf.make_tuple() : tuple<>
  anf.return %e
}

// case: monad_as_a_result
anf.graph @main(%x: !v, %c: !b, %w: !w) attributes {defaults = #anf.tuple<#anf.tensor<1.0 : !v>>} {
  %u = anf.constant #anf.u
  %f = anf.closure @write[%w, %x] : !anf.func
  %g = anf.closure @skip : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %after = anf.call %s(%u) : !anf.umonad
  %v = anf.load(%w, %after) : !v
  %r = anf.primitive "Neg"(%v) : !v
  anf.return %r
}
anf.graph private @write[%w: !w, %x: !v](%u: !anf.umonad) {
  %0 = anf.primitive "AssignAdd"(%w, %x, %u) [side_effect_mem = true] : !w
  %after = anf.update_state(%u, %0) : !anf.umonad
  anf.return %after
}
anf.graph private @skip(%u: !anf.umonad) {
  anf.return %u
}

// case: function_as_the_result_of_a_write
anf.graph @main(%x: !v, %c: !b, %w: !w) attributes {defaults = #anf.tuple<#anf.tensor<1.0 : !v>>} {
  %u = anf.constant #anf.u
  %f = anf.closure @write[%w, %x] : !anf.func
  %g = anf.call %f(%u) : !anf.func
  %after = anf.update_state(%u, %g) : !anf.umonad
  %v = anf.load(%w, %after) : !v
  %n = anf.primitive "Neg"(%v) : !v
  %y = anf.call %g() : !v
  %r = anf.make_tuple(%n, %y) : tuple<!v, !v>
  anf.return %r
}
anf.graph private @write[%w: !w, %x: !v](%u: !anf.umonad) {
  %0 = anf.primitive "AssignAdd"(%w, %x, %u) [side_effect_mem = true] : !w
  %after = anf.update_state(%u, %0) : !anf.umonad
  %negate = anf.closure @negate : !anf.func
  %later = anf.depend(%x, %after) : !v
  %r = anf.partial(%negate, %later) : !anf.func
  anf.return %r
}

// case: call_for_its_effect_alone
anf.graph @main(%x: !v, %c: !b, %w: !w) attributes {defaults = #anf.tuple<#anf.tensor<1.0 : !v>>} {
  %u = anf.constant #anf.u
  %f = anf.closure @write[%w, %x] : !anf.func
  %g = anf.closure @skip : !anf.func
  %s = anf.switch(%c, %f, %g) : !anf.func
  %0 = anf.call %s(%u) : !v
  %after = anf.update_state(%u, %0) : !anf.umonad
  %v = anf.load(%w, %after) : !v
  %r = anf.primitive "Neg"(%v) : !v
  anf.return %r
}
anf.graph private @write[%w: !w, %x: !v](%u: !anf.umonad) {
  %0 = anf.primitive "AssignAdd"(%w, %x, %u) [side_effect_mem = true] : !w
  %after = anf.update_state(%u, %0) : !anf.umonad
  %e = anf.constant unused #anf.tensor<0.0 : !v>
  %r = anf.depend(%e, %after) : !v
  anf.return %r
}
anf.graph private @skip(%u: !anf.umonad) {
  %e = anf.constant unused #anf.tensor<0.0 : !v>
  anf.return %e
}

// common: graphs that any case may use
anf.graph private @negate(%x: !v) {
  %r = anf.primitive "Neg"(%x) : !v
  anf.return %r
}
anf.graph private @square(%x: !v) {
  %r = anf.primitive "Mul"(%x, %x) : !v
  anf.return %r
}
anf.graph private @minus[%y: !v](%x: !v) {
  %r = anf.primitive "Sub"(%y, %x) : !v
  anf.return %r
}
anf.graph private @ones() {
  %r = anf.constant #anf.tensor<1.0 : !v>
  anf.return %r
}
anf.graph private @twos() {
  %k = anf.constant #anf.tensor<1.0 : !v>
  %r = anf.primitive "Add"(%k, %k) : !v
  anf.return %r
}
