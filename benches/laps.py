"""One contender's lap of one program: its times and its peak memory, if its results match XLA's.

Compile times are whole processes, but XLA's is in-process, which favours it. Run times are the median warm call.
"""

import json
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import iree.compiler
import jax
import numpy as np
from program import Program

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
    compile_mb: float = math.inf
    run_mb: float = math.inf


def call(*command: object, timeout_s: float = 60) -> tuple[str, float]:
    """The output of a command, and its milliseconds."""
    start = time.perf_counter()
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, timeout=timeout_s, check=False
    )
    elapsed_ms = (time.perf_counter() - start) * 1e3
    if done.returncode:
        raise RuntimeError(done.stderr.strip()[:300] or f"exit status {done.returncode}")
    return done.stdout, elapsed_ms


def peak_mb(*command: object, timeout_s: float = 60) -> float:
    """GNU time measures it, since a child of this process would start with this one's peak."""
    timed = ["/usr/bin/time", "--format=%M", *map(str, command)]
    return (
        int(subprocess.run(timed, capture_output=True, text=True, timeout=timeout_s, check=True).stderr.split()[-1])
        / 1024
    )


def inputs(folder: Path) -> list[str]:
    return ["--function=main", *(f"--input=@{path}" for path in sorted(folder.glob("in*.npy")))]


def verify(program: Program, folder: Path, *run: object, timeout_s: float = 60) -> Lap:
    """Runs the program once, which gives the peak memory of a run."""
    wanted = sorted(folder.glob("out*.npy"))
    got = [folder / f"got{index:03}.npy" for index in range(len(wanted))]
    run_mb = peak_mb(*run, *inputs(folder), *(f"--output=@{path}" for path in got), timeout_s=timeout_s)
    for index, (ours, theirs) in enumerate(zip(got, wanted, strict=True)):
        if not program.matches(np.load(ours), np.load(theirs)):
            raise RuntimeError(f"result {index} differs from XLA's")
        ours.unlink()
    return Lap(run_mb=run_mb)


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
    command = [IREE / "compiler/_mlir_libs/iree-compile", folder / "fixed.mlir", *IREE_CPU, *flags, "-o", module]
    start = time.perf_counter()
    compile_mb = peak_mb(*command)
    compile_ms = (time.perf_counter() - start) * 1e3
    run_mb = verify(program, folder, IREE / "_runtime_libs/iree-run-module", f"--module={module}").run_mb
    bench = [IREE / "_runtime_libs/iree-benchmark-module", f"--module={module}", *inputs(folder)]
    bench += ["--benchmark_format=json", "--benchmark_min_time=0.1s", "--benchmark_repetitions=3"]
    reports = (json.loads(call(*bench, f"--device={device}")[0]) for device in ("local-task", "local-sync"))
    rows = [row for report in reports for row in report["benchmarks"] if row.get("aggregate_name") == "median"]
    return Lap(compile_ms, min(row["real_time"] for row in rows), compile_mb, run_mb)


def weir_lap(program: Program, folder: Path, weir: str, flags: list[str]) -> Lap:
    module = folder / "model.wvm"
    command = [weir, "compile", folder / "model.mlir", *flags, "-o", module]
    compile_ms = statistics.median(call(*command)[1] for _ in range(3))
    run_mb = verify(program, folder, weir, "run", module).run_mb
    run_ms = json.loads(call(weir, "bench", module, *inputs(folder), "--json")[0])["median_ns"] / 1e6
    return Lap(compile_ms, run_ms, peak_mb(*command), run_mb)


def attempt(name: str, lap: Callable[..., Lap], *arguments: object) -> Lap:
    try:
        return lap(*arguments)
    except (RuntimeError, OSError, subprocess.SubprocessError) as error:
        print(f"{name}: {getattr(error, 'stderr', None) or error}"[:300], file=sys.stderr)
        return Lap()
