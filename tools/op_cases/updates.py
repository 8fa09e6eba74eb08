"""Ops that read parts of variables or change them in place."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from op_cases.recorder import Cases


def update(
    c: Cases, name: str, starts: dict[str, Any], refused: bool = False, **keywords: Any
) -> None:
    """Runs the op twice on variables with the values `starts`, and reads them after it."""
    is_resource = name.startswith("Resource") or name.endswith("VariableOp")

    def build() -> list[Any]:
        variables = [tf.compat.v1.Variable(x, use_resource=is_resource) for x in starts.values()]
        operands = [v.handle if is_resource else v for v in variables]
        result = getattr(tf.raw_ops, name)(**dict(zip(starts, operands, strict=True)), **keywords)
        with tf.control_dependencies([result]):
            values = [v.read_value() for v in variables]
        return values + ([] if isinstance(result, tf.Operation) else [tf.identity(result)])

    c.graph(build, runs=2, refused=refused)


def cases(c: Cases) -> None:
    x = c.random((3, 2))
    for prefix, handle in (("", "ref"), ("Resource", "resource")):
        for how in ("Add", "Sub"):
            name = "Assign" + how + "VariableOp" * bool(prefix)
            update(c, name, {handle: x}, value=x[::-1])
        for how in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max"):
            update(c, prefix + "Scatter" + how, {handle: x}, indices=[2, 0], updates=x[:2])
        for how in ("Update", "Add", "Sub", "Min", "Max"):
            update(c, prefix + "ScatterNd" + how, {"ref": x}, indices=[[2, 0]], updates=[0.5])
        update(c, prefix + "ScatterAdd", {handle: x}, indices=[1, 1], updates=2.0)
        update(c, prefix + "ScatterAdd", {handle: x}, True, indices=[3], updates=2.0)
        bounds = {"begin": [2], "end": [-4], "strides": [-2]}
        update(c, prefix + "StridedSliceAssign", {"ref": x}, value=x[:2], **bounds)
        typed = {"T": tf.int64} if prefix else {}
        for limit in (2, 1):
            update(c, prefix + "CountUpTo", {handle: np.int64(0)}, limit < 2, limit=limit, **typed)
    update(c, "ResourceScatterUpdate", {"resource": ["a", "b"]}, indices=[1], updates=["cd"])
    for batch_dims in (0, 1):
        picks = {"indices": [[1], [0], [1]], "batch_dims": batch_dims}
        update(c, "ResourceGather", {"resource": x}, dtype=tf.float32, **picks)
    update(c, "ResourceGather", {"resource": x}, True, indices=[3], dtype=tf.float32)
    update(c, "ResourceGatherNd", {"resource": x}, indices=[[2, 1]], dtype=tf.float32)
