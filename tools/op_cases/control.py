"""Identities, calls, and both kinds of control flow."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import attr_value_pb2
from tensorflow.python.framework import function as old_functions
from tensorflow.python.ops import control_flow_v2_toggles

from op_cases.recorder import Cases, single_op

v1 = tf.compat.v1
raw = tf.raw_ops


@contextlib.contextmanager
def tf1_control_flow() -> Iterator[None]:
    control_flow_v2_toggles.disable_control_flow_v2()
    yield
    control_flow_v2_toggles.enable_control_flow_v2()


def old_placeholder(c: Cases) -> None:
    """TensorFlow has the op only in graphs from before version 23."""
    program = single_op("Identity", {"input": c.random(2)})
    program.graph.versions.producer = 22
    program.graph.node[0].op = "PlaceholderV2"
    program.graph.node[0].attr["shape"].shape.unknown_rank = True
    c.record(program, tolerance=None, refused=False, runs=1)


def identities(c: Cases) -> None:
    values = [c.random((2, 3)), c.random((), "int64"), c.random((0, 2)), c.random(3, "string")]
    for value in values:
        for op in ("Identity", "StopGradient", "PreventGradient", "GuaranteeConst"):
            c.op(op, input=value)
        c.op("DebugGradientIdentity", input=value)
        c.op("DeepCopy", x=value)
        c.op("PlaceholderWithDefault", input=value, dtype=None, shape=value.shape)
        c.op("Const", value=value, dtype=tf.string if value.dtype == object else value.dtype)
    c.op("Snapshot", input=values[0])
    c.op("IdentityN", input=values)
    c.op("HostConst", value=values[0], dtype=tf.float32)
    c.op("Const", value=values[0], dtype=tf.int32, refused=True)
    c.op("NoOp")
    old_placeholder(c)
    c.op("Placeholder", dtype=tf.float32, refused=True)
    c.graph(lambda: tf.constant([1.0, 2.0], shape=[2]) + tf.constant(7.0, shape=[3, 2]))
    for condition in (0, 2, 0.0, np.nan, False, True, "", "0", [0], np.zeros((2, 0))):
        c.op("ToBool", input=condition)


def switches(c: Cases) -> None:
    def merged(x: Any, predicate: Any) -> Any:
        if_false, if_true = raw.Switch(data=x, pred=predicate)
        return raw.Merge(inputs=[-if_false, if_true + if_true])

    def dead_through_control(x: Any, predicate: Any) -> Any:
        if_false, if_true = raw.Switch(data=x, pred=predicate)
        with tf.control_dependencies([tf.identity(if_true)]):
            constant = tf.constant(5.0)
        return raw.Merge(inputs=[constant, if_false])

    def triggered(x: Any, predicate: Any) -> Any:
        with tf.control_dependencies([tf.identity(raw.Switch(data=x, pred=predicate)[1])]):
            trigger = raw.ControlTrigger()
        with tf.control_dependencies([trigger]):
            return tf.identity(x)

    def many_ways(x: Any, index: Any) -> Any:
        attrs = {"num_outs": attr_value_pb2.AttrValue(i=3), "T": attr_value_pb2.AttrValue(type=1)}
        ways = v1.get_default_graph().create_op("_SwitchN", [x, index], name="ways", attrs=attrs)
        return raw.Merge(inputs=[way + float(i) for i, way in enumerate(ways.outputs)])

    for function, predicate in itertools.product((merged, dead_through_control, triggered), (0, 1)):
        c.graph(function, 3.0, bool(predicate))
    for index in (-1, 0, 1, 2, 3):
        c.graph(many_ways, c.random(2), index)
    c.graph(lambda x, p: raw.Switch(data=x, pred=p)[1], "text", True)
    c.graph(lambda x, p: raw.Switch(data=x, pred=p)[0], 1.0, True, refused=True)
    c.op("Switch", data=1.0, pred=[True, False], refused=True)
    c.op("Merge", inputs=[c.random(2)])


def references(c: Cases) -> None:
    def assigned_in_a_branch(x: Any, predicate: Any) -> Any:
        variable = raw.VariableV2(shape=[], dtype=tf.float32)
        with tf.control_dependencies([raw.Assign(ref=variable, value=x)]):
            if_false, if_true = raw.RefSwitch(data=raw.RefIdentity(input=variable), pred=predicate)
        branches = [if_false, raw.Assign(ref=if_true, value=-x)]
        return tf.identity(raw.RefMerge(inputs=branches)[0])

    def carried_round_a_loop(count: Any) -> Any:
        variable = raw.Assign(ref=raw.VariableV2(shape=[], dtype=tf.int32), value=0)
        entered = raw.RefEnter(data=variable, frame_name="loop")
        bound, one = (raw.Enter(data=x, frame_name="loop", is_constant=True) for x in (count, 1))
        merged = raw.RefMerge(inputs=[entered, entered])[0]
        done, going = raw.RefSwitch(data=merged, pred=raw.LoopCond(input=merged < bound))
        following = raw.RefNextIteration(data=raw.Assign(ref=going, value=going + one))
        merged.op._update_input(1, following)
        return tf.identity(raw.RefExit(data=done))

    for predicate in (False, True):
        c.graph(assigned_in_a_branch, 2.0, predicate)
    for count in (0, 4):
        c.graph(carried_round_a_loop, count)


def nested_branches(x: Any, outer: Any, inner: Any) -> Any:
    def taken() -> Any:
        return tf.cond(inner, lambda: (x + 1.0, tf.constant("a")), lambda: (x * x, "b"))

    return tf.cond(outer, taken, lambda: (-x, tf.constant("c")))


def chosen(x: Any, index: Any) -> Any:
    return tf.switch_case(index, [lambda: x + 1.0, lambda: x * 2.0, lambda: tf.zeros_like(x)])


def power(x: Any, count: Any) -> Any:
    return tf.while_loop(lambda i, _: i < count, lambda i, y: (i + 1, y * x), (0, x))


def nested_loops(count: Any) -> Any:
    def outer(i: Any, total: Any) -> Any:
        inner = tf.while_loop(lambda j, _: j < i, lambda j, t: (j + 1, t + i * j), (0, total))
        return i + 1, inner[1]

    return tf.while_loop(lambda i, _: i < count, outer, (0, 0))


def branch_in_loop(count: Any) -> Any:
    def body(i: Any, total: Any) -> Any:
        return i + 1, tf.cond(i < 2, lambda: total + 100, lambda: total * 2)

    return tf.while_loop(lambda i, _: i < count, body, (0, 1))


def loop_in_branch(x: Any, count: Any, predicate: Any) -> Any:
    return tf.cond(predicate, lambda: power(x, count)[1], lambda: -x)


def growing(x: Any) -> Any:
    return tf.while_loop(
        lambda i, _: i < 3,
        lambda i, y: (i + 1, tf.concat([y, y + 1.0], 0)),
        (0, x),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape([None])),
    )


def swapping(a: Any, b: Any) -> Any:
    return tf.while_loop(lambda i, *_: i < 5, lambda i, x, y: (i + 1, y, x + y), (0, a, b))


def with_effects(structure: Callable[[Callable[[], Any]], Any]) -> Callable[[], Any]:
    def build() -> Any:
        counter = tf.Variable(0)

        def count() -> Any:
            with tf.control_dependencies([counter.assign(counter + 1)]):
                return counter.read_value()

        return structure(count)

    return build


def step(count: Callable[[], Any]) -> Callable[[Any, Any], Any]:
    def body(i: Any, previous: Any) -> Any:
        with tf.control_dependencies([previous]):
            return i + 1, count()

    return body


def structured(c: Cases) -> None:
    for outer, inner in itertools.product((False, True), repeat=2):
        c.graph(nested_branches, c.random(3), outer, inner)
    for index in (-1, 0, 1, 2, 7):
        c.graph(chosen, c.random(2), index)
    for count in (0, 1, 25):
        c.graph(power, c.random(3, low=0.9, high=1.1), count)
        c.graph(nested_loops, count)
        c.graph(branch_in_loop, count)
    for count, predicate in itertools.product((0, 3), (False, True)):
        c.graph(loop_in_branch, c.random(2), count, predicate)
    c.graph(growing, c.random(1))
    c.graph(swapping, c.random(4), c.random(4))
    structures: list[Callable[[Callable[[], Any]], Any]] = [
        lambda count: tf.cond(tf.constant(True), count, lambda: -count()),
        lambda count: tf.switch_case(tf.constant(1), [lambda: -count(), count]),
        lambda count: tf.while_loop(lambda i, _: i < 3, step(count), (0, 0)),
    ]
    for structure in structures:
        c.graph(with_effects(structure), runs=3)


def calls(c: Cases) -> None:
    def direct(x: Any) -> Any:
        return old_functions.Defun(tf.float32, func_name="twice")(lambda y: (y + y, y))(x)

    def truth_of(condition: Any) -> Any:
        then, otherwise = (tf.function(lambda k=k: tf.constant(k)) for k in (1, 2))
        return raw.StatelessIf(
            cond=condition,
            input=[],
            Tout=[tf.int32],
            then_branch=then.get_concrete_function(),
            else_branch=otherwise.get_concrete_function(),
        )

    inner = tf.function(lambda x, y: (y, x * y, x))
    c.graph(tf.function(lambda x, y: inner(*inner(x, y)[:2])), c.random(3), c.random(3))
    c.graph(direct, c.random(2))
    c.graph(with_effects(lambda count: tf.function(lambda: (count(), count()))()), runs=2)
    for condition in (0, 3, 0.0, "", "no", [0], np.zeros(0)):
        c.graph(truth_of, condition)


def cases(c: Cases) -> None:
    identities(c)
    switches(c)
    references(c)
    with tf1_control_flow():
        structured(c)
    structured(c)
    calls(c)
    batched = tf.nondifferentiable_batch_function(1, 8, 10, autograph=False)
    c.graph(lambda x, y: batched(lambda x: x * y)(x), c.random((2, 3)), c.random(3))
