"""Mesa's R500 programs for the corpus, taken from what `RADEON_DEBUG=fp,vp` prints."""
import json
import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from common import LAB, corpus_slice, output

# Mesa prints constants with six decimals. This makes it print all their digits.
SHIM = r"""
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
int __fprintf_chk(FILE *file, int flag, const char *format, ...) {
    va_list args;
    va_start(args, format);
    return vfprintf(file, strcmp(format, "%11.6f ") ? format : "%.9g ", args);
}
"""
DEVICE = ["MESA_LOADER_DRIVER_OVERRIDE=r300", "RADEON_GPU_ID=RV530", "MESA_SHADER_CACHE_DISABLE=true", "shader_precompile=true"]
STUB = "/usr/lib/x86_64-linux-gnu/libradeon_noop_drm_shim.so"
# Which of an instruction's six words each line of the dump has.
WORD = re.compile(r"\t(\d)[: ]\w+:? *0x([0-9a-f]{8})")


@dataclass
class Program:
    shader: str
    is_vertex: bool
    log: str
    """All that Mesa printed while it compiled the program."""
    statistics: dict[str, int]

    def listing(self) -> str:
        """The compiler's own last listing."""
        return re.split(r"R500 Fragment Program|Final vertex", self.log.rsplit("# Radeon Compiler Program\n", 1)[1])[0]

    def dump(self) -> list[str]:
        """Each instruction's words, as Mesa decodes them."""
        text = re.split(r"R500 Fragment Program:\n-+|Final vertex program code:", self.log)[1].split("Flow Control Ops")[0]
        return re.split(r"\n(?=\d+(?:\t0:|: op))", text)[1:]

    def loops(self) -> list[tuple[int, int, int]]:
        found = re.findall(r"LOOP: uw-> (\w+) lw-> (\w+) loop data->(\w+)", self.log)
        return [(int(low, 16), int(high, 16), int(index, 16)) for high, low, index in found]

    def code(self) -> bytes:
        """As a file that prismc reads."""
        words = []
        for text in self.dump():
            if self.is_vertex:
                words += [int(word, 16) for word in re.findall(r"0x([0-9a-f]{8})", text)]
            else:
                given = {int(index): int(word, 16) for index, word in WORD.findall(text)}
                words += [given.get(index, 0) for index in range(6)]
        words += [word for loop in self.loops() for word in loop]
        header = (b"R5VP", len(self.dump()), len(self.loops()), 0) if self.is_vertex else (b"R5FP", len(self.dump()), 0, 255)
        return struct.pack(f"<4s{3 + len(words)}I", *header, *words)


def mesa_programs() -> list[Program]:
    """The vertex and the fragment program, in turn, of each pair that Mesa compiles."""
    pairs = [path for path in corpus_slice("glsl/glmark2/*.frag", 1) if Path(path).with_suffix(".vert").exists()]
    output(LAB, "mesa", "r500", pairs[0])
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "shim.c").write_text(SHIM)
        output(LAB, "run", "gcc", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", "-o", f"{folder}/shim.so", f"{folder}/shim.c")
        command = [LAB, "run", "env", f"LD_PRELOAD={STUB} {folder}/shim.so", "RADEON_DEBUG=fp,vp", *DEVICE, "/opt/mesa_gl", *pairs]
        run = subprocess.run(command, check=True, text=True, capture_output=True)
    logs = iter(re.split(r"r300: Initial \w+ program\n", run.stderr)[1:])
    programs = []
    for row in map(json.loads, run.stdout.splitlines()):
        for stage, counts in re.findall(r"([VF])S shader: ([^\n]*)", "\n".join(row.get("messages", []))):
            statistics = {name: int(count) for count, name in re.findall(r"(\d+) (\w+)", counts)}
            shader = row["shader"].removesuffix("frag") + ("vert" if stage == "V" else "frag")
            programs.append(Program(shader, stage == "V", next(logs), statistics))
    assert programs and next(logs, None) is None, "each log belongs to a program"
    return programs


def save(programs: list[Program], folder: str) -> list[str]:
    """Writes each program's code, and gives the files."""
    files = [f"{folder}/{Path(program.shader).name}.bin" for program in programs]
    for program, file in zip(programs, files):
        Path(file).write_bytes(program.code())
    return files
