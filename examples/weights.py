"""Exports a JAX function whose weights stay in their safetensors file."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

Weights = dict[str, Any]
ELEMENTS = {"float32": "f32", "int32": "i32"}


def fetch_weights(model: str, folder: Path) -> Weights:
    """The published weights of a model, which `folder` then holds as model.safetensors."""
    return load_file(hf_hub_download(model, "model.safetensors", local_dir=folder))


def tensor_type(array: Any) -> str:
    dims = "".join(f"{dim}x" if isinstance(dim, int) else "?x" for dim in array.shape)
    return f"tensor<{dims}{ELEMENTS[array.dtype.name]}>"


def export(function: Callable[..., Any], weights: Weights, *specs: Any, donated: tuple[int, ...] = ()) -> str:
    """MLIR whose `main` takes `specs`, and names the weights that `function(weights, *specs)` uses.

    `donated` are the positions in `specs` that a call may update in place.
    """
    exported = jax.export.export(jax.jit(function))(weights, *specs)
    names, kept = sorted(weights), exported.module_kept_var_idx
    types = [tensor_type(array) for array in exported.in_avals]
    results = ", ".join(tensor_type(array) for array in exported.out_avals)
    used = [at for at in kept if at < len(names)]
    marks = {len(names) + at: " {jax.buffer_donor = true}" for at in donated}
    arguments = ", ".join(f"%x{at}: {types[at]}{marks.get(at, '')}" for at in range(len(names), len(types)))
    values = ", ".join(f"%y{at}" for at in range(len(exported.out_avals)))
    operands, operand_types = ", ".join(f"%x{at}" for at in kept), ", ".join(types[at] for at in kept)
    lines = [
        *(f'util.global private @w{at} = #flow.parameter.named<"{names[at]}"> : {types[at]}' for at in used),
        f"func.func public @main({arguments}) -> ({results}) {{",
        *(f"  %x{at} = util.global.load @w{at} : {types[at]}" for at in used),
        f"  {values} = func.call @model({operands}) : ({operand_types}) -> ({results})",
        f"  return {values} : {results}",
        "}",
        "func.func private @model(",
    ]
    return str(exported.mlir_module()).replace("func.func public @main(", "\n  ".join(lines))
