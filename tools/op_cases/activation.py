"""Activation functions and their gradients."""

import numpy as np

from op_cases.recorder import Cases

EDGES = [0.0, -0.0, 6.0, 7.0, 20.0, -20.0, -100.0, np.inf, -np.inf, np.nan]
GRADIENTS = {
    ("gradients", "features"): "Relu Relu6 LeakyRelu Softplus Softsign",
    ("gradients", "outputs"): "Elu Selu",
    ("y", "dy"): "Sigmoid Tanh Sqrt Rsqrt Reciprocal",
}


def cases(c: Cases) -> None:
    for dtype in ("float32", "float64", "float16"):
        for values in (c.random(19, dtype, -4, 4), np.array(EDGES, dtype)):
            for name in ("Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Softsign"):
                c.op(name, features=values)
            c.op("Sigmoid", x=values)
            c.op("LeakyRelu", features=values, alpha=1.5)
    for name in ("Relu", "Relu6"):
        c.op(name, features=np.int32([-1, 0, 5, 7]))
    for keywords, names in GRADIENTS.items():
        for name in names.split():
            for dtype in ("float32", "float64"):
                c.op(f"{name}Grad", **{key: c.random(9, dtype, -8, 8) for key in keywords})
    c.op("ReluGrad", gradients=c.random(2), features=c.random(3), refused=True)
