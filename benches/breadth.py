"""Small programs from many corners of JAX. They are compared with XLA, and not timed."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import ode, sparse
from jax.scipy import linalg, ndimage, signal, special, stats
from program import Program, integers, normal

BREADTH: dict[str, Callable[[], Program]] = {}


def given(*arguments: Any, **options: Any) -> Callable[[Callable[..., Any]], None]:
    def register(function: Callable[..., Any]) -> None:
        BREADTH[function.__name__] = lambda: Program(function, arguments, **options)

    return register


def doubles(*shape: int) -> np.ndarray:
    return normal(*shape, dtype=np.float64)


def complexes(*shape: int) -> np.ndarray:
    return np.asarray(normal(*shape) + 1j * normal(*shape, 1)[..., 0], np.complex64)


@given(normal(2, 9, 11, 3))
def image_resize(image: Any) -> Any:
    return [jax.image.resize(image, (2, 14, 5, 3), method) for method in ("nearest", "linear", "cubic", "lanczos3")]


@given(normal(12, 13), normal(2, 40, scale=5))
def resample(image: Any, where: Any) -> Any:
    return ndimage.map_coordinates(image, where, 1, "mirror"), signal.convolve2d(image, image[:3, :4], "same")


@given(integers(0, 9, 50), normal(200))
def counting(labels: Any, samples: Any) -> Any:
    found = jnp.unique(labels, size=10, return_counts=True), jnp.nonzero(labels > 5, size=30)
    return (
        found,
        jnp.histogram(samples, 7),
        jnp.percentile(samples, jnp.array([10.0, 50, 99])),
        jnp.isin(labels, labels[:3]),
    )


@given(doubles(3), doubles(3, 3), x64=True)
def adaptive_ode(start: Any, coupling: Any) -> Any:
    return ode.odeint(lambda y, t: jnp.tanh(coupling @ y) - y * t, start, jnp.linspace(0, 1, 5))


@given(normal(37, 4, scale=0.5))
def scans(x: Any) -> Any:
    linear = lax.associative_scan(lambda a, b: (a[0] * b[0], a[1] * b[0] + b[1]), (x, x[::-1]))
    return linear, lax.cumlogsumexp(x, 0, reverse=True), lax.cummin(x, 1)


@given(normal(6), normal(6, 6))
def second_derivatives(x: Any, weights: Any) -> Any:
    return jax.hessian(lambda x: special.logsumexp(jnp.sin(weights @ x)))(x), jax.jacfwd(jax.nn.softmax)(x)


@given(np.int32(5))
def distributions(seed: Any) -> Any:
    key, random = jax.random.key(seed), jax.random
    counts = random.poisson(key, 7.0, (9,)), random.permutation(key, 40), random.choice(key, 30, (5,), replace=False)
    return counts, random.gamma(key, 2.5, (9,)), random.truncated_normal(key, -1, 2, (9,)), random.beta(key, 1, 3, (4,))


@given(np.int32(11), np.array([5, 2**64 - 3], np.uint64), x64=True)
def bit_generators(seed: Any, state: Any) -> Any:
    kinds = lax.RandomAlgorithm.RNG_THREE_FRY, lax.RandomAlgorithm.RNG_PHILOX
    drawn = [
        lax.rng_bit_generator(state, shape, dtype, kind)
        for kind in kinds
        for shape, dtype in (((3, 5), jnp.uint32), ((3, 4), jnp.uint64))
    ]
    return drawn, jax.random.uniform(jax.random.key(seed, impl="rbg"), (7, 3))


@given(complexes(5, 5), complexes(5, 2))
def complex_algebra(a: Any, b: Any) -> Any:
    q, r = jnp.linalg.qr(a)
    gram = a @ a.conj().T + jnp.eye(5)
    return jnp.linalg.solve(a, b), q, r, jnp.linalg.eigvalsh(gram), jnp.linalg.cholesky(gram), jnp.linalg.svdvals(b)


@given(doubles(3, 6, 4), doubles(3, 6), x64=True)
def least_squares(a: Any, b: Any) -> Any:
    return (
        jax.vmap(jnp.linalg.lstsq)(a, b)[0],
        jnp.linalg.pinv(a),
        linalg.lu(a[0]),
        linalg.lu(a[1].T),
        linalg.qr(a[2], pivoting=True),
    )


@given(doubles(5, 5), x64=True)
def matrix_functions(a: Any) -> Any:
    values, vectors = jnp.linalg.eig(a)
    singular = jnp.linalg.det(a.at[:, 1].set(0))
    return (
        linalg.expm(a),
        jnp.linalg.slogdet(a),
        singular,
        (vectors * values) @ jnp.linalg.inv(vectors),
        jnp.sort(jnp.abs(values)),
    )


@given(normal(3, 20), normal(20, 2))
def tridiagonal(bands: Any, b: Any) -> Any:
    return lax.linalg.tridiagonal_solve(bands[0].at[0].set(0), bands[1], bands[2].at[-1].set(0), b)


@given(normal(12, 12), normal(12))
def conjugate_gradients(root: Any, b: Any) -> Any:
    return jax.scipy.sparse.linalg.cg(lambda x: root @ (root.T @ x) + 5 * x, b, maxiter=30)[0]


@given(normal(3, 6, 10), complexes(4, 3, 5))
def transforms(x: Any, z: Any) -> Any:
    return jnp.fft.rfft2(x), jnp.fft.irfftn(z), jnp.fft.fftshift(jnp.fft.ifftn(z)), jax.scipy.fft.dct(x)


@given(complexes(30))
def complex_functions(z: Any) -> Any:
    functions = (
        jnp.sqrt,
        jnp.log1p,
        jnp.expm1,
        jnp.tan,
        jnp.cosh,
        jnp.arccos,
        jnp.arcsinh,
        jnp.arctanh,
        jnp.sign,
        lax.rsqrt,
    )
    return [function(z) for function in functions], z ** z[::-1], jnp.sort(z), z.prod(), jnp.cumsum(z)


@given(np.abs(normal(25)) + 0.2)
def more_special(x: Any) -> Any:
    gammas = special.polygamma(2, x), special.zeta(x + 1, x), special.betainc(x, 2.0, 1 / (1 + x)), special.i1(x)
    return gammas, stats.t.logpdf(x, 3), stats.norm.logcdf(-5 * x), special.expi(x), jnp.nextafter(x, 0)


@given(integers(-(2**31), 2**31, 19), integers(0, 256, 4, 8, dtype=np.uint8))
def bit_tricks(words: Any, bytes_: Any) -> Any:
    packed = jnp.packbits(jnp.unpackbits(bytes_, 1)[:, ::-1], 1), bytes_.view(jnp.uint32), words.view(jnp.int16)
    return (
        packed,
        lax.clz(words),
        jnp.gcd(words, 360),
        words // -7,
        words % 11,
        (words >> 20) ** 3,
        jnp.frexp(words * 1.0),
    )


@given(normal(6, 40, scale=30), integers(-8, 8, 33, dtype=np.int8))
def tiny_types(x: Any, small: Any) -> Any:
    floats = [x.astype(kind).astype(jnp.float32) for kind in (jnp.float8_e4m3fn, jnp.float8_e5m2, jnp.bfloat16)]
    return (
        floats,
        (small.astype(jnp.int4) * 3).astype(jnp.int32),
        lax.reduce_precision(x, 5, 2),
        x.astype(jnp.float16).max(0),
    )


@given(normal(7, 9))
def paddings(x: Any) -> Any:
    padded = [jnp.pad(x, ((2, 3), (0, 4)), mode) for mode in ("reflect", "edge", "wrap", "mean")]
    return (
        padded,
        jnp.roll(x, (2, -3), (0, 1)),
        jnp.tile(x, (2, 3)),
        jnp.triu(x, 1),
        jnp.kron(x[:2], x[:, :2]),
        jnp.repeat(x, 3, 1),
    )


@given(normal(2, 4, 6, 7, 5), normal(6, 2, 3, 2, 3))
def volume_gradients(x: Any, kernel: Any) -> Any:
    def loss(x: Any, kernel: Any) -> Any:
        return jnp.tanh(
            lax.conv_general_dilated(x, kernel, (2, 1, 2), "SAME", None, (1, 2, 1), feature_group_count=2)
        ).sum()

    return jax.grad(loss, (0, 1))(x, kernel)


@given(normal(9, 14), normal(14, 3))
def sparse_product(dense: Any, x: Any) -> Any:
    return sparse.BCOO.fromdense(jnp.where(dense > 1, dense, 0), nse=30) @ x


@given(integers(1, 60, 8), normal(8, 5))
def batched_control(starts: Any, x: Any) -> Any:
    def collatz(n: Any) -> Any:
        return lax.while_loop(
            lambda s: s[0] > 1, lambda s: (jnp.where(s[0] % 2, 3 * s[0] + 1, s[0] // 2), s[1] + 1), (n, 0)
        )

    window = jax.vmap(lambda row, at: lax.dynamic_update_slice(row, lax.dynamic_slice(row, (at % 5,), (2,)), (at % 3,)))
    return jax.vmap(collatz)(starts), window(x, starts), lax.map(lambda row: jnp.interp(row, jnp.arange(5.0), row), x)


@given(normal(5, 30), normal(2, 30, 4), integers(2, 4, 2))
def experts(x: Any, weights: Any, sizes: Any) -> Any:
    return lax.approx_max_k(x, 3), lax.approx_min_k(x, 2, 0), lax.ragged_dot(x, weights, jnp.minimum(sizes, 2))


@given(normal(11, 6), shapes=("rows, 6",))
def symbolic_order(x: Any) -> Any:
    return (
        jnp.cumsum(x, 0),
        jnp.sort(x, 0),
        lax.top_k(x, 2),
        x[::-1],
        x[::2],
        x.at[0].set(1),
        jnp.eye(x.shape[0]),
        x.T.ravel(),
    )


@given(normal(3, 10, 10, 4), normal(3, 3, 4, 5), shapes=("batch, 2 * side, 2 * side, 4",))
def symbolic_image(x: Any, kernel: Any) -> Any:
    features = lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"))
    return lax.reduce_window(features, -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"), features.var((1, 2))


@given(normal(4, 3, 3), np.int32(2), shapes=("batch, 3, 3",))
def symbolic_library(a: Any, seed: Any) -> Any:
    return jnp.linalg.inv(a), jnp.fft.rfft(a), jax.random.normal(jax.random.key(seed), a.shape), lax.cumlogsumexp(a, 0)
