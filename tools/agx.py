"""What the AGX checks share: Mesa's machine code for shaders."""
import os
import re
import subprocess
import sys

from common import LAB, output

# The offset, the bytes and the text of an instruction, in Mesa's listings and in ours.
LINE = re.compile(r"^ *([0-9a-f]+): ([0-9a-f]+) +(.*)$", re.MULTILINE)


def programs(listing: str) -> list[bytes]:
    """Mesa counts each program's offsets from 0."""
    found: list[bytearray] = []
    for offset, code, _ in LINE.findall(listing):
        found += [bytearray()] if offset == "0" or not found else []
        found[-1] += bytes.fromhex(code)
    return list(map(bytes, found))


def mesa_programs(shaders: list[str]) -> dict[str, tuple[bytes, bytes]]:
    """The main program and the preamble of each shader that Mesa compiles. Either may be empty."""
    dump = output(LAB, "mesa", "agx", "--asm", *shaders, stderr=subprocess.DEVNULL, env={**os.environ, "AGX_MESA_DEBUG": "shaders"})
    pieces = re.split(r'^(?:=== (.*): \w+|\{"shader".*)$', dump, flags=re.MULTILINE)
    found = {}
    for text, shader in zip(pieces[::2], pieces[1::2]):
        if shader:
            # Mesa prints each program three times before its bytes.
            parts = re.split(r"^block0 \{$", text, flags=re.MULTILINE)[3::3]
            main, preamble, *_ = [b"".join(programs(part)) for part in parts] + [b""]
            found[shader] = main, preamble
    return found or sys.exit(f"Mesa compiled nothing: {dump[:500]}")
