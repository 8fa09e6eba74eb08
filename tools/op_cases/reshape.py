"""Shapes, views, fills, joins and cuts."""

from __future__ import annotations

import numpy as np

from op_cases.recorder import Cases

TYPES = ("float32", "int64", "uint8", "float16", "string")


def measures(c: Cases) -> None:
    for x in (c.random(()), c.random((2, 0, 3)), c.random((2, 3), "string")):
        for name in ("Shape", "Size"):
            c.op(name, input=x)
            c.op(name, input=x, out_type="int64")
        c.op("Rank", input=x)
        c.op("ZerosLike", x=x)
    c.op("ShapeN", input=[c.random(3), c.random((1, 2))])
    for name in ("BroadcastArgs", "BroadcastGradientArgs"):
        for a, b in (([2, 1, 3], [4, 1]), ([1, 2], [1, 2]), ([1], [1, 1, 5]), ([0], [3, 1])):
            c.op(name, s0=a, s1=b)
        c.op(name, s0=[2], s1=[3], refused=True)
    c.op("ConcatOffset", concat_dim=-1, shape=[[2, 3], [2, 5], [2, 1]])
    c.op("ConcatOffset", concat_dim=0, shape=[[2, 3], [2, 5]], refused=True)


def views(c: Cases) -> None:
    x = c.random((2, 1, 3, 1))
    for shape in ([6], [-1, 2], np.int64([1, -1, 1])):
        c.op("Reshape", tensor=x, shape=shape)
    for shape in ([5], [-1, 4], [-1, -1], [-2, 3], [0, -1]):
        c.op("Reshape", tensor=x, shape=shape, refused=True)
    for shape in ([-1, 0], [-1, 5], [0, 7], [2, -1, 0]):
        c.op("Reshape", tensor=c.random((4, 0, 3)), shape=shape)
    c.op("Reshape", tensor=c.random(1, "string"), shape=np.int32([]))
    for axis in (0, -1, 4, -5, [2], 5, -6):
        c.op("ExpandDims", input=x, axis=axis, refused=axis in (5, -6))
    for axes in ([], [1], [-1, 1], [0], [4]):
        c.op("Squeeze", input=x, axis=axes, refused=axes in ([0], [4]))
    c.op("EnsureShape", input=x, shape=[None, 1, 3, None])
    c.op("EnsureShape", input=x, shape=[None, 3], refused=True)
    for dtype in ("int32", "uint8", "int64"):
        c.op("Bitcast", input=c.random((3, 2)), type=dtype)
    c.op("Bitcast", input=c.random(3), type="int64", refused=True)


def fills(c: Cases) -> None:
    for dtype in TYPES:
        c.op("Fill", dims=[3, 7], value=c.random((), dtype))
        c.op("Tile", input=c.random((2, 1, 3), dtype), multiples=[2, 9, 2])
        c.op("BroadcastTo", input=c.random((3, 1), dtype), shape=[2, 3, 9])
    for dtype in ("float16", "int64", "bool", "complex64"):
        c.op("OnesLike", x=c.random(3, dtype))
    c.op("Fill", dims=[2, -1], value=1.0, refused=True)
    c.op("Empty", shape=[2, 3], dtype="float32", init=True)
    for multiples in ([1, 1], [0, 2], [2], [-1, 1]):
        refused = multiples in ([2], [-1, 1])
        c.op("Tile", input=c.random((2, 3)), multiples=multiples, refused=refused)
    for shape in ([1, 2, 3], [0, 2, 3], [3], [2, 4]):
        c.op("BroadcastTo", input=c.random((2, 3)), shape=shape, refused=len(shape) < 3)


def joins(c: Cases) -> None:
    for dtype, axis in zip(TYPES, (0, 1, -1, 2, -2), strict=True):
        x = c.random((4, 2, 6), dtype)
        c.op("Pack", values=[x, x[::-1]], axis=axis)
        c.op("Unpack", value=x, num=x.shape[axis], axis=axis)
        c.op("ConcatV2", values=[x, x.take([], axis), x.take([1], axis)], axis=axis)
        c.op("Split", axis=axis, value=x, num_split=2)
        c.op("SplitV", value=x, size_splits=[1, 0, -1], axis=axis, num_split=3)
    x = c.random((2, 3))
    for width in (1, 3, 5, 9, 17, 40, 70):
        c.op("Concat", concat_dim=1, values=[c.random((3, width), "int8")] * 2)
    c.op("Pack", values=[x], axis=-1)
    c.op("Pack", values=[1, 2, 3])
    c.op("Pack", values=[x[:0], x[:0]], axis=1)
    c.op("Unpack", value=x[:0], num=3, axis=1)
    c.op("Pack", values=[x, x.T], refused=True)
    c.op("Unpack", value=x, num=3, refused=True)
    c.op("ConcatV2", values=[x, x.T], axis=0, refused=True)
    c.op("ConcatV2", values=[x, x], axis=2, refused=True)
    c.op("ConcatV2", values=[1, 2], axis=0, refused=True)
    c.op("Split", axis=1, value=x, num_split=2, refused=True)
    for sizes in ([1, 1], [-1, -1], [4, -1]):
        c.op("SplitV", value=x, size_splits=sizes, axis=1, num_split=2, refused=True)


def cases(c: Cases) -> None:
    measures(c)
    views(c)
    fills(c)
    joins(c)
