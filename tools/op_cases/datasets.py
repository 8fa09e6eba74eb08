"""tf.data pipelines that end in a tensor."""

from typing import Any

import numpy as np
import tensorflow as tf

from .recorder import Cases

Dataset = tf.data.Dataset


def whole(dataset: Any) -> Any:
    return dataset.batch(99).get_single_element()


def oldest_batch(x: Any) -> Any:
    rows = tf.data.experimental.to_variant(Dataset.from_tensor_slices(x))
    structure = {"output_types": [x.dtype], "output_shapes": [[None, 2]]}
    batches = tf.raw_ops.BatchDataset(input_dataset=rows, batch_size=9, **structure)
    return tf.raw_ops.DatasetToSingleElement(dataset=batches, **structure)


def looked_up(wanted: Any, keys: Any) -> Any:
    pairs = Dataset.zip(Dataset.from_tensor_slices(keys), Dataset.range(9))
    table = tf.raw_ops.HashTableV2(key_dtype=tf.string, value_dtype=tf.int64)
    dataset = tf.data.experimental.to_variant(pairs)
    done = tf.raw_ops.InitializeTableFromDataset(table_handle=table, dataset=dataset)
    with tf.control_dependencies([done]):
        missing = np.int64(-1)
        return tf.raw_ops.LookupTableFindV2(table_handle=table, keys=wanted, default_value=missing)


def cases(c: Cases) -> None:
    rows, x, words = Dataset.from_tensor_slices, c.random((5, 2)), c.random(5, "str")
    c.graph(lambda x, w: whole(rows((x, w)).map(lambda a, b: (b, a * x[0]))), x, words)
    c.graph(lambda x: whole(rows(x).map(lambda a: a - x, 2).prefetch(1).take(3)), x)
    c.graph(lambda x: whole(rows(x).filter(lambda a: a[0] > x[1, 1]).take(-1)), x)
    c.graph(lambda x, w: whole(Dataset.zip(rows(x), Dataset.from_tensors(w))), x, words)
    c.graph(lambda x: whole(rows(x).batch(2, True).with_options(tf.data.Options())), x)
    c.graph(
        lambda x: rows(x).batch(2).reduce((0, x[0]), lambda s, a: (s[0] + 1, s[1] * a[-1] + x[1])),
        x,
    )
    c.graph(lambda x: rows(x).reduce(7.0, lambda s, a: s + a), np.float32([]))
    c.graph(oldest_batch, x)
    c.graph(lambda stop: whole(Dataset.range(7, stop, -3, output_type=tf.float32)), np.int64(-2))
    c.graph(lambda step: whole(Dataset.range(0, 4, step)), np.int64(0), refused=True)
    c.graph(looked_up, ["b", "z"], ["a", "b", ""], runs=2)
    c.graph(looked_up, ["b"], ["b", "b"], refused=True)
    c.graph(lambda x: whole(rows(x).batch(2)), x, refused=True)
    c.graph(lambda x: rows(x).get_single_element(), x, refused=True)
