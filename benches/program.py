"""A JAX program, its export for Weir, and the comparison of results."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np


@dataclass(frozen=True)
class Program:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    x64: bool = False
    tolerance: float = 1e-4
    """For floats, relative to the largest magnitude in each result."""
    shapes: tuple[str, ...] | None = None
    """A symbolic shape for each array. Weir then compiles for every size; the peers compile for the one at hand."""

    def flat(self) -> tuple[Any, list[Any]]:
        """The jitted function over a flat list of arrays, and those arrays."""
        jax.config.update("jax_enable_x64", self.x64)
        leaves, tree = jax.tree.flatten(self.arguments)
        return jax.jit(lambda *flat: jax.tree.leaves(self.function(*tree.unflatten(flat))), keep_unused=True), leaves

    def export(self, folder: Path) -> None:
        """Writes model.mlir, fixed.mlir, the inputs and XLA's results."""
        function, inputs = self.flat()
        text = function.lower(*inputs).as_text()
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "fixed.mlir").write_text(text, encoding="utf-8")
        if self.shapes:
            shapes = self.shapes + ("...",) * (len(inputs) - len(self.shapes))
            text = jax.export.export(function)(*jax.export.symbolic_args_specs(tuple(inputs), shapes)).mlir_module()
        (folder / "model.mlir").write_text(text, encoding="utf-8")
        for prefix, arrays in (("in", inputs), ("out", function(*inputs))):
            for index, array in enumerate(arrays):
                np.save(folder / f"{prefix}{index:03}.npy", np.array(array, order="C"))

    def work(self) -> tuple[float, float]:
        """The least that a call must do: XLA's count of operations, an f64 one as two, and the bytes in and out."""
        function, inputs = self.flat()
        lowered = function.lower(*inputs)
        arrays = [*inputs, *jax.tree.leaves(lowered.out_info)]
        operations = max(0, lowered.cost_analysis().get("flops", 0)) * (2 if self.x64 else 1)
        return operations, sum(array.size * array.dtype.itemsize for array in arrays)

    def matches(self, got: np.ndarray, want: np.ndarray) -> bool:
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            return False
        if want.dtype.kind not in "fc":
            return bool(np.array_equal(got, want))
        tolerance = min(self.tolerance, 1e-10) if want.real.dtype == np.float64 else self.tolerance
        scale = np.abs(want[np.isfinite(want)]).max(initial=0)
        return bool(np.allclose(got, want, rtol=0, atol=tolerance * scale, equal_nan=True))


def normal(*shape: int, scale: float = 1.0, dtype: type = np.float32) -> np.ndarray:
    return np.asarray(np.random.default_rng([len(shape), *shape]).standard_normal(shape) * scale, dtype)


def integers(low: int, high: int, *shape: int, dtype: type = np.int32) -> np.ndarray:
    return np.random.default_rng([high, *shape]).integers(low, high, shape, dtype=dtype)
