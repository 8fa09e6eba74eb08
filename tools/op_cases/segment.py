"""Rows reduced in groups."""

from typing import Any

import numpy as np
import tensorflow as tf

from op_cases.recorder import Cases


def compiled(name: str) -> Any:
    """On a CPU, TensorFlow runs these ops only through XLA."""
    op = getattr(tf.raw_ops, name)
    return tf.function(
        lambda data, ids: op(data=data, segment_ids=ids, num_segments=6), jit_compile=True
    )


def cases(c: Cases) -> None:
    ids = [1, 1, 1, 3, 4]
    for dtype in ("float32", "float64", "int32", "float16"):
        data = c.random((5, 2), dtype)
        for kind in ("Sum", "Mean", "Prod", "Max", "Min"):
            c.op(f"Segment{kind}", data=data, segment_ids=ids)
        for kind in ("Sum", "Prod", "Max", "Min"):
            name = f"UnsortedSegment{kind}"
            c.op(name, data=data, segment_ids=[2, -1, 0, 2, 1], num_segments=3)
            c.op(name, data=data[:1], segment_ids=[[2, 0]], num_segments=3)
    for kind in ("Sum", "Prod", "Max", "Min"):
        c.graph(compiled(f"Segment{kind}V2"), c.random(5), ids)
    for dtype in ("float32", "float64"):
        for kind in ("Sum", "Mean", "SqrtN"):
            lookup = {"data": c.random((4, 3), dtype), "indices": [3, 0, 3, 1, 2]}
            c.op(f"SparseSegment{kind}", **lookup, segment_ids=np.int64(ids))
            c.op(f"SparseSegment{kind}WithNumSegments", **lookup, segment_ids=ids, num_segments=7)
    data = c.random((2, 2))
    none = np.int32([])
    c.op("SegmentSum", data=data[:0], segment_ids=none)
    c.op("SparseSegmentMean", data=data, indices=none, segment_ids=none)
    c.op("UnsortedSegmentSum", data=data, segment_ids=1, num_segments=2)
    for wrong in ([1, 0], [-1, 0], [0]):
        c.op("SegmentSum", data=data, segment_ids=wrong, refused=True)
        c.op("SparseSegmentSum", data=data, indices=[0, 1], segment_ids=wrong, refused=True)
    c.op("SparseSegmentSum", data=data, indices=[0, 2], segment_ids=[0, 0], refused=True)
    c.op("UnsortedSegmentSum", data=data, segment_ids=[0, 2], num_segments=2, refused=True)
