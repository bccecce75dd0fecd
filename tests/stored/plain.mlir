builtin.module {
  anf.graph @main(%n: i64 loc(unknown), %a: tensor<2xi32> loc(unknown)) {
    %two = anf.constant 2 loc(unknown)
    %three = anf.constant 3 loc(unknown)
    %big = anf.constant 1.000000e+06 : f32 loc(unknown)
    %quotient = anf.primitive "ScalarDiv"(%n, %two) <prim_type = #anf.none> loc(unknown)
    %remainder = anf.primitive "ScalarMod"(%n, %three) <prim_type = #anf.none> loc(unknown)
    %halves = anf.primitive "Div"(%a, %two) <prim_type = #anf.none> loc(unknown)
    %r = anf.make_tuple(%quotient, %remainder, %halves, %big) loc(unknown)
    anf.return %r loc(unknown)
  } loc(unknown)
} loc(unknown)
