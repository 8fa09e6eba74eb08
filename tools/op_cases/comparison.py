"""Comparisons, and the choices that are made by them."""

import numpy as np

from op_cases.recorder import Cases

EDGES = [0.0, -0.0, 1.0, -2.0, np.inf, -np.inf, np.nan]


def cases(c: Cases) -> None:
    floats = [np.array(EDGES, dtype) for dtype in ("float32", "float64", "float16")]
    integers = [c.random(5, dtype) for dtype in ("int32", "int64", "uint8")]
    others = [c.random(3, dtype) for dtype in ("bool", "complex64", "str")]
    for name in ("Less", "LessEqual", "Greater", "GreaterEqual"):
        for values in floats + integers:
            c.op(name, x=values[:, None], y=values)
    for name in ("Equal", "NotEqual"):
        for values in floats + integers + others:
            c.op(name, x=values[:, None], y=values)
        c.op(name, x=[1, 2], y=[1, 2, 3], incompatible_shape_error=False)
        c.op(name, x=[1, 2], y=[1], incompatible_shape_error=False)
        c.op(name, x=[1, 2], y=[1, 2, 3], refused=True)
    for name in ("IsNan", "IsInf", "IsFinite"):
        for values in floats:
            c.op(name, x=values)
    c.op("Less", x=c.random((70, 1)), y=c.random(61))
    c.op("ApproximateEqual", x=[1.0, 1.0, 1.0, np.nan], y=[1.25, 1.5, 2.0, 0.0], tolerance=0.5)
    for dtype in ("float32", "float16", "int64", "bool", "complex128", "str"):
        for shape in ((), (3,), (3, 2)):
            t, e = c.random((3, 2), dtype), c.random((3, 2), dtype)
            c.op("Select", condition=c.random(shape, "bool"), x=t, y=e)
        c.op(
            "SelectV2",
            condition=c.random((4, 1), "bool"),
            t=c.random(5, dtype),
            e=c.random((), dtype),
        )
    c.op("Select", condition=[True, False], x=c.random((3, 2)), y=c.random((3, 2)), refused=True)
    for name in ("CheckNumerics", "CheckNumericsV2"):
        c.op(name, tensor=c.random(3, "float64"), message="fine")
        c.op(name, tensor=[1.0, np.nan], message="not a number", refused=True)
        c.op(name, tensor=[-np.inf], message="infinite", refused=True)
