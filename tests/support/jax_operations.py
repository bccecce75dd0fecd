"""Small JAX functions that between them use every op and option that JAX prints."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, random
from jax.scipy import linalg, special

from support.jax_models import labels, normal

x, y, cube = normal(4, 6), normal(4, 6, seed=1), normal(3, 4, 5)
square, images = normal(2, 4, 4), normal(4, 4, 7, 8)
z, ties = x + 1j * y, labels(4, 4, 6)
odd = np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, 2.5, -0.5, 3e9], "f")
whole = np.array([0, 1, -1, 7, -9, 33, 2**31 - 1, -(2**31)], np.int32)
picks = np.array([3, -1, 0, 9, 3, -8], np.int32)


def each(*functions):
    return lambda *operands: [function(*operands) for function in functions]


def pairs(*functions):
    return lambda v: each(*functions)(*jnp.meshgrid(v, v))


def signs(function):
    """Tells 0.0 from -0.0."""
    return lambda *operands: jax.tree.map(lambda r: 1 / r, function(*operands))


def with_gradient(function):
    def both(*operands):
        result, pull_back = jax.vjp(function, *operands)
        return result, pull_back(jnp.cos(jnp.arange(result.size)).reshape(result.shape))

    return both


def convolution(kernel, *options, **named):
    function = partial(lax.conv_general_dilated, **named)
    spatial = images.reshape(4, 4, *{3: [56], 4: [7, 8], 5: [7, 2, 4]}[len(kernel)])
    return (
        with_gradient(lambda v, w: function(v, w, *options)),
        spatial,
        normal(*kernel),
    )


def window(initial, combine, *options):
    return lambda v: lax.reduce_window(v, initial, combine, *options)


def updates(v, at, new):
    ref = v.at[at]
    return ref.set(new[:1]), ref.add(new), ref.mul(new), ref.min(new), ref.max(new)


def bits(seed, algorithm):
    shapes = [(), (3,), (3, 5, 1), (3, 4), (9,)]
    return [
        lax.rng_bit_generator(seed, shape, dtype, algorithm)
        for shape in shapes
        for dtype in (np.uint8, np.uint32, np.uint64)
    ]


def positive_definite(m):
    return m @ m.mT.conj() + jnp.eye(4)


def triangular_solves(a, b):
    solve = partial(lax.linalg.triangular_solve, a + 4 * jnp.eye(4), b)
    return [
        solve(),
        solve(left_side=True, lower=True, unit_diagonal=True),
        solve(transpose_a=True, lower=True),
        solve(conjugate_a=True, transpose_a=True),
        solve(conjugate_a=True, transpose_a=True, left_side=True),
    ]


def decompositions(m):
    """Vectors are fixed only up to their sign, so it multiplies them out again."""
    u, s, vh = jnp.linalg.svd(m[:, :3], full_matrices=False)
    w, v = jnp.linalg.eigh(positive_definite(m))
    e, r = jnp.linalg.eig(m)
    return (
        (s, u * s[:, None] @ vh, jnp.linalg.svdvals(m), jnp.linalg.pinv(m)),
        (w, v * w[:, None] @ v.mT.conj(), jnp.abs(m @ r - r * e[:, None]) < 1e-4),
        (
            jnp.linalg.qr(m[..., :3]),
            jnp.linalg.qr(m[..., :3], "complete"),
            jax.vmap(linalg.lu)(m),
        ),
    )


def on_one_device(v):
    mesh = jax.make_mesh((1,), ("d",), axis_types=(jax.sharding.AxisType.Auto,))
    return lax.with_sharding_constraint(v, jax.NamedSharding(mesh, jax.P("d"))) * 2


COMPARISONS = (lax.eq, lax.ne, lax.lt, lax.le, lax.gt, lax.ge)
ANALYTIC = each(
    *(jnp.exp, jnp.expm1, jnp.log, jnp.log1p, jnp.sqrt, lax.rsqrt, lax.logistic),
    *(jnp.sin, jnp.cos, jnp.tan, jnp.arcsin, jnp.arccos, jnp.arctan, jnp.square),
    *(jnp.sinh, jnp.cosh, jnp.tanh, jnp.arcsinh, jnp.arccosh, jnp.arctanh),
    *(jnp.abs, jnp.sign, jnp.conj, jnp.real, jnp.imag, jnp.angle, jnp.exp2),
)
RUNNING = (lax.cumsum, lax.cumprod, lax.cummax, lax.cummin)
THREE_FRY = lax.RandomAlgorithm.RNG_THREE_FRY

OPERATIONS = {
    "analytic": (ANALYTIC, x),
    "analytic_complex": (ANALYTIC, z),
    "special": (
        each(special.erf, special.erfc, special.erfinv, lax.lgamma, lax.digamma),
        x / 3,
    ),
    "special_of_two": (
        each(special.zeta, special.gammainc, jnp.arctan2, jnp.power, jnp.nextafter),
        np.abs(x) + 1.5,
        np.abs(y) + 0.5,
    ),
    "bessel_and_polygamma": (
        each(special.i0e, special.i1e, jnp.cbrt, partial(special.polygamma, 2)),
        np.abs(x) + 0.5,
    ),
    "complex_of_two": (
        each(lax.pow, lax.div, lax.atan2, jnp.maximum, jnp.less),
        z,
        z[::-1],
    ),
    "rounding": (signs(each(lax.round, jnp.round, lax.floor, lax.ceil, lax.sign)), odd),
    "float_edges": (pairs(*COMPARISONS, lax.rem, lax.complex, jnp.copysign), odd),
    "float_extremes": (signs(pairs(lax.max, lax.min)), odd[2:]),
    "saturating_casts": (lambda v: [v.astype(t) for t in "?bBhiI"], odd),
    "reduce_precision": (
        lambda v: [lax.reduce_precision(v, e, m) for e, m in ((5, 10), (2, 1), (8, 0))],
        np.concatenate([odd, 9 * x.ravel()]),
    ),
    "integer_edges": (pairs(lax.div, lax.rem, jnp.floor_divide, jnp.mod), whole),
    "unsigned_edges": (pairs(lax.div, lax.rem, lax.max, lax.lt), whole.view("I")),
    "shifts": (
        pairs(lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic),
        whole,
    ),
    "unsigned_shifts": (pairs(lax.shift_right_arithmetic), whole.astype("B")),
    "bit_counts": (each(lax.clz, lax.population_count, jnp.invert, lax.sign), whole),
    "unsigned_bit_counts": (each(lax.clz, lax.neg, lax.sign), whole.view("I")),
    "booleans": (pairs(*COMPARISONS, lax.max, jnp.add, jnp.logical_xor), whole > 0),
    "bitcasts": (
        lambda v: [
            lax.bitcast_convert_type(v, np.uint8),
            lax.bitcast_convert_type(v.view(np.int16).reshape(4, 6, 2), np.int32),
        ],
        x,
    ),
    "padding": (lambda v: lax.pad(v, 7.0, [(-1, 2, 1), (3, -4, 2), (0, -5, 0)]), cube),
    "pad_modes": (lambda v: [jnp.pad(v, 2, m) for m in ("reflect", "wrap", "edge")], x),
    "rearranging": (
        lambda v: [
            v[::-1, 1::2, None, -2:],
            lax.broadcast_in_dim(v[:, :1], (3, 2, 4, 5), (0, 2, 3)),
            jnp.tril(jnp.roll(jnp.tile(v, (1, 2, 1)), 2, 1)),
            jnp.concatenate([v[:0], v, v[:, :, ::-1]]),
        ],
        cube,
    ),
    "dynamic_slices": (
        lambda v, at: [
            (
                lax.dynamic_slice(v, (at[i], at[i + 1], at[0]), (2, 1, 5)),
                lax.dynamic_update_slice(v, v[:2, :, :3] * 2, (at[i], 1, at[i + 1])),
            )
            for i in range(5)
        ],
        cube,
        picks,
    ),
    "mapped_slices": (
        with_gradient(
            lambda v: jax.vmap(
                lambda row, at: lax.dynamic_update_slice(
                    row, 2 * lax.dynamic_slice(row, (at, 1), (2, 3)), (1, at)
                )
            )(v, picks[:3])
        ),
        cube,
    ),
    "gathers": (
        lambda v, at: [
            v[at],
            v[:, at.reshape(2, 3)],
            v[at, :, at[::-1]],
            v[1:, at, 2:4],
            jnp.take(v, at, 2, mode="fill"),
            jnp.take_along_axis(v, ties[None, :, :2], 2),
        ],
        cube,
        picks,
    ),
    "scatters": (updates, x, picks, normal(6, 6)),
    "scatters_in_slices": (lambda v, i, u: v.at[1:, i, 1:3].add(u), cube, picks, 1.5),
    "scatters_partly_outside": (
        lambda v, i: lax.scatter_add(
            v[0], i[:, None], v[:, :3], lax.ScatterDimensionNumbers((1,), (), (0,))
        ),
        x,
        np.array([-1, 1, 3, 4], np.int32),
    ),
    "scatters_of_booleans": (lambda v, i: v.at[i].max(v[:1]), x > 0, picks),
    "scatters_by_a_formula": (
        lambda v, i: (v.at[i].max(v[::-1][:1]), v.at[i].apply(jnp.sin)),
        z,
        picks,
    ),
    "counting": (
        each(
            partial(jnp.bincount, length=3),
            partial(jnp.unique, size=5),
            partial(jnp.nonzero, size=9),
            lambda v: jnp.searchsorted(jnp.sort(v), v),
        ),
        ties.ravel(),
    ),
    "products": (
        lambda a, b: [
            jnp.einsum("abc,dbc->bda", a, a),
            jnp.einsum("abc,abc->", a, a),
            jnp.einsum("ab,cd->cabd", b, b),
            lax.dot_general(b, b, (((), ()), ((1, 0), (1, 0)))),
            jnp.dot(b[0], b.T, precision="highest"),
            jnp.dot(b > 0, b.T > 1),
            jnp.dot(
                ties.astype("b") * 40, ties.T.astype("b"), preferred_element_type="i"
            ),
            jnp.dot(b[:, :0], b.T[:0]),
        ],
        cube,
        x,
    ),
    "convolution_1d": convolution((6, 2, 3), (2,), "SAME", feature_group_count=2),
    "convolution_3d": convolution((2, 4, 2, 2, 3), (2, 1, 1), "SAME"),
    "convolution_dilated": convolution(
        (3, 4, 2, 3), (1, 2), [(2, -1), (-1, 3)], (2, 1), (1, 2)
    ),
    "convolution_of_batches": convolution(
        (6, 4, 2, 2), (1, 1), "VALID", batch_group_count=2
    ),
    "convolution_of_others": (
        lambda a, b: [jnp.convolve(a[0], a[1, :3]), jnp.correlate(b[0], b[1], "full")],
        z,
        ties,
    ),
    "reductions": (
        lambda v: [
            [f(v, axis) for f in (jnp.sum, jnp.prod, jnp.max, jnp.argmin, jnp.argmax)]
            for axis in (0, None)
        ],
        np.where(cube > 1.5, np.nan, cube.round()),
    ),
    "reductions_by_a_formula": (
        lambda v, n: [
            lax.reduce(n, 0, lax.bitwise_xor, (0, 1)),
            lax.reduce(n, -1, lax.bitwise_and, (1,)),
            lax.reduce(v, 0.0, lambda a, b: jnp.hypot(a, b), (0,)),
            lax.reduce((v, n), (2.0, 1), lambda a, b: (a[0] * b[0], a[1] | b[1]), (1,)),
            jnp.max(v + 1j, 1),
            jnp.max(v[:0], 0, initial=3),
        ],
        x,
        ties,
    ),
    "running": (
        lambda v: [f(v, 1, r) for f in (*RUNNING, lax.cumlogsumexp) for r in (0, 1)],
        normal(2, 12, 3),
    ),
    "running_integers": (lambda v: [f(v, 0) for f in RUNNING], ties),
    "windows": (
        each(
            with_gradient(window(-np.inf, lax.max, (1, 3, 2), (1, 2, 1), "SAME")),
            with_gradient(window(np.inf, lax.min, (2, 3, 3), (1, 1, 2), "VALID")),
            with_gradient(window(0.0, lax.add, (2, 1, 3), (2, 1, 2), "SAME")),
            window(0.0, lax.add, (1, 2, 2), (1, 1, 2), "SAME", (2, 1, 2), (1, 2, 1)),
            window(0.0, jnp.hypot, (2, 3, 2), (1, 2, 1), "SAME", None, (1, 1, 2)),
            window(1.0, lax.mul, (1, 2, 2), (1, 1, 1), [(0, 0), (1, -1), (2, 0)]),
        ),
        cube.round(),
    ),
    "window_tangents": (
        lambda v, t: jax.jvp(
            window(-np.inf, lax.max, (2, 3), (1, 2), "SAME"), (v,), (t,)
        ),
        x,
        y,
    ),
    "empty": (
        lambda v: [
            jnp.fft.rfft(v),
            v[:, picks],
            v.T @ v,
            jnp.sort(v),
            v.sum(0),
            v.cumsum(1),
        ],
        x[:0],
    ),
    "narrow_floats": (
        lambda v: [
            f(v.astype(dtype)).astype("f")
            for dtype in (jnp.bfloat16, jnp.float16)
            for f in (
                jnp.sort,
                jnp.argmax,
                jnp.sign,
                jnp.round,
                lambda w: lax.top_k(w, 2)[0],
                lambda w: w.astype("i"),
                lambda w: jnp.dot(w, w.T, preferred_element_type="f"),
                lambda w: lax.reduce_precision(w, 3, 2),
            )
        ],
        3 * x,
    ),
    "sorting": (
        each(jnp.argsort, signs(jnp.sort), partial(jnp.argsort, descending=True)),
        odd,
    ),
    "sorting_by_keys": (
        lambda a, b: [
            jnp.lexsort((a, b, b.T.reshape(4, 6) > 1), 0),
            lax.sort((b, a, a), 1, num_keys=2),
            jnp.sort(a.round() + 1j * b),
            jnp.median(a, 1),
        ],
        x,
        ties,
    ),
    "top_k": (lambda a, b: [lax.top_k(a, 8), lax.top_k(b, 3)], odd, ties),
    "approximate_top_k": (
        lambda v: [lax.approx_max_k(v, 3), lax.approx_min_k(v, 2, 0)],
        x,
    ),
    "fourier": (
        each(jnp.fft.fft, jnp.fft.ifftn, jnp.fft.rfft2, jnp.fft.irfftn, jnp.fft.hfft),
        cube,
    ),
    "solving": (
        each(jnp.linalg.inv, jnp.linalg.slogdet, jnp.linalg.det, linalg.expm),
        square,
    ),
    "triangular": (triangular_solves, square + 1j * square[::-1], square.mT + 0j),
    "cholesky": (lambda m: linalg.cholesky(positive_definite(m + 1j)), square),
    "decompositions": (decompositions, square),
    "decompositions_complex": (decompositions, square + 1j * square[::-1]),
    "tridiagonal": (
        lambda a, b: lax.linalg.tridiagonal_solve(
            a[0].at[0].set(0), a[1] + 4, a[2].at[-1].set(0), b.T
        ),
        x,
        y,
    ),
    "sampling": (
        lambda seed: each(
            partial(random.normal, shape=(5,)),
            partial(random.randint, shape=(2, 3), minval=-3, maxval=40),
            partial(random.permutation, x=9),
            partial(random.bernoulli, shape=(7,)),
            partial(random.gamma, a=np.array([0.5, 3], "f")),
            partial(random.poisson, lam=4.0, shape=(3,)),
        )(random.key(seed)),
        5,
    ),
    "sampling_from_rbg": (lambda s: random.uniform(random.key(s, impl="rbg"), (7,)), 5),
    "philox": (partial(bits, algorithm=0), np.array([5, 2**64 - 2], np.uint64)),
    "three_fry": (partial(bits, algorithm=THREE_FRY), np.array([2**40, 7], np.uint64)),
    "images": (
        lambda v: [jax.image.resize(v, (3, 7, 3), m) for m in ("nearest", "cubic")],
        cube,
    ),
    "hints": (
        each(
            on_one_device,
            lax.optimization_barrier,
            lax.composite(lambda v: v * 3, name="my.triple"),
            partial(lax.exp, accuracy=lax.AccuracyMode.HIGHEST),
        ),
        x,
    ),
}
