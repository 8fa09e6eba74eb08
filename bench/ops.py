#!/usr/bin/env python3
"""Times single ops, small and large, in floe and in TensorFlow, and prints the worst first.

TensorFlow's time is the better of an eager call and a graph's. Exits with 1 if floe takes over
twice that anywhere. Run it with tools/official.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import runtimes
import tensorflow as tf
import timing

# A function, and the arrays that it is fed. What it captures becomes a constant.
Benchmark = tuple[Any, ...]

random = np.random.default_rng(0)
raw = tf.raw_ops


def floats(*shape: int, dtype: Any = np.float32) -> Any:
    return random.uniform(0.1, 2, shape).astype(dtype)


def integers(limit: int, *shape: int, dtype: Any = np.int32) -> Any:
    return random.integers(limit, size=shape).astype(dtype)


def elementwise(n: int) -> dict[str, Benchmark]:
    x, y, whole = floats(n, n), floats(n, n), integers(1000, n, n)
    unary = "exp log tanh sigmoid erf sin tan asin sinh rsqrt softplus round lgamma"
    binary = "add truediv pow atan2 floormod less"
    return (
        {name.title(): (getattr(tf.math, name), x) for name in unary.split()}
        | {name.title(): (getattr(tf.math, name), x, y) for name in binary.split()}
        | {
            "Mul by column": (tf.multiply, x, floats(n, 1)),
            "Mul by 3 channels": (tf.multiply, floats(n, n, 3), floats(3)),
            "Mul outer, 4 wide": (tf.multiply, floats(n * n // 4, 1), floats(1, 4)),
            "AddN": (lambda x, y: tf.add_n([x, y, x]), x, y),
            "AddV2 int32": (tf.add, whole, whole),
            "FloorDiv int32": (tf.math.floordiv, whole, whole + 1),
            "Mul float16": (tf.multiply, x.astype(np.float16), y.astype(np.float16)),
            "Exp float64": (tf.exp, x.astype(np.float64)),
            "Tanh float64": (tf.tanh, x.astype(np.float64)),
            "Log float64": (tf.math.log, x.astype(np.float64)),
            "ComplexAbs": (tf.abs, x + 1j * y),
            "SelectV2": (tf.where, x > 1, x, y),
            "Cast to int64": (lambda x: tf.cast(x, tf.int64), x),
            "Cast from uint8": (lambda x: tf.cast(x, tf.float32), whole.astype(np.uint8)),
            "Bucketize": (lambda x: raw.Bucketize(input=x, boundaries=[0.2, 0.5, 1.0, 1.5]), x),
            "FakeQuant": (tf.quantization.fake_quant_with_min_max_args, x),
            "QuantizeAndDequantize": (
                lambda x: tf.quantization.quantize_and_dequantize_v2(x, 0, 2, range_given=True),
                x,
            ),
            "RandomUniform": (tf.random.uniform, np.array([n, n], np.int32)),
            "RandomNormal": (tf.random.normal, np.array([n, n], np.int32)),
        }
    )


def reductions(n: int) -> dict[str, Benchmark]:
    x, ids, narrow = floats(n, n), integers(n, n), floats(n * n // 4, 4)
    return {
        "Sum of all": (tf.reduce_sum, x),
        "Sum of rows": (lambda x: tf.reduce_sum(x, 1), x),
        "Sum of short rows": (lambda x: tf.reduce_sum(x, 1), narrow),
        "Mean of columns": (lambda x: tf.reduce_mean(x, 0), x),
        "Max of few columns": (lambda x: tf.reduce_max(x, 0), narrow),
        "Sum int32": (lambda x: tf.reduce_sum(x, 1), integers(9, n, n)),
        "Any": (lambda x: tf.reduce_any(x, 1), x > 3),
        "ArgMax of rows": (lambda x: tf.argmax(x, 1), x),
        "ArgMax of columns": (lambda x: tf.argmax(x, 0), x),
        "Cumsum": (lambda x: tf.cumsum(x, 1), x),
        "Softmax": (tf.nn.softmax, x),
        "Softmax of short rows": (tf.nn.softmax, narrow),
        "LogSoftmax": (tf.nn.log_softmax, x),
        "TopKV2": (lambda x: tf.math.top_k(x, 5).values, x),
        "TopKV2 of all": (lambda x: tf.math.top_k(x, n).values, x[: n // 4]),
        "SegmentSum": (tf.math.segment_sum, x, np.sort(ids)),
        "UnsortedSegmentSum": (lambda x, i: tf.math.unsorted_segment_sum(x, i, n), x, ids),
        "SparseSegmentMean": (tf.sparse.segment_mean, x, ids, np.sort(ids)),
        "Unique": (lambda x: tf.unique(x).idx, integers(n, n * n // 8)),
        "Bincount": (lambda x: tf.math.bincount(x, maxlength=n), integers(n, n * n)),
        "UpperBound": (lambda x, y: tf.searchsorted(x, y, "right"), np.sort(x), x[:, : n // 4]),
    }


def movements(n: int) -> dict[str, Benchmark]:
    x, ids, image = floats(n, n), integers(n, n), floats(1, n // 4, n // 4, 16)
    places = integers(n, n * n // 8, 2)
    return {
        "Transpose": (tf.transpose, x),
        "Transpose to NCHW": (lambda x: tf.transpose(x, (0, 3, 1, 2)), floats(1, n, n, 3)),
        "Transpose uint8": (tf.transpose, x.astype(np.uint8)),
        "ConcatV2": (lambda x, y: tf.concat([x, y], 1), x, x),
        "Pack last": (lambda x, y: tf.stack([x, y], 2), x, x),
        "Split": (lambda x: tf.split(x, 4, 1)[1], x),
        "StridedSlice": (lambda x: x[::2, 1::2], x),
        "Pad": (lambda x: tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), image),
        "MirrorPad": (lambda x: tf.pad(x, [[2, 2], [2, 2]], "REFLECT"), x),
        "Tile": (lambda x: tf.tile(x, [2, 2]), x[: n // 4]),
        "ReverseV2": (lambda x: tf.reverse(x, [1]), x),
        "ReverseSequence": (lambda x, i: tf.reverse_sequence(x, i, 1, 0), x, ids),
        "Roll": (lambda x: tf.roll(x, 3, 1), x),
        "GatherV2 rows": (tf.gather, x, ids),
        "GatherV2 columns": (lambda x, i: tf.gather(x, i, axis=1), x, ids),
        "GatherNd": (tf.gather_nd, x, places),
        "ScatterNd": (lambda i, x: tf.scatter_nd(i, x, [n, n]), places, floats(len(places))),
        "OneHot": (lambda i: tf.one_hot(i, n), ids),
        "Where": (tf.where, x > 1.8),
        "DepthToSpace": (lambda x: tf.nn.depth_to_space(x, 2), image),
        "SpaceToBatchND": (lambda x: tf.space_to_batch(x, [2, 2], [[0, 0], [0, 0]]), image),
        "MatrixBandPart": (lambda x: tf.linalg.band_part(x, -1, 0), x),
        "DynamicPartition": (lambda x, i: tf.dynamic_partition(x, i, 2)[0], x, ids % 2),
    }


def networks(n: int) -> dict[str, Benchmark]:
    side = n // 4
    x, image, photo = floats(side, side), floats(1, side, side, 16), floats(1, side, side, 3)
    dense, channels, volume = (
        floats(3, 3, 16, 16),
        floats(16),
        floats(1, 8, side // 2, side // 2, 8),
    )
    boxes, crops = np.sort(floats(n, 2, 2) / 2, 1).reshape(n, 4), np.zeros(n // 8, np.int32)
    return {
        "MatMul": (tf.matmul, x, x),
        "MatMul by vector": (tf.matmul, floats(n, n), floats(n, 1)),
        "MatMul float64": (tf.matmul, x.astype(np.float64), x.astype(np.float64)),
        "MatMul int32": (tf.matmul, integers(9, side, side), integers(9, side, side)),
        "BatchMatMulV2": (tf.matmul, floats(n, 16, 16), floats(n, 16, 16)),
        "MatrixInverse": (tf.linalg.inv, x),
        "Conv2D": (lambda x, w: tf.nn.conv2d(x, w, 1, "SAME"), image, dense),
        "Conv2DBackpropInput": (
            lambda x, w: tf.nn.conv2d_transpose(x, w, (1, 2 * side, 2 * side, 16), 2),
            image,
            dense,
        ),
        "Conv3D": (lambda x, w: tf.nn.conv3d(x, w, [1] * 5, "SAME"), volume, floats(3, 3, 3, 8, 8)),
        "DepthwiseConv2d": (
            lambda x, w: tf.nn.depthwise_conv2d(x, w, [1] * 4, "SAME"),
            image,
            dense[..., :2],
        ),
        "DepthwiseConv2dBackpropInput": (
            lambda x, w: tf.nn.depthwise_conv2d_backprop_input(x.shape, w, x, [1] * 4, "SAME"),
            image,
            dense[..., :1],
        ),
        "MaxPool": (lambda x: tf.nn.max_pool2d(x, 3, 2, "SAME"), image),
        "AvgPool": (lambda x: tf.nn.avg_pool2d(x, 3, 1, "SAME"), image),
        "LRN": (tf.nn.local_response_normalization, image),
        "FusedBatchNormV3": (
            lambda x, c: tf.compat.v1.nn.fused_batch_norm(x, c, c)[0],
            image,
            channels,
        ),
        "ResizeBilinear": (lambda x: tf.image.resize(x, (n // 2, n // 2)), photo),
        "ResizeBicubic": (lambda x: tf.image.resize(x, (n // 2, n // 2), "bicubic"), photo),
        "ResizeNearest": (lambda x: tf.image.resize(x, (n // 2, n // 2), "nearest"), photo),
        "CropAndResize": (
            lambda x, b: tf.image.crop_and_resize(x, b, crops, (24, 24)),
            photo,
            boxes[: n // 8],
        ),
        "NonMaxSuppression": (
            lambda b, s: tf.image.non_max_suppression(b, s, 100),
            boxes,
            floats(n),
        ),
        "RGBToHSV": (tf.image.rgb_to_hsv, photo),
        "RFFT": (tf.signal.rfft, floats(side, 512)),
        "RFFT of 400": (tf.signal.rfft, floats(side, 400)),
        "AudioSpectrogram": (
            lambda x: raw.AudioSpectrogram(input=x, window_size=480, stride=160),
            floats(64 * n, 1),
        ),
    }


def texts(n: int) -> dict[str, Benchmark]:
    numbers = floats(8 * n)
    lines = np.array([b"The quick brown Fox %d" % i for i in range(8 * n)])
    return {
        "StringToHashBucketFast": (lambda s: tf.strings.to_hash_bucket_fast(s, 1000), lines),
        "StringSplitV2": (lambda s: raw.StringSplitV2(input=s, sep=" ").values, lines),
        "StringLower": (tf.strings.lower, lines),
        "StringJoin": (lambda s: tf.strings.join([s, s], "_"), lines),
        "StaticRegexReplace": (lambda s: tf.strings.regex_replace(s, "[0-9]+|o", "#"), lines),
        "UnicodeDecode": (
            lambda s: raw.UnicodeDecode(input=s, input_encoding="UTF-8").char_values,
            lines,
        ),
        "AsString": (tf.strings.as_string, numbers),
        "StringToNumber": (tf.strings.to_number, numbers.astype("S")),
    }


def time_both(
    benchmark: Benchmark, options: argparse.Namespace, folder: Path
) -> tuple[float, float]:
    function, *arrays = benchmark
    tensors = [tf.constant(array) for array in arrays]
    specs = [tf.TensorSpec(t.shape, t.dtype, f"x{i}") for i, t in enumerate(tensors)]
    graph = tf.function(lambda *x: function(*x), autograph=False).get_concrete_function(*specs)
    (folder / "op.pb").write_bytes(graph.graph.as_graph_def().SerializeToString())
    feeds = timing.feed_flags({f"x{i}": array for i, array in enumerate(arrays)}, folder)
    words = [folder / "op.pb", "--outputs", graph.outputs[0].name, *feeds]
    ours = timing.floe_median_ms(
        options.floe, *words, threads=options.threads, seconds=options.seconds
    )
    ways = (lambda: function(*tensors), lambda: graph(*tensors))
    return ours, min(timing.median_ms(way, options.seconds) for way in ways)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("floe", help="the floe command")
    parser.add_argument("names", nargs="*", help="time only what starts with one of these")
    parser.add_argument("--sizes", default="32,1024", help="the side of a typical operand")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=0.1, help="for each measurement")
    options = parser.parse_args()
    runtimes.use_tensorflow_threads(options.threads)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for size in map(int, options.sizes.split(",")):
            for family in (elementwise, reductions, movements, networks, texts):
                for name, benchmark in family(size).items():
                    if name.startswith(tuple(options.names or [""])):
                        ours, theirs = time_both(benchmark, options, Path(folder))
                        rows.append((theirs / ours, name, size, ours, theirs))
    print("| op | size | floe, ms | TensorFlow, ms | lead |\n|---|--:|--:|--:|--:|")
    for lead, name, size, ours, theirs in sorted(rows):
        print(f"| {name} | {size} | {ours:.4f} | {theirs:.4f} | {lead:.2f}x |")
    sys.exit(min(rows)[0] < 0.5)


if __name__ == "__main__":
    main()
