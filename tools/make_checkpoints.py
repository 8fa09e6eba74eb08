"""Writes the checkpoints, messages and arrays that the tests of the file formats read.

Run it with a Python that has TensorFlow: python tools/make_checkpoints.py
Every numeric tensor counts 0, 1, 2 ... in row-major order, so the tests know what to expect.
"""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

FOLDER = Path(__file__).resolve().parent.parent / "tests" / "formats" / "data"
V1_TYPES = "float16 float32 float64 int8 int16 int32 int64 uint8 uint16 complex64 complex128 bool"
ALL_TYPES = f"{V1_TYPES} uint32 uint64 bfloat16"
WORDS = [b"", b"a\x00b", "né".encode(), b"x" * 200]


def counting(dtype: str, *shape: int) -> Any:
    return np.arange(np.prod(shape)).reshape(shape).astype(tf.as_dtype(dtype).as_numpy_dtype)


def save(is_v1: bool, name: str, rows: list[tuple[str, str, Any]]) -> None:
    keys, slices, values = zip(*rows, strict=True)
    tensors = [tf.constant(value) for value in values]
    path = str(FOLDER / name)
    if is_v1:
        tf.raw_ops.SaveSlices(
            filename=path, tensor_names=keys, shapes_and_slices=slices, data=tensors
        )
    else:
        tf.raw_ops.SaveV2(prefix=path, tensor_names=keys, shape_and_slices=slices, tensors=tensors)


def write_checkpoints() -> None:
    others = [
        ("words", "", WORDS),
        ("scalar", "", np.int64(-7)),
        ("empty", "", counting("float32", 0, 3)),
        ("large", "", counting("float32", 20, 20)),
    ]
    grid = counting("int16", 4, 200)
    first = [
        ("grid", "4 200 -:0,70", grid[:, :70]),
        ("grid", "4 200 0,1:70,130", grid[:1, 70:]),
        ("words", "4 0,1", WORDS[:1]),
    ]
    second = [("grid", "4 200 1,3:70,130", grid[1:, 70:]), ("words", "4 1,3", WORDS[1:])]
    for is_v1, name, types in [(False, "bundle", ALL_TYPES), (True, "v1", V1_TYPES)]:
        save(is_v1, name, [(dtype, "", counting(dtype, 2, 3)) for dtype in types.split()] + others)
    save(True, "v1_parts-00000-of-00002", first)
    save(True, "v1_parts-00001-of-00002", second)
    save(False, "first", first)
    save(False, "second", second)
    tf.raw_ops.MergeV2Checkpoints(
        checkpoint_prefixes=[str(FOLDER / "first"), str(FOLDER / "second")],
        destination_prefix=str(FOLDER / "bundle_parts"),
        delete_old_dirs=False,
    )


def write_messages() -> None:
    """The same graph in both forms, and tensors as TensorFlow's Python spells them."""
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 3], name="x")
        y = tf.nn.leaky_relu(x @ counting("float32", 3, 30), alpha=0.1)
        tf.squeeze(y[:, None, None], axis=[1, -2])
        tf.constant(WORDS + [b"\"'\\\n\t\r"])
    (FOLDER / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString(deterministic=True))
    (FOLDER / "graph.pbtxt").write_text(str(graph.as_graph_def()), encoding="utf-8")
    tensors = tf.compat.v1.AttrValue.ListValue()
    for dtype in ALL_TYPES.split():
        tensors.tensor.append(tf.make_tensor_proto(counting(dtype, 2, 3)))
        tensors.tensor.append(tf.make_tensor_proto(counting(dtype, 6)[5]))
    (FOLDER / "tensors.pb").write_bytes(tensors.SerializeToString())


def write_arrays() -> None:
    cube = counting("int32", 2, 3, 4)
    text = np.array([["", "né"], ["a\0b", "\U0001f600"]])
    arrays = {
        "plain": counting("float32", 20, 20),
        "fortran": np.asfortranarray(cube),
        "big_endian": counting("complex64", 2, 3).astype(">c8"),
        "half": counting("float16", 6),
        "bool": counting("bool", 6),
        "bytes": np.array(WORDS),
        "text": np.asfortranarray(text.astype(">U3")),
        "objects": np.array([b"a"], dtype=object),
    }
    for name, array in arrays.items():
        np.save(FOLDER / f"{name}.npy", array)
    with open(FOLDER / "version3.npy", "wb") as file:
        np.lib.format.write_array(file, cube, version=(3, 0))


def write_records() -> None:
    for name, compression in (("plain", ""), ("gzip", "GZIP"), ("zlib", "ZLIB")):
        with tf.io.TFRecordWriter(str(FOLDER / f"{name}.tfrecord"), compression) as writer:
            for record in (b"first", b"", b"a\0b"):
                writer.write(record)


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    write_checkpoints()
    write_messages()
    write_arrays()
    write_records()


if __name__ == "__main__":
    main()
