"""The keywords that stand for the command's flags, and their form for the library."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

import numpy as np

if TYPE_CHECKING:
    from floe._native import Settings

Path: TypeAlias = "str | os.PathLike[str]"
Names: TypeAlias = "str | Iterable[str]"


class SourceOptions(TypedDict, total=False):
    tags: Names | None
    signature: str | None
    inputs: Names | None
    outputs: Names | None
    checkpoint: Path | None
    assets: Path | None
    exact: bool
    precision: str | None
    threads: int | None
    map: bool
    op_libraries: Path | Iterable[Path] | None


class CompileOptions(SourceOptions, total=False):
    shape: Mapping[str, Sequence[int | None]] | None
    set: Mapping[str, Any] | None
    initializers: Names | None
    calibrate: Path | None


def encode_text(text: str) -> bytes:
    return str.encode(text, "utf-8", "surrogateescape")


def encode_names(names: Names) -> list[bytes]:
    listed = filter(None, names.split(",")) if isinstance(names, str) else names
    return [encode_text(name) for name in listed]


def _encode_libraries(paths: Path | Iterable[Path]) -> list[bytes]:
    """The paths are absolute, so that they mean the same after a change of folder."""
    listed = [paths] if isinstance(paths, (str, os.PathLike)) else paths
    return [os.path.abspath(os.fsencode(path)) for path in listed]


def _encode_shapes(shapes: Mapping[str, Sequence[int | None]]) -> list[bytes]:
    return [
        encode_text(f"{name}=" + ",".join("?" if size is None else str(size) for size in shape))
        for name, shape in shapes.items()
    ]


def _encode_values(values: Mapping[str, Any]) -> list[bytes]:
    import json

    def plain(value: Any) -> Any:
        return value.decode() if isinstance(value, bytes) else np.asarray(value).tolist()

    def spell(value: Any) -> str:
        return json.dumps(value, default=plain)

    return [encode_text(f"{name}={spell(value)}") for name, value in values.items()]


ENCODERS: dict[str, Callable[[Any], Any]] = {
    "tags": encode_names,
    "signature": encode_text,
    "inputs": encode_names,
    "outputs": encode_names,
    "checkpoint": os.fsencode,
    "assets": os.fsencode,
    "exact": bool,
    "precision": encode_text,
    "calibrate": os.fsencode,
    "threads": int,
    "map": bool,
    "op_libraries": _encode_libraries,
    "shape": _encode_shapes,
    "set": _encode_values,
    "initializers": encode_names,
}


def encode(options: Mapping[str, Any], allowed: Any) -> Settings:
    """`allowed` is the class that lists the keywords of the function that was called."""
    settings = {}
    for name, value in options.items():
        if name not in allowed.__annotations__:
            known = ", ".join(allowed.__annotations__)
            raise TypeError(f"there is no option {name!r}; the options are {known}")
        if value is None:
            continue
        try:
            settings[name] = ENCODERS[name](value)
        except (AttributeError, TypeError, ValueError) as error:
            raise TypeError(f"option {name!r} cannot be {repr(value):.60}: {error}") from None
    return settings
