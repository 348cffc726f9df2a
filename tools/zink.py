"""Runs OpenGL programs in the lab through Zink on lavapipe, with and without the Vulkan layer."""
import collections
import re
import shutil
import subprocess
from pathlib import Path

from common import LAB, PRISMC

ZINK = ["MESA_LOADER_DRIVER_OVERRIDE=zink", "GALLIUM_DRIVER=zink", "LIBGL_ALWAYS_SOFTWARE=1", "LIBGL_KOPPER_DISABLE=1",
        "MESA_SHADER_CACHE_DISABLE=true", "PIGLIT_PLATFORM=surfaceless_egl"]


def in_lab(*command: str | Path, given: bytes = b"") -> bytes:
    return subprocess.run([LAB, "run", "env", *ZINK, *command], input=given, capture_output=True).stdout


def install_layer(folder: Path) -> list[str]:
    """Copies the layer from beside the command into `folder`, and gives the environment that loads it."""
    shutil.copy(PRISMC.parent / "libprismc_layer.so", folder)
    shutil.copy("crates/layer/prismc_layer.json", folder)
    return [f"VK_ADD_LAYER_PATH={folder}", "VK_INSTANCE_LAYERS=VK_LAYER_PRISMC_optimize", f"PRISMC_LAYER_LOG={folder}/log"]


def passed_on(folder: Path) -> list[str]:
    """Why modules went to the driver unoptimized, from the log of the layer in `folder`."""
    log = (folder / "log").read_text().splitlines()
    reasons = collections.Counter(re.sub(r".*? modules\): | \(SPIR-V word \d+\)", "", line) for line in log if "passed on" in line)
    print(f"{len(log) - reasons.total()} of {len(log)} modules were optimized")
    return [f"passed on {count} times: {reason}" for reason, count in reasons.most_common()]
