"""Slices, reorderings, borders, blocks and diagonals."""

from __future__ import annotations

import itertools

import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from op_cases.recorder import Cases

MASKS = ("begin_mask", "end_mask", "new_axis_mask", "shrink_axis_mask")


def slices(c: Cases) -> None:
    x = c.random((3, 4, 2, 5), "int8")
    for _ in range(40):
        count = int(c.random((), "int32", 1, 5))
        bounds = {
            "begin": c.random(count, "int32", -2, 2),
            "end": c.random(count, "int32", -7, 7),
            "strides": c.generator.choice([1, 1, 2, -1, -3], count).astype("int32"),
        }
        masks = {name: int(c.random((), "int32", 0, 16)) for name in MASKS}
        masks["shrink_axis_mask"] &= sum(1 << i for i in range(count) if bounds["strides"][i] == 1)
        masks["ellipsis_mask"] = int(c.generator.choice([0, 0, 1 << count - 1, 1]))
        (y,) = c.op("StridedSlice", input=x, **bounds, **masks)
        if y.size > 24:
            c.op("TensorStridedSliceUpdate", input=x, value=-y, **bounds, **masks)
            c.op("StridedSliceGrad", shape=x.shape, dy=y, **bounds, **masks)
    c.op("TensorStridedSliceUpdate", input=x, begin=[1], end=[3], strides=[1], value=x[0, 0, 0])
    c.op("StridedSlice", input=x, begin=[3], end=[4], strides=[1], shrink_axis_mask=1, refused=True)
    c.op("StridedSlice", input=x, begin=[0], end=[1], strides=[0], refused=True)
    c.op("StridedSlice", input=x, begin=[0] * 5, end=[1] * 5, strides=[1] * 5, refused=True)
    text = c.random((3, 4), "string")
    for begin, size in (([1, 0], [2, -1]), ([0, 1], [3, 2]), ([3, 4], [0, -1])):
        c.op("Slice", input=text, begin=begin, size=size)
    for begin, size in (([2, 0], [2, 1]), ([-1, 0], [1, 1]), ([4, 0], [-1, 1]), ([0], [1])):
        c.op("Slice", input=text, begin=begin, size=size, refused=True)


def reorderings(c: Cases) -> None:
    for dtype, perm in zip(
        ("float32", "int64", "uint8", "float16", "string", "int32"),
        itertools.permutations(range(3)),
        strict=True,
    ):
        c.op("Transpose", x=c.random((2, 9, 3), dtype), perm=perm)
    c.op("Transpose", x=c.random((2, 19, 25)), perm=[0, 2, 1])
    c.op("Transpose", x=c.random((70, 67), "int8"), perm=[1, 0])
    c.op("Transpose", x=c.random((0, 3)), perm=[1, 0])
    c.op("ConjugateTranspose", x=c.random((2, 3), "complex64"), perm=[1, 0])
    x = c.random((2, 3, 9), "int16")
    for perm in ([0, 0, 1], [0, 1], [0, 1, 3]):
        c.op("Transpose", x=x, perm=perm, refused=True)
    for axes in ([-1], [0, 1], [1, -2], [3]):
        c.op("ReverseV2", tensor=x, axis=axes, refused=axes in ([1, -2], [3]))
    c.op("Reverse", tensor=x, dims=[True, False, True])
    c.op("Roll", input=x, shift=[-1, 20, 1], axis=[1, -1, 2])
    c.op("Roll", input=x, shift=1, axis=3, refused=True)
    x = x.astype("int32")
    c.op("ReverseSequence", input=x, seq_lengths=[0, 9, 4], seq_dim=2, batch_dim=1)
    c.op("ReverseSequence", input=x, seq_lengths=[2, 3], seq_dim=1)
    c.op("ReverseSequence", input=x, seq_lengths=[2, 4], seq_dim=1, refused=True)


def borders(c: Cases) -> None:
    x = c.random((3, 4), "int32")
    for paddings in ([[1, 2], [3, 0]], [[0, 0], [0, 0]], [[0, 1], [0, 0]]):
        c.op("Pad", input=x, paddings=paddings)
        c.op("PadV2", input=c.random((2, 2), "string"), paddings=paddings, constant_values="-")
        for mode in ("REFLECT", "SYMMETRIC"):
            c.op("MirrorPad", input=x, paddings=paddings, mode=mode)
    c.op("Pad", input=x[:0], paddings=[[1, 1], [1, 0]])
    c.op("Pad", input=x, paddings=[[-1, 0], [0, 0]], refused=True)
    for mode in ("REFLECT", "SYMMETRIC"):
        c.op("MirrorPad", input=x, paddings=[[3, 0], [0, 4]], mode=mode, refused=mode == "REFLECT")


def blocks(c: Cases) -> None:
    x = c.random((2, 3, 4, 2), "int8")
    margins = [[2, 1], [0, 2]]
    (y,) = c.graph(lambda x: tf.space_to_batch_nd(x, [2, 3], margins), x)
    c.graph(lambda x: tf.batch_to_space(x, [2, 3], [[1, 0], [1, 1]]), y)
    (y,) = c.op("SpaceToBatch", input=x, block_size=2, paddings=margins)
    c.op("BatchToSpace", input=y, block_size=2, crops=margins)
    c.graph(tf.space_to_batch_nd, x, [2], [[0, 0]], refused=True)
    c.graph(tf.batch_to_space, x, [2], [[4, 3]], refused=True)
    (y,) = c.op("SpaceToDepth", input=c.random((2, 4, 6, 2), "int8"), block_size=2)
    c.op("DepthToSpace", input=y, block_size=2)
    c.op("SpaceToDepth", input=x, block_size=2, refused=True)
    for padding in ("SAME", "VALID"):
        window = {"ksizes": [1, 2, 3, 1], "strides": [1, 2, 1, 1], "rates": [1, 2, 1, 1]}
        c.op("ExtractImagePatches", images=x, padding=padding, **window)
        window = {"ksizes": [1, 2, 2, 3, 1], "strides": [1, 1, 2, 2, 1]}
        c.op("ExtractVolumePatches", input=x[None], padding=padding, **window)


def diagonals(c: Cases) -> None:
    x = c.random((2, 3, 4), "int32")
    (y,) = c.op("Diag", diagonal=x[0, :2, :2])
    c.op("DiagPart", input=y)
    c.op("DiagPart", input=x[0], refused=True)
    for lower, upper in ((-1, 0), (0, -1), (1, 2), (4, 0)):
        c.op("MatrixBandPart", input=x, num_lower=lower, num_upper=upper, refused=lower > 3)
    (y,) = c.op("MatrixDiagPart", input=x)
    c.op("MatrixDiag", diagonal=y)
    c.op("MatrixSetDiag", input=x, diagonal=-y)
    versions = (("V2", None), ("V3", "RIGHT_LEFT"), ("V3", "LEFT_RIGHT"))
    for (version, align), k in itertools.product(versions, (1, [-2, 2], [-2, -1])):
        band = {"k": k, "align": align}
        (y,) = c.op("MatrixDiagPart" + version, input=x, padding_value=np.int32(7), **band)
        c.op("MatrixSetDiag" + version, input=x, diagonal=-y, **band)
        for rows in (-1, 3):
            sizes = {"num_rows": rows, "num_cols": -1}
            c.op("MatrixDiag" + version, diagonal=y, padding_value=5, **sizes, **band)
    c.op("MatrixDiagPartV3", input=x, k=4, padding_value=0, refused=True)


def cases(c: Cases) -> None:
    slices(c)
    reorderings(c)
    borders(c)
    blocks(c)
    diagonals(c)
    cache = c.random((2, 5, 3))
    for start in ([0, 2, 0], [1, 9, -4]):
        c.op("XlaDynamicUpdateSlice", input=cache, update=c.random((2, 1, 2)), indices=start)
        c.graph(lambda x, start: xla.dynamic_slice(x, start, [1, 2, 3]), cache, start)
    c.op(
        "XlaDynamicUpdateSlice",
        input=cache,
        update=c.random((3, 1, 1)),
        indices=[0] * 3,
        refused=True,
    )
