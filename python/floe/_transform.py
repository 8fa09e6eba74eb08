"""Freezing a model, and running single passes on one."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypedDict, cast, overload

import numpy as np

from floe import _native
from floe._arrays import invalid
from floe._options import CompileOptions, Names, Path, SourceOptions, encode, encode_names
from floe._runtime import with_runtime

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _ReportOptions(TypedDict, total=False):
    largest_error: float


class Report(_ReportOptions):
    """What `floe freeze --json` prints. `inputs` and `outputs` map keys to the output's tensors."""

    inputs: dict[str, str]
    outputs: dict[str, str]
    signatures: dict[str, dict[str, dict[str, str]]]
    nodes_before: int
    nodes_after: int
    bytes_before: int
    bytes_after: int


def freeze(
    model: Path,
    output: Path,
    *,
    force: bool = False,
    keep_variables: bool = False,
    keep: Names | None = None,
    verify: bool = False,
    weights: str | None = None,
    feed: Mapping[str, Any] | None = None,
    **options: Unpack[CompileOptions],
) -> Report:
    """Write the smallest self-contained model that computes what `model` does.

    The name of `output` picks its form: `.pb`, `.pbtxt`, `.mlir`, or else a SavedModel folder.
    `force` replaces an existing one. `keep_variables` moves the variables' values into the
    initializer, and `keep` does so for the variables that it names.
    `verify` runs source and result, on `feed` or on made-up inputs, and writes nothing
    if they differ. `weights` is "float16" or "int8", in which large weights are then stored; the
    report gets the outputs' `largest_error`. The other options are those of `load`.
    """
    import json
    import tempfile
    from contextlib import ExitStack

    settings = with_runtime(encode(options, CompileOptions))
    settings |= {"force": force, "keep_variables": keep_variables, "verify": verify}
    if keep is not None:
        settings["keep"] = encode_names(keep)
    if weights is not None:
        settings["weights"] = weights.encode()
    with ExitStack() as stack:
        if feed and not verify and not weights:
            raise invalid("feed is for verify=True; set turns an input into a constant")
        if feed:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="floe-"))
            settings["feed"] = _write_feeds(feed, folder)
        report = _native.freeze(os.fsencode(model), os.fsencode(output), settings)
    return cast(Report, json.loads(report))


def _write_feeds(feed: Mapping[str, Any], folder: str) -> list[bytes]:
    """The library takes the inputs for verifying as the command does: from files, or typed."""
    import json

    feeds = []
    for index, (key, value) in enumerate(feed.items()):
        array = np.asarray(value)
        if array.dtype.kind in "OSUT":
            strings = [s.encode() if isinstance(s, str) else s for s in array.ravel().tolist()]
            array = np.array(strings).reshape(array.shape)
        elif not hasattr(value, "dtype"):
            feeds.append(f"{key}={json.dumps(array.tolist())}")
            continue
        path = os.path.join(folder, f"{index}.npy")
        np.save(path, array)
        feeds.append(f"{key}={path}")
    return encode_names(feeds)


@overload
def opt(
    model: Path,
    output: None = None,
    *,
    passes: Names = (),
    print_after_all: bool = False,
    **options: Unpack[SourceOptions],
) -> str: ...
@overload
def opt(
    model: Path,
    output: Path,
    *,
    passes: Names = (),
    force: bool = False,
    graph_only: bool = False,
    print_after_all: bool = False,
    **options: Unpack[SourceOptions],
) -> None: ...
def opt(
    model: Path,
    output: Path | None = None,
    *,
    passes: Names = (),
    force: bool = False,
    graph_only: bool = False,
    print_after_all: bool = False,
    **options: Unpack[SourceOptions],
) -> str | None:
    """Run only the named passes, in order. With none, convert between forms and lose nothing.

    Writes `output` as `freeze` does, or without one returns the module in floe's text form.
    `graph_only` leaves the checkpoint and the assets behind. `print_after_all` prints the module to
    stderr after each pass. The other options are those of `load`, but for `shape`, `set` and
    `initializers`.
    """
    settings = with_runtime(encode(options, SourceOptions))
    settings |= {"force": force, "graph_only": graph_only}
    names = encode_names(passes)
    if print_after_all:
        for count, name in enumerate(names, 1):
            text = _native.opt(os.fsencode(model), names[:count], settings)
            print(f"// After {name.decode()}\n{text}", end="", file=sys.stderr)
    if output is None:
        return _native.opt(os.fsencode(model), names, settings)
    _native.opt(os.fsencode(model), names, settings, os.fsencode(output))
    return None


def list_passes() -> dict[str, str]:
    """The name and a one-line summary of each pass that `opt` can run."""
    return dict(_native.list_passes())
