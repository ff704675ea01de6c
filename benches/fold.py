"""Counts the ops that ``weir opt --passes=fold`` and MLIR's canonicalizer leave: ``python fold.py FOLDER``.

``cargo run --example random_programs FOLDER 220`` writes the programs. MLIR's passes run to a fixed point, and MLIR's
own printer counts both sides. A program on which mlir-opt fails is named, and the next takes its place.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

GENERIC = "--mlir-print-op-generic"
PEER_PASSES = ["--canonicalize", "--cse", "--sccp"]


def output(text: str, *command: str) -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, timeout=10, check=True).stdout


def count_ops(generic: str) -> int:
    return len(re.findall(r'"[a-z]+\.[a-z_.0-9]+"\(', generic))


def fixed_point(mlir_opt: str, text: str) -> str:
    folded = output(text, mlir_opt, GENERIC, *PEER_PASSES * 2)
    while count_ops(again := output(folded, mlir_opt, GENERIC, *PEER_PASSES)) < count_ops(folded):
        folded = again
    return folded


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--weir", default=str(Path(__file__).parents[1] / "target/release/weir"))
    parser.add_argument("--mlir-opt", default="mlir-opt-19")
    options = parser.parse_args()
    rows: list[tuple[int, int]] = []
    for path in sorted(options.folder.glob("*.mlir"), key=lambda path: int(path.stem)):
        if len(rows) == options.count:
            break
        text = path.read_text(encoding="utf-8")
        ours = output(output(text, options.weir, "opt", "--passes=fold"), options.mlir_opt, GENERIC)
        try:
            rows.append((count_ops(ours), count_ops(fixed_point(options.mlir_opt, text))))
        except subprocess.SubprocessError as error:
            print(f"{path.name}: {error}", file=sys.stderr)
    weir, mlir = map(sum, zip(*rows, strict=True))
    print(f"{len(rows)} programs: Weir leaves {weir} ops, MLIR {mlir}; fewer in {sum(a < b for a, b in rows)} programs")
    return int(len(rows) < options.count)


if __name__ == "__main__":
    sys.exit(main())
