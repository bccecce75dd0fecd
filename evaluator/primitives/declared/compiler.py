"""What MindSpore's compiler replaces, and no finished program holds."""

from ..definition import PrimitiveDef

fake_bprop = PrimitiveDef("fake_bprop", unexpanded=True)
j = PrimitiveDef("J", unexpanded=True)
resolve = PrimitiveDef("resolve", aliases=("Resolve",), unexpanded=True)
unpack_graph = PrimitiveDef("UnpackGraph", aliases=("unpack_graph",), unexpanded=True)
