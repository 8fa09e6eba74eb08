"""Reading a checkpoint's tensors."""

from __future__ import annotations

import os

from floe import _native
from floe._arrays import OPAQUE, Array, Spec, to_array, to_specs
from floe._options import Names, Path, encode_text


def list_checkpoint(path: Path) -> dict[str, Spec]:
    """The type and the shape of each tensor in a checkpoint, by key. No weights are read.

    `path` is a prefix, any one of the checkpoint's files, its folder, or a SavedModel's folder.
    """
    return to_specs(_native.open_checkpoint(os.fsencode(path))[1])


def read_checkpoint(path: Path, keys: Names | None = None) -> dict[str, Array]:
    """The tensors of a checkpoint as arrays, by key: those that `keys` names, or else all.

    `path` is as for `list_checkpoint`. Variants, such as an iterator's state, are left out.
    """
    reader, descriptions = _native.open_checkpoint(os.fsencode(path))
    if keys is None:
        keys = [key for key, _, number, *_ in descriptions if number not in OPAQUE]
    return {
        key: to_array(_native.read_tensor(reader, encode_text(key))[0])
        for key in ([keys] if isinstance(keys, str) else keys)
    }
