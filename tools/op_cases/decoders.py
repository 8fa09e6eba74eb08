"""CTC beam search, and the distance between labellings."""

import numpy as np
import tensorflow as tf

from .recorder import Cases


def cases(c: Cases) -> None:
    op = "CTCBeamSearchDecoder"
    for width, paths, merges in ((1, 1, True), (3, 3, False), (4, 2, True), (100, 5, False)):
        attrs = {"beam_width": width, "top_paths": paths, "merge_repeated": merges}
        c.op(op, inputs=c.random((14, 3, 4)) * 3, sequence_length=[14, 3, 9], **attrs)
    one = {"beam_width": 5, "top_paths": 1}
    # TensorFlow adds probabilities in single precision whatever their type.
    c.op(op, inputs=c.random((6, 2, 9), "float64"), sequence_length=[0, 6], tolerance=1e-6, **one)
    c.op(op, inputs=c.random((2, 1, 1)), sequence_length=[2], **one)
    c.op(op, inputs=c.random((2, 1, 3)), sequence_length=[3], refused=True, **one)
    c.op(
        op, inputs=c.random((2, 1, 3)), sequence_length=[1], beam_width=9, top_paths=4, refused=True
    )
    said, truth = (
        np.int64([[1, 2, 3, 4], [0] * 4, [5, 0, 0, 0], [0] * 4]),
        np.int64([[2, 3, 5], [1, 1, 0], [0] * 3]),
    )
    for is_relative in (False, True):
        c.graph(
            lambda *x, flag=is_relative: tf.edit_distance(*map(tf.sparse.from_dense, x), flag),
            said,
            truth,
        )
