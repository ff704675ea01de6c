"""Races four vector loops under --host=native against the same loops in Rust's intrinsics.

python benches/vector_loops/race_loops.py [--weir PATH]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
ROUNDS = {"dot": 50_000, "search": 50_000, "prefix": 10_000, "filter": 2_000}
LAPS = 3


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def race(weir: str, twin: Path) -> None:
    for name, rounds in ROUNDS.items():
        flags = [HERE / "loops.mlir", "--host=native", "--cpu=x86-64-v3", f"--function={name}", f"--input={rounds}"]
        ours, theirs = [], []
        for _ in range(LAPS):
            expected, time = output(twin, name, rounds).split()
            theirs.append(float(time) / rounds)
            ours.append(json.loads(output(weir, "bench", "--json", *flags))["median_ns"] / rounds)
        result = output(weir, "run", *flags).split("=")[1].strip()
        if result != expected:
            sys.exit(f"{name}: Weir gives {result}, and Rust {expected}")
        print(f"{name:8} Weir {min(ours):7.1f} ns | Rust {min(theirs):7.1f} ns | {min(theirs) / min(ours):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", default="target/release/weir")
    with tempfile.TemporaryDirectory() as folder:
        twin = Path(folder) / "loops"
        output("rustc", "--edition=2024", "-O", HERE / "loops.rs", "-o", twin)
        race(parser.parse_args().weir, twin)


if __name__ == "__main__":
    main()
