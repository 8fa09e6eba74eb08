"""CTC beam search."""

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
