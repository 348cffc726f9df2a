"""What the benchmarks share: running a program under measurement, and what Mesa says of each shader."""
import os
import re
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from common import LAB, PRISMC

VULKAN_TARGETS = ["rdna2", "mali-g52", "mali-g610", "dg2", "xe2", "agx"]
# Two tools take turns on this many shaders, so that a machine whose speed drifts slows both alike.
TURN = 100


class Run(NamedTuple):
    output: str
    succeeded: bool
    cpu_seconds: float
    megabytes: float


def run(*command: object, cwd: Path | None = None) -> Run:
    """The CPU time covers the whole process tree. GNU time reads the memory, since a fork of Python starts with Python's."""
    with tempfile.NamedTemporaryFile("r") as memory, tempfile.TemporaryFile("w+") as output:
        timed = ["time", "--quiet", "--format=%M", f"--output={memory.name}", *map(str, command)]
        # A process that has no name any more would be reaped by Python first.
        process = subprocess.Popen(timed, stdout=output, stderr=subprocess.DEVNULL, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        return Run(output.read(), status == 0, usage.ru_utime + usage.ru_stime, int(memory.read()) * 1024 / 1e6)


def fastest(repeats: int, *command: object, cwd: Path | None = None) -> Run:
    return min((run(*command, cwd=cwd) for _ in range(repeats)), key=lambda result: result.cpu_seconds)


def stats(target: str, *arguments: object, repeats: int = 3, cwd: Path | None = None) -> Run:
    return fastest(repeats, PRISMC, "stats", "-t", target, "--format", "jsonl", "--jobs", "1", *arguments, cwd=cwd)


def files(folder: Path, pattern: str) -> list[str]:
    found = sorted(str(path.relative_to(folder)) for path in folder.rglob(pattern))
    return found or sys.exit(f"there is no {pattern} in {folder}")


def mesa(target: str, folder: Path, shaders: list[str], kept: Path | None = None) -> str:
    """Mesa's lines for `shaders`, which are relative to `folder`. With `kept`, a later call reads them from that folder."""
    saved = kept and kept / f"{target}-{zlib.crc32(repr([str(folder), shaders]).encode()):08x}.jsonl"
    if saved and saved.exists():
        return saved.read_text()
    result = run(LAB, "mesa", target, *shaders, cwd=folder)
    if not result.succeeded:
        sys.exit(f"Mesa did not run for {target}: has `tools/lab/lab setup intel mali` finished?")
    if saved:
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_text(result.output)
    return result.output


def print_table(header: list[str], lines: list[list[str]]) -> None:
    for line in [header, ["---"] * len(header), *lines]:
        print("|", " | ".join(line), "|")


def missed(figures: dict[str, float], needs: list[str]) -> list[str]:
    """Those of `needs`, such as `speed>=5`, that do not hold."""
    def holds(need: str) -> bool:
        name, relation, bound = re.split("([<>]=)", need)
        return figures[name] <= float(bound) if relation == "<=" else figures[name] >= float(bound)
    return [need for need in needs if not holds(need)]
