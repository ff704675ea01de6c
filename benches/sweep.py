"""Looks for cliffs: ``python sweep.py [FAMILY ...]`` races Weir against XLA over sizes, axis orders and types.

It prints each program as it ends, and then the worst ten. The family `simulation` has whole programs.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from laps import Lap, attempt, weir_lap, xla_lap
from program import Program, integers, normal
from simulation import SIMULATION, positive

Family = Iterator[tuple[str, Program]]


def loops() -> Family:
    def iterate(matrix: Any, x: Any) -> Any:
        return lax.scan(lambda x, _: (jnp.tanh(matrix @ x) + 0.1, x.sum()), x, length=1000)

    for size in (1, 3, 8, 9, 17, 33, 100, 300):
        yield f"state of {size}", Program(iterate, (normal(size, size, scale=0.5 / size), normal(size)))


def factorisations() -> Family:
    routines: dict[str, Callable[[Any], Any]] = {
        "cholesky": jnp.linalg.cholesky,
        "inverse": jnp.linalg.inv,
        "qr": lambda a: jnp.abs(jnp.linalg.qr(a, "r")),
        "eigvalsh": jnp.linalg.eigvalsh,
        "svdvals": jnp.linalg.svdvals,
    }
    for name, routine in routines.items():
        for size in (4, 5, 8, 9, 32, 300):
            count = max(1, 100_000 // size**2)
            yield f"{name} of {count}x{size}x{size}", Program(routine, (positive(count, size),), tolerance=1e-3)


def products() -> Family:
    sizes = {"b": 24, "i": 70, "j": 90, "k": 110, "c": 3, "n": 20_000}
    forms = "bik,bkj->bij bki,bjk->bij ikb,kjb->ijb ibk,kbj->jbi nc,cj->nj nc,ni->ci bic,bjc->bij".split()
    for form in forms:
        for dtype in (np.float32, np.float64, np.complex64):
            shapes = ([sizes[axis] for axis in axes] for axes in form.split("->")[0].split(","))
            operands = tuple(normal(*shape, dtype=dtype) for shape in shapes)
            yield f"{form} in {dtype.__name__}", Program(partial(jnp.einsum, form), operands, dtype is np.float64)


def transforms() -> Family:
    for shape, axes in [((4096, 64), (1,)), ((64, 4096), (0,)), ((1 << 18,), (0,)), ((500, 600), (0, 1))]:
        for routine in (jnp.fft.fftn, jnp.fft.rfftn):
            yield f"{routine.__name__} of {shape} along {axes}", Program(partial(routine, axes=axes), (normal(*shape),))


def selection() -> Family:
    for k in (1, 32, 33, 129, 4000, 20_000):
        yield f"top {k} of 8x100000", Program(partial(lax.top_k, k=k), (normal(8, 100_000),))
    for length in (8, 100, 300, 5000, 400_000):
        rows = 400_000 // length
        yield f"sort of {rows}x{length} floats", Program(jnp.sort, (normal(rows, length),))
        yield f"argsort of {rows}x{length} integers", Program(jnp.argsort, (integers(0, 1 << 30, rows, length),))


def scatters() -> Family:
    for width in (1, 3, 16, 100):
        for segments in (10, 100_000):
            count = 1_000_000 // width
            function = partial(jax.ops.segment_sum, num_segments=segments)
            arguments = normal(count, width), integers(0, segments, count)
            yield f"{count}x{width} into {segments}", Program(function, arguments)


def simulation() -> Family:
    return ((name, build()) for name, build in SIMULATION.items())


FAMILIES = {it.__name__: it for it in (loops, factorisations, products, transforms, selection, scatters, simulation)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--weir", default=str(Path(__file__).parents[1] / "target/release/weir"))
    parser.add_argument("families", nargs="*", default=[*FAMILIES], help=", ".join(FAMILIES))
    options = parser.parse_args()
    gains: dict[str, float] = {}
    failed = 0
    for name, program in (case for family in options.families for case in FAMILIES[family]()):
        with tempfile.TemporaryDirectory() as scratch:
            program.export(Path(scratch))
            theirs = xla_lap(program)
            ours = attempt(name, weir_lap, program, Path(scratch), options.weir, [])
        if ours == Lap():
            failed += 1
            continue
        gains[name] = theirs.run_ms / ours.run_ms
        print(f"{name:48} {ours.run_ms:9.3g} ms, XLA {theirs.run_ms:9.3g} ms: {gains[name]:.2f}x", flush=True)
    print(
        "The worst:", *(f"{name}: {gains[name]:.2f}x" for name in sorted(gains, key=gains.__getitem__)[:10]), sep="\n  "
    )
    print(f"Geometric mean: {statistics.geometric_mean(gains.values()):.2f}x; {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
