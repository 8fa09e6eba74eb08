"""Naming, reading and assigning variables of both kinds."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow as tf

from op_cases.recorder import Cases

raw = tf.raw_ops


def after(effect: Any, build: Callable[[], Any]) -> Any:
    with tf.control_dependencies([effect]):
        return build()


def handle(dtype: Any = tf.float32, name: str = "v", container: str = "") -> Any:
    return raw.VarHandleOp(dtype=dtype, shape=None, shared_name=name, container=container)


def stored(x: Any, name: str = "v", container: str = "") -> Any:
    variable = handle(x.dtype, name, container)
    return after(raw.AssignVariableOp(resource=variable, value=x), lambda: tf.identity(variable))


def read(variable: Any, dtype: Any = tf.float32) -> Any:
    return raw.ReadVariableOp(resource=variable, dtype=dtype)


def resources(c: Cases) -> None:
    def reassigned(validate: bool, x: Any, y: Any) -> Any:
        variable = stored(x)
        before = read(variable)
        assign = partial(raw.AssignVariableOp, resource=variable, value=y, validate_shape=validate)
        return before, after(after(before, assign), lambda: read(variable))

    def becomes_initialized(x: Any) -> Any:
        before = raw.VarIsInitializedOp(resource=handle())
        return before, after(before, lambda: raw.VarIsInitializedOp(resource=stored(x)))

    def told_apart(x: Any, y: Any) -> Any:
        both = tf.group(stored(x, container="a"), stored(y, container="b"))
        return after(both, lambda: [read(handle(container=name)) for name in "ab"])

    def accumulated(x: Any) -> Any:
        variable = tf.Variable(x)
        return variable.assign(variable + x)

    def without_copies(x: Any) -> Any:
        variable = stored(x)
        return after(raw.DisableCopyOnRead(resource=variable), lambda: read(variable))

    for value in (c.random((2, 3)), c.random((), "int64"), c.random(2, "string"), c.random((0, 3))):
        c.graph(lambda x: read(stored(x), x.dtype), value)
        for dtype in (tf.int32, tf.int64):
            c.graph(lambda x, t=dtype: raw.VariableShape(input=stored(x), out_type=t), value)
    c.graph(partial(reassigned, True), c.random(2), c.random(2))
    c.graph(partial(reassigned, False), c.random(2), c.random((3, 1)))
    c.graph(partial(reassigned, True), c.random(2), c.random(3), refused=True)
    c.graph(partial(reassigned, False), c.random(2), c.random(2, "int32"), refused=True)
    c.graph(becomes_initialized, 1.0, runs=2)
    c.graph(told_apart, 1.0, 2.0)
    c.graph(accumulated, c.random(3), runs=3)
    c.graph(without_copies, c.random(2))
    c.graph(lambda: read(handle()), refused=True)
    c.graph(lambda: raw.VariableShape(input=handle()), refused=True)
    c.graph(lambda x: read(stored(x), tf.int32), 1.0, refused=True)


def references(c: Cases) -> None:
    def assigned(make: Callable[..., Any], validate: bool, x: Any) -> Any:
        value = tf.compat.v1.placeholder_with_default(x, None)
        variable = make(shape=[2], dtype=x.dtype)
        return tf.identity(raw.Assign(ref=variable, value=value, validate_shape=validate))

    def becomes_initialized(x: Any) -> Any:
        variable = raw.VariableV2(shape=[], dtype=tf.float32)
        ask = partial(raw.IsVariableInitialized, ref=variable)
        before = ask()
        return before, after(after(before, lambda: raw.Assign(ref=variable, value=x)), ask)

    def shared(x: Any) -> Any:
        first, second = (raw.VariableV2(shape=[], dtype=x.dtype, shared_name="s") for _ in "ab")
        return after(raw.Assign(ref=first, value=x), lambda: tf.identity(second))

    def accumulated(x: Any) -> Any:
        variable = tf.compat.v1.Variable(x, use_resource=False)
        return tf.identity(variable.assign(variable + x))

    for make in (raw.Variable, raw.VariableV2):
        c.graph(partial(assigned, make, True), c.random(2))
        c.graph(partial(assigned, make, True), c.random(2, "string"))
        c.graph(partial(assigned, make, False), c.random((3, 2)))
        c.graph(partial(assigned, make, True), c.random(3), refused=True)
    c.graph(becomes_initialized, 1.0, runs=2)
    c.graph(shared, 4)
    c.graph(accumulated, c.random(3), runs=3)
    c.graph(lambda: -raw.VariableV2(shape=[], dtype=tf.float32), refused=True)


def cases(c: Cases) -> None:
    resources(c)
    references(c)
