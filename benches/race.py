"""Races Weir against XLA and IREE: ``python race.py [--verify-only] [GROUP | NAME[:size=value,...] ...]``.

Groups: models, tuned, unseen, breadth. A time counts only if the results match XLA's. Compile times are whole
processes, but XLA's is in-process, which favours it. Run times are the median warm call.
"""

import argparse
import ast
import json
import math
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import everyday
import iree.compiler
import jax
import kernels
import numpy as np
from breadth import BREADTH
from models import MODELS, NEEDS_64_BITS
from program import Program

TUNED, UNSEEN = kernels.TUNED | everyday.TUNED, kernels.UNSEEN | everyday.UNSEEN
GROUPS = {"models": list(MODELS), "tuned": list(TUNED), "unseen": list(UNSEEN), "breadth": list(BREADTH)}
# The native programs, so that IREE is not charged for its Python launchers.
IREE = Path(iree.compiler.__file__).parents[1]
IREE_CPU = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",
]
IREE_TUNED = ["--iree-opt-level=O3", "--iree-opt-data-tiling"]


@dataclass
class Lap:
    compile_ms: float = math.inf
    run_ms: float = math.inf


def find(spec: str) -> Program:
    name, _, sizes = spec.partition(":")
    if name not in MODELS:
        return (TUNED | UNSEEN | BREADTH)[name]()
    keywords = {key: ast.literal_eval(value) for key, value in (size.split("=") for size in sizes.split(",") if size)}
    return Program(*MODELS[name](np.random.default_rng(0), **keywords), x64=name in NEEDS_64_BITS)


def call(*command: object) -> tuple[str, float]:
    """The output of a command, and its milliseconds."""
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, timeout=60, check=False)
    elapsed_ms = (time.perf_counter() - start) * 1e3
    if done.returncode:
        raise RuntimeError(done.stderr.strip()[:300] or f"exit status {done.returncode}")
    return done.stdout, elapsed_ms


def inputs(folder: Path) -> list[str]:
    return ["--function=main", *(f"--input=@{path}" for path in sorted(folder.glob("in*.npy")))]


def verify(program: Program, folder: Path, *run: object) -> Lap:
    wanted = sorted(folder.glob("out*.npy"))
    got = [folder / f"got{index:03}.npy" for index in range(len(wanted))]
    call(*run, *inputs(folder), *(f"--output=@{path}" for path in got))
    for index, (ours, theirs) in enumerate(zip(got, wanted, strict=True)):
        if not program.matches(np.load(ours), np.load(theirs)):
            raise RuntimeError(f"result {index} differs from XLA's")
        ours.unlink()
    return Lap(0, 0)


def xla_lap(program: Program) -> Lap:
    function, arguments = program.flat()
    lowered, arguments = function.lower(*arguments), jax.device_put(arguments)
    start = time.perf_counter()
    compiled = lowered.compile()
    compile_ms = (time.perf_counter() - start) * 1e3
    times: list[float] = []
    while sum(times) < 0.5 or len(times) < 5:
        start = time.perf_counter()
        jax.block_until_ready(compiled(*arguments))
        times.append(time.perf_counter() - start)
    return Lap(compile_ms, statistics.median(times) * 1e3)


def iree_lap(program: Program, folder: Path, flags: list[str]) -> Lap:
    """Times both CPU drivers and keeps the faster."""
    module = folder / "model.vmfb"
    _, compile_ms = call(
        IREE / "compiler/_mlir_libs/iree-compile", folder / "fixed.mlir", *IREE_CPU, *flags, "-o", module
    )
    verify(program, folder, IREE / "_runtime_libs/iree-run-module", f"--module={module}")
    bench = [IREE / "_runtime_libs/iree-benchmark-module", f"--module={module}", *inputs(folder)]
    bench += ["--benchmark_format=json", "--benchmark_min_time=0.1s", "--benchmark_repetitions=3"]
    reports = (json.loads(call(*bench, f"--device={device}")[0]) for device in ("local-task", "local-sync"))
    rows = [row for report in reports for row in report["benchmarks"] if row.get("aggregate_name") == "median"]
    return Lap(compile_ms, min(row["real_time"] for row in rows))


def weir_lap(program: Program, folder: Path, weir: str, flags: list[str]) -> Lap:
    module = folder / "model.wvm"
    compile_ms = statistics.median(
        call(weir, "compile", folder / "model.mlir", *flags, "-o", module)[1] for _ in range(3)
    )
    verify(program, folder, weir, "run", module)
    return Lap(compile_ms, json.loads(call(weir, "bench", module, *inputs(folder), "--json")[0])["median_ns"] / 1e6)


def attempt(name: str, lap: Callable[..., Lap], *arguments: object) -> Lap:
    try:
        return lap(*arguments)
    except (RuntimeError, OSError, subprocess.TimeoutExpired) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return Lap()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--weir", default=str(Path(__file__).parents[1] / "target/release/weir"))
    parser.add_argument("--flags", default="", help="Weir's target flags")
    parser.add_argument("--verify-only", action="store_true", help="check Weir's results and time nothing")
    parser.add_argument("--keep", type=Path, help="leave each program's files in a folder under this one")
    parser.add_argument("specs", nargs="*", default=["models"])
    options = parser.parse_args()
    flags, specs = shlex.split(options.flags), [name for spec in options.specs for name in GROUPS.get(spec, [spec])]
    ratios, failed = [], 0
    if not options.verify_only:
        print("| Program | Compile, ms | Best peer | Ratio | Run, ms | Best peer | Ratio |\n| --- |" + " ---: |" * 6)
    for spec in specs:
        with tempfile.TemporaryDirectory() as scratch:
            program, folder = find(spec), options.keep / spec if options.keep else Path(scratch)
            program.export(folder)
            if options.verify_only:
                failed += (
                    attempt(spec, verify, program, folder, options.weir, "run", folder / "model.mlir", *flags) == Lap()
                )
                continue
            peers = [
                xla_lap(program),
                *(attempt(f"{spec} in IREE", iree_lap, program, folder, more) for more in ([], IREE_TUNED)),
            ]
            ours = attempt(spec, weir_lap, program, folder, options.weir, flags)
        failed += ours == Lap()
        best = Lap(min(peer.compile_ms for peer in peers), min(peer.run_ms for peer in peers))
        ratios.append((best.compile_ms / ours.compile_ms, best.run_ms / ours.run_ms))
        compiles = f"{ours.compile_ms:.1f} | {best.compile_ms:.0f} | {ratios[-1][0]:.0f}x"
        print(f"| {spec} | {compiles} | {ours.run_ms:.3g} | {best.run_ms:.3g} | {ratios[-1][1]:.2f}x |", flush=True)
    if ratios and not failed:
        compile_mean, run_mean = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
        print(f"| Geometric mean | | | {compile_mean:.0f}x | | | {run_mean:.2f}x |")
    print(f"{len(specs) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
