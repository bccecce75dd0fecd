from xdsl.dialects.builtin import ModuleOp

from ..layout import Layout


def adapt(module: ModuleOp) -> Layout:
    return Layout(module, free_variables=False)
