"""An optimizing GPU shader compiler and offline analyzer.

A shader is a path, or bytes with a `name`. SPIR-V and Direct3D 9 bytecode are known by their first bytes, and GLSL and
WGSL by the name's extension. Other keywords are options, such as `strip_debug=True`, `include_dir=["a", "b"]` or
`define={"RADIUS": 4}`. Bad input raises `Error`.
"""
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike

from . import _native
from ._native import Error, targets

__all__ = ["Compiled", "Error", "compile", "opt", "stats", "targets"]

_Path = str | PathLike[str]


@dataclass(frozen=True)
class Compiled:
    """A shader's machine code for one target."""
    code: bytes
    assembly: str
    stage: str
    subgroup_size: int


def opt(shader: _Path | bytes, *, name: _Path = "shader", **options: object) -> bytes:
    """Optimized SPIR-V."""
    return _native.opt(_request(shader, name, options))


def compile(shader: _Path | bytes, target: str, *, name: _Path = "shader", **options: object) -> Compiled:
    """Machine code for one of `targets()`."""
    return Compiled(*_native.compile(_request(shader, name, options), target))


def stats(shader: _Path | bytes, target: str, *, name: _Path = "shader", **options: object) -> dict[str, dict[str, float]]:
    """The statistics of each of the shader's programs, by its name. That is the stage, or on Mali also `vertex varying`."""
    programs = _native.stats(_request(shader, name, options), target)
    return {program: {key: int(value) if value.is_integer() else value for key, value in statistics} for program, statistics in programs}


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _values(option: object) -> list[str]:
    if isinstance(option, Mapping):
        return [f"{key}={_text(value)}" for key, value in option.items()]
    if isinstance(option, list | tuple):
        return [_text(value) for value in option]
    return [] if option is None else [_text(option)]


def _request(shader: _Path | bytes, name: _Path, options: dict[str, object]) -> "_native._Request":
    pairs = [(key, value) for key, option in options.items() for value in _values(option)]
    return (name, bytes(shader), pairs) if isinstance(shader, bytes | bytearray | memoryview) else (shader, None, pairs)
