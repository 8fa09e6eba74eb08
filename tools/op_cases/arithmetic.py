"""Arithmetic on two or more operands."""

import numpy as np
import tensorflow as tf

from op_cases.recorder import Cases, as_array

EDGES = [0.0, 2.0, -3.0, 0.75, np.inf, np.nan]
DIVISIONS = ["Div", "TruncateDiv", "FloorDiv", "Mod", "TruncateMod", "FloorMod"]
GENERAL = ["Add", "AddV2", "Sub", "Mul", "SquaredDifference", "Maximum", "Minimum"]
FRACTIONAL = ["RealDiv", "DivNoNan", "MulNoNan", "Pow", "Atan2", "Xlogy", "Xlog1py", "Xdivy"]
SHAPES = [
    ((), ()),
    ((), (17,)),
    ((2, 3), (1, 1, 1)),
    ((3, 1), (5,)),
    ((2, 1, 3, 1), (4, 1, 2)),
    ((2, 2, 3), (2, 1, 3)),
    ((0, 3), (1, 3)),
]


def types_and_edges(c: Cases) -> None:
    for name in GENERAL + DIVISIONS + FRACTIONAL:
        for dtype in ("float32", "float64"):
            c.op(name, x=np.array(EDGES, dtype)[:, None], y=np.array(EDGES, dtype))
    for name in GENERAL + DIVISIONS:
        for dtype in ("int32", "int64"):
            lowest, highest = np.iinfo(dtype).min, np.iinfo(dtype).max
            x = np.array([[7], [-7], [0], [lowest], [highest]], dtype)
            c.op(name, x=x, y=np.array([2, -2, -1, 7], dtype))
    for name in ("AddV2", "Sub", "Mul", "Maximum", "FloorDiv", "FloorMod"):
        for dtype in ("int8", "uint8", "int16", "uint32", "float16", "bfloat16"):
            c.op(name, x=c.random(5, dtype), y=c.random(5, dtype, 1, 9))
    for name in ("AddV2", "Mul", "RealDiv", "DivNoNan", "SquaredDifference", "Pow", "Xlogy"):
        c.op(name, x=c.random(3, "complex64"), y=c.random(3, "complex64"))
    for name in DIVISIONS:
        c.op(name, x=[1, 2], y=[1, 0], refused=True)
    for name in ("Mod", "FloorMod"):
        x = np.array([[0.3], [-6], [16777215], [1e30]], "float32")
        c.op(name, x=x, y=np.array([0.1, -3, 1, 1e-30], "float32"), tolerance=0)
    c.op("Pow", x=[[0], [-3], [7]], y=[0, 1, 5, 40])
    c.op("Pow", x=[2, 2], y=[1, -1], refused=True)
    c.op("Pow", x=c.random(20), y=np.float32(3))
    c.op("NextAfter", x1=[1.0, 1.0], x2=[2.0, 0.0], tolerance=0)
    c.op("Add", x=[["a"], [""]], y=["", "bc"])


def cases(c: Cases) -> None:
    types_and_edges(c)
    for dtype in ("float32", "int32"):
        for left, right in SHAPES:
            c.op("Sub", x=c.random(left, dtype), y=c.random(right, dtype))
        for count in (1, 2, 5):
            c.op("AddN", inputs=[c.random(3, dtype) for _ in range(count)])
        for shape in ((), (7,)):
            bounds = c.random(shape, dtype, -1, 0), c.random(shape, dtype, 0, 1)
            c.op(
                "ClipByValue",
                t=c.random(7, dtype),
                clip_value_min=bounds[0],
                clip_value_max=bounds[1],
            )
        for layout, channels in (("NHWC", 2), ("NCHW", 3)):
            value = c.random((2, 3, 2, 2), dtype)
            c.op("BiasAdd", value=value, bias=c.random(channels, dtype), data_format=layout)
    c.op("Mul", x=c.random((2, 3)), y=c.random(2), refused=True)
    c.op("AddN", inputs=[c.random(3), c.random(1)], refused=True)
    c.op("ClipByValue", t=EDGES, clip_value_min=-1.0, clip_value_max=1.0)
    c.op("ClipByValue", t=EDGES, clip_value_min=[0.0, 1.0], clip_value_max=1.0, refused=True)
    c.op("BiasAddV1", value=c.random((2, 3)), bias=c.random(3))
    c.op("BiasAdd", value=c.random((2, 3)), bias=c.random(1), refused=True)
    c.op("BiasAdd", value=c.random(3), bias=c.random(3), refused=True)
    # Several blocks, and an operand that repeats in each of the ways there are.
    c.op("Sub", x=c.random((1500, 1), "int8"), y=c.random(3, "int8"))
    c.op("Mul", x=c.random((7, 1, 9)), y=c.random((67, 1)))
    c.op("Mul", x=c.random((2, 1)), y=c.random(1100))
    c.op("DivNoNan", x=np.float32(1), y=np.float32([1e-40, 2]))  # A subnormal number counts as 0.
    for name in ("FloorDiv", "TruncateDiv"):
        for dtype in ("float16", "bfloat16"):
            c.op(name, x=as_array([1, -1, 3, 2.5], tf.as_dtype(dtype)), y=0.1, tolerance=0)
    c.op("AccumulateNV2", inputs=list(c.random((3, 2, 2))), shape=[2, 2])
    c.graph(lambda *rows: tf.parallel_stack(rows), *c.random((3, 2, 2)))
