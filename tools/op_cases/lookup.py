"""Lookup tables and assets. Run from the root of the repository, as the tests are."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from .recorder import Cases

ASSET = Path("tests/ops/generated/vocabulary.bin")
WORDS = ["b", "", "zz", "a"]


def call(name: str, handle: Any, after: Any = None, **operands: Any) -> Any:
    suffix = "V2" if handle.dtype == tf.resource else ""
    with tf.control_dependencies([after] if after else []):
        return getattr(tf.raw_ops, name + suffix)(table_handle=handle, **operands)


def make(kind: str, keys: Any, values: Any, **attrs: Any) -> Any:
    if "empty_key" not in attrs:
        attrs["key_dtype"] = keys.dtype
    return getattr(tf.raw_ops, kind)(value_dtype=values.dtype, **attrs)


def filled(kind: str, fill: str, keys: Any, values: Any, wanted: Any, **attrs: Any) -> Any:
    table = make(kind, keys, values, **attrs)
    done = call(fill, table, keys=keys, values=values)
    if fill == "LookupTableInsert" and table.dtype == tf.resource:
        done = call("LookupTableRemove", table, done, keys=keys[:1])
    found = call("LookupTableFind", table, done, keys=wanted, default_value=values[-1])
    return found, call("LookupTableSize", table, done)


def exported(kind: str, keys: Any, values: Any, **attrs: Any) -> Any:
    table = make(kind, keys, values, **attrs)
    types = {"Tkeys": keys.dtype, "Tvalues": values.dtype}
    done = call("LookupTableInsert", table, keys=keys, values=values)
    saved = call("LookupTableExport", table, done, **types)
    done = call("LookupTableImport", table, keys=saved[0], values=saved[1])
    return saved, call("LookupTableFind", table, done, keys=keys, default_value=values[0])


def from_file(kind: str, keys: Any, default: Any, **attrs: Any) -> Any:
    table = make(kind, keys, default)
    done = call("InitializeTableFromTextFile", table, filename=str(ASSET), **attrs)
    return call("LookupTableFind", table, done, keys=keys, default_value=default)


def cases(c: Cases) -> None:
    numbers = np.array([7, -1, 1 << 40])
    pairs = (["a", "b", "c"], numbers, WORDS)
    for kind in ("HashTable", "HashTableV2", "AnonymousHashTable"):
        c.graph(partial(filled, kind, "InitializeTable"), *pairs, runs=2)
    static = partial(filled, "HashTableV2", "LookupTableImport")
    c.graph(static, numbers, ["x", "yy", "-"], np.array([[7, 8], [-1, 0]]))
    c.graph(static, ["a", "a", "c"], np.array([1, 1, 2]), WORDS)
    c.graph(static, ["a", "a", "c"], numbers, WORDS, refused=True)
    c.graph(partial(filled, "HashTableV2", "LookupTableInsert"), *pairs, refused=True)
    for kind in ("MutableHashTable{}", "MutableHashTable{}V2", "AnonymousMutableHashTable{}"):
        c.graph(partial(filled, kind.format(""), "LookupTableInsert"), *pairs, runs=2)
        wide = partial(filled, kind.format("OfTensors"), "LookupTableInsert", value_shape=[2])
        c.graph(wide, ["a", "b", "b", "c"], c.random((4, 2)), WORDS)
    many = np.arange(50) % 40
    c.graph(
        partial(filled, "MutableHashTableV2", "LookupTableInsert"),
        many,
        c.random(50, str),
        many,
        runs=3,
    )
    for kind in ("MutableHashTable", "MutableHashTableV2"):
        c.graph(partial(exported, kind), ["a"], numbers[:1])
    for kind in ("MutableDenseHashTableV2", "AnonymousMutableDenseHashTable"):
        dense = partial(exported, kind, initial_num_buckets=4)
        words = partial(dense, empty_key="", deleted_key="-")
        c.graph(words, ["a", "bb", "a long key of text", "d", "e"], c.random(5))
        c.graph(words, ["a", ""], c.random(2), refused=True)
        vectors = partial(dense, empty_key=np.array([0, 0]), deleted_key=np.array([0, 1]))
        c.graph(partial(vectors, value_shape=[2]), c.random((6, 2), "int64"), c.random((6, 2)))

    ASSET.write_bytes(b"a,3,0.5\r\nb, 1 ,2e3\nz\rz,-9,7\r\r\nzz,4,1\r")
    missing = np.int64(-1)
    for kind in ("HashTable", "HashTableV2"):
        lines = partial(from_file, kind, key_index=-2, value_index=-1, offset=5)
        c.graph(
            lines, ["a,3,0.5", "z\rz,-9,7", "z\rz,-9,7\r", "zz,4,1", "zz,4,1\r"], missing, runs=2
        )
    columns = partial(from_file, "HashTableV2", delimiter=",")
    c.graph(partial(columns, key_index=0, value_index=1, vocab_size=2), WORDS, missing)
    c.graph(partial(columns, key_index=0, value_index=2), WORDS, 0.0)
    c.graph(partial(columns, key_index=-1, value_index=0), np.arange(4), "?")
    for attrs in ({"value_index": 1, "vocab_size": 5}, {"value_index": 3}, {"value_index": 2}):
        c.graph(partial(columns, key_index=0, **attrs), WORDS, missing, refused=True)
    c.op("ReadFile", filename=str(ASSET))
    c.op("ReadFile", filename="missing.txt", refused=True)
