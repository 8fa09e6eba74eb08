"""Matrix products, Einsum, recurrent cells and linear algebra."""

from __future__ import annotations

import itertools

import numpy as np
import tensorflow as tf

from op_cases.recorder import Cases

FLAGS = list(itertools.product((False, True), repeat=2))
SIZES = dict(zip("abcdeij", (2, 3, 4, 5, 2, 3, 3), strict=True))
EQUATIONS = [
    "abc,cde->abde",
    "aecd,abcd->acbe",
    "acbe,aecd->abcd",
    "abcd,cde->abe",
    "ab,bc->ca",
    "ba,cb->ac",
    "ab,ab->ab",
    "ab,ab->",
    "a,b->ab",
    "ab,cd->ac",
    "abc,adc->bda",
    "abc,cbd->ad",
    "iij,j->i",
    "ab,b->aa",
    ",a->a",
    "ab->ba",
    "abc->ca",
    "abc->",
    "ii->i",
    "ii->",
    "i->ii",
    "iji->j",
    "->",
    "bca,dca->abd",
]


def matrices(c: Cases) -> None:
    for a, b in FLAGS:
        for dtype in ("float32", "int32"):
            left, right = c.random((3, 5), dtype), c.random((5, 4), dtype)
            left, right = left.T if a else left, right.T if b else right
            c.op("MatMul", a=left, b=right, transpose_a=a, transpose_b=b)
        for dtype in ("float32", "complex64"):
            x, y = c.random((2, 1, 3, 3), dtype), c.random((3, 3, 3), dtype)
            c.op("BatchMatMulV2", x=x, y=y, adj_x=a, adj_y=b)
    for dtype in ("float16", "bfloat16", "float64", "int64", "complex128"):
        c.op("MatMul", a=c.random((2, 3), dtype, 0), b=c.random((3, 2), dtype, 0))
    c.op("MatMul", a=c.random((2, 0)), b=c.random((0, 3)))
    c.op("MatMul", a=c.random((0, 2)), b=c.random((2, 3)))
    c.op("MatMul", a=c.random((2, 3)), b=c.random((2, 3)), refused=True)
    c.op("MatMul", a=c.random(3), b=c.random((3, 1)), refused=True)
    for x_shape, y_shape in [
        ((2, 3, 4), (4, 5)),
        ((3, 4), (2, 4, 5)),
        ((2, 3, 2, 4), (3, 4, 2)),
        ((2, 1, 4), (2, 4, 1)),
        ((2, 3, 1), (2, 1, 3)),
        ((2, 3, 0), (2, 0, 3)),
        ((2, 3, 4), (2, 4, 1)),
    ]:
        c.op("BatchMatMulV2", x=c.random(x_shape), y=c.random(y_shape))
    c.op("BatchMatMul", x=c.random((2, 4, 3)), y=c.random((2, 4, 5)), adj_x=True)
    c.op("BatchMatMul", x=c.random((2, 3, 4)), y=c.random((1, 4, 5)), refused=True)
    c.op("BatchMatMulV2", x=c.random((2, 3, 4)), y=c.random((3, 4, 5)), refused=True)
    x, y = c.random((2, 3, 4), "int8"), c.random((4, 2), "int8")
    c.op("BatchMatMulV3", x=x, y=y, Tout=np.int32)
    for tail in ([], ["Relu"], ["Relu6"], ["Elu"], ["LeakyRelu"]):
        operands = {"a": c.random((3, 4)) * 9, "b": c.random((4, 5)), "args": [c.random(5)]}
        c.op("_FusedMatMul", **operands, fused_ops=["BiasAdd", *tail])
    c.op("_FusedMatMul", **operands, fused_ops=["BiasAdd", "Cos"], refused=True)


def einsum(c: Cases) -> None:
    for equation in EQUATIONS:
        terms = equation.partition("->")[0].split(",")
        inputs = [c.random([SIZES[label] for label in term]) for term in terms]
        c.op("Einsum", inputs=inputs, equation=equation)
    examples: list[tuple[str, list[tuple[int, ...]], bool]] = [
        ("...ab,...bc->...ac", [(2, 1, 2, 3), (3, 3, 2)], False),
        ("a...b,b->...a", [(2, 3, 2, 4), (4,)], False),
        ("...a->...", [(2, 3)], False),
        ("ab,bc->ac", [(2, 0), (0, 3)], False),
        ("ab,bc->ac", [(2, 3), (1, 3)], True),
        ("ab->c", [(2, 3)], True),
        ("abc->a", [(2, 3)], True),
        ("...a->a", [(2, 3)], True),
        ("ab", [(2, 3)], True),
    ]
    for equation, shapes, refused in examples:
        c.op("Einsum", inputs=list(map(c.random, shapes)), equation=equation, refused=refused)
    for dtype in ("int32", "float64", "complex64"):
        inputs = [c.random((2, 3, 2), dtype), c.random((4, 3), dtype)]
        c.op("Einsum", inputs=inputs, equation="abc,db->da")


def recurrent(c: Cases) -> None:
    cells = 5
    shapes: dict[str, tuple[int, ...]]
    shapes = {"cs_prev": (2, cells), "h_prev": (2, cells), "w": (3 + cells, 4 * cells)}
    shapes |= {"wci": (cells,), "wcf": (cells,), "wco": (cells,), "b": (4 * cells,)}
    lstm = {name: c.random(shape) for name, shape in shapes.items()}
    for attrs in ({}, {"use_peephole": True, "cell_clip": 0.4}):
        c.op("LSTMBlockCell", x=c.random((2, 3)), **lstm, **attrs)
        for name in ("BlockLSTM", "BlockLSTMV2"):
            c.op(name, seq_len_max=3, x=c.random((3, 2, 3)), **lstm, **attrs)
    c.op("LSTMBlockCell", x=c.random((2, 4)), **lstm, refused=True)
    shapes = {"h_prev": (2, 4), "w_ru": (7, 8), "w_c": (7, 4), "b_ru": (8,), "b_c": (4,)}
    gru = {name: c.random(shape) for name, shape in shapes.items()}
    c.op("GRUBlockCell", x=c.random((2, 3)), **gru)
    c.op("GRUBlockCell", x=c.random((3, 3)), **gru, refused=True)
    logits = c.random((8, 3, 3)).round(1)
    for merge, blank in ((False, -1), (True, -1), (True, 0)):
        attrs = {"merge_repeated": merge, "blank_index": blank}
        c.op("CTCGreedyDecoder", inputs=logits, sequence_length=[8, 0, 5], **attrs)
    c.op("CTCGreedyDecoder", inputs=logits, sequence_length=[9, 1, 1], refused=True)


def linear_algebra(c: Cases) -> None:
    for dtype in ("float32", "float64"):
        matrix = c.random((2, 4, 4), dtype) + 3 * np.eye(4, dtype=dtype)
        rhs = c.random((2, 4, 3), dtype)
        c.op("MatrixDeterminant", input=matrix[:, ::-1])
        c.op("Cholesky", input=matrix @ matrix.swapaxes(1, 2))
        for adjoint, lower in FLAGS:
            c.op("MatrixTriangularSolve", matrix=matrix, rhs=rhs[0], adjoint=adjoint, lower=lower)
        for adjoint in (False, True):
            c.op("MatrixInverse", input=matrix[:, ::-1], adjoint=adjoint)
            c.op("MatrixSolve", matrix=matrix[:, ::-1], rhs=rhs, adjoint=adjoint)
    c.op("MatrixTriangularSolve", matrix=[[2.0, 0], [1, 0]], rhs=[[1.0, 4], [3, 1]])
    # Large enough for several panels and whole vectors, and in need of pivoting.
    large = (c.random((70, 70)) + 9 * np.eye(70, dtype="float32"))[::-1]
    c.op("MatrixInverse", input=large, tolerance=1e-5)
    c.op("MatrixDeterminant", input=large[-21:, :21].astype("float64"))
    singular = np.ones((2, 2), "float32")
    c.op("MatrixDeterminant", input=singular)
    c.op("MatrixDeterminant", input=c.random((2, 0, 0)))
    # TensorFlow leaves the upper triangle of a failed factor uninitialized.
    c.graph(lambda x: tf.linalg.band_part(tf.linalg.cholesky(x), -1, 0), -singular)
    c.op("MatrixInverse", input=singular, refused=True)
    c.op("MatrixInverse", input=c.random((2, 3)), refused=True)


def tiles(c: Cases) -> None:
    for dtype, (first, second) in zip(("float64", "int32", "int64", "int32"), FLAGS, strict=True):
        a, b = c.random((18, 99), dtype), c.random((99, 35), dtype)
        a, b = a.T if first else a, b.T if second else b
        c.op("MatMul", a=a, b=b, transpose_a=first, transpose_b=second)
    c.op("BatchMatMulV2", x=c.random((3, 17, 2), "int32"), y=c.random((2, 16), "int32"))
    c.op("MatMul", a=c.random((16, 0), "float64"), b=c.random((0, 16), "float64"))


def cases(c: Cases) -> None:
    matrices(c)
    einsum(c)
    recurrent(c)
    linear_algebra(c)
    for dtype in ("float32", "bfloat16"):
        a, b = c.random((3, 2), dtype), c.random((3, 4), dtype)
        c.op("SparseMatMul", a=a, b=b, transpose_a=True, a_is_sparse=True)
    tiles(c)
