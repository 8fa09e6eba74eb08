"""Running sums and products."""

import numpy as np

from op_cases.recorder import Cases


def cases(c: Cases) -> None:
    for name in ("Cumsum", "Cumprod", "CumulativeLogsumexp"):
        for axis in (0, 1, -1):
            for exclusive in (False, True):
                for reverse in (False, True):
                    c.op(
                        name, x=c.random((3, 1, 4)), axis=axis, exclusive=exclusive, reverse=reverse
                    )
        c.op(name, x=np.float64([-np.inf, -np.inf, 1, 2, np.nan, 3]), axis=0)
        c.op(name, x=c.random((2, 0)), axis=1)
        c.op(name, x=c.random(2), axis=1, refused=True)
    for name in ("Cumsum", "Cumprod"):
        for dtype in ("int8", "int32", "int64", "complex64", "float16"):
            c.op(name, x=c.random(7, dtype), axis=np.int64(0))
    c.op("CumulativeLogsumexp", x=[1, np.inf, np.inf, -np.inf], axis=0)
