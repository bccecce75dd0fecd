"""Packages that import each of their public names when it is first used.

Such a package lists its imports once, where type checkers see them too:

    if TYPE_CHECKING:
        from .stats import Stats, stats

    import_on_first_use(__name__)
"""

import ast
import inspect
import sys
from importlib import import_module
from types import ModuleType


def import_on_first_use(package: str) -> None:
    """Makes the imports under the package's `if TYPE_CHECKING:` lazy attributes."""
    module = sys.modules[package]
    sources = {
        alias.name: "." * statement.level + (statement.module or "")
        for block in ast.parse(inspect.getsource(module)).body
        if isinstance(block, ast.If)
        for statement in block.body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }

    class LazyPackage(ModuleType):
        def __getattr__(self, name: str) -> object:
            if name not in sources:
                raise AttributeError(f"module {package!r} has no attribute {name!r}")
            return getattr(import_module(sources[name], package), name)

        def __setattr__(self, name: str, value: object) -> None:
            """Importing the submodule `stats` must not hide the function `stats`."""
            if name not in sources or not isinstance(value, ModuleType):
                super().__setattr__(name, value)

        def __dir__(self) -> list[str]:
            return [*super().__dir__(), *sources]

    module.__class__ = LazyPackage
