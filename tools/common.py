"""What the checks against Mesa share: the lab, a slice of the corpus, and statistics."""
import json
import os
import subprocess
import sys
from pathlib import Path

SHARED = Path(os.environ.get("SHARED", "../shared")).resolve()
LAB = Path("tools/lab/lab").resolve()
PRISMC = os.environ.get("PRISMC", "target/release/prismc")


def output(*command, check=True, **options) -> str:
    return subprocess.run(command, check=check, text=True, stdout=subprocess.PIPE, **options).stdout


def corpus_slice(pattern: str = "spirv/*/*.spv", default_step: int = 16) -> list[str]:
    """Every Nth file, where N is the script's argument."""
    shaders = sorted(map(str, SHARED.glob(f"corpus/{pattern}")))[::int(sys.argv[1]) if sys.argv[1:] else default_step]
    return shaders or sys.exit(f"there is no corpus in {SHARED}")


def executables(lines: str) -> dict[str, list[dict]]:
    """The statistics of each shader that compiled, from JSON lines of Mesa's or of ours."""
    return {row["shader"]: row["executables"] for row in map(json.loads, lines.splitlines()) if "error" not in row}
