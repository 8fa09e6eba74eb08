"""Ragged tensors as variants, tensors of several variants, and arithmetic on lists."""

from typing import Any

import numpy as np
import tensorflow as tf

from .recorder import Cases
from .tensor_list import put, reserve, rows, stack

r = tf.raw_ops


def encode(values: Any, *splits: Any, batched: bool = True) -> Any:
    return r.RaggedTensorToVariant(
        rt_nested_splits=splits, rt_dense_values=values, batched_input=batched
    )


def decode(variants: Any, like: Any, rank: int, given: int = -1, splits: Any = tf.int64) -> Any:
    return r.RaggedTensorFromVariant(
        encoded_ragged=variants,
        input_ragged_rank=given,
        output_ragged_rank=rank,
        Tvalues=like.dtype,
        Tsplits=splits,
    )


def twice(variants: Any) -> Any:
    array = tf.TensorArray(tf.variant, 2, element_shape=[3]).write(0, variants).write(1, variants)
    return array.stack()


def ragged(c: Cases) -> None:
    outer, inner = np.int64([0, 2, 2, 3]), np.int64([0, 1, 1, 5])
    for values in (c.random((5, 2)), c.random(5, "str")):
        for batched in (False, True):
            c.graph(
                lambda v, *s, b=batched: decode(encode(v, *s, batched=b), v, 2),
                values,
                outer,
                inner,
            )
    values = c.random((5, 2))
    c.graph(lambda v: decode(encode(v), v, 1), values)
    c.graph(lambda v, s: decode(encode(v, s), v, 1, 0, tf.int32), values, np.int32(inner))
    c.graph(lambda v, s: decode(encode(v, s), v, 1), c.random(0), np.int64([0]))
    c.graph(lambda v, s: tf.shape(encode(v, s)), values, inner)
    c.graph(lambda v, s: decode(twice(encode(v, s)), v, 2), values, inner)
    c.graph(
        lambda v, *s: tf.map_fn(
            lambda row: row * 2, tf.RaggedTensor.from_nested_row_splits(v, s, validate=False)
        ),
        values,
        outer,
        inner,
    )
    c.graph(lambda v, s: decode(encode(v, s), s, 1), values, inner, refused=True)
    c.graph(lambda v, s: decode(encode(v, s), v, 2), values, inner, refused=True)
    c.graph(lambda v: decode(rows(v), v, 0), values, refused=True)


def arithmetic(c: Cases) -> None:
    x = c.random((3, 2))
    c.graph(lambda x: stack(r.ZerosLike(x=rows(x))), x)
    c.graph(lambda x: stack(r.AddN(inputs=[rows(x), rows(x * x), rows(x)])), x)
    c.graph(lambda x: stack(r.AddN(inputs=[put(reserve(3), 0, x), put(reserve(3), 2, x)])), x)
    c.graph(lambda x: stack(r.AddN(inputs=[rows(x), rows(x[1:])])), x, refused=True)
    c.graph(
        lambda x: r.OptionalGetValue(
            optional=r.ZerosLike(x=r.OptionalFromValue(components=[x])),
            output_types=[x.dtype],
            output_shapes=[x.shape],
        ),
        x,
    )


def cases(c: Cases) -> None:
    ragged(c)
    arithmetic(c)
