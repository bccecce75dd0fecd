"""Turns a simplified program into functions of tensors, with `scf` for control flow.

    @main(%x, %w: Ref) {                       func.func @main(%x, %w) {
      switch(%c, @then[%x, %w], @else[%x])()     %y, %w1 = scf.if %c {
    }                                              %n = Neg(%x)
    @then[%x, %w]() {                    ->        scf.yield %n, %x
      Assign(%w, %x)                             } else {
      return Neg(%x)                               scf.yield %x, %w
    }                                            }
    @else[%x]() { return %x }                    func.return %y, %w1
                                               }

Every exporter starts from the result, which holds only these ops:

- `anf.primitive` and `anf.constant`. No primitive writes anything. An operand that is a
  tuple is an `anf.make_tuple`, and a tuple result is read by `anf.tuple_getitem`.
- `func.func`, `func.call` and `func.return`, of tensors and scalars.
- `scf.if` and `scf.while`. A condition is `tensor.extract` of a `tensor<i1>`. A loop
  has all its work in its first region, and the second only passes values back.
- `tensor.cast`, where a size is known on one path and not on another.

It is made by tracing: the graphs are run on symbolic values, so that tuples, function
values and Refs exist only while tracing.
"""

from .functions import Function, Structured, structure
from .sources import Sources

__all__ = ["Function", "Sources", "Structured", "structure"]
