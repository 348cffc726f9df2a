"""What the checks and the benchmarks share: the lab, a slice of the corpus, and statistics."""
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

SHARED = Path(os.environ.get("SHARED", "../shared")).resolve()
LAB = Path(__file__).resolve().parent / "lab/lab"
PRISMC = Path(os.environ.get("PRISMC", "target/release/prismc")).resolve()

Row = dict
"""A line of `prismc stats --format jsonl` or of `lab mesa`."""


def output(*command: str | Path, check: bool = True, **options: Any) -> str:
    return subprocess.run(command, check=check, text=True, stdout=subprocess.PIPE, **options).stdout


def step_argument(default: int) -> int:
    """The script's argument N, with which it takes only every Nth of its inputs."""
    return int(sys.argv[1]) if sys.argv[1:] else default


def corpus_slice(pattern: str = "spirv/*/*.spv", default_step: int = 16) -> list[str]:
    """Every Nth file, where N is the script's argument."""
    shaders = sorted(map(str, SHARED.glob(f"corpus/{pattern}")))[::step_argument(default_step)]
    return shaders or sys.exit(f"there is no corpus in {SHARED}")


def rows(lines: str) -> dict[str, Row]:
    found = (json.loads(line) for line in lines.splitlines() if line.startswith('{"shader"'))
    return {row["shader"]: row for row in found}


def compiled(lines: str) -> dict[str, Row]:
    return {shader: row for shader, row in rows(lines).items() if "error" not in row}


def executables(lines: str) -> dict[str, list[dict]]:
    """The statistics of each shader that compiled, from JSON lines of Mesa's or of ours."""
    return {shader: row["executables"] for shader, row in compiled(lines).items()}


def our_statistics(target: str, *arguments: str | Path, check: bool = False, **options: Any) -> dict[str, list[dict]]:
    """The same from a run of `prismc stats`. Unless `check` is set, some shaders may fail."""
    return executables(output(PRISMC, "stats", "-t", target, "--format", "jsonl", *arguments, check=check, **options))
