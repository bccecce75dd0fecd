// @both computes a sine and a cosine. Each of its two callers reads only one of them,
// and nobody reads its last argument.
anf.graph @main(%x: tensor<3xf32>, %y: tensor<3xf32>) {
  %both = anf.closure @both
  %junk = anf.primitive "Exp"(%x) <prim_type = 2>
  %s = anf.call %both(%x, %junk)
  %t = anf.call %both(%y, %junk)
  %zero = anf.constant 0
  %one = anf.constant 1
  %a = anf.tuple_getitem(%s, %zero)
  %b = anf.tuple_getitem(%t, %one)
  %sum = anf.primitive "Add"(%a, %b) <prim_type = 2>
  anf.return %sum
}

anf.graph private @both(%v, %ignored) {
  %sin = anf.primitive "Sin"(%v) <prim_type = 2>
  %cos = anf.primitive "Cos"(%v) <prim_type = 2>
  %pair = anf.make_tuple(%sin, %cos)
  anf.return %pair
}
