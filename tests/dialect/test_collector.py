"""What reading a file through a frontend does to Python's cyclic collector."""

import gc
import io
import sys
import weakref

import pytest

from xdsl_anf.driver import make_context
from xdsl_anf.reader.dat import DatFrontend

DUMP = b"""funcgraph fg_1(
        %para1    # x
    ) {
    Primitive::Return{prim_type=1}(%para1)    #(Undefined) #scope: Default
}
"""


@pytest.mark.parametrize(("program", "kept"), [("xdsl-opt", True), ("own.py", False)])
def test_only_xdsl_opt_keeps_its_input_to_the_end(program, kept, monkeypatch):
    monkeypatch.setattr(sys, "argv", [f"bin/{program}"])
    try:
        module = DatFrontend().parse(make_context(), io.BytesIO(DUMP), "net.dat")
        reference = weakref.ref(module)
        del module
        gc.collect()
        assert gc.isenabled()
        assert (reference() is not None) == kept
    finally:
        gc.unfreeze()
