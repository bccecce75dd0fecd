"""The order of effects.

MindSpore obeys only the data flow, in which each effect takes a monad and an
`UpdateState` follows it. The interpreter obeys only the order of the block. These
modules turn either into the other, and find where the first leaves an order open.
"""
