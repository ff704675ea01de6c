"""Ordinary JAX programs at realistic sizes. As in kernels.py, schedules are tuned on TUNED alone."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from program import Program, integers, normal

TUNED: dict[str, Callable[[], Program]] = {}
UNSEEN: dict[str, Callable[[], Program]] = {}


def among(group: dict[str, Callable[[], Program]], arguments: Callable[[], Any], **options: Any) -> Callable[..., None]:
    def register(function: Callable[..., Any]) -> None:
        group[function.__name__] = lambda: Program(function, arguments(), **options)

    return register


def doubles(*shape: int) -> np.ndarray:
    return normal(*shape, dtype=np.float64)


@among(TUNED, lambda: (np.int32(7), normal(256, 3072)))
def dropout(seed: Any, x: Any) -> Any:
    return jnp.where(jax.random.uniform(jax.random.key(seed), x.shape) < 0.8, x / 0.8, 0)


@among(TUNED, lambda: (normal(4096, 64),))
def expert_routing(logits: Any) -> Any:
    best, experts = lax.top_k(logits, 4)
    return jax.nn.softmax(best), experts, jax.nn.one_hot(experts, 64).sum((0, 1))


@among(TUNED, lambda: (normal(5000, 64), integers(0, 5000, 40_000), integers(0, 4999, 40_000), normal(64, 64)))
def message_passing(nodes: Any, senders: Any, receivers: Any, weights: Any) -> Any:
    total = jax.ops.segment_sum(nodes[senders] @ weights, receivers, len(nodes))
    return jnp.tanh(total / jnp.maximum(jnp.bincount(receivers, length=len(nodes)), 1)[:, None] / 8)


@among(TUNED, lambda: (normal(50_000, 3), np.sort(np.abs(normal(50_000)) % 1)))
def resampling(particles: Any, cumulative: Any) -> Any:
    return particles[jnp.searchsorted(cumulative, (0.37 + jnp.arange(len(particles))) / 65536)]


@among(TUNED, lambda: (np.abs(doubles(20_000)) * 2, np.abs(doubles(20_000, 1)[:, 0]) % 0.7), x64=True)
def kepler_newton(mean: Any, eccentricity: Any) -> Any:
    def solve(mean: Any, eccentricity: Any) -> Any:
        def residual(angle: Any) -> Any:
            return angle - eccentricity * jnp.sin(angle) - mean

        def improve(angle: Any) -> Any:
            return angle - residual(angle) / jax.grad(residual)(angle)

        return lax.while_loop(lambda angle: jnp.abs(residual(angle)) > 1e-12, improve, mean)

    return jax.vmap(solve)(mean, eccentricity)


@among(TUNED, lambda: (np.append([1.0, 0, 0, 0], doubles(3)), np.array([1.0, 2, 3])), x64=True)
def rigid_body(state: Any, inertia: Any) -> Any:
    def slope(state: Any) -> Any:
        w, v, spin = state[0], state[1:4], state[4:]
        turn = jnp.append(-v @ spin, w * spin + jnp.cross(v, spin)) / 2
        return jnp.concatenate([turn, jnp.cross(inertia * spin, spin) / inertia])

    def step(_: Any, state: Any, dt: float = 0.001) -> Any:
        k1 = slope(state)
        k2 = slope(state + dt / 2 * k1)
        k3 = slope(state + dt / 2 * k2)
        state += dt / 6 * (k1 + 2 * k2 + 2 * k3 + slope(state + dt * k3))
        return state.at[:4].divide(jnp.linalg.norm(state[:4]))

    return lax.fori_loop(0, 2000, step, state)


@among(TUNED, lambda: (normal(16, 3, 3, 3), normal(8, 3, 64, 64)))
def pooling_gradient(kernel: Any, image: Any) -> Any:
    def loss(kernel: Any, image: Any) -> Any:
        features = jax.nn.relu(lax.conv(image, kernel, (1, 1), "SAME"))
        return (lax.reduce_window(features, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID") ** 2).mean()

    return jax.value_and_grad(loss, (0, 1))(kernel, image)


@among(TUNED, lambda: (normal(2, 256, 8, 64), normal(2, 256, 2, 64), normal(2, 256, 2, 64, scale=0.5)))
def causal_attention(q: Any, k: Any, v: Any) -> Any:
    return jax.nn.dot_product_attention(q, k, v, is_causal=True)


@among(TUNED, lambda: (normal(20_000, 16), normal(32, 16)))
def kmeans_step(points: Any, centres: Any) -> Any:
    nearest = ((points[:, None] - centres) ** 2).sum(-1).argmin(1)
    return jax.ops.segment_sum(points, nearest, 32) / jnp.maximum(jnp.bincount(nearest, length=32), 1)[:, None]


@among(TUNED, lambda: (normal(160_000),))
def spectrogram(audio: Any) -> Any:
    return jnp.abs(jnp.fft.rfft(audio[160 * jnp.arange(990)[:, None] + jnp.arange(400)] * jnp.hanning(400))) ** 2


@among(UNSEEN, lambda: (normal(256, 5000, scale=2), integers(0, 5000, 256)))
def cross_entropy_gradient(logits: Any, labels: Any) -> Any:
    return jax.value_and_grad(lambda x: -jnp.take_along_axis(jax.nn.log_softmax(x), labels[:, None], 1).mean())(logits)


@among(UNSEEN, lambda: (normal(300, 16, 32), normal(128, 96, scale=0.1), normal(128, 96, scale=0.09)))
def gated_recurrence(inputs: Any, gate: Any, candidate: Any) -> Any:
    def cell(hidden: Any, x: Any) -> Any:
        both = jnp.concatenate([hidden, x], 1)
        keep = jax.nn.sigmoid(both @ gate)
        hidden = keep * hidden + (1 - keep) * jnp.tanh(both @ candidate)
        return hidden, hidden

    return lax.scan(cell, jnp.zeros((16, 96)), inputs)[1]


@among(UNSEEN, lambda: (normal(1000, 750, scale=0.02),))
def drawdown(returns: Any) -> Any:
    wealth = jnp.cumprod(1 + returns, axis=1)
    return (1 - wealth / lax.cummax(wealth, axis=1)).max(1)


@among(UNSEEN, lambda: (doubles(3),), x64=True)
def lorenz(state: Any) -> Any:
    def step(state: Any, _: Any) -> Any:
        x, y, z = state
        state += 0.001 * jnp.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])
        return state, state

    return lax.scan(step, state, length=3000)[1]


@among(UNSEEN, lambda: tuple(normal(700, 900, scale=scale) for scale in (1, 0.1, 0.2, 0.3)))
def adam_step(weights: Any, gradient: Any, mean: Any, root: Any) -> Any:
    gradient /= jnp.maximum(1, jnp.linalg.norm(gradient))
    mean, variance = 0.9 * mean + 0.1 * gradient, 0.999 * root**2 + 0.001 * gradient**2
    return weights - 1e-3 * mean / (jnp.sqrt(variance) + 1e-8), mean, variance


@among(TUNED, lambda: (normal(2, 32, 32, 48), normal(3, 3, 48, 24)))
def upsampling(image: Any, kernel: Any) -> Any:
    return jax.nn.relu(lax.conv_transpose(image, kernel, (2, 2), "SAME"))


@among(UNSEEN, lambda: (normal(200_000),))
def quantiles(samples: Any) -> Any:
    return jnp.percentile(samples, jnp.array([1.0, 50, 99]))


@among(UNSEEN, lambda: (normal(8000, 96), integers(0, 8000, 64, 50)))
def embedding_gradient(table: Any, tokens: Any) -> Any:
    return jax.grad(lambda table: jnp.tanh(table[tokens].mean(1)).sum())(table)
