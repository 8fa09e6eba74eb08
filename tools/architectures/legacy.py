"""TF1 models, and TF2 models that wrap a model which was saved before, as TF Hub's users do."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from zoo import normal

from architectures.saving import BUILDERS, checkpoint, graph, integers, module, tf1, vocabulary

ROWS, IMAGES, SERIES = normal(4, 3), normal(2, 9, 8, 3), normal(3, 5, 4)
LENGTHS = np.array([5, 2, 0], np.int32)
LINES = np.array([b"oak and fir", b"", b"elm"])


def example(trees: list[bytes], age: float, plot: int) -> bytes:
    message = tf.train.Example()
    message.features.feature["tree"].bytes_list.value.extend(trees)
    message.features.feature["share"].float_list.value.extend(normal(len(trees)) ** 2)
    message.features.feature["age"].float_list.value.append(age)
    message.features.feature["plot"].int64_list.value.append(plot)
    # A .npy file cannot hold a string that ends in NUL, so one more field comes last.
    return bytes(message.SerializeToString()) + b"\x10\x01"


EXAMPLES = np.array(
    [example([b"oak", b"yew"], 3.5, 2), example([], 40, 9), example([b"fir"], 11, 1)]
)


@graph("tables", examples=EXAMPLES)
def wide_and_deep(examples: Any) -> Any:
    column = tf1.feature_column
    tree = column.categorical_column_with_vocabulary_file(
        "tree", vocabulary("trees", "oak", "fir"), num_oov_buckets=2
    )
    age = column.numeric_column("age", default_value=0.0, normalizer_fn=lambda x: x / 10)
    ages = column.bucketized_column(age, [1, 2])
    plot = column.categorical_column_with_identity("plot", 4, 0)
    listed = column.categorical_column_with_vocabulary_list("plot", [1, 2])
    weighted = column.weighted_categorical_column(tree, "share")
    wide = [tree, ages, weighted, column.crossed_column([ages, "tree"], 20)]
    deep = [
        age,
        column.embedding_column(weighted, 3, max_norm=0.5),
        column.embedding_column(column.categorical_column_with_hash_bucket("tree", 9), 2),
        *map(column.indicator_column, (weighted, listed)),
        *column.shared_embedding_columns([plot], 2),
    ]
    features = tf1.parse_example(examples, column.make_parse_example_spec(wide + deep))
    with tf1.variable_scope("model", partitioner=tf1.fixed_size_partitioner(2)):
        logits = tf1.layers.dense(column.input_layer(features, deep), 3)
        logits += column.linear_model(features, wide, 3)
    tf1.train.get_or_create_global_step()
    return tf.nn.softmax(logits), tf.as_string(tf.argmax(logits, 1))


@graph(x=SERIES, lengths=LENGTHS)
def dynamic_recurrences(x: Any, lengths: Any) -> Any:
    tf1.get_variable_scope().set_use_resource(True)
    cells = tf1.nn.rnn_cell
    forward = cells.MultiRNNCell(
        [cells.LSTMCell(4, True, 1.0, num_proj=4), cells.ResidualWrapper(cells.GRUCell(4))]
    )
    backward = cells.DropoutWrapper(cells.BasicLSTMCell(3), tf1.placeholder_with_default(1.0, ()))
    return (
        tf1.nn.bidirectional_dynamic_rnn(forward, backward, x, lengths, dtype=tf.float32),
        tf1.nn.static_rnn(cells.BasicRNNCell(2), tf.unstack(x, axis=1), None, tf.float32, lengths),
    )


@checkpoint("model.ckpt.meta", tokens=integers(9, 3, 5), lengths=np.array([5, 2, 1], np.int32))
def sequence_to_sequence(tokens: Any, lengths: Any) -> Any:
    table, cells = tf1.get_variable("table", (9, 4)), tf1.nn.rnn_cell
    memory, state = tf1.nn.dynamic_rnn(
        cells.GRUCell(4), tf.gather(table, tokens), lengths, dtype=tf.float32
    )

    def advance(time: Any, output: Any, carried: Any, _: Any) -> Any:
        query = state if output is None else output
        scores = (
            tf.einsum("bd,btd->bt", query, memory) + tf.sequence_mask(lengths, 5, tf.float32) * 9
        )
        context = tf.einsum("bt,btd->bd", tf.nn.softmax(scores), memory)
        token = tf.argmax(tf.matmul(context, table, transpose_b=True), 1)
        following = tf1.cond(time > 3, lambda: context, lambda: tf.gather(table, token))
        return time > lengths, following, state if carried is None else carried, output, None

    outputs = tf1.nn.raw_rnn(cells.GRUCell(4), advance, scope="decoder")[0].stack()
    tf1.train.AdamOptimizer().minimize(tf.reduce_sum(outputs))
    return outputs


def slim_network(x: Any, training: Any) -> Any:
    for fused in (True, False):
        x = tf1.layers.conv2d(x, 4, 3, padding="same", use_bias=False)
        x = tf1.layers.batch_normalization(
            x,
            training=training,
            fused=fused,
            moving_mean_initializer=tf1.random_normal_initializer(),
        )
        x = tf1.layers.dropout(tf.nn.relu6(x), training=training)
    y = tf1.layers.dense(tf1.layers.flatten(tf.nn.lrn(x)), 3)
    with tf.control_dependencies(tf1.get_collection(tf1.GraphKeys.UPDATE_OPS)):
        tf1.train.RMSPropOptimizer(0.1).minimize(tf.reduce_sum(y))
    tf1.summary.histogram("y", y)
    return y


@checkpoint("model.ckpt.meta", x=IMAGES)
def training_switch_with_default(x: Any) -> Any:
    return slim_network(x, tf1.placeholder_with_default(False, (), "is_training"))


@checkpoint("graph.pbtxt", x=IMAGES, is_training=np.array(False))
def training_switch_that_is_fed(x: Any, is_training: Any) -> Any:
    return slim_network(x, is_training)


@checkpoint("graph.pbtxt", x=IMAGES)
def training_switch_in_a_variable(x: Any) -> Any:
    return slim_network(x, tf1.Variable(False, False).value())


@checkpoint("graph.pbtxt", x=integers(10, 5))
def partitions_without_a_saver(x: Any) -> Any:
    results: list[Any] = []
    for is_resource, axis in ((False, 0), (True, 0), (False, 1)):
        parts = tf1.fixed_size_partitioner(3, axis)
        table = tf1.get_variable(
            f"a/t{len(results)}", (10, 4), partitioner=parts, use_resource=is_resource
        )
        results.append(tf.gather(table, x) if axis else tf1.nn.embedding_lookup(table, x))
    return results


@checkpoint("model.ckpt.meta", x=ROWS)
def input_pipeline_as_default(x: Any) -> Any:
    batch = tf1.train.batch([tf.random.normal([3])], 4)
    weight = tf1.get_variable("weight", (3, 2))
    average = tf1.train.ExponentialMovingAverage(0.9)
    average.apply([weight])
    tf1.metrics.mean(batch @ weight)
    return x @ average.average(weight)


@graph(x=ROWS)
def v1_loops_and_cases(x: Any) -> Any:
    gain = tf1.get_variable("gain", 3)

    def pick(row: Any) -> Any:
        choices = [
            (row[0] > 0.5, lambda: row * gain),
            (row[0] < -0.5, lambda: tf.scan(tf.add, row)),
        ]
        return tf.case(choices, lambda: tf.ones(3), exclusive=True)

    looped = tf.scan(lambda total, row: tf.tanh(total * gain + row), x)
    return tf.map_fn(pick, x), looped


@graph("tables", x=LINES)
def text_module(x: Any) -> Any:
    from tensorflow.python.ops import lookup_ops

    file = vocabulary("module", "oak", "fir", "and")
    words = tf1.string_split(tf.strings.regex_replace(x, r"\pP", ""))
    ids = lookup_ops.index_table_from_file(file, 2).lookup(words)
    ids = tf.sparse.fill_empty_rows(ids, 0)[0]
    vectors = tf1.nn.embedding_lookup_sparse(
        tf1.get_variable("rows", (5, 3), use_resource=True), ids, None, combiner="sqrtn"
    )
    return vectors, lookup_ops.index_to_string_table_from_file(file).lookup(tf.argmax(vectors, 1))


def wrap(name: str, *features: str, **inputs: np.ndarray) -> None:
    def body(root: Any) -> Any:
        root.folder = tempfile.TemporaryDirectory()
        BUILDERS[name](Path(root.folder.name))
        root.inner = tf.saved_model.load(f"{root.folder.name}/model")
        return lambda *x: root.inner.signatures["serving_default"](
            **dict(zip(inputs, x, strict=True))
        )

    body.__name__ = f"wrapped_{name}"
    module(*features, **inputs)(body)


wrap("text_module", "tables", x=LINES)
wrap("dynamic_recurrences", x=SERIES, lengths=LENGTHS)
wrap("signatures_that_share", "tables", x=LINES)
