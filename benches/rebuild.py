"""Times the rebuild after an edit to one constant: ``python rebuild.py WEIR FILE.mlir [EDITS]``.

It prints the median time until ``weir lsp`` publishes diagnostics and until ``weir watch`` has replaced the module,
with each process's memory after the first tenth of the edits and after the last. It needs Linux.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path


def measure(name: str, process: subprocess.Popen[bytes], edits: int, edit: Callable[[int], float]) -> None:
    def megabytes() -> int:
        return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) // 256

    times = [edit(number) for number in range(edits // 10)]
    early = megabytes()
    times += [edit(number) for number in range(edits // 10, edits)]
    print(f"{name}: median {statistics.median(times) * 1e3:.1f} ms; memory {early} MB, then {megabytes()} MB")
    process.kill()


def language_server(weir: str, before: str, after: str, edits: int) -> None:
    server = subprocess.Popen([weir, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def exchange(message: dict[str, object]) -> float:
        assert server.stdin and server.stdout
        body, start = json.dumps(message).encode(), time.perf_counter()
        server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        server.stdin.flush()
        server.stdout.read(int(server.stdout.readline().split()[1]) + 2)
        return time.perf_counter() - start

    def edit(number: int) -> float:
        line, column = before.count("\n"), len(before.rpartition("\n")[2])
        span = {"start": {"line": line, "character": column}, "end": {"line": line, "character": column + 6}}
        changes = [{"range": span, "text": str(100001 + number)}]
        params = {"textDocument": {"uri": "file:///a.mlir", "version": number}, "contentChanges": changes}
        return exchange({"method": "textDocument/didChange", "params": params})

    exchange({"id": 1, "method": "initialize"})
    document = {"uri": "file:///a.mlir", "text": f"{before}100000{after}"}
    exchange({"method": "textDocument/didOpen", "params": {"textDocument": document}})
    measure("lsp", server, edits, edit)


def watch(weir: str, before: str, after: str, edits: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "a.mlir"
        source.write_text(f"{before}100000{after}")
        watcher = subprocess.Popen([weir, "watch", source], stdout=subprocess.PIPE)

        def built() -> float:
            start = time.perf_counter()
            assert watcher.stdout and watcher.stdout.readline().startswith(b"built")
            return time.perf_counter() - start

        def edit(number: int) -> float:
            source.write_text(f"{before}{100001 + number}{after}")
            return built()

        built()
        measure("watch", watcher, edits, edit)


if __name__ == "__main__":
    text = Path(sys.argv[2]).read_text()
    constants = list(re.finditer(r"(?<=constant )\d+(?= : i(32|64))", text))
    middle = constants[len(constants) // 2]
    for bench in (language_server, watch):
        bench(sys.argv[1], text[: middle.start()], text[middle.end() :], int(sys.argv[3]) if sys.argv[3:] else 30)
