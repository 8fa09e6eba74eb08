"""Running a model over rows: those of files, of arrays or of a pandas frame."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from floe import _frames, _native
from floe._arrays import OBJECT, Array, invalid, to_array, to_tensor
from floe._call import Call
from floe._model import Signature, load
from floe._options import CompileOptions, Names, Path, encode_names, encode_text

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from floe._native import Columns, Scored, Settings


class ScoreReport(TypedDict):
    """What `score` returns when it writes a file."""

    rows: int
    skipped_rows: int
    batch_size: int
    notes: list[str]


def score(
    model: Path | bytes | Signature,
    data: Any,
    output: Path | None = None,
    *,
    columns: Names | Mapping[str, Names] | None = None,
    keep: Names | None = None,
    skip_bad_rows: bool = False,
    pixels: Sequence[float] | str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    batch_size: int | None = None,
    force: bool = False,
    **options: Unpack[CompileOptions],
) -> Any:
    """Run a model over each row of `data`, as `floe score` does.

    `data` is a file, a folder of images, a list of those, a pandas frame, a dict of arrays, or one
    array for the model's only input. With `output`, a `.csv`, `.tsv`, `.jsonl` or `.npz` file is
    written, and the result is a `ScoreReport`. Without, the result holds the rows' own columns and
    then the outputs: in a frame if `data` is one, else in a dict of arrays.

    columns: gathers columns into inputs, as in {"features": ["age", "income"]}. For a model with
        one input, the list alone will do. "a..f" is a range, and "a*" a pattern.
    keep: the rows' own columns that the result has. By default all.
    skip_bad_rows: leaves out the rows that cannot be scored, and counts them.
    pixels: what black and white become in a float input. By default (0, 255).
    format, encoding, separator, decimal: for files that do not tell these themselves.
    batch_size: by default it follows from the work that a row takes.
    force: replaces an existing output.

    The other options are those of `load`. A model that is loaded already takes only `outputs`.
    """
    if pixels is not None and not isinstance(pixels, str):
        pixels = ",".join(str(float(value)) for value in pixels)
    texts = {"format": format, "encoding": encoding, "separator": separator, "decimal": decimal}
    texts["pixels"] = pixels
    settings: Settings = {key: encode_text(text) for key, text in texts.items() if text is not None}
    settings |= {"batch_size": batch_size or 0, "skip_bad_rows": skip_bad_rows, "force": force}
    if columns is not None:
        settings["columns"] = _encode_columns(columns)
    if keep is not None:
        settings["keep"] = encode_names(keep)

    call = _find_call(model, options)
    if output is not None:
        rows, skipped_rows, size, notes, _ = _score(call, data, settings, os.fsencode(output))
        return ScoreReport(rows=rows, skipped_rows=skipped_rows, batch_size=size, notes=notes)
    if not _frames.is_frame(data):
        return _to_arrays(_score(call, data, settings))
    kept = data if keep is None else data[[name.decode() for name in settings["keep"]]]
    settings["keep"] = encode_names([_frames.ROW_NUMBERS])
    numbered = _frames.to_columns(data, with_row_numbers=True)
    return _frames.join(kept, _to_arrays(_native.score_columns(call.handle, numbered, settings)))


def _encode_columns(columns: Names | Mapping[str, Names]) -> list[bytes]:
    def join(names: Iterable[Any]) -> str:
        return names if isinstance(names, str) else ",".join(map(str, names))

    if isinstance(columns, Mapping):
        return [encode_text(f"{key}={join(names)}") for key, names in columns.items()]
    return [encode_text(join(columns))]


def _find_call(model: Path | bytes | Signature, options: CompileOptions) -> Call:
    if not isinstance(model, Signature):
        return load(model, **options)._call
    if others := sorted(options.keys() - {"outputs"}):
        raise TypeError(f"the model is loaded already, so {others} must go to floe.load")
    outputs = options.get("outputs")
    if outputs is None:
        return model._call
    return Call(_native.compile(model._session, model._key, None, encode_names(outputs), None))


def _score(call: Call, data: Any, settings: Settings, *output: bytes) -> Scored:
    if _frames.is_frame(data):
        return _native.score_columns(call.handle, _frames.to_columns(data), settings, *output)
    if isinstance(data, np.ndarray):
        data = {_only_input(call): data}
    if isinstance(data, Mapping):
        return _native.score_columns(call.handle, _to_columns(data), settings, *output)
    paths = [data] if isinstance(data, (str, bytes, os.PathLike)) else data
    return _native.score_files(call.handle, list(map(os.fsencode, paths)), settings, *output)


def _only_input(call: Call) -> str:
    required = [key for key in call.inputs if key not in call.optional_inputs]
    if len(required) != 1:
        raise invalid(f"the model has the inputs {required}, so the arrays go in a dict")
    return required[0]


def _to_columns(arrays: Mapping[Any, Any]) -> Columns:
    names = [str(name) for name in arrays]
    tensors = []
    for name, values in zip(names, arrays.values(), strict=True):
        # A list of strings stays as it is, since NumPy's own strings drop NUL bytes from the ends.
        dtype = np.asarray(values).dtype
        tensors.append(to_tensor(values, name, OBJECT if dtype.kind in "OSUT" else dtype))
    return encode_names(names), tensors, [None] * len(names)


def _to_arrays(scored: Scored) -> dict[str, Array]:
    """What a report would have told becomes a warning."""
    _, skipped_rows, _, notes, (names, tensors) = scored
    if skipped_rows:
        notes.append(f"bad rows that were skipped: {skipped_rows}")
    if notes:
        warnings.warn("\n".join(notes), stacklevel=3)
    return dict(zip(names, map(to_array, tensors), strict=True))
