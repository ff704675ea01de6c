"""Programs of simulation, control and statistics: small loops, tiny matrices and solvers. Nothing is tuned to them."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from everyday import among, doubles
from jax import lax
from jax.scipy import linalg
from program import Program, integers, normal

SIMULATION: dict[str, Callable[[], Program]] = {}


def positive(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """Well-conditioned symmetric matrices, whose size is the last of `shape`."""
    root = normal(*shape, shape[-1], dtype=dtype)
    return np.asarray(root @ root.swapaxes(-1, -2) / shape[-1] + np.eye(shape[-1]), dtype)


@among(SIMULATION, lambda: (doubles(4, 4) * 0.4, doubles(4, 2), positive(4, dtype=np.float64)), x64=True)
def riccati_recursion(a: Any, b: Any, q: Any) -> Any:
    def step(p: Any, _: None) -> tuple[Any, Any]:
        gain = jnp.linalg.solve(jnp.eye(2) + b.T @ p @ b, b.T @ p @ a)
        return q + a.T @ p @ (a - b @ gain), gain

    return lax.scan(step, q, length=500)


@among(SIMULATION, lambda: (normal(12, 12), normal(3000, 12)))
def viterbi(transitions: Any, emissions: Any) -> Any:
    def forward(best: Any, emission: Any) -> tuple[Any, Any]:
        scores = best[:, None] + transitions
        return scores.max(0) + emission, scores.argmax(0)

    last, pointers = lax.scan(forward, emissions[0], emissions[1:])
    return lax.scan(lambda state, row: (row[state], state), last.argmax(), pointers, reverse=True)[1]


@among(SIMULATION, lambda: (integers(0, 20_000, 5000, 2),))
def union_find(edges: Any) -> Any:
    def join(parents: Any, edge: Any) -> tuple[Any, None]:
        a, b = (lax.while_loop(lambda node: parents[node] != node, lambda node: parents[node], end) for end in edge)
        return parents.at[jnp.maximum(a, b)].set(jnp.minimum(a, b)), None

    return lax.scan(join, jnp.arange(20_000), edges)[0]


@among(SIMULATION, lambda: (doubles(10_000, 3), doubles(10_000)), x64=True)
def metropolis_chain(moves: Any, noise: Any) -> Any:
    def energy(x: Any) -> Any:
        return jnp.sum(x**4 - 2 * x**2)

    def step(x: Any, draw: Any) -> tuple[Any, Any]:
        proposal = x + 0.5 * draw[0]
        x = jnp.where(energy(proposal) - energy(x) < jnp.abs(draw[1]), proposal, x)
        return x, x

    return lax.scan(step, jnp.zeros(3), (moves, noise))[1]


@among(SIMULATION, lambda: (normal(20_000, 3, 3) * 0.2 + np.eye(3, dtype=np.float32),), tolerance=1e-3)
def polar_decompositions(deformations: Any) -> Any:
    left, _, right = jnp.linalg.svd(deformations)
    return left @ right


@among(SIMULATION, lambda: (positive(5000, 5), normal(5000, 5)))
def gaussian_densities(covariances: Any, x: Any) -> Any:
    return jax.vmap(jax.scipy.stats.multivariate_normal.logpdf)(x, jnp.zeros_like(x), covariances)


@among(SIMULATION, lambda: (doubles(3000, 200), doubles(3000)), x64=True)
def least_squares_by_qr(a: Any, b: Any) -> Any:
    q, r = jnp.linalg.qr(a)
    return linalg.solve_triangular(r, q.T @ b)


@among(SIMULATION, lambda: (normal(900, 4), normal(900), normal(300, 4)), tolerance=1e-2)
def gaussian_process(x: Any, y: Any, queries: Any) -> Any:
    def kernel(a: Any, b: Any) -> Any:
        return jnp.exp(-jnp.sum((a[:, None] - b) ** 2, -1))

    factor = linalg.cho_factor(kernel(x, x) + 0.1 * jnp.eye(len(x)))
    return kernel(queries, x) @ linalg.cho_solve(factor, y)


@among(SIMULATION, lambda: (normal(16, 200, 240), normal(200, 240)))
def convolution_by_fft(images: Any, kernel: Any) -> Any:
    return jnp.fft.irfft2(jnp.fft.rfft2(images) * jnp.fft.rfft2(kernel), images.shape[1:])


@among(SIMULATION, lambda: (normal(4, 20, 20, 64), normal(4, 4, 64, 32)))
def upsampling_gradient(x: Any, kernel: Any) -> Any:
    return jax.grad(lambda *both: jnp.sum(lax.conv_transpose(*both, (2, 2), "SAME") ** 2), (0, 1))(x, kernel)


@among(SIMULATION, lambda: (normal(32, 48), normal(30_000, 48)))
def nearest_200(queries: Any, points: Any) -> Any:
    return lax.top_k(queries @ points.T, 200)[0]


@among(SIMULATION, lambda: (np.sort(integers(0, 30_000, 300_000)), integers(0, 30_000, 300_000)))
def page_rank(targets: Any, sources: Any) -> Any:
    degrees = jnp.maximum(jnp.bincount(sources, length=30_000), 1)

    def step(_: Any, rank: Any) -> Any:
        return 0.15 + 0.85 * jax.ops.segment_sum((rank / degrees)[sources], targets, 30_000)

    return lax.fori_loop(0, 20, step, jnp.ones(30_000))
