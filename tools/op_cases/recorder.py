"""Runs small graphs in TensorFlow, and keeps them with its answers.

Both `Cases.op` and `Cases.graph` take:

- `tolerance`. Below 1, it replaces the relative error allowed to floating-point results (1e-5 for
  float32). From 1 up, it is the difference allowed to integers. Infinity compares no values.
- `refused`: TensorFlow must fail, and then so must floe, for the cause in tests/ops/refusals/.
- `runs`: how many successive calls to record, with state kept between them.

A file is a protobuf message that repeats a case as field 1. `Field` lists a case's own fields.
"""

from __future__ import annotations

import enum
import faulthandler
import functools
import inspect
import re
import struct
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import tensor_pb2
from tensorflow.python.framework import op_def_library, op_def_registry

v1 = tf.compat.v1

REFUSALS = (tf.errors.OpError, ValueError, TypeError)


class Field(enum.IntEnum):
    """As tests/support/op_case.c reads them."""

    LABEL = 1
    GRAPH = 2
    FEED = 3  # A TensorProto. The nth goes to the placeholder "in<n>".
    FETCH = 4
    TARGET = 5
    INITIALIZER = 6
    EXPECTED = 7  # A TensorProto for each fetch of each run.
    RUNS = 8
    TOLERANCE = 9
    REFUSED = 10
    STATEFUL = 11
    SINGLE_OP = 12  # The graph is its placeholders and one node, "op".


@dataclass
class Program:
    """A graph and how to call it."""

    graph: Any
    feeds: list[np.ndarray]
    fetches: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    initializers: list[str] = field(default_factory=list)
    is_single_op: bool = False


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode_field(number: int, value: bytes | str | int | float) -> bytes:
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def type_of(value: Any) -> Any:
    return tf.string if value.dtype.kind in "OSU" else tf.as_dtype(value.dtype)


def is_typed(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic)


def as_array(value: Any, dtype: Any = None) -> np.ndarray:
    """Python's numbers are int32 and float32 unless `dtype` says otherwise, as in TensorFlow."""
    if dtype is None and is_typed(value):
        dtype = type_of(value)
    elif dtype is None:
        dtype = tf.as_dtype(tf.make_tensor_proto(value).dtype)
    if dtype == tf.string:
        texts = np.array(value, dtype=object)
        encoded = [tf.compat.as_bytes(text) for text in texts.flat]
        return np.array(encoded, dtype=object).reshape(texts.shape)
    return np.asarray(value).astype(dtype.as_numpy_dtype)


def encode_tensor(array: np.ndarray) -> bytes:
    proto = tensor_pb2.TensorProto(
        dtype=type_of(array).as_datatype_enum, tensor_shape=tf.TensorShape(array.shape).as_proto()
    )
    if array.dtype == object:
        proto.string_val.extend(array.flat)
    else:
        proto.tensor_content = array.tobytes()
    return bytes(proto.SerializeToString())


def is_list(arg: Any) -> bool:
    return bool(arg.number_attr or arg.type_list_attr)


def infer_type_attrs(
    definition: Any, operands: dict[str, list[Any]], attrs: dict[str, Any]
) -> None:
    """An array's type counts first, then the attribute's default, then a Python value's type."""
    typed = [(arg, value) for arg in definition.input_arg for value in operands[arg.name]]
    typed = [(arg, value) for arg, value in typed if arg.type_attr]
    defaults = {attr.name: attr.default_value.type for attr in definition.attr}
    for arg, value in typed:
        if is_typed(value):
            attrs.setdefault(arg.type_attr, type_of(value))
    for arg, value in sorted(typed, key=lambda pair: type_of(as_array(pair[1])).is_integer):
        if arg.type_attr not in attrs:
            natural = type_of(as_array(value))
            default = tf.as_dtype(defaults[arg.type_attr] or natural)
            fits = default.is_integer and natural.is_integer or not np.size(value)
            attrs[arg.type_attr] = default if fits else natural
    for arg in definition.input_arg:
        values = operands[arg.name]
        if arg.number_attr:
            attrs.setdefault(arg.number_attr, len(values))
        if arg.type_list_attr:
            attrs.setdefault(arg.type_list_attr, [type_of(as_array(value)) for value in values])


def result_types(definition: Any, node: Any) -> list[Any]:
    attrs = {attr.name: attr.default_value for attr in definition.attr} | dict(node.attr)
    types = []
    for arg in definition.output_arg:
        if arg.type_list_attr:
            types += attrs[arg.type_list_attr].list.type
        else:
            count = attrs[arg.number_attr].i if arg.number_attr else 1
            types += [arg.type or attrs[arg.type_attr].type] * count
    return [tf.as_dtype(number) for number in types]


@functools.cache
def registry_names(op: str) -> dict[str, str]:
    """What the registry calls the keywords of tf.raw_ops. Only the wrapper's source says."""
    if not hasattr(tf.raw_ops, op):
        return {}
    source = inspect.getsource(getattr(tf.raw_ops, op))
    call = source.partition("_apply_op_helper(")[2].partition(")")[0]
    return {keyword: name for name, keyword in re.findall(r"(\w+)=(\w+)", call)}


def single_op(name: str, keywords: dict[str, Any]) -> Program:
    """Writes the node directly, since TensorFlow's builders would not make one that is refused."""
    definition = op_def_registry.get(name)
    if definition is None:
        raise LookupError(f"TensorFlow has no op {name}")
    names = registry_names(name)
    attrs = {names.get(key, key): value for key, value in keywords.items() if value is not None}
    operands = {}
    for arg in definition.input_arg:
        value = attrs.pop(arg.name)
        operands[arg.name] = list(value) if is_list(arg) else [value]
    infer_type_attrs(definition, operands, attrs)
    graph = v1.GraphDef(versions={"producer": tf.version.GRAPH_DEF_VERSION})
    program = Program(graph, [], targets=["op"], is_single_op=True)
    for arg in definition.input_arg:
        for i, value in enumerate(operands[arg.name]):
            listed = attrs[arg.type_list_attr][i] if arg.type_list_attr else None
            dtype = tf.as_dtype(arg.type or listed or attrs[arg.type_attr])
            placeholder = graph.node.add(name=f"in{len(program.feeds)}", op="Placeholder")
            placeholder.attr["dtype"].type = dtype.as_datatype_enum
            program.feeds.append(as_array(value, dtype))
    node = graph.node.add(name="op", op=name, input=[source.name for source in graph.node])
    kinds = {attr.name: attr.type for attr in definition.attr}
    for key, value in attrs.items():
        value = tf.make_tensor_proto(value) if kinds[key] == "tensor" else value
        value = value.tolist() if is_typed(value) else value
        node.attr[key].CopyFrom(op_def_library.value_to_attr_value(value, kinds[key], key))
    for i, dtype in enumerate(result_types(definition, node)):
        if dtype not in (tf.resource, tf.variant):
            program.fetches.append(f"op:{i}")
    return program


class RememberingGraph(tf.Graph):  # type: ignore[misc]
    """A graph that keeps the node that it last refused to add."""

    refused_node = None

    def _create_op_internal(self, op_type: str, inputs: Any, *rest: Any, **keywords: Any) -> Any:
        try:
            return super()._create_op_internal(op_type, inputs, *rest, **keywords)
        except ValueError:
            names = [tensor.name for tensor in inputs]
            attrs = keywords.get("attrs")
            self.refused_node = v1.NodeDef(name="refused", op=op_type, input=names, attr=attrs)
            raise


def traced(function: Callable[..., Any], feeds: list[np.ndarray]) -> Program:
    graph = RememberingGraph()
    with graph.as_default():
        placeholders = [v1.placeholder(type_of(x), x.shape, f"in{i}") for i, x in enumerate(feeds)]
        try:
            results = tf.nest.flatten(function(*placeholders), expand_composites=True)
        except ValueError:
            if graph.refused_node is None:
                raise
            program = Program(graph.as_graph_def(), feeds, targets=["refused"])
            program.graph.node.append(graph.refused_node)
            return program
        program = Program(None, feeds)
        for result in results:
            if isinstance(result, tf.Operation):
                program.targets.append(result.name)
            else:
                program.fetches.append(tf.convert_to_tensor(result).name)
        variables = v1.global_variables() + v1.local_variables()
        initializers = [variable.initializer for variable in variables]
        initializers += v1.get_collection(v1.GraphKeys.TABLE_INITIALIZERS)
        program.initializers = [initializer.name for initializer in initializers]
    program.graph = graph.as_graph_def()
    return program


def all_nodes(graph: Any) -> list[Any]:
    return [*graph.node, *(node for body in graph.library.function for node in body.node_def)]


def shrink(program: Program) -> None:
    """Drops the nodes that do not run, and the attributes that say nothing."""
    graph = program.graph
    inputs = {node.name: node.input for node in graph.node}
    needed = {f"in{i}" for i in range(len(program.feeds))}
    pending = program.fetches + program.targets + program.initializers
    while pending:
        name = pending.pop().lstrip("^").partition(":")[0]
        if name not in needed:
            needed.add(name)
            pending += inputs[name]
    for i in reversed(range(len(graph.node))):
        if graph.node[i].name not in needed:
            del graph.node[i]
    graph.ClearField("debug_info")
    graph.library.function.sort(key=lambda function: function.signature.name)
    for node in all_nodes(graph):
        definition = op_def_registry.get(node.op)
        idle = ["_class", "_output_shapes"]
        for attr in definition.attr if definition else []:
            if attr.HasField("default_value") and node.attr.get(attr.name) == attr.default_value:
                idle.append(attr.name)
        for name in idle:
            node.attr.pop(name, None)


def is_stateful(graph: Any) -> bool:
    definitions = (op_def_registry.get(node.op) for node in all_nodes(graph))
    return any(definition and definition.is_stateful for definition in definitions)


def run(program: Program, runs: int) -> list[np.ndarray]:
    config = v1.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    feeds = {f"in{i}:0": array for i, array in enumerate(program.feeds)}
    results: list[np.ndarray] = []
    with tf.Graph().as_default() as graph, v1.Session(config=config) as session:
        tf.import_graph_def(program.graph, name="")
        types = [graph.get_tensor_by_name(name).dtype.base_dtype for name in program.fetches]
        for initializer in program.initializers:
            session.run(initializer, feeds)
        for _ in range(runs):
            values, _ = session.run((program.fetches, program.targets), feeds)
            results += map(as_array, values, types)
    return results


class Cases:
    """The cases of one family."""

    def __init__(self, family: str) -> None:
        self.family = family
        self.generator = np.random.RandomState(zlib.crc32(family.encode()))
        self.encoded: list[bytes] = []
        # Some kernels end the process on bad operands. This shows the case that did it.
        faulthandler.enable()

    @property
    def count(self) -> int:
        return len(self.encoded)

    def encode(self) -> bytes:
        return b"".join(encode_field(1, case) for case in self.encoded)

    def random(
        self,
        shape: int | Sequence[int],
        dtype: Any = "float32",
        low: float | None = None,
        high: float | None = None,
    ) -> np.ndarray:
        """Uniform in [low, high): by default [-1, 1), or [-100, 100) for integers that reach it."""
        kind = tf.string if dtype in (str, bytes, object, "str") else tf.as_dtype(dtype)
        if kind == tf.bool:
            return np.asarray(self.generator.randint(0, 2, shape)).astype(bool)
        if kind == tf.string:
            numbers = self.random(shape, "int32", low or 0, high or 4096)
            return as_array(np.char.mod("%x", numbers), kind)
        if kind.is_integer or kind.is_quantized:
            storage = np.dtype(kind.name.removeprefix("q"))
            low = max(-100, np.iinfo(storage).min) if low is None else int(low)
            high = 100 if high is None else int(high)
            return as_array(self.generator.randint(low, high, shape, storage), kind)
        bounds = (-1 if low is None else low, 1 if high is None else high)
        values = self.generator.uniform(*bounds, shape)
        if kind.is_complex:
            return as_array(values + 1j * self.generator.uniform(*bounds, shape), kind)
        return as_array(values, kind)

    def op(self, name: str, /, **keywords: Any) -> list[np.ndarray]:
        """One op, by the keywords of tf.raw_ops. Returns TensorFlow's results."""
        # ApproximateEqual has exact results, and an attribute of this name.
        tolerance = None if name == "ApproximateEqual" else keywords.pop("tolerance", None)
        refused, runs = keywords.pop("refused", False), keywords.pop("runs", 1)
        return self.record(single_op(name, keywords), tolerance, refused, runs)

    def graph(
        self,
        function: Callable[..., Any],
        *arrays: Any,
        tolerance: float | None = None,
        refused: bool = False,
        runs: int = 1,
    ) -> list[np.ndarray]:
        """What `function` builds from a placeholder for each array, after its initializers."""
        program = traced(function, [as_array(array) for array in arrays])
        return self.record(program, tolerance, refused, runs)

    def label(self) -> str:
        """The family, and the lines of it that led here, outermost first."""
        lines = []
        frame = inspect.currentframe()
        while frame:
            if frame.f_globals["__name__"] == f"{__package__}.{self.family}":
                lines.append(str(frame.f_lineno))
            frame = frame.f_back
        return f"{self.family}:{'>'.join(reversed(lines))}"

    def record(
        self, program: Program, tolerance: float | None, refused: bool, runs: int
    ) -> list[np.ndarray]:
        shrink(program)
        try:
            results = run(program, runs)
        except REFUSALS as error:
            if not refused:
                reason = str(getattr(error, "message", error)).partition("Original stack")[0]
                raise SystemExit(f"{self.label()}: TensorFlow fails: {reason[-1200:]}") from None
            results = []
        else:
            if refused:
                raise SystemExit(f"{self.label()}: TensorFlow does not refuse this")
        return self.store(program, results, tolerance, refused, runs)

    def store(
        self,
        program: Program,
        results: list[np.ndarray],
        tolerance: float | None = None,
        refused: bool = False,
        runs: int = 1,
    ) -> list[np.ndarray]:
        """Keeps a case without running it: for kernels that TensorFlow's CPU build lacks."""
        fields: dict[Field, Iterable[bytes | str | int | float]] = {
            Field.LABEL: [self.label()],
            Field.GRAPH: [program.graph.SerializeToString(deterministic=True)],
            Field.FEED: map(encode_tensor, program.feeds),
            Field.FETCH: program.fetches,
            Field.TARGET: program.targets,
            Field.INITIALIZER: program.initializers,
            Field.EXPECTED: map(encode_tensor, results),
            Field.RUNS: [runs] * (runs != 1),
            Field.TOLERANCE: [] if tolerance is None else [float(tolerance)],
            Field.REFUSED: [1] * refused,
            Field.STATEFUL: [1] * is_stateful(program.graph),
            Field.SINGLE_OP: [1] * program.is_single_op,
        }
        parts = (encode_field(key, value) for key, values in fields.items() for value in values)
        self.encoded.append(b"".join(parts))
        return results
