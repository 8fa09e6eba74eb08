"""Gathers, scatters, searches and checks."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from op_cases.recorder import Cases


def gathers(c: Cases) -> None:
    for dtype in ("float32", "uint8", "string"):
        x = c.random((2, 3, 4), dtype)
        c.op("Gather", params=x, indices=[[1], [0]])
        for axis, batch_dims in ((1, 0), (-1, 0), (1, 1), (2, 1), (2, -1)):
            indices = c.random((2, 3), "int64", 0, 3)
            c.op("GatherV2", params=x, indices=indices, axis=axis, batch_dims=batch_dims)
        for depth in range(4):
            c.op("GatherNd", params=x, indices=c.random((3, depth), "int32", 0, 2))
    c.op("GatherV2", params=x, indices=2, axis=1)
    c.op("GatherV2", params=x, indices=np.int32([]), axis=0)
    c.op("GatherNd", params=x, indices=[[1, 3], [1, 2]], bad_indices_policy="IGNORE")
    for index in (-1, 2):
        c.op("GatherV2", params=x, indices=[0, index], axis=0, refused=True)
        c.op("GatherNd", params=x, indices=[[index, 0]], refused=True)
    c.op("GatherV2", params=x, indices=[[0]] * 3, axis=1, batch_dims=1, refused=True)


def in_place(how: str, x: Any, v: Any) -> Any:
    """On a copy, since TensorFlow would write into the array that is fed."""
    return getattr(tf.raw_ops, "Inplace" + how)(x=tf.raw_ops.DeepCopy(x=x), i=[-1, 0], v=v)


def scatters(c: Cases) -> None:
    for dtype in ("float32", "int32", "float16"):
        x = c.random((3, 2, 2), dtype)
        rows = {"indices": [[2, 1], [0, 0], [2, 1]], "updates": c.random((3, 2), dtype)}
        c.op("ScatterNd", shape=x.shape, **rows)
        c.op("ScatterNdNonAliasingAdd", input=x, **rows)
        for how in ("Update", "Add", "Sub", "Min", "Max"):
            c.op("TensorScatter" + how, tensor=x, **rows)
    for how in ("Update", "Add", "Sub"):
        c.graph(partial(in_place, how), x, x[:2])
    c.op("TensorScatterUpdate", tensor=["a", "b"], indices=[[1]], updates=["c"])
    c.op("ScatterNd", indices=[[1], [1]], updates=[True, True], shape=[3])
    c.op("ScatterNd", indices=[[3], [0]], updates=[1, 2], shape=[3], bad_indices_policy="IGNORE")
    c.op("ScatterNd", indices=[[3]], updates=[1], shape=[3], refused=True)
    c.op("TensorScatterAdd", tensor=x, indices=[[0]], updates=x[:2], refused=True)
    text = c.random((2, 2, 3), "string")
    c.op("DynamicPartition", data=text, partitions=[[2, 0], [2, 2]], num_partitions=3)
    c.op("DynamicPartition", data=text, partitions=[0, 2], num_partitions=2, refused=True)
    c.op("DynamicStitch", indices=[[[0, 2], [1, 3]], 2], data=[text, text[1, 1]])
    c.op("ParallelDynamicStitch", indices=[[1], [2, 0]], data=[[1.0], [2.0, 3.0]])
    c.op("DynamicStitch", indices=[[-1]], data=[[1.0]], refused=True)


def searches(c: Cases) -> None:
    for axis in (-1, 0, 1):
        indices = [[0, -1], [2, 3]]
        c.op("OneHot", indices=indices, depth=3, on_value="y", off_value="n", axis=axis)
    c.op("OneHot", indices=np.uint8(1), depth=2, on_value=1.0, off_value=0.0)
    c.op("OneHot", indices=[0], depth=-1, on_value=1.0, off_value=0.0, refused=True)
    for shape in ((), (9,), (2, 3, 4), (2, 0)):
        c.op("Where", condition=c.random(shape, "bool"), refused=not shape)
    c.op("Where", condition=[0.0, -0.0, np.nan, 0.5])
    c.op("Where", condition=np.complex64([0, 1j, 1]))
    for x in ([3, 1, 3, 2, 1], ["b", "", "b"], [0.0, np.nan, -0.0, np.nan], np.int64([])):
        c.op("Unique", x=x)
        c.op("UniqueWithCounts", x=x, out_idx="int64")
        c.op("ListDiff", x=x, y=x[:1])
    for axis in (0, 1, -1):
        for name in ("UniqueV2", "UniqueWithCountsV2"):
            c.op(name, x=c.random((2, 6, 1), "int32", 0, 2), axis=[axis])
    c.op("Unique", x=[[1]], refused=True)
    # Long, with repeats that are near and far.
    c.graph(lambda n: tf.reduce_sum(tf.unique(tf.range(n) ** 2 % 9973).idx * tf.range(n)), 20000)
    for order in ([2, 0, 1], [0, 0], [1]):
        c.op("InvertPermutation", x=order, refused=len(order) < 3)
    for indices in (5, [0, 11, 7], [12]):
        c.op("UnravelIndex", indices=indices, dims=[3, 4], refused=indices == [12])
    c.op("DataFormatDimMap", x=[0, 1, -1, -3])
    for x in ([1, 2, 3, 4], [[1, 2], [3, 4]], [1, 2, 3]):
        c.op("DataFormatVecPermute", x=x, dst_format="NCWH", refused=len(x) == 3)


def cases(c: Cases) -> None:
    gathers(c)
    scatters(c)
    searches(c)
    for holds in (True, False):
        c.op("Assert", condition=holds, data=["why", [1.5, 2, 3, 4], 7], refused=not holds)
    c.op("Print", input=[1, 2], data=[3], first_n=0)
    c.op("PrintV2", input="", end="")
