"""Bins of values, and their counts."""

import numpy as np

from op_cases.recorder import Cases


def cases(c: Cases) -> None:
    for dtype in ("float32", "float64", "int32", "int64"):
        values = np.array([[-5, 0, 1], [2, 3, 9]], dtype)
        c.op("Bucketize", input=values, boundaries=[0.0, 1.5, 3.0, 3.0])
        for name in ("LowerBound", "UpperBound"):
            c.op(name, sorted_inputs=np.array([[0, 0, 1, 4], [1, 3, 3, 3]], dtype), values=values)
        c.op("HistogramFixedWidth", values=values, value_range=np.array([0, 4], dtype), nbins=4)
        for weights in (c.random(0, dtype), c.random((2, 5), dtype)):
            bins = c.random((2, 5), "int32", 0, 6)
            c.op("Bincount", arr=bins, size=4, weights=weights)
            c.op("DenseBincount", input=bins, size=4, weights=weights)
    edges = [np.nan, np.inf, -np.inf, -0.0]
    c.op("Bucketize", input=edges, boundaries=[0.0, 1.0])
    c.op("Bucketize", input=edges, boundaries=[1.0, 0.0], refused=True)
    for name in ("LowerBound", "UpperBound"):
        c.op(name, sorted_inputs=[[0.0, 1.0]], values=[edges], out_type="int64")
        c.op(name, sorted_inputs=c.random((1, 0)), values=[edges])
        c.op(name, sorted_inputs=[[0.0], [1.0]], values=[edges], refused=True)
    c.op("DenseBincount", input=[1, 1, 3], size=5, weights=c.random(0), binary_output=True)
    c.op("DenseBincount", input=[1, -1], size=5, weights=c.random(0), refused=True)
    c.op("Bincount", arr=[1], size=-1, weights=c.random(0), refused=True)
    c.op("HistogramFixedWidth", values=edges[1:], value_range=[0.0, 1.0], nbins=3)
    c.op("HistogramFixedWidth", values=edges, value_range=[0.0, 1.0], nbins=3, refused=True)
    c.op("HistogramFixedWidth", values=[1.0], value_range=[1.0, 1.0], nbins=3, refused=True)
