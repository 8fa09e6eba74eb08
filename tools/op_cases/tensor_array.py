"""Tensor arrays of all three generations, and stacks."""

from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from .recorder import Cases


class Array:
    """Calls the ops of one generation, each after the one before."""

    def __init__(self, generation: str, size: int, **attrs: Any) -> None:
        # TensorFlow makes the older ops only in a graph of their time.
        tf.import_graph_def(tf.compat.v1.GraphDef(versions={"producer": 15}))
        self.generation = generation
        made = self.op("")(size=size, dtype=tf.float32, **attrs)
        self.handle, self.flow = made if generation == "V3" else (made, tf.constant(0.0))

    def op(self, name: str) -> Any:
        return getattr(tf.raw_ops, f"TensorArray{name}{self.generation}")

    def write(self, name: str, **operands: Any) -> "Array":
        self.flow = self.op(name)(handle=self.handle, flow_in=self.flow, **operands)
        return self

    def read(self, name: str, **operands: Any) -> Any:
        return self.op(name)(handle=self.handle, flow_in=self.flow, dtype=tf.float32, **operands)


def filled(generation: str, x: Any) -> Any:
    array = Array(generation, 1, dynamic_size=True, clear_after_read=False, element_shape=[2])
    array.write("Scatter", indices=[4, 0, 2], value=x).write("Write", index=1, value=x[0])
    size = array.op("Size")(handle=array.handle, flow_in=array.flow)
    results = [size, array.read("Read", index=3), array.read("Gather", indices=[2, 1, 3, 4])]
    with tf.control_dependencies(results):
        return results, array.op("Close")(handle=array.handle)


def rejoined(generation: str, x: Any, lengths: Any) -> Any:
    return Array(generation, 2).write("Split", value=x, lengths=lengths).read("Concat")


def written(x: Any, first: Any, second: Any) -> Array:
    return Array("V3", 2).write("Write", index=first, value=x).write("Write", index=second, value=x)


def stacked(x: Any, limit: Any) -> Any:
    handle = tf.raw_ops.StackV2(max_size=limit, elem_type=tf.float32)
    top = tf.raw_ops.StackPushV2(handle=handle, elem=-tf.raw_ops.StackPushV2(handle=handle, elem=x))
    with tf.control_dependencies([top]):
        popped = tf.raw_ops.StackPopV2(handle=handle, elem_type=tf.float32)
    with tf.control_dependencies([popped]):
        return popped, tf.raw_ops.StackCloseV2(handle=handle)


def cases(c: Cases) -> None:
    x = c.random((3, 2))
    for generation in ("", "V2", "V3"):
        c.graph(partial(filled, generation), x, runs=2)
        c.graph(partial(rejoined, generation), x, np.array([1, 2]))
    c.graph(lambda x: Array("", 3).write("Unpack", value=x).read("Pack"), x)
    c.graph(partial(rejoined, "V3"), x, np.array([1, 1]), refused=True)
    for indices in ((0, 0), (0, 2), (-1, 0)):
        c.graph(lambda *operands: written(*operands).flow, x, *indices, refused=True)
    c.graph(lambda x: written(x, 0, 1).read("Gather", indices=[1, 1]), x, refused=True)
    c.graph(lambda: Array("V3", 1).read("Read", index=0), refused=True)
    c.graph(stacked, x, -1)
    c.graph(stacked, x, 1, refused=True)
