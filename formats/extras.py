"""The optional parts of an install, each of which only one feature needs."""

from importlib.util import find_spec


class MissingExtraError(ModuleNotFoundError):
    """Its message has the command that installs what is missing."""


def require(module: str, *, extra: str) -> None:
    """Call it before importing `module`, which comes with the extra of that name."""
    if find_spec(module) is None:
        raise MissingExtraError(
            f"this needs the package {module}, from the extra '{extra}'. In a clone of"
            f" xdsl-anf, run: pip install '.[{extra}]'",
            name=module,
        )
