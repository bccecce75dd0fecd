"""xDSL's verifier, made to give every malformed op with its source line."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import VerifyException

from ..dialect import Fault, FaultError


def form_faults(module: ModuleOp) -> list[Fault]:
    """A fault for each op that does not verify."""
    try:
        module.verify()
    except VerifyException as error:
        first = Fault(str(error))
    else:
        return []
    faults: list[Fault] = []
    for op in module.walk():
        try:
            # Unlike `verify`, this does not print the module for each fault.
            op.verify_()
        except VerifyException as error:
            faults.append(Fault(str(error), None if op is module else op))
    return faults or [first]


def verify_module(module: ModuleOp) -> None:
    """Raises `FaultError` unless `module` is well formed."""
    if faults := form_faults(module):
        raise FaultError(faults)
