"""Holding a model against another, or against outputs that are known to be right."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from floe import _native
from floe._arrays import invalid, to_tensor
from floe._call import Call
from floe._model import Signature, load
from floe._options import CompileOptions, Path, encode, encode_text
from floe._runtime import with_runtime

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from floe._native import Handle, Tensor


class _Figures(NamedTuple):
    largest: float
    mismatches: int
    size: int


class Difference(_Figures):
    """How one output differs, as the tuple `(largest, mismatches, size)`.

    `largest` is absolute, over all runs, and infinite where types, shapes or strings differ. In the
    first run that differs, `mismatches` of `size` elements are past the tolerance. The attribute
    `node` then names the node of the second model at which the two part.
    """

    node: str | None = None


def compare(
    first: Path | Signature,
    second: Path | Signature | None = None,
    feed: Mapping[str, Any] | None = None,
    *,
    expect: Path | Mapping[str, Any] | None = None,
    tolerance: float = _native.DEFAULT_TOLERANCE,
    **options: Unpack[CompileOptions],
) -> dict[str, Difference]:
    """Tell how each output of `first` differs from that of `second`, or from `expect`.

    Two models are run several times and at several sizes, with random ops seeded alike. Inputs that
    `feed` lacks are made up. `expect` holds the right outputs for `feed` by key, in a dict or a
    `.npz` file. Floats agree if they differ by at most `tolerance` times the sum of the value and
    the tensor's median size. It is an error if outputs are only empty or not finite.

    The options are those of `load`; `second` takes those that apply to it, so it may be a frozen
    form of `first`.
    """
    if (second is None) == (expect is None):
        raise invalid("compare takes either a second model or expect")
    call = (first if isinstance(first, Signature) else load(first, **options))._call
    other: Handle | list[Tensor | None]
    if isinstance(second, Signature):
        other = second._call.handle
    elif second is not None:
        settings = with_runtime(encode(options, CompileOptions))
        other = _native.load_like(os.fsencode(second), settings, call.handle)
    elif expect is not None:
        other = _arrange_outputs(call, expect)
    rows = _native.compare(call.handle, other, call.arrange(feed), tolerance)
    return {key: _to_difference(*rows[i]) for key, i in call.places.items()}


def _arrange_outputs(call: Call, expect: Path | Mapping[str, Any]) -> list[Tensor | None]:
    if not isinstance(expect, Mapping):
        with np.load(expect) as archive:
            expect = dict(archive)
    dtypes = {place: call.outputs[key].dtype for key, place in call.places.items()}
    tensors: list[Tensor | None] = [None] * len(dtypes)
    is_lone = len(expect) == len(dtypes) == 1
    for key, value in expect.items():
        place = 0 if is_lone else _native.find_output(call.handle, encode_text(key))
        if tensors[place] is not None:
            raise invalid(f"output {key!r} is expected twice")
        tensors[place] = to_tensor(value, key, dtypes[place])
    return tensors


def _to_difference(largest: float, mismatches: int, size: int, node: str) -> Difference:
    difference = Difference(largest, mismatches, size)
    difference.node = node or None
    return difference
