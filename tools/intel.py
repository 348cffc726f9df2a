"""What the Intel checks share: Mesa's machine code for some shaders."""
import os
import re
import subprocess
import sys
from pathlib import Path

from common import LAB, output

TARGETS = ["dg2", "xe2"]
SUMMARY = re.compile(
    r"\(blake3 (?P<hash>\w+)\)\nSIMD(?P<width>\d+) shader: (?P<Instructions>\d+) instructions\. (?P<Loops>\d+) loops\. "
    r"(?P<Cycles>\d+) cycles\..* (?P<SENDs>\d+) sends,.* to (?P<size>\d+) bytes")


def mesa_programs(target: str, shaders: list[str], folder: str) -> dict[str, dict[str, int]]:
    """Has Mesa write each width of each shader into a folder. Returns the files, each with Mesa's statistics."""
    environment = {**os.environ, "INTEL_DEBUG": "vs,fs,cs,no-nir", "INTEL_SHADER_BIN_DUMP_PATH": folder}
    log = output(LAB, "mesa", target, "--asm", *shaders, stderr=subprocess.STDOUT, env=environment)
    programs = {}
    for summary in SUMMARY.finditer(log):
        fields = summary.groupdict()
        file = str(Path(folder, fields.pop("hash") + ".bin"))
        programs[file] = {name.replace("size", "Code size"): int(value) for name, value in fields.items()}
    return programs or sys.exit(f"Mesa compiled nothing for {target}: {log[:500]}")
