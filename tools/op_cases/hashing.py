"""Hashes of strings, and crosses of features."""

import numpy as np
import tensorflow as tf

from .recorder import Cases


def cases(c: Cases) -> None:
    texts = [c.generator.bytes(size) for size in [*range(70), 127, 128, 129, 192, 500]]
    c.op("StringToHashBucketFast", input=texts, num_buckets=(1 << 63) - 1)
    c.op("StringToHashBucket", string_tensor=texts[:26], num_buckets=(1 << 63) - 1)
    c.op("StringToHashBucketStrong", input=texts[:26], num_buckets=1000003, key=[-5, 1 << 50])
    c.op("StringToHashBucketStrong", input="a", num_buckets=3, key=[1], refused=True)
    for data in (c.random((2, 3)), c.random(3, str), c.random((2, 2), str)):
        c.op("Fingerprint", data=data, method="farmhash64")
    c.op("Fingerprint", data=[1], method="md5", refused=True)
    for dense in ([], [c.random((3, 2), str), c.random((3, 1), "int64")]):
        features = {
            "indices": [[[0, 0], [0, 1], [2, 0]], [[0, 0], [1, 0], [2, 0], [2, 1]]],
            "values": [["a", "bb", ""], np.array([5, -6, 1 << 40, 8])],
            "shapes": [[3, 2], [3, 2]],
            "dense_inputs": dense,
        }
        c.op("SparseCrossV2", sep="-", **features)
        for buckets, kind in ((0, tf.string), (0, tf.int64), (100, tf.int64)):
            c.op(
                "SparseCross",
                hashed_output=kind == tf.int64,
                num_buckets=buckets,
                hash_key=0xDECAFCAFFE,
                out_type=kind,
                internal_type=tf.int64,
                **features,
            )
        for buckets, strong in ((0, False), (1000, True)):
            # TensorFlow crashes on the strong hash of a dense integer.
            features["dense_inputs"] = dense[:1] if strong else dense
            c.op(
                "SparseCrossHashed",
                num_buckets=buckets,
                strong_hash=strong,
                salt=[3, 4],
                **features,
            )
    c.op("SparseCrossV2", sep="-", **features | {"shapes": [[3, 2], [4, 2]]}, refused=True)
    words = tf.compat.v1.ragged.constant_value([[b"a", b"bb"], [], [b"c"]], object)
    for cross in (
        tf.ragged.cross,
        tf.ragged.cross_hashed,
        lambda x: tf.ragged.cross_hashed(x, 9, 4),
    ):
        c.graph(
            lambda x, cross=cross: cross([x, words, tf.sparse.from_dense(x + 1), words]),
            np.int64([[1, -1], [2, 3], [-4, 5]]),
        )
    unordered = tf.compat.v1.SparseTensorValue([[1, 0], [0, 0], [2, 0]], ["x", "y", "z"], [3, 1])
    c.graph(
        lambda x: tf.ragged.cross([x, tf.SparseTensor.from_value(unordered)]), [["a"], ["b"], ["c"]]
    )
