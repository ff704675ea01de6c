"""Races Weir against IREE's Vulkan back end on one device: ``python race_vulkan.py [NAME[:size=value,...] ...]``.

A time is the median warm call, and counts only if the results match XLA's. The mean leaves out what IREE cannot run.
"""

import argparse
import json
import math
import statistics
import sys
import tempfile
from pathlib import Path

from laps import IREE, Lap, attempt, call, inputs, verify
from models import MODELS
from program import Program
from race import HERE, find

IREE_VULKAN = ["--iree-hal-target-device=vulkan", "--iree-input-demote-f64-to-f32=false"]
# A software driver may compile a model's shaders for minutes, in the first call.
PATIENCE_S = 600


def iree_lap(program: Program, folder: Path) -> Lap:
    module = folder / "model.vmfb"
    call(IREE / "compiler/_mlir_libs/iree-compile", folder / "fixed.mlir", *IREE_VULKAN, "-o", module)
    flags = [f"--module={module}", "--device=vulkan"]
    verify(program, folder, IREE / "_runtime_libs/iree-run-module", *flags, timeout_s=PATIENCE_S)
    flags += ["--benchmark_format=json", "--benchmark_min_time=0.1s", "--benchmark_min_warmup_time=0.001"]
    bench = [IREE / "_runtime_libs/iree-benchmark-module", *flags, "--benchmark_repetitions=3", *inputs(folder)]
    rows = json.loads(call(*bench, timeout_s=PATIENCE_S)[0])["benchmarks"]
    return Lap(run_ms=next(row["real_time"] for row in rows if row.get("aggregate_name") == "median"))


def weir_lap(program: Program, folder: Path, weir: str) -> Lap:
    module = folder / "model.wvm"
    call(weir, "compile", folder / "model.mlir", "--device=vulkan", "-o", module)
    verify(program, folder, weir, "run", module, timeout_s=PATIENCE_S)
    report, _ = call(weir, "bench", module, *inputs(folder), "--json", timeout_s=PATIENCE_S)
    return Lap(run_ms=json.loads(report)["median_ns"] / 1e6)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", default=str(HERE.parent / "target/release/weir"))
    parser.add_argument("specs", nargs="*", default=[*MODELS])
    options = parser.parse_args()
    print("| Program | Weir, ms | IREE, ms | Gain |\n| --- | --: | --: | --: |")
    gains, failed = [], False
    for spec in options.specs:
        with tempfile.TemporaryDirectory() as scratch:
            program, folder = find(spec), Path(scratch)
            program.export(folder)
            theirs = attempt(f"{spec} in IREE", iree_lap, program, folder).run_ms
            ours = attempt(spec, weir_lap, program, folder, options.weir).run_ms
        failed |= math.isinf(ours)
        if math.isinf(ours) or math.isinf(theirs):
            print(f"| {spec} | {ours:.1f} | {theirs:.1f} | |".replace("inf", "fails"), flush=True)
        else:
            gains.append(theirs / ours)
            print(f"| {spec} | {ours:.1f} | {theirs:.1f} | {gains[-1]:.1f}x |", flush=True)
    if gains:
        print(f"| Geometric mean of {len(gains)} | | | {statistics.geometric_mean(gains):.1f}x |")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
