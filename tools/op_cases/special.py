"""Incomplete gamma and beta functions, and Bessel functions."""

import numpy as np

from .recorder import Cases


def cases(c: Cases) -> None:
    for dtype in ("float32", "float64"):
        a = np.array([[0.3], [1], [2.5], [12], [-1]], dtype)
        for op in ("Igamma", "Igammac"):
            c.op(op, a=a, x=np.array([0, 0.01, 0.9, 3, 14, -1, np.nan], dtype))
        grid = np.meshgrid(a, [0.5, 1, 7], [0, 0.1, 0.6, 1, 2])
        c.op("Betainc", **{key: side.astype(dtype) for key, side in zip("abx", grid, strict=True)})
        x = np.array([0, -1e-3, 0.7, -5, 24.9, 25.1, -60, np.nan], dtype)
        for op in ("BesselI0e", "BesselI1e", "BesselI0", "BesselI1"):
            c.op(op, x=x)
