"""Evenly spaced numbers."""

import numpy as np

from op_cases.recorder import Cases


def cases(c: Cases) -> None:
    for dtype in ("int32", "int64", "float32", "float64"):
        for bounds in ((0, 5, 1), (3, 3, 1), (9, -2, -4), (1, 8, 7), (0, 1, 0), (2, 1, 1)):
            start, limit, delta = np.array(bounds, dtype)
            is_wrong = delta == 0 or (limit - start) * delta < 0
            c.op("Range", start=start, limit=limit, delta=delta, refused=bool(is_wrong))
    c.op("Range", start=-(2**30), limit=2**30 - 1, delta=2**29)
    for limit in (0.3, 0.7, 1.0, 2.1):
        c.op("Range", start=0.0, limit=limit, delta=0.1)
    for dtype in ("float32", "float64"):
        start, stop = np.array([0.3, -2], dtype)
        for count in (0, 1, 2, 7):
            c.op("LinSpace", start=start, stop=stop, num=count, refused=count == 0)
