"""Mathematical functions of one operand."""

import numpy as np

from op_cases.recorder import Cases

EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 1e-6, np.inf, -np.inf, np.nan]
ANALYTIC = [
    "Neg",
    "Sign",
    "Square",
    "Reciprocal",
    "Inv",
    "Sqrt",
    "Rsqrt",
    "Exp",
    "Expm1",
    "Log",
    "Log1p",
    "Sin",
    "Cos",
    "Tan",
    "Asin",
    "Acos",
    "Atan",
    "Sinh",
    "Cosh",
    "Tanh",
    "Asinh",
    "Acosh",
    "Atanh",
]
REAL = [
    "Abs",
    "Floor",
    "Ceil",
    "Round",
    "Rint",
    "Erf",
    "Erfc",
    "Erfinv",
    "Ndtri",
    "Lgamma",
    "Digamma",
]


def cases(c: Cases) -> None:
    for name in ANALYTIC + REAL:
        for dtype in ("float32", "float64"):
            c.op(name, x=c.random(19, dtype, -3, 3))
            # TensorFlow makes NaN of erf(inf) in this one type, where floe gives 1.
            is_faulty = (name, dtype) == ("Erf", "float64")
            c.op(name, x=np.array([x for x in EDGES if not (is_faulty and np.isinf(x))], dtype))
    for name in ANALYTIC:
        c.op(name, x=c.random(4, "complex64"))
    for name in ("Neg", "Exp", "Sqrt", "Tanh", "Floor", "Erf"):
        for dtype in ("float16", "bfloat16"):
            c.op(name, x=c.random(5, dtype))
    # Not Round: on integers TensorFlow's kernel gives 0, and tf.round never calls it.
    for name in ("Neg", "Abs", "Sign", "Square"):
        for dtype in ("int32", "int64"):
            c.op(name, x=np.array([0, 5, -7, np.iinfo(dtype).min, np.iinfo(dtype).max], dtype))
    for name in ("Sin", "Cos", "Tanh", "Erf", "Erfc", "Log", "Log1p"):
        c.op(name, x=np.float32([20, -100, 1e4, 131073, -1e9, 1e30]))
    for name in ("Floor", "Ceil", "Round"):
        c.op(name, x=np.float32([8388607.5, -8388607.5, 16777215]), tolerance=0)
    for value in (-200, -80, 88.5, 89):
        c.op("Exp", x=np.float32(value))
        c.op("Expm1", x=np.float32(value))
    for value in (-800, -700.3, -511.9, -1e-9, 0.35, 511.9, 709.7, 710, np.inf, -np.inf, np.nan):
        c.op("Exp", x=np.float64(value), tolerance=1e-15)
    for name in ("Erfinv", "Ndtri"):
        c.op(name, x=c.random(9, "float64", 0, 1))
    c.op("Ndtri", x=np.float64([1e-300, 1e-30, 1 - 1e-12]))
    c.op("Sqrt", x=c.random((2, 0)))
    for name in ("Ceil", "Floor", "Sqrt", "Rsqrt"):
        c.op(name, x=np.float32([1e-40, -1e-40]))  # Subnormal numbers count as 0.
        c.op(name, x=np.float64([1e-310, -1e-310]))
    c.op("Log", x=np.full(8, 1e-40, "float32"))
    c.op("Log", x=np.full(8, 1e-310, "float64"))
