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
    for dtype in ("float32", "float64"):
        # One at a time, since their sizes differ widely.
        for power, start in (
            (1.001, 0.01),
            (2, 1),
            (3.5, 20),
            (30, 1.5),
            (2, -1.5),
            (5, -1.2),
            (2, 1e6),
        ):
            c.op("Zeta", x=np.array(power, dtype), q=np.array(start, dtype))
        c.op("Zeta", x=np.array([1, 0.5, 2, 3, 2.5], dtype), q=np.array([2, 2, 0, -1, -1.5], dtype))
        c.op(
            "Polygamma", a=np.array([[0], [1], [2], [5], [1.5]], dtype), x=c.random(3, dtype, 1, 4)
        )
        for name in ("BesselJ0", "BesselJ1", "BesselY0", "BesselY1"):
            c.op(name, x=c.random(9, dtype, 0.1, 20))
