"""Tests the installed wheel against the command. tools/checks/bindings runs it."""
import json
import os
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import prismc

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
GAIN = b"#version 450\nlayout(location = 0) in float x;\nlayout(location = 0) out float color;\nvoid main() { color = x * GAIN; }"


def command(*arguments: str | Path) -> bytes:
    return subprocess.run([os.environ["PRISMC"], *arguments], check=True, stdout=subprocess.PIPE).stdout


class Api(unittest.TestCase):
    def test_results_are_those_of_the_command(self) -> None:
        path = EXAMPLES / "skinning.vert"
        self.assertEqual(prismc.opt(path, strip_debug=True), command("opt", "-O", "--strip-debug", path, "-o", "-"))
        self.assertEqual(prismc.compile(str(path), "agx").code, command("compile", "-t", "agx", "--emit", "bin", path))
        programs = json.loads(command("stats", "-t", "mali-g57", "--format", "jsonl", path))["executables"]
        expected = {program["name"]: {key: value for key, value in program.items() if key[0].isupper()} for program in programs}
        self.assertEqual(prismc.stats(path, "mali-g57"), expected)

    def test_bytes_and_options_on_several_threads(self) -> None:
        def assembly(gain: float) -> str:
            return prismc.compile(prismc.opt(GAIN, name="gain.frag", define={"GAIN": gain}), "rdna2", subgroup_size=32).assembly
        with ThreadPoolExecutor() as pool:
            three, five = pool.map(assembly, [3.0, 5.0])
        self.assertIn("0x40400000", three)
        self.assertIn("0x40a00000", five)

    def test_errors_name_their_cause(self) -> None:
        for message, call in {
            "gain.frag:4: 'GAIN': undeclared": lambda: prismc.opt(GAIN, name="gain.frag"),
            "absent.frag: No such file": lambda: prismc.opt("absent.frag"),
            "unknown target `voodoo`": lambda: prismc.stats(EXAMPLES / "skinning.vert", "voodoo"),
            "unknown option `speed`": lambda: prismc.opt(GAIN, speed=11),
            "more than 10 bytes": lambda: prismc.opt(GAIN, limit={"size": 10}),
        }.items():
            with self.assertRaisesRegex(prismc.Error, message):
                call()

    def test_targets_are_listed(self) -> None:
        self.assertEqual(prismc.targets(), [line.split()[0] for line in command("targets").decode().splitlines()])


if __name__ == "__main__":
    unittest.main()
