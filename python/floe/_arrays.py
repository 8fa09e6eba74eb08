"""Turns Python's values into the library's tensors, and its tensors into arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from floe._native import Error

if TYPE_CHECKING:
    from floe._native import Description, Tensor

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"

# Types go by the numbers of floe/dtype.h, which are TensorFlow's.
STRING, BFLOAT16 = 7, 14
OPAQUE = (20, 21)  # Resources and variants have no elements.
OBJECT = np.dtype(object)
NUMBERS: dict[np.dtype[Any], int] = {
    np.dtype(name): number
    for name, number in {
        "float32": 1, "float64": 2, "int32": 3, "uint8": 4, "int16": 5, "int8": 6, "complex64": 8,
        "int64": 9, "bool": 10, "uint16": 17, "complex128": 18, "float16": 19, "uint32": 22,
        "uint64": 23,
    }.items()
}  # fmt: skip
# Of the types that NumPy lacks, bfloat16 is widened, and the others come as what stores them.
STAND_INS = {
    11: "int8", 12: "uint8", 13: "int32", BFLOAT16: "float32", 15: "int16", 16: "uint16",
    24: "uint8", 25: "uint8", 29: "int8", 30: "uint8",
}  # fmt: skip
DTYPES = {number: dtype for dtype, number in NUMBERS.items()}
DTYPES |= {number: np.dtype(name) for number, name in STAND_INS.items()}


class Spec(NamedTuple):
    """An input or an output of a model, or a tensor of a checkpoint.

    `dtype` is `object` for strings. None stands for an unknown dimension, or an unknown shape.
    """

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] | None


def to_specs(descriptions: list[Description]) -> dict[str, Spec]:
    return {
        key: Spec(name, DTYPES.get(number, OBJECT), None if shape is None else tuple(shape))
        for key, name, number, shape, _ in descriptions
    }


def invalid(message: str) -> Error:
    error = Error(message)
    error.code = "invalid"
    return error


def to_tensor(value: Any, key: str, wanted: np.dtype[Any]) -> Tensor:
    """The library converts within a kind of number, and refuses what still does not fit."""
    if type(value) is not np.ndarray or value.dtype not in NUMBERS:
        try:
            value = _to_plain_array(value, wanted)
        except (TypeError, ValueError, OverflowError) as error:
            raise invalid(f"input {key!r} is no array of {wanted}: {error}") from None
        if value.dtype.kind in "OSUT":
            return STRING, value.shape, value.ravel().tolist()
        if value.dtype not in NUMBERS:
            raise invalid(f"input {key!r} is given {value.dtype}, which TensorFlow does not have")
    flags = value.flags
    if not (flags.c_contiguous and flags.aligned):
        value = value.copy()
    return NUMBERS[value.dtype], value.shape, value


def _to_plain_array(value: Any, wanted: np.dtype[Any]) -> Array:
    is_typed = hasattr(value, "dtype")
    if wanted == OBJECT and not is_typed:
        # NumPy's own string types would drop NUL bytes from the ends.
        is_buffer = isinstance(value, bytearray | memoryview)
        return np.array(bytes(value) if is_buffer else value, OBJECT)
    array = np.asarray(value)
    if array.dtype == OBJECT and wanted != OBJECT:
        array, is_typed = np.array(array.tolist()), False
        if array.dtype == OBJECT:
            raise ValueError(f"it holds {repr(value):.60}")
    if array.dtype.kind == "V" and array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    # Python's numbers have no width, and 1 is as good a float as 1.0.
    if not is_typed and wanted.kind in "fc" and np.can_cast(array.dtype, wanted, "same_kind"):
        return array.astype(wanted, copy=False)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def to_array(tensor: Tensor) -> Array:
    number, shape, elements = tensor
    if number == STRING:
        return np.array(elements, OBJECT).reshape(shape)
    if number == BFLOAT16:
        high_halves = np.frombuffer(elements, np.uint16).astype(np.uint32)
        return (high_halves << 16).view(np.float32).reshape(shape)
    return np.ndarray(shape, DTYPES[number], elements)
