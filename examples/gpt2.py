"""Exports one step of distilgpt2, and writes what JAX generates with it: ``python gpt2.py FOLDER PROMPT``."""

import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from weights import Weights, export, fetch_weights

MODEL = "distilbert/distilgpt2"
LAYERS, HEADS, HEAD_WIDTH = 6, 12, 64
NEW_TOKENS = 40


def step(weights: Weights, token: Any, at: Any, *caches: Any) -> Any:
    """The likeliest token after `token`, which is at position `at`; then the keys and values of each layer."""

    def linear(x: Any, name: str) -> Any:
        return x @ weights[f"transformer.{name}.weight"] + weights[f"transformer.{name}.bias"]

    def normalize(x: Any, name: str) -> Any:
        standard = (x - x.mean()) * jax.lax.rsqrt(x.var() + 1e-5)
        return standard * weights[f"transformer.{name}.weight"] + weights[f"transformer.{name}.bias"]

    words, updated = weights["transformer.wte.weight"], []
    x = words[token] + weights["transformer.wpe.weight"][at]
    for layer in range(LAYERS):
        name = f"h.{layer}"
        query, *new = linear(normalize(x, f"{name}.ln_1"), f"{name}.attn.c_attn").reshape(3, HEADS, HEAD_WIDTH)
        keys, values = (
            jax.lax.dynamic_update_slice(cache, row[:, None], (0, at, 0))
            for cache, row in zip(caches[2 * layer :], new, strict=False)
        )
        scores = jnp.einsum("hd,hkd->hk", query, keys) * HEAD_WIDTH**-0.5
        attention = jax.nn.softmax(jnp.where(jnp.arange(keys.shape[1]) <= at, scores, -jnp.inf))
        x += linear(jnp.einsum("hk,hkd->hd", attention, values).ravel(), f"{name}.attn.c_proj")
        x += linear(jax.nn.gelu(linear(normalize(x, f"{name}.ln_2"), f"{name}.mlp.c_fc")), f"{name}.mlp.c_proj")
        updated += [keys, values]
    return jnp.argmax(words @ normalize(x, "ln_f")), *updated


def generate(weights: Weights, tokens: list[int]) -> list[int]:
    length, jitted, weights = len(tokens) + NEW_TOKENS, jax.jit(step), jax.device_put(weights)
    caches = [jnp.zeros((HEADS, length, HEAD_WIDTH))] * (2 * LAYERS)
    for at in range(length - 1):
        token, *caches = jitted(weights, tokens[at], at, *caches)
        if at + 1 == len(tokens):
            tokens.append(int(token))
    return tokens


def main(folder: Path, prompt: str) -> None:
    weights, tokenizer = fetch_weights(MODEL, folder), Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    scalar = jax.ShapeDtypeStruct((), jnp.int32)
    cache = jax.ShapeDtypeStruct(jax.export.symbolic_shape(f"{HEADS}, length, {HEAD_WIDTH}"), jnp.float32)
    text = export(step, weights, scalar, scalar, *[cache] * (2 * LAYERS), donated=tuple(range(2, 2 + 2 * LAYERS)))
    (folder / "model.mlir").write_text(text, encoding="utf-8")
    reference = tokenizer.decode(generate(weights, tokenizer.encode(prompt).ids), skip_special_tokens=False)
    (folder / "jax.txt").write_text(reference + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
