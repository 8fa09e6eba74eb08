"""Reductions over some axes."""

import numpy as np
import tensorflow as tf

from op_cases.recorder import Cases

NUMERIC = ("Sum", "Prod", "Mean", "Max", "Min", "EuclideanNorm")


def extremes(c: Cases) -> None:
    edges = np.array([[1, np.nan, 3, 3], [np.nan, 2, 1, 1], [np.inf, -np.inf] * 2, [np.nan] * 4])
    for name in ("ArgMax", "ArgMin"):
        for dtype in ("float32", "float64"):
            for axis in (0, -1):
                c.op(name, input=edges.astype(dtype), dimension=axis)
        for dtype in ("int32", "uint8", "bool", "float16"):
            c.op(name, input=c.random((2, 5, 3), dtype, 0, 3), dimension=1, output_type="int32")
        c.op(name, input=c.random((3, 150)), dimension=1)
        c.op(name, input=c.random((2, 0)), dimension=1, refused=True)
        c.op(name, input=c.random(2), dimension=1, refused=True)


def cases(c: Cases) -> None:
    for name in NUMERIC:
        for axes in ([], [0], [-1], [0, 2], [0, 1, 2]):
            c.op(name, input=c.random((2, 3, 5)), axis=np.int32(axes), keep_dims=len(axes) == 2)
        for dtype in ("float64", "int32", "int64", "int8", "bfloat16"):
            c.op(name, input=c.random((2, 3), dtype, -5, 5), axis=1)
        for dtype in ("float32", "int32"):
            c.op(name, input=c.random((2, 0), dtype), axis=1)
        for axis in (0, 1):
            c.op(name, input=[[1, np.nan, 2], [np.inf, 1, 2], [-np.inf, 3, 1]], axis=axis)
            c.op(name, input=c.random((2, 83)), axis=axis)
    for name in ("Sum", "Prod", "Mean", "EuclideanNorm"):
        c.op(name, input=c.random(3, "complex64"), axis=0)
    for name in ("Sum", "Mean"):
        c.op(name, input=[2**31 - 1] * 3, axis=0)
    for name in ("All", "Any"):
        for shape in ((9, 2), (2, 0)):
            c.op(name, input=c.random(shape, "bool"), axis=-1)
    c.op("Sum", input=c.random((2, 1, 3, 2, 2)), axis=np.int64([0, 1, 3]))
    c.op("Sum", input=c.random((2, 3)), axis=[0, -2], refused=True)
    c.op("Sum", input=c.random((2, 3)), axis=2, refused=True)
    c.op("Mean", input=c.random((2, 9, 9, 5)), axis=[1, 2])
    for axis in (0, 1):
        c.graph(lambda x, y, a=axis: tf.reduce_mean(x * y, a), c.random((130, 1)), c.random(1030))
    c.graph(
        lambda x, y: tf.reduce_sum(x * y),
        c.random((900, 1), low=0),
        c.random(999, low=0),
        tolerance=1e-4,
    )
    extremes(c)
    c.op("L2Loss", t=c.random((3, 7)))
    c.op("L2Loss", t=c.random(0, "float64"))
    for layout in ("NHWC", "NCHW"):
        c.op("BiasAddGrad", out_backprop=c.random((2, 3, 2, 4)), data_format=layout)
    for left, right in (([2, 1, 3], [4, 1]), ([1, 2], [1, 2]), ([1, 2], [1, 1]), ([], [1, 3])):
        c.op("BroadcastGradientArgs", s0=np.int32(left), s1=np.int32(right))
    c.op("BroadcastGradientArgs", s0=[2], s1=[3], refused=True)
