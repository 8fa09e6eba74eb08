"""Softmax and cross entropies."""

import numpy as np

from op_cases.recorder import Cases

EDGES = [[1000, 999, -1e9], [0, -np.inf, 1], [-np.inf] * 3, [np.inf, 0, 0], [1, np.nan, 2]]


def cases(c: Cases) -> None:
    for name in ("Softmax", "LogSoftmax"):
        for shape in ((1,), (2, 2, 3), (2, 16), (2, 77), (1100,), (0, 3)):
            c.op(name, logits=c.random(shape, "float32", -9, 9))
        for dtype in ("float64", "float16", "bfloat16"):
            c.op(name, logits=c.random((2, 5), dtype))
        for dtype in ("float32", "float64"):
            c.op(name, logits=np.array(EDGES, dtype))
        c.op(name, logits=1.0, refused=True)
    dense, sparse = "SoftmaxCrossEntropyWithLogits", "SparseSoftmaxCrossEntropyWithLogits"
    for dtype in ("float32", "float64"):
        for shape in ((3, 4), (4,), (3, 1)):
            c.op(dense, features=c.random((3, 4), dtype), labels=c.random(shape, dtype, 0, 1))
        c.op(sparse, features=c.random((3, 4), dtype), labels=[0, 3, 1])
    c.op(dense, features=c.random(3), labels=c.random(3), refused=True)
    c.op(sparse, features=c.random((1, 4)), labels=[4], refused=True)
    c.op(sparse, features=c.random((1, 4)), labels=[1, 2], refused=True)
