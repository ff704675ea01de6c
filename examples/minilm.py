"""Exports all-MiniLM-L6-v2 for any number and length of sentences: ``python minilm.py FOLDER``.

Also writes a few tokenized sentences, and what ONNX Runtime makes of them with the published ONNX form of the model.
"""

import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from weights import Weights, export, fetch_weights

MODEL, ONNX_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
LAYERS, HEADS, HEAD_WIDTH = 6, 12, 32
SENTENCES = ["The river spills over a low dam.", "Water flows across the weir.", "Compilers turn text into code."]


def pooled(states: Any, mask: Any) -> Any:
    """An embedding of unit length for each sentence, and the similarity of each pair."""
    sums = (states * mask[..., None]).sum(1)
    embeddings = sums / jnp.linalg.norm(sums, axis=1, keepdims=True)
    return embeddings, embeddings @ embeddings.T


def embed(weights: Weights, tokens: Any, mask: Any) -> Any:
    def linear(x: Any, name: str) -> Any:
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalize(x: Any, name: str) -> Any:
        standard = (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-12)
        return standard * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    words, positions, kinds = (
        weights[f"embeddings.{of}_embeddings.weight"] for of in ("word", "position", "token_type")
    )
    x = normalize(words[tokens] + positions[jnp.arange(tokens.shape[1])] + kinds[0], "embeddings")
    for name in (f"encoder.layer.{layer}" for layer in range(LAYERS)):
        query, key, value = (
            linear(x, f"{name}.attention.self.{role}").reshape(*tokens.shape, HEADS, HEAD_WIDTH)
            for role in ("query", "key", "value")
        )
        mixed = jax.nn.dot_product_attention(query, key, value, mask=mask[:, None, None] > 0).reshape(x.shape)
        x = normalize(x + linear(mixed, f"{name}.attention.output.dense"), f"{name}.attention.output")
        hidden = jax.nn.gelu(linear(x, f"{name}.intermediate.dense"), approximate=False)
        x = normalize(x + linear(hidden, f"{name}.output.dense"), f"{name}.output")
    return pooled(x, mask)


def main(folder: Path) -> None:
    weights = {name: array for name, array in fetch_weights(MODEL, folder).items() if array.dtype == np.float32}
    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("sentences, length"), jnp.int32)
    (folder / "model.mlir").write_text(export(embed, weights, spec, spec), encoding="utf-8")

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    encodings = tokenizer.encode_batch(SENTENCES)
    tokens, mask = (np.array([getattr(one, field) for one in encodings]) for field in ("ids", "attention_mask"))
    np.savez(folder / "inputs.npz", tokens.astype(np.int32), mask.astype(np.int32))
    reference = onnxruntime.InferenceSession(hf_hub_download(ONNX_MODEL, "onnx/model.onnx"))
    states = reference.run(None, {"input_ids": tokens, "attention_mask": mask, "token_type_ids": 0 * tokens})[0]
    np.savez(folder / "reference.npz", *pooled(states, mask.astype(np.float32)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
