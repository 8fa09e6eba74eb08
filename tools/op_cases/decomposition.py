"""Decompositions, compared by what does not depend on the signs of their vectors."""

from typing import Any

import numpy as np
import tensorflow as tf

from .recorder import Cases


def singular(x: Any, is_full: bool) -> Any:
    values, u, v = tf.linalg.svd(x, is_full)
    count = values.shape[-1]
    product = tf.matmul(u[..., :count] * values[..., None, :], v[..., :count], transpose_b=True)
    return values, product, *(tf.matmul(side, side, transpose_a=True) + 1 for side in (u, v))


def eigen(x: Any) -> Any:
    values, vectors = tf.linalg.eigh(x)
    return values, vectors**2, tf.matmul(vectors * values[..., None, :], vectors, transpose_b=True)


def cases(c: Cases) -> None:
    for x in (c.random((2, 3, 3)), c.random((5, 2), "float64"), c.random((2, 4))):
        for is_full in (False, True):
            c.op("Qr", input=x, full_matrices=is_full)
            c.graph(lambda x, is_full=is_full: singular(x, is_full), x)
        c.graph(lambda x: tf.linalg.svd(x, compute_uv=False), x)
    c.graph(lambda x: singular(x, False), np.float32([[1, 0, 2], [0, 0, 0], [2, 0, 4]]))
    c.graph(eigen, c.random((2, 4, 4)))
    c.graph(tf.linalg.eigvalsh, np.float64([[0, 9], [1, 0]]))
    c.op("SelfAdjointEigV2", input=c.random((2, 3)), refused=True)
    c.op("Qr", input=c.random(3), refused=True)
    for dtype in ("float32", "float64", "int32"):
        c.op("Cross", a=c.random((2, 3), dtype), b=c.random((2, 3), dtype))
    c.op("Cross", a=c.random(2), b=c.random(2), refused=True)
    for dtype in ("float32", "float64"):
        for name in ("Lu", "LogMatrixDeterminant"):
            c.op(name, input=c.random((3, 2, 2), dtype))
            c.op(name, input=c.random((11, 11), dtype))
    c.op("Lu", input=np.zeros((2, 2), "float32"), refused=True)
    c.op("LogMatrixDeterminant", input=np.float32([np.zeros((2, 2)), [[0, 1e30], [1e30, 0]]]))
