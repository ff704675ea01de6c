"""Races Weir against XLA and IREE: ``python race.py [--verify-only] [GROUP | NAME[:size=value,...] ...]``.

Groups: models, resized, tuned, unseen, breadth. Each group gets a table in Markdown, with the better peer at each time.
"""

import argparse
import ast
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

import everyday
import kernels
import numpy as np
from breadth import BREADTH
from chart import draw
from laps import IREE_TUNED, Lap, attempt, call, iree_lap, verify, weir_lap, xla_lap
from models import MODELS, NEEDS_64_BITS, RESIZED
from program import Program

HERE = Path(__file__).parent
TUNED, UNSEEN = kernels.TUNED | everyday.TUNED, kernels.UNSEEN | everyday.UNSEEN
GROUPS = {"models": [*MODELS], "resized": RESIZED, "tuned": [*TUNED], "unseen": [*UNSEEN], "breadth": [*BREADTH]}
HEADING = """
| Program | Compile, ms | Peer | Gain | Run, ms | Peer | Gain | Roofline | Compile, MB | IREE | Run, MB | IREE |
| --- | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: | --: |"""


def find(spec: str) -> Program:
    name, _, sizes = spec.partition(":")
    if name not in MODELS:
        return (TUNED | UNSEEN | BREADTH)[name]()
    keywords = {key: ast.literal_eval(value) for key, value in (size.split("=") for size in sizes.split(",") if size)}
    return Program(*MODELS[name](np.random.default_rng(0), **keywords), x64=name in NEEDS_64_BITS)


def machine_limits() -> list[float]:
    """Operations a second in f32, and bytes a second."""
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch) / "roofline"
        call("rustc", "--edition=2024", "-Copt-level=3", "-Ctarget-cpu=native", HERE / "roofline.rs", "-o", program)
        return [float(word) for word in call(program)[0].split()]


def race(spec: str, folder: Path, options: argparse.Namespace, limits: list[float]) -> tuple[float, float] | None:
    """Prints a row, and returns Weir's gains at compiling and at running, unless it fails."""
    program = find(spec)
    program.export(folder)
    peers = [xla_lap(program)]
    peers += [attempt(f"{spec} in IREE", iree_lap, program, folder, flags) for flags in ([], IREE_TUNED)]
    ours = attempt(spec, weir_lap, program, folder, options.weir, options.flags)
    if ours == Lap():
        return None
    best = Lap(*map(min, zip(*(vars(peer).values() for peer in peers), strict=True)))
    gains = best.compile_ms / ours.compile_ms, best.run_ms / ours.run_ms
    least_ms = 1e3 * max(amount / limit for amount, limit in zip(program.work(), limits, strict=True))
    cells = [f"`{spec}`", f"{ours.compile_ms:.1f}", f"{best.compile_ms:.0f}", f"{gains[0]:.0f}x"]
    cells += [f"{ours.run_ms:.3g}", f"{best.run_ms:.3g}", f"{gains[1]:.2f}x", f"{least_ms / ours.run_ms:.0%}"]
    cells += [f"{size:.0f}" for size in (ours.compile_mb, best.compile_mb, ours.run_mb, best.run_mb)]
    print("|", " | ".join(cells).replace("inf", "fails"), "|", flush=True)
    return gains


def passes(spec: str, folder: Path, options: argparse.Namespace) -> bool:
    program = find(spec)
    program.export(folder)
    return attempt(spec, verify, program, folder, options.weir, "run", folder / "model.mlir", *options.flags) != Lap()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--weir", default=str(HERE.parent / "target/release/weir"))
    parser.add_argument("--flags", default=[], type=shlex.split, help="Weir's target flags")
    parser.add_argument("--verify-only", action="store_true", help="check Weir's results and time nothing")
    parser.add_argument("--keep", type=Path, help="leave each program's files in a folder under this one")
    parser.add_argument("--chart", type=Path, help="draw the first table's gains in this SVG file")
    parser.add_argument("specs", nargs="*", default=["models", "resized", "tuned", "unseen"])
    options = parser.parse_args()
    tables = [GROUPS[spec] for spec in options.specs if spec in GROUPS]
    tables += filter(None, [[spec for spec in options.specs if spec not in GROUPS]])
    limits, passed = [] if options.verify_only else machine_limits(), 0
    for table in tables:
        gains = {}
        if limits:
            print(f"\nPeaks: {limits[0] / 1e9:.0f} GFLOP/s, {limits[1] / 1e9:.0f} GB/s\n{HEADING}")
        for spec in table:
            with tempfile.TemporaryDirectory() as scratch:
                folder = options.keep / spec if options.keep else Path(scratch)
                if options.verify_only:
                    passed += passes(spec, folder, options)
                elif gain := race(spec, folder, options, limits):
                    gains[spec] = gain
        passed += len(gains)
        if len(gains) == len(table):
            compile_mean, run_mean = map(statistics.geometric_mean, zip(*gains.values(), strict=True))
            print(f"| Geometric mean | | | {compile_mean:.0f}x | | | {run_mean:.2f}x | | | | | |")
        if options.chart and table is tables[0]:
            options.chart.write_text(draw(gains), encoding="utf-8")
    failed = sum(map(len, tables)) - passed
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
