"""The LAPACK routines that `jax.numpy.linalg` calls on a CPU.

Each reports success. Where LAPACK would report a failure and JAX give NaN, MindSpore's
primitive stops the run. A result that is only LAPACK's work space must be unused.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from xdsl.dialects.builtin import DictionaryAttr, IntegerAttr

from ....dialect.external.stablehlo.attributes import Transposition
from ....dialect.external.stablehlo.control import CustomCallOp
from ....evaluator.primitives import factorisations, solvers
from ..building import shapes
from ..building.converter import Converter
from ..building.values import Unsupported, Value
from .algebra import solve_triangular, transposed
from .axes import iota_along, required_shape
from .elementwise import conjugate, imaginary_part, is_complex, real_part

_Results: TypeAlias = Sequence[Value | None]
"""None stands for work space."""
_Routine: TypeAlias = Callable[..., _Results]

CALLS: dict[str, Callable[..., list[Value]]] = {}


def setting(op: CustomCallOp, name: str) -> int:
    config = op.attributes.get("mhlo.backend_config", op.backend_config)
    value = config.data.get(name) if isinstance(config, DictionaryAttr) else None
    if not isinstance(value, IntegerAttr):
        raise Unsupported(f"its backend_config has no {name}")
    return value.value.data


def _letter(op: CustomCallOp, name: str) -> str:
    return chr(setting(op, name) % 128)


def _routine(
    *names: str, operands: int = 1, status: bool = True
) -> Callable[[_Routine], _Routine]:
    """Registers each name for all four types. `status` is a last result, `info`."""

    def register(lower: _Routine) -> _Routine:
        def call(b: Converter, op: CustomCallOp, *given: Value) -> list[Value]:
            if len(given) != operands or max(len(x.shape) for x in given) < 2:
                raise Unsupported(f"it takes {operands} operands, with a matrix")
            results = [*lower(b, op, *given)]
            if len(results) + status != len(op.results):
                raise Unsupported(f"it has {len(results) + status} results")
            if status:
                results.append(_zeros(b, op, -1))
            for index, result in enumerate(results):
                if result is None and op.results[index].first_use is not None:
                    raise Unsupported(f"MindSpore has no counterpart of result {index}")
            return [x or _zeros(b, op, index) for index, x in enumerate(results)]

        CALLS.update({f"lapack_{t}{name}_ffi": call for t in "sdcz" for name in names})
        return lower

    return register


def _zeros(b: Converter, op: CustomCallOp, index: int) -> Value:
    like = Value(b.type_of(op.results[index]))
    return shapes.broadcast(b, b.scalar(0, like.dtype), required_shape(like))


def _offsets(b: Converter, order: int) -> Value:
    """For each place in a square matrix, its column less its row."""
    return b.apply("Sub", iota_along(b, order, 1, 2), iota_along(b, order, 0, 2))


@_routine("potrf")
def _cholesky(b: Converter, op: CustomCallOp, a: Value) -> _Results:
    """The other triangle stays as it was."""
    upper = _letter(op, "uplo") == "U"
    untouched = b.apply("Less" if upper else "Greater", _offsets(b, a.shape[-1]), 0)
    return [b.select(untouched, a, b.apply(factorisations.cholesky, a, upper=upper))]


@_routine("trsm", operands=2, status=False)
def _triangular_solve(b: Converter, op: CustomCallOp, a: Value, y: Value) -> _Results:
    if len(a.shape) != len(y.shape):
        raise Unsupported("its operands differ in rank")
    flips = {"T": Transposition.TRANSPOSE, "C": Transposition.ADJOINT}
    x = solve_triangular(
        b,
        a,
        y,
        flips.get(_letter(op, "trans_x"), Transposition.NO_TRANSPOSE),
        left_side=_letter(op, "side") == "L",
        lower=_letter(op, "uplo") == "L",
        unit_diagonal=_letter(op, "diag") == "U",
    )
    return [x]


@_routine("getrf")
def _lu(b: Converter, op: CustomCallOp, a: Value) -> _Results:
    packed, pivots, _ = b.unpack(b.apply(factorisations.lu, a))
    return [packed, b.apply("Add", pivots, 1)]


@_routine("geqrf", status=False)
def _reflectors(b: Converter, op: CustomCallOp, a: Value) -> _Results:
    return b.unpack(b.apply(factorisations.geqrf, a))


@_routine("orgqr", "ungqr", operands=2, status=False)
def _reflect(b: Converter, op: CustomCallOp, a: Value, scales: Value) -> _Results:
    return [b.apply(factorisations.orgqr, a, scales)]


@_routine("gesdd", "gesvd")
def _svd(b: Converter, op: CustomCallOp, a: Value) -> _Results:
    mode = _letter(op, "mode")
    factors = b.apply(factorisations.svd, a, mode == "A", mode in "AS")
    values, u, v = b.unpack(factors)
    if mode not in "AS":
        return [None, values, *(_zeros(b, op, index) for index in (2, 3))]
    return [None, values, u, conjugate(b, transposed(b, v))]


@_routine("syevd", "heevd")
def _symmetric_eigenvectors(b: Converter, op: CustomCallOp, a: Value) -> _Results:
    lower = _letter(op, "uplo") == "L"
    values, vectors = b.unpack(b.apply(factorisations.eigh, a, lower=lower))
    return [vectors, real_part(b, values)]


@_routine("geev")
def _eigenvectors(b: Converter, op: CustomCallOp, a: Value) -> _Results:
    values, vectors = b.unpack(b.apply(factorisations.eig, a, compute_v=True))
    if is_complex(a):
        return [values, None, vectors]
    return [real_part(b, values), imaginary_part(b, values), None, vectors]


@_routine("gtsv", operands=4)
def _tridiagonal_solve(b: Converter, op: CustomCallOp, *operands: Value) -> _Results:
    *diagonals, right_sides = operands
    shape = required_shape(diagonals[0])
    offsets, matrix = _offsets(b, shape[-1]), b.scalar(0, right_sides.dtype)
    for offset, diagonal in enumerate(diagonals, -1):
        column = shapes.reshape(b, diagonal, [*shape, 1])
        matrix = b.select(b.apply("Equal", offsets, offset), column, matrix)
    return [None, None, None, b.apply(solvers.matrix_solve, matrix, right_sides)]
