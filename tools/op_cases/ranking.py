"""Elements picked by their rank."""

import numpy as np
import tensorflow as tf

from op_cases.recorder import Cases, single_op


def cases(c: Cases) -> None:
    for dtype in ("float32", "float64", "float16", "int32", "int64", "uint8"):
        for k in (0, 1, 4, 9):
            c.op("TopKV2", input=c.random((2, 9), dtype, 0, 5), k=k)
        for reverse in (False, True):
            c.op("NthElement", input=c.random((2, 9), dtype), n=2, reverse=reverse)
    c.op("TopKV2", input=[0.0, -np.inf, -0.0, np.inf, 0.0, -1.0], k=5)
    c.op("TopKV2", input=c.random(300), k=20, index_type="int64")
    c.op("TopKV2", input=c.random(3), k=4, refused=True)
    c.op("TopKV2", input=c.random(3), k=-1, refused=True)
    c.op("NthElement", input=c.random(3), n=3, refused=True)
    scores = [[1, 2, 2], [3, 2, 1], [1, np.nan, 0], [1, 2, 3], [0, np.inf, 1]]
    for k in (0, 1, 2):
        c.op("InTopK", predictions=scores, targets=[2, 1, 0, 3, 1], k=k)
        c.op("InTopKV2", predictions=scores, targets=[1, 2, 2, -1, 2], k=k)
    c.op("InTopKV2", predictions=scores, targets=[1], k=1, refused=True)
    c.graph(lambda x: tf.raw_ops.ApproxTopK(input=x, k=3), c.random((2, 9)))
    c.graph(tf.function(lambda x: tf.math.approx_min_k(x, 3), jit_compile=True), c.random((2, 9)))
    # TensorFlow no longer has a kernel for the first version of the op.
    program = single_op("TopK", {"input": np.float32([[1, 5, 3, 5]]), "k": 3})
    c.store(program, [np.float32([[5, 5, 3]]), np.int32([[1, 3, 2]])])
