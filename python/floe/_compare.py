"""Holding a model against another, or against outputs that are known to be right."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from floe import _native
from floe._arrays import invalid, to_tensor
from floe._model import Model, _load
from floe._options import CompileOptions, Path, encode_text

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
    first: Path | Model,
    second: Path | Model | None = None,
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
    first = first if isinstance(first, Model) else _load(first, options)
    other: Handle | list[Tensor | None]
    if second is not None and expect is None:
        second = second if isinstance(second, Model) else _load(second, options, first._handle)
        other = second._handle
    elif expect is not None and second is None:
        other = _arrange_outputs(first, expect)
    else:
        raise invalid("compare takes either a second model or expect")
    rows = _native.compare(first._handle, other, first._arrange(feed), tolerance)
    return {key: _to_difference(*rows[i]) for key, i in first._places.items()}


def _arrange_outputs(model: Model, expect: Path | Mapping[str, Any]) -> list[Tensor | None]:
    if not isinstance(expect, Mapping):
        with np.load(expect) as archive:
            expect = dict(archive)
    dtypes = {place: model.outputs[key].dtype for key, place in model._places.items()}
    tensors: list[Tensor | None] = [None] * len(dtypes)
    is_lone = len(expect) == len(dtypes) == 1
    for key, value in expect.items():
        place = 0 if is_lone else _native.find_output(model._handle, encode_text(key))
        if tensors[place] is not None:
            raise invalid(f"output {key!r} is expected twice")
        tensors[place] = to_tensor(value, key, dtypes[place])
    return tensors


def _to_difference(largest: float, mismatches: int, size: int, node: str) -> Difference:
    difference = Difference(largest, mismatches, size)
    difference.node = node or None
    return difference
