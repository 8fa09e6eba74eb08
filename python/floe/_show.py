"""Describing and drawing a model."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, cast

from floe import _native
from floe._arrays import invalid
from floe._options import CompileOptions, Path, encode
from floe._runtime import with_runtime

if TYPE_CHECKING:
    from typing_extensions import Unpack

RENDERED = (".svg", ".png", ".pdf")


def show(
    model: Path,
    output: Path | None = None,
    *,
    depth: int | None = None,
    all: bool = False,
    force: bool = False,
    **options: Unpack[CompileOptions],
) -> dict[str, Any]:
    """What a model or a checkpoint holds, as `floe show --json` prints it.

    `output` gets a picture: `.dot`, or through Graphviz `.svg`, `.png` or `.pdf`. `depth` is the
    levels of name scopes that it opens, and `force` replaces an existing one. `all` takes in the
    nodes that no output needs. The other options are those of `load`.
    """
    import json

    path, settings = os.fsencode(model), with_runtime(encode(options, CompileOptions))
    if output is not None:
        if os.path.exists(output) and os.path.exists(path) and os.path.samefile(path, output):
            raise invalid(f"{os.fspath(output)!r} is the input, which is never overwritten")
        dot = _native.draw(path, settings, all, depth or 0)
        _native.write_file(os.fsencode(output), _render(dot, output), force)
    return cast("dict[str, Any]", json.loads(_native.inspect(path, settings, all)))


def _render(dot: bytes, output: Path) -> bytes:
    import subprocess

    ending = os.path.splitext(output)[1].lower()
    if ending == ".dot":
        return dot
    if ending not in RENDERED:
        raise invalid(f"a picture's name ends in .svg, .png, .pdf or .dot, unlike {output!r}")
    try:
        command = ["dot", f"-T{ending[1:]}"]
        return subprocess.run(command, input=dot, stdout=subprocess.PIPE, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        raise invalid(f"cannot run 'dot': {error}; install Graphviz, or write a .dot") from None
