"""Sparse and ragged tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from op_cases.recorder import Cases


def sparse(c: Cases, shape: tuple[int, ...], dtype: str = "float32") -> tuple[Any, Any, Any]:
    indices = np.argwhere(c.random(shape) > 0.2)
    return indices, c.random(len(indices), dtype), np.int64(shape)


def named(names: str, parts: Any) -> dict[str, Any]:
    return dict(zip(names.split(), parts, strict=True))


def layouts(c: Cases) -> None:
    for shape, dtype, blank in (
        ((7, 2), "string", "-"),
        ((3, 2, 4), "int64", 9),
        ((2, 0), "int32", 1),
    ):
        i, v, s = parts = sparse(c, shape, dtype)
        dense = {"output_shape": s, "sparse_values": v, "default_value": blank}
        c.op("SparseToDense", sparse_indices=i, **dense)
        c.op("SparseToDense", sparse_indices=i[::-1], validate_indices=False, **dense)
        c.op("SparseToDense", sparse_indices=i[::-1], refused=len(i) > 1, **dense)
        c.op("SparseReshape", input_indices=i, input_shape=s, new_shape=[2, -1, 1])
        c.op("SparseReorder", input_indices=i[::-1], input_values=v, input_shape=s)
        c.op("SparseFillEmptyRows", indices=i[::-1], values=v, dense_shape=s, default_value=blank)
        c.op("RaggedFillEmptyRows", value_rowids=i[:, 0], values=v, nrows=8, default_value=blank)
        c.op("SparseConcat", indices=[i, i], values=[v, v[::-1]], shapes=[s, s], concat_dim=-1)
        c.op("SparseSlice", start=s // 2, size=s, **named("indices values shape", parts))
        c.op("SparseSplit", split_dim=0, num_split=2, **named("indices values shape", parts))
    for indices in (1, [0, 2], [3]):
        scalars = {"sparse_values": 1.0, "default_value": 0.0, "refused": indices == [3]}
        c.op("SparseToDense", sparse_indices=indices, output_shape=[3], **scalars)
    for target in ([4], [-1, -1], [-1, 4]):
        c.op("SparseReshape", input_indices=[[1]], input_shape=[6], new_shape=target, refused=True)
    row = {"values": [1], "dense_shape": [2, 1], "default_value": 0}
    c.op("SparseFillEmptyRows", indices=[[2, 0]], refused=True, **row)


def arithmetic(c: Cases) -> None:
    parts = sparse(c, (4, 5))
    a = named("a_indices a_values a_shape", parts)
    for threshold in (0.0, 0.7):
        c.op(
            "SparseAdd",
            thresh=threshold,
            **a,
            **named("b_indices b_values b_shape", sparse(c, (4, 5))),
        )
    c.op("SparseTensorDenseAdd", b=c.random((4, 5)), **a)
    c.op("SparseTensorDenseAdd", b=c.random((4, 4)), refused=True, **a)
    for dtype in ("float32", "complex64"):
        a = named("a_indices a_values a_shape", sparse(c, (4, 5), dtype))
        c.op("SparseTensorDenseMatMul", b=c.random((5, 9), dtype), **a)
        c.op(
            "SparseTensorDenseMatMul",
            b=c.random((3, 4), dtype),
            adjoint_a=True,
            adjoint_b=True,
            **a,
        )
        c.op("SparseTensorDenseMatMul", b=c.random((4, 2), dtype), refused=True, **a)
    a = named("sp_indices sp_values sp_shape", parts)
    c.op("SparseSoftmax", **a)
    for how, shape in (("Add", (5,)), ("Mul", (4, 1)), ("Div", (4, 5))):
        c.op("SparseDenseCwise" + how, dense=c.random(shape), **a)
    a = named("input_indices input_values input_shape", parts)
    for axes, keeps in (([0], False), ([-1], True), ([0, 1], False)):
        for how in ("Sum", "Max"):
            c.op("SparseReduce" + how, reduction_axes=axes, keep_dims=keeps, **a)
    i, v, s = parts
    for weights, binary in ((v, False), (v[:0], False), (v[:0], True)):
        bins = {"values": c.random(len(v), "int32", 0, 4), "size": 3, "weights": weights}
        c.op("SparseBincount", indices=i, dense_shape=s, binary_output=binary, **bins)
        c.op("RaggedBincount", splits=[0, 2, 2, len(v)], binary_output=binary, **bins)


def ragged(c: Cases) -> None:
    splits = [np.int64([0, 2, 2, 3]), np.int64([0, 1, 4, 5])]
    by_splits = {"row_partition_tensors": splits, "row_partition_types": ["ROW_SPLITS"] * 2}
    by_ids = {
        "row_partition_tensors": [4, [0, 0, 2], [0, 1, 1, 1, 2]],
        "row_partition_types": ["FIRST_DIM_SIZE", "VALUE_ROWIDS", "VALUE_ROWIDS"],
    }
    for values in (c.random(5, "string"), c.random((5, 2), "int32")):
        c.op("RaggedTensorToSparse", rt_nested_splits=splits, rt_dense_values=values)
        c.op(
            "RaggedTensorToSparse",
            rt_nested_splits=splits,
            rt_dense_values=values[1:],
            refused=True,
        )
        inner = [-1] * (values.ndim - 1)
        for shape in (-1, [2, -1, 2, *inner], [5, 1, 4, *inner]):
            for rows in (by_splits, by_ids):
                c.op(
                    "RaggedTensorToTensor",
                    shape=shape,
                    values=values,
                    default_value=values[0],
                    **rows,
                )
        for indices, rank in (([2, 0, 1], 2), ([[0], [2]], 3), ([3], 2), (2, 1)):
            source = {"params_nested_splits": splits, "params_dense_values": values}
            c.op(
                "RaggedGather",
                indices=indices,
                OUTPUT_RAGGED_RANK=rank,
                refused=indices == [3],
                **source,
            )
    one_level = {"params_nested_splits": [[0, 2, 5]], "params_dense_values": np.arange(5)}
    c.op("RaggedGather", **one_level, indices=1, OUTPUT_RAGGED_RANK=0)
    c.op("RaggedRange", starts=[0, 5, 3], limits=[4, 0, 1], deltas=[3, -2, 1])
    c.op("RaggedRange", starts=0.0, limits=[0.35, 1.0], deltas=0.1, Tsplits="int32")
    c.op("RaggedRange", starts=0, limits=2, deltas=0, refused=True)


def sets(c: Cases) -> None:
    for dtype, how in (
        ("int32", "a-b"),
        ("int8", "b-a"),
        ("string", "union"),
        ("int64", "intersection"),
    ):
        a, b = c.random((2, 2, 3), dtype, 0, 4), c.random((2, 2, 4), dtype, 0, 4)
        kept = c.random(b.shape) > 0
        parts = (np.argwhere(kept), b[kept], b.shape)
        second = named("set2_indices set2_values set2_shape", parts) | {"set_operation": how}
        c.op("DenseToDenseSetOperation", set1=a, set2=b, set_operation=how)
        c.op("DenseToSparseSetOperation", set1=a, **second)
        c.op(
            "SparseToSparseSetOperation",
            set1_indices=parts[0],
            set1_values=parts[1][::-1],
            set1_shape=b.shape,
            **second,
        )
    c.op("DenseToDenseSetOperation", set1=a, set2=b[:1], set_operation="union", refused=True)


def cases(c: Cases) -> None:
    layouts(c)
    arithmetic(c)
    ragged(c)
    sets(c)
