"""Single ops and short chains at realistic sizes. Schedules are tuned on TUNED alone; UNSEEN shows how that carries."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from program import Program, integers, normal

NHWC = ("NHWC", "HWIO", "NHWC")


def product(equation: str, *shapes: tuple[int, ...]) -> Program:
    return Program(lambda *operands: jnp.einsum(equation, *operands), tuple(normal(*shape) for shape in shapes))


def convolution(image: tuple[int, ...], kernel: tuple[int, ...], stride: int = 1, **options: Any) -> Program:
    def convolve(x: Any, weights: Any) -> Any:
        return lax.conv_general_dilated(x, weights, (stride, stride), "SAME", **options)

    return Program(convolve, (normal(*image), normal(*kernel)))


def gradient(program: Program) -> Program:
    return Program(jax.grad(lambda *args: (program.function(*args) ** 2).sum(), (0, 1)), program.arguments)


def attention(heads: int, tokens: int, width: int) -> Program:
    def attend(q: Any, k: Any, v: Any) -> Any:
        return jax.nn.softmax(q @ k.swapaxes(1, 2) * width**-0.5) @ v

    return Program(attend, tuple(normal(heads, tokens, width, scale=scale) for scale in (1, 0.9, 0.8)))


def unary(function: Callable[[Any], Any], *shape: int) -> Program:
    return Program(function, (normal(*shape),))


def pendulums(count: int, steps: int) -> Program:
    def step(_: Any, state: Any) -> Any:
        angle, speed = state
        speed -= 0.01 * jnp.sin(angle)
        return angle + 0.01 * speed, speed

    state = normal(count, dtype=np.float64), np.zeros(count)
    return Program(lambda *state: lax.fori_loop(0, steps, step, state), state, x64=True)


def in_bf16(x: Any, weights: Any) -> Any:
    return jnp.matmul(x.astype(jnp.bfloat16), weights.astype(jnp.bfloat16), preferred_element_type=jnp.float32)


def in_int8(x: Any, weights: Any) -> Any:
    return jnp.matmul(x, weights, preferred_element_type=jnp.int32)


def dynamic_layer() -> Program:
    arguments = normal(300, 512), normal(512, 700, scale=0.05)
    return Program(lambda x, weights: jax.nn.softmax(x @ weights), arguments, shapes=("rows, 512",))


TUNED: dict[str, Callable[[], Program]] = {
    "skinny_product": lambda: product("mk,kn->mn", (8, 2048), (2048, 2048)),
    "batched_product": lambda: product("bmk,bkn->bmn", (64, 96, 64), (64, 64, 96)),
    "transposed_rhs": lambda: product("mk,nk->mn", (256, 768), (1024, 768)),
    "depthwise": lambda: convolution((1, 56, 56, 144), (3, 3, 1, 144), dimension_numbers=NHWC, feature_group_count=144),
    "conv_nchw": lambda: convolution((2, 64, 28, 28), (96, 64, 3, 3)),
    "conv_gradient": lambda: gradient(convolution((8, 28, 28, 32), (3, 3, 32, 48), dimension_numbers=NHWC)),
    "attention_1024": lambda: attention(8, 1024, 64),
    "column_sum": lambda: unary(lambda x: x.sum(0), 4096, 1000),
    "whole_sum": lambda: unary(jnp.sum, 2_000_000),
    "row_argmax": lambda: unary(lambda x: x.argmax(1), 512, 4000),
    "transpose": lambda: unary(jnp.transpose, 1500, 1200),
    "gather_rows": lambda: Program(lambda table, at: table[at], (normal(20_000, 128), integers(0, 20_000, 8000))),
    "scatter_add": lambda: Program(
        lambda rows, at: jax.ops.segment_sum(rows, at, 2000), (normal(30_000, 32), integers(0, 2000, 30_000))
    ),
    "sort": lambda: unary(jnp.sort, 64, 4096),
    "top_k": lambda: unary(lambda x: lax.top_k(x, 10), 32, 10_000),
    "whole_argmax": lambda: unary(jnp.argmax, 1_000_000),
    "cumsum": lambda: unary(lambda x: jnp.cumsum(x, 1), 256, 4096),
    "random_normal": lambda: Program(lambda seed: jax.random.normal(jax.random.key(seed), (500, 1000)), (np.int32(3),)),
    "bf16_product": lambda: Program(in_bf16, (normal(256, 768), normal(768, 768))),
    "tall_product": lambda: product("mk,kn->mn", (20_000, 96), (96, 20)),
    "int8_product": lambda: Program(
        in_int8, (integers(-128, 128, 200, 640, dtype=np.int8), integers(-128, 128, 640, 500, dtype=np.int8))
    ),
    "dynamic_layer": dynamic_layer,
    "pendulums": lambda: pendulums(4, 2000),
}

UNSEEN: dict[str, Callable[[], Program]] = {
    "gram_matrix": lambda: product("km,kn->mn", (6000, 70), (6000, 90)),
    "transposed_lhs": lambda: product("km,kn->mn", (900, 500), (900, 330)),
    "strided_conv": lambda: convolution((4, 65, 65, 24), (5, 5, 24, 40), 2, dimension_numbers=NHWC),
    "attention_300": lambda: attention(16, 300, 48),
    "middle_max": lambda: unary(lambda x: x.max(1), 96, 300, 70),
    "swap_heads": lambda: unary(lambda x: x.transpose(0, 2, 1, 3), 8, 256, 12, 64),
    "grouped_conv": lambda: convolution(
        (2, 30, 30, 64), (3, 3, 16, 128), dimension_numbers=NHWC, feature_group_count=4
    ),
    "row_variance": lambda: unary(lambda x: x.var(1), 3000, 700),
    "batch_norm": lambda: unary(lambda x: jax.nn.standardize(x, (0, 1, 2)), 16, 28, 28, 96),
    "stencil": lambda: unary(
        lambda x: x[1:-1, 1:-1] - (x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2]) / 4, 900, 900
    ),
}
