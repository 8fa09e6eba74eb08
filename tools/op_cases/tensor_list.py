"""Tensor lists and optionals."""

from typing import Any

import numpy as np
import tensorflow as tf

from .recorder import Cases

r = tf.raw_ops
F = {"element_dtype": tf.float32}


def rows(x: Any) -> Any:
    return r.TensorListFromTensor(tensor=x, element_shape=-1)


def stack(handle: Any, shape: Any = -1, **attrs: Any) -> Any:
    return r.TensorListStack(input_handle=handle, element_shape=shape, **F, **attrs)


def reserve(count: int, shape: Any = -1) -> Any:
    return r.TensorListReserve(element_shape=shape, num_elements=count, **F)


def put(handle: Any, index: Any, item: Any, grows: bool = False) -> Any:
    return r.TensorListSetItem(
        input_handle=handle, index=index, item=item, resize_if_index_out_of_bounds=grows
    )


def get(handle: Any, index: Any) -> Any:
    return r.TensorListGetItem(input_handle=handle, index=index, element_shape=-1, **F)


def pushed(x: Any, limit: int) -> Any:
    handle = r.EmptyTensorList(element_shape=[-1, 2], max_num_elements=limit, **F)
    for item in (x, x[:1]):
        handle = r.TensorListPushBack(input_handle=handle, tensor=item)
    rest, last = r.TensorListPopBack(input_handle=handle, element_shape=-1, **F)
    shape = r.TensorListElementShape(input_handle=rest, shape_type=tf.int64)
    joined = r.TensorListConcat(input_handle=handle, **F)
    return last, stack(rest), shape, r.TensorListLength(input_handle=handle), joined


def reshuffled(x: Any, indices: Any) -> Any:
    first = r.TensorListScatter(tensor=x, indices=indices, element_shape=[2])
    second = r.TensorListScatterV2(tensor=x, indices=indices, element_shape=-1, num_elements=6)
    third = r.TensorListScatterIntoExistingList(input_handle=rows(x), tensor=x, indices=indices)
    both = r.TensorListConcatLists(input_a=second, input_b=third, **F)
    gathered = r.TensorListGather(input_handle=both, indices=indices, element_shape=-1, **F)
    return (
        stack(first),
        stack(both),
        gathered,
        stack(r.TensorListResize(input_handle=first, size=2)),
    )


def rejoined(x: Any, lengths: Any) -> Any:
    parts = r.TensorListSplit(tensor=x, element_shape=[-1, 2], lengths=lengths)
    longer = r.TensorListResize(input_handle=parts, size=4)
    return r.TensorListConcatV2(
        input_handle=longer, element_shape=-1, leading_dims=[0, 0, 0, 2], **F
    )


def unwrapped(optional: Any) -> Any:
    value = r.OptionalGetValue(optional=optional, output_types=[tf.float32], output_shapes=[None])
    return r.OptionalHasValue(optional=optional), value


def cases(c: Cases) -> None:
    x = c.random((3, 2))
    c.graph(lambda x: (stack(h := rows(x)), stack(put(h, 1, x[0])), get(h, 1)), x)
    c.graph(lambda x: (stack(h := put(reserve(3), 1, x)), get(h, 2)), x)
    c.graph(lambda x: stack(put(reserve(0), 2, x, grows=True)), x)
    c.graph(lambda: (stack(reserve(0, [2])), stack(reserve(2), [1, 3])))
    c.graph(lambda: r.TensorListElementShape(input_handle=reserve(1), shape_type=tf.int32))
    c.graph(lambda: r.TensorListPopBack(input_handle=reserve(1), element_shape=[2], **F)[1])
    c.graph(lambda: stack(reserve(2)), refused=True)
    c.graph(lambda: stack(reserve(-1, [2])), refused=True)
    c.graph(lambda x: stack(rows(x), num_elements=2), x, refused=True)
    c.graph(lambda x: stack(put(rows(x), 0, x)), x, refused=True)
    for index in (-1, 3):
        c.graph(lambda x, i: get(rows(x), i), x, index, refused=True)
        c.graph(lambda x, i: stack(put(rows(x), i, x[0])), x, index, refused=True)
    c.graph(lambda x: pushed(x, -1), x)
    c.graph(lambda x: pushed(x, 1), x, refused=True)
    c.graph(reshuffled, x, [3, 0, 2])
    c.graph(reshuffled, x, [6, 0, 2], refused=True)
    c.graph(rejoined, x, np.array([1, 0, 2]))
    c.graph(rejoined, x, np.array([1, 1, 2]), refused=True)
    c.graph(lambda x: tf.map_fn(lambda word: word + "!", x), ["a", "", "bc"])
    c.graph(lambda x: tf.scan(tf.add, x), x)
    c.graph(lambda x: unwrapped(r.OptionalFromValue(components=[x])), x)
    c.graph(lambda: r.OptionalHasValue(optional=r.OptionalNone()))
    c.graph(lambda: unwrapped(r.OptionalNone()), refused=True)
    c.op("FakeParam", dtype=tf.float32, shape=[None, 2])
