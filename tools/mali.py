"""What the Mali checks share: Mesa's machine code for a shader."""
import os
import re
import subprocess
import sys

from common import LAB, output


def dumps(target: str, *arguments: str) -> list[tuple[str, list[bytes]]]:
    """Each line with which the lab reports a shader, and the programs that Mesa made before it, without their padding."""
    dump = output(LAB, "mesa", target, *arguments, stderr=subprocess.STDOUT,
                  env={**os.environ, "BIFROST_MESA_DEBUG": "shaders,verbose"})
    found, pending = [], []
    pattern = r'^(?:(=== .*|\{"shader".*)|(shader): .*|((?:[0-9a-f]{2} ){8}) .*|# ((?:[0-9a-f]{8} ){4}))$'
    for report, begins, word, quadword in re.findall(pattern, dump, re.MULTILINE):
        if report:
            programs, pending = [bytes(program) for program in pending if program], []
            found += [(report, programs)] if programs and '"error":' not in report else []
        elif begins:
            pending.append(bytearray())
        else:
            pending[-1] += bytes.fromhex(word) + bytes.fromhex(quadword)[::-1]
    return found or sys.exit(f"Mesa compiled nothing for {target}: {dump[:500]}")


def mesa_programs(target: str, shaders: list[str]) -> dict[str, list[bytes]]:
    """The programs of each shader that Mesa's Vulkan driver compiles."""
    return {re.match(r"=== (.*): ", report)[1]: programs for report, programs in dumps(target, "--asm", *shaders)}
