"""Parsing tf.Example and tf.SequenceExample."""

from typing import Any

import numpy as np
import tensorflow as tf

from .recorder import Cases

KINDS = {"f": "float_list", "i": "int64_list", "s": "bytes_list"}


def feature(key: str, values: Any) -> Any:
    return tf.train.Feature(**({} if values is None else {KINDS[key[0]]: {"value": values}}))


def example(lists: Any = None, **context: Any) -> Any:
    message = tf.train.SequenceExample()
    for key, values in context.items():
        message.context.feature[key].CopyFrom(feature(key, values))
    for key, steps in (lists or {}).items():
        message.feature_lists.feature_list[key].feature.extend(feature(key, s) for s in steps)
    return message.SerializeToString(deterministic=True)


def examples(c: Cases) -> None:
    full = example(f=[1.5, 2], i=[-1, 300, 5, 6], s=[b"a"], s2=[b"x", b""], i2=[4])
    batch = [full, example(s=[b"b"], f=None, i2=[]), example(s=[b""], i=[1, 2]) + example(s=[b"c"])]
    batch.append(full + example(f=None, i=None, s2=None))
    dense = {
        "dense_keys": ["f", "i", "s"],
        "dense_defaults": [[8.0, 9.0], np.int64(-7), np.array([], object)],
        "dense_shapes": [[2], [None, 2], []],
        "sparse_keys": ["s2"],
        "sparse_types": [tf.string],
    }
    ragged = {"ragged_keys": ["i2"], "ragged_value_types": [tf.int64], "num_sparse": 1}
    second = dense | ragged | {"ragged_split_types": [tf.int32], "names": []}
    for serialized in (batch, full, []):
        c.op("ParseExampleV2", serialized=serialized, **second)
    c.op("ParseExample", serialized=batch, names=[], **dense)
    for serialized in batch:
        c.op("ParseSingleExample", serialized=serialized, num_sparse=1, **dense)
    wrong = [b"", full[:-1], example(s=[]), example(s=[b""], f=[1]), example(s=[b""], i=[1])]
    for serialized in wrong:
        c.op("ParseExampleV2", serialized=[serialized], **second, refused=True)
    c.op("ParseExampleV2", serialized=batch, **second | {"sparse_types": [tf.int64]}, refused=True)


def sequences(c: Cases) -> None:
    lists = {"f": [[1, 2], [3, 4]], "s": [[b"a"], [], [b"b", b"c"]], "i": [[1], None, [2, 3]]}
    batch = [example(lists, i=[4], s=[b"x", b"y"]), example({"s": [[b"d"]]})]
    shared = {
        "context_dense_keys": ["i"],
        "context_dense_defaults": [np.int64(3)],
        "context_dense_shapes": [[]],
        "context_sparse_keys": ["s"],
        "context_sparse_types": [tf.string],
        "feature_list_dense_keys": ["f"],
        "feature_list_dense_types": [tf.float32],
        "feature_list_dense_shapes": [[2]],
        "feature_list_sparse_keys": ["s"],
        "feature_list_sparse_types": [tf.string],
    }
    optional = {"feature_list_dense_missing_assumed_empty": ["f"]}
    for serialized in batch:
        c.op(
            "ParseSingleSequenceExample", serialized=serialized, debug_name="", **shared, **optional
        )
    shared |= {"Ncontext_sparse": 1, "Nfeature_list_sparse": 1, "Nfeature_list_dense": 1}
    shared |= {"debug_name": []}
    c.op("ParseSequenceExample", serialized=batch, Ncontext_dense=1, **shared, **optional)
    for part, key, kind in (("context", "f", tf.float32), ("feature_list", "i", tf.int64)):
        shared[f"{part}_ragged_keys"] = [key]
        shared[f"{part}_ragged_value_types"] = [kind]
        shared[f"{part}_ragged_split_types"] = [tf.int64]
    for serialized, may_lack in ((batch, True), (batch, False)):
        c.op(
            "ParseSequenceExampleV2",
            serialized=serialized,
            refused=not may_lack,
            feature_list_dense_missing_assumed_empty=[may_lack],
            **shared,
        )
    # Some results for a single example are left uninitialized, and this reads none of them.
    specs = {"i": tf.io.RaggedFeature(tf.int64), "s": tf.io.VarLenFeature(tf.string)}
    c.graph(lambda text: tf.io.parse_single_sequence_example(text, specs, specs), batch[0])


def cases(c: Cases) -> None:
    examples(c)
    sequences(c)
