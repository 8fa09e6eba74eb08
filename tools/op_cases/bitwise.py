"""Logic on bools, and on the bits of integers."""

import numpy as np

from op_cases.recorder import Cases


def cases(c: Cases) -> None:
    for name in ("LogicalAnd", "LogicalOr"):
        c.op(name, x=[[True], [False]], y=[True, False])
    c.op("LogicalNot", x=[True, False])
    for dtype in ("int8", "uint16", "int32", "int64", "uint64"):
        x = np.array([[5], [-77], [np.iinfo(dtype).max >> 1]]).astype(dtype)
        y = np.array([0, 3, -1, 7, 31, 64]).astype(dtype)
        for name in ("BitwiseAnd", "BitwiseOr", "BitwiseXor", "LeftShift", "RightShift"):
            c.op(name, x=x, y=y)
        c.op("Invert", x=x)
        c.op("PopulationCount", x=x)
