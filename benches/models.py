"""Tensor workloads, written as a JAX user would write them.

Each builder takes its sizes as keywords and returns ``(function, arguments)``.
Weights are arguments, so the exported StableHLO stays small.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

Workload = tuple[Callable[..., Any], tuple[Any, ...]]
Rng = np.random.Generator


def normal(rng: Rng, *shape: int, scale: float = 1.0) -> np.ndarray:
    return (rng.standard_normal(shape) * scale).astype(np.float32)


def dense(rng: Rng, fan_in: int, fan_out: int) -> tuple[np.ndarray, np.ndarray]:
    return normal(rng, fan_in, fan_out, scale=fan_in**-0.5), normal(rng, fan_out, scale=0.1)


def norm(rng: Rng, width: int) -> tuple[np.ndarray, np.ndarray]:
    return 1 + normal(rng, width, scale=0.1), normal(rng, width, scale=0.1)


def linear(x: Any, layer: Any) -> Any:
    return x @ layer[0] + layer[1]


def layer_norm(x: Any, layer: Any) -> Any:
    centred = x - x.mean(-1, keepdims=True)
    variance = (centred * centred).mean(-1, keepdims=True)
    return centred * lax.rsqrt(variance + 1e-5) * layer[0] + layer[1]


def transformer_layer(rng: Rng, width: int) -> dict[str, Any]:
    return {
        "qkv": dense(rng, width, 3 * width),
        "out": dense(rng, width, width),
        "up": dense(rng, width, 4 * width),
        "down": dense(rng, 4 * width, width),
        "norm1": norm(rng, width),
        "norm2": norm(rng, width),
    }


def matmul(rng: Rng, m: int = 1024, k: int = 1024, n: int = 1024) -> Workload:
    return jnp.matmul, (normal(rng, m, k), normal(rng, k, n, scale=k**-0.5))


def gelu(rng: Rng, rows: int = 512, width: int = 1536) -> Workload:
    return lambda x, bias: jax.nn.gelu(x + bias), (normal(rng, rows, width), normal(rng, width))


def softmax(rng: Rng, rows: int = 1536, width: int = 500) -> Workload:
    return jax.nn.softmax, (normal(rng, rows, width, scale=3),)


def layernorm(rng: Rng, rows: int = 1024, width: int = 768) -> Workload:
    return layer_norm, (normal(rng, rows, width), norm(rng, width))


def mlp(rng: Rng, batch: int = 1, sizes: tuple[int, ...] = (784, 128, 64, 10)) -> Workload:
    def forward(x: Any, layers: Any) -> Any:
        for layer in layers[:-1]:
            x = jax.nn.relu(linear(x, layer))
        return jax.nn.log_softmax(linear(x, layers[-1]))

    layers = [dense(rng, a, b) for a, b in zip(sizes, sizes[1:])]
    return forward, (normal(rng, batch, sizes[0]), layers)


def train_step(rng: Rng, batch: int = 128, sizes: tuple[int, ...] = (784, 256, 128, 10)) -> Workload:
    forward, (x, layers) = mlp(rng, batch, sizes)

    def loss(layers: Any, x: Any, labels: Any) -> Any:
        return -jnp.take_along_axis(forward(x, layers), labels[:, None], axis=1).mean()

    def step(layers: Any, x: Any, labels: Any) -> Any:
        value, grads = jax.value_and_grad(loss)(layers, x, labels)
        return value, jax.tree.map(lambda p, g: p - 0.1 * g, layers, grads)

    return step, (layers, x, rng.integers(0, sizes[-1], batch, dtype=np.int32))


def encoder(rng: Rng, tokens: int = 128, width: int = 384, heads: int = 12, depth: int = 6) -> Workload:
    """A sentence encoder with MiniLM-L6's sizes."""

    def forward(ids: Any, words: Any, positions: Any, layers: Any) -> Any:
        x = words[ids] + positions
        for layer in layers:
            q, k, v = (t.reshape(tokens, heads, -1) for t in jnp.split(linear(x, layer["qkv"]), 3, -1))
            weights = jax.nn.softmax(jnp.einsum("qhd,khd->hqk", q, k) * (width // heads) ** -0.5)
            mixed = jnp.einsum("hqk,khd->qhd", weights, v).reshape(tokens, width)
            x = layer_norm(x + linear(mixed, layer["out"]), layer["norm1"])
            hidden = jax.nn.gelu(linear(x, layer["up"]), approximate=False)
            x = layer_norm(x + linear(hidden, layer["down"]), layer["norm2"])
        return x.mean(0)

    ids = rng.integers(0, 4096, tokens, dtype=np.int32)
    layers = [transformer_layer(rng, width) for _ in range(depth)]
    return forward, (ids, normal(rng, 4096, width), normal(rng, tokens, width), layers)


def decode_step(rng: Rng, context: int = 256, width: int = 768, heads: int = 12, depth: int = 6) -> Workload:
    """One token of a GPT with distilgpt2's layer sizes and a key-value cache."""

    def step(token: Any, at: Any, words: Any, layers: Any, caches: Any) -> Any:
        x, updated = words[token], []
        for layer, (keys, values) in zip(layers, caches):
            qkv = linear(layer_norm(x, layer["norm1"]), layer["qkv"])
            q, k, v = (t.reshape(heads, -1) for t in jnp.split(qkv, 3))
            keys = lax.dynamic_update_slice(keys, k[:, None], (0, at, 0))
            values = lax.dynamic_update_slice(values, v[:, None], (0, at, 0))
            scores = jnp.einsum("hd,hkd->hk", q, keys) * (width // heads) ** -0.5
            weights = jax.nn.softmax(jnp.where(jnp.arange(context) <= at, scores, -jnp.inf))
            x += linear(jnp.einsum("hk,hkd->hd", weights, values).reshape(width), layer["out"])
            x += linear(jax.nn.gelu(linear(layer_norm(x, layer["norm2"]), layer["up"])), layer["down"])
            updated.append((keys, values))
        logits = words @ x
        return jnp.argmax(logits), logits, updated

    cache_shape = (heads, context, width // heads)
    caches = [(normal(rng, *cache_shape), normal(rng, *cache_shape)) for _ in range(depth)]
    layers = [transformer_layer(rng, width) for _ in range(depth)]
    return step, (np.int32(17), np.int32(context // 2), normal(rng, 8192, width, scale=0.05), layers, caches)


def resnet(rng: Rng, side: int = 224, base: int = 64) -> Workload:
    """ResNet-18 with its batch norms folded into a scale and a shift."""

    def unit(size: int, channels_in: int, channels_out: int) -> Any:
        scale = (size * size * channels_in) ** -0.5
        return normal(rng, size, size, channels_in, channels_out, scale=scale), *norm(rng, channels_out)

    def conv(x: Any, layer: Any, stride: int) -> Any:
        layout = ("NHWC", "HWIO", "NHWC")
        y = lax.conv_general_dilated(x, layer[0], (stride, stride), "SAME", dimension_numbers=layout)
        return y * layer[1] + layer[2]

    def forward(x: Any, stem: Any, blocks: Any, head: Any) -> Any:
        x = jax.nn.relu(conv(x, stem, 2))
        x = lax.reduce_window(x, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
        for first, second, *shortcut in blocks:
            y = conv(jax.nn.relu(conv(x, first, 2 if shortcut else 1)), second, 1)
            x = jax.nn.relu(y + (conv(x, shortcut[0], 2) if shortcut else x))
        return linear(x.mean((1, 2)), head)

    widths = [base * f for f in (1, 1, 1, 2, 2, 4, 4, 8, 8)]
    blocks = [[unit(3, a, b), unit(3, b, b)] + ([unit(1, a, b)] if a != b else []) for a, b in zip(widths, widths[1:])]
    return forward, (normal(rng, 1, side, side, 3), unit(7, 3, base), blocks, dense(rng, widths[-1], 1000))


def lstm(rng: Rng, steps: int = 500, width: int = 64) -> Workload:
    """A long loop over small tensors: the cost is mostly the host's."""

    def forward(xs: Any, gates: Any) -> Any:
        def cell(state: Any, x: Any) -> Any:
            h, c = state
            i, f, g, o = jnp.split(linear(jnp.concatenate([x, h]), gates), 4)
            c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
            h = jax.nn.sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        zeros = jnp.zeros(width, jnp.float32)
        return lax.scan(cell, (zeros, zeros), xs)[1]

    return forward, (normal(rng, steps, width), dense(rng, 2 * width, 4 * width))


def nbody_f64(rng: Rng, bodies: int = 256, steps: int = 20) -> Workload:
    """Gravity in double precision: wrong if f64 is narrowed."""

    def simulate(position: Any, velocity: Any, mass: Any) -> Any:
        def step(_: Any, state: Any) -> Any:
            position, velocity = state
            offset = position[None] - position[:, None]
            pull = mass * lax.rsqrt((offset * offset).sum(-1) + 0.01) ** 3
            velocity += 1e-3 * (offset * pull[..., None]).sum(1)
            return position + 1e-3 * velocity, velocity

        return lax.fori_loop(0, steps, step, (position, velocity))

    return simulate, (rng.standard_normal((bodies, 3)), rng.standard_normal((bodies, 3)), rng.random(bodies))


def hash_i64(rng: Rng, count: int = 500_000) -> Workload:
    """A 64-bit mixer: wrong if i64 is narrowed."""

    def mix(x: Any) -> Any:
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            x = (x ^ (x >> np.uint64(shift))) * np.uint64(factor)
        return x ^ (x >> np.uint64(31))

    return mix, (rng.integers(0, 2**64, count, dtype=np.uint64),)


MODELS = {
    f.__name__: f
    for f in (
        matmul,
        gelu,
        softmax,
        layernorm,
        mlp,
        train_step,
        encoder,
        decode_step,
        resnet,
        lstm,
        nbody_f64,
        hash_i64,
    )
}
NEEDS_64_BITS = {"nbody_f64", "hash_i64"}
# The same models at sizes that no schedule was tuned on.
RESIZED = [
    "matmul:m=700,k=1500,n=450",
    "gelu:rows=3000,width=333",
    "softmax:rows=200,width=6000",
    "layernorm:rows=5000,width=200",
    "mlp:batch=16",
    "train_step:batch=50",
    "encoder:tokens=300,depth=3",
    "decode_step:context=700,width=512,heads=8",
    "resnet:side=160,base=48",
    "lstm:steps=200,width=100",
    "nbody_f64:bodies=90,steps=100",
    "hash_i64:count=3000000",
]
