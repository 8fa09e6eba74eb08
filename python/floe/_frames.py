"""Between pandas frames and the library's columns. pandas itself is never imported."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from floe._arrays import NUMBERS, OBJECT, STRING, Array, to_tensor
from floe._options import encode_names

if TYPE_CHECKING:
    from floe._native import Columns, Tensor

# A column that tells which rows were scored. No pattern matches a name that starts with a period.
ROW_NUMBERS = ".row"


def is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def to_columns(frame: Any, with_row_numbers: bool = False) -> Columns:
    """What pandas takes for missing, NaN included, becomes an empty cell."""
    named = [(str(name), series) for name, series in frame.items()]
    gaps = [series.isna().to_numpy() for _, series in named]
    names = [name for name, _ in named]
    tensors = [_to_tensor(*pair, is_empty) for pair, is_empty in zip(named, gaps, strict=True)]
    masks = [is_empty.tobytes() if is_empty.any() else None for is_empty in gaps]
    if with_row_numbers:
        names.append(ROW_NUMBERS)
        tensors.append(to_tensor(np.arange(len(frame)), ROW_NUMBERS, np.dtype(np.int64)))
        masks.append(None)
    return encode_names(names), tensors, masks


def _to_tensor(name: str, series: Any, is_empty: Array) -> Tensor:
    if isinstance(series.dtype, np.dtype) and series.dtype in NUMBERS:
        return to_tensor(series.to_numpy(), name, series.dtype)
    # A nullable type names the plain one that holds its values.
    plain = getattr(series.dtype, "numpy_dtype", None)
    if plain in NUMBERS:
        return to_tensor(series.to_numpy(plain, na_value=plain.type(0)), name, plain)
    cells = series.to_numpy(OBJECT).tolist()
    if cells and not is_empty.any() and _are_alike_arrays(cells):
        return to_tensor(np.stack(cells), name, cells[0].dtype)
    texts = [cell if type(cell) in (str, bytes) else _spell(cell) for cell in cells]
    return STRING, (len(texts),), texts


def _are_alike_arrays(cells: list[Any]) -> bool:
    return all(
        isinstance(cell, np.ndarray) and cell.dtype in NUMBERS and cell.shape == cells[0].shape
        for cell in cells
    )


def _spell(cell: object) -> str | bytes:
    """As a CSV would hold it."""
    if isinstance(cell, (bytes, bytearray)):
        return bytes(cell)
    if not isinstance(cell, (list, tuple, np.ndarray)):
        return str(cell)
    import json

    def plain(value: Any) -> Any:
        if isinstance(value, bytes):
            import base64

            return {"b64": base64.b64encode(value).decode()}
        return value.tolist() if hasattr(value, "tolist") else str(value)

    return json.dumps(cell, default=plain)


def join(frame: Any, outputs: dict[str, Array]) -> Any:
    """The rows that were scored, with a column for each output."""
    rows = outputs.pop(ROW_NUMBERS).astype(np.int64)
    scored = frame.iloc[rows].copy()
    for key, values in outputs.items():
        name, number = key, 1
        while name in scored.columns:
            number += 1
            name = f"{key}_{number}"
        if values.dtype == OBJECT:
            values = _decode(values)
        scored[name] = values.reshape(-1) if values.size == len(rows) else list(values)
    return scored


def _decode(strings: Array) -> Array:
    """A frame holds text as `str`. Bytes that are no UTF-8 stay as they are."""
    try:
        return np.array([text.decode() for text in strings.flat], OBJECT).reshape(strings.shape)
    except UnicodeDecodeError:
        return strings
