"""Convolutions, pooling and normalization."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from op_cases.recorder import Cases, run, single_op

PADDINGS = ("SAME", "VALID")
EXPLICIT = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 2, 1, 0, 0]}
PLAIN = {"strides": [1, 1, 1, 1], "padding": "SAME"}


def with_channels_first(c: Cases, name: str, images: str, **keywords: Any) -> None:
    """TensorFlow's CPU kernels want the channels last, so their answer is transposed."""
    (expected,) = c.op(name, **keywords)
    order = [0, expected.ndim - 1, *range(1, expected.ndim - 1)]
    keywords[images] = keywords[images].transpose(order)
    for key in {"strides", "dilations", "ksize", "input_sizes"} & keywords.keys():
        keywords[key] = [keywords[key][axis] for axis in order]
    if "explicit_paddings" in keywords:
        pairs = np.reshape(keywords["explicit_paddings"], (-1, 2))
        keywords["explicit_paddings"] = pairs[order].ravel()
    keywords["data_format"] = "NCHW" if expected.ndim == 4 else "NCDHW"
    c.store(single_op(name, keywords), [expected.transpose(order)])


def convolutions(c: Cases) -> None:
    x, w = c.random((2, 6, 5, 4)), c.random((3, 2, 4, 3))
    for padding in [{"padding": name} for name in PADDINGS] + [EXPLICIT]:
        geometry = {"strides": [1, 2, 2, 1], **padding}
        with_channels_first(c, "Conv2D", "input", input=x, filter=w, **geometry)
        with_channels_first(c, "DepthwiseConv2dNative", "input", input=x, filter=w, **geometry)
        c.op("Conv2D", input=x, filter=w, strides=[1, 1, 2, 1], dilations=[1, 2, 1, 1], **padding)
    for dtype in ("float32", "float64"):
        grouped = c.random((2, 2, 2, 6), dtype)
        c.op("Conv2D", input=x[:1].astype(dtype), filter=grouped, **PLAIN)
        c.op("DepthwiseConv2dNative", input=c.random((1, 3, 3, 2), dtype), filter=grouped, **PLAIN)
    for dtype in ("float16", "bfloat16", "int32"):
        small = {
            "input": c.random((1, 3, 3, 2), dtype, 0),
            "filter": c.random((2, 2, 2, 2), dtype, 0),
        }
        c.op("Conv2D", **small, **PLAIN)
    c.op("Conv2D", input=x[:0], filter=w, **PLAIN)
    c.op("Conv2D", input=x[:1, :2], filter=w, strides=[1, 1, 1, 1], padding="VALID")
    c.op("Conv2D", input=x[:1, :1], filter=w, strides=[1, 1, 1, 1], padding="VALID", refused=True)
    c.op("Conv2D", input=x[:1, :, :, :3], filter=w, **PLAIN, refused=True)
    c.op("Conv2D", input=x[:1], filter=w[:0], **PLAIN, refused=True)
    for strides in ([2, 1, 1, 1], [1, 0, 1, 1], [1, 1, 1]):
        c.op("Conv2D", input=x[:1], filter=w, strides=strides, padding="SAME", refused=True)
    c.op("Conv", input=x, filter=w, **PLAIN)
    c.op("Conv", input=x.reshape(2, 2, 3, 5, 4), filter=w, batch_dims=2, **PLAIN)
    volume = c.random((2, 4, 3, 4, 2))
    for padding_name in PADDINGS:
        for depth, stride in ((2, 2), (1, 1), (3, 1)):
            geometry = {"strides": [1, stride, 1, 2, 1], "padding": padding_name}
            kernel = c.random((depth, 2, 3, 2, 3))
            with_channels_first(c, "Conv3D", "input", input=volume, filter=kernel, **geometry)
    c.op("Conv", input=volume, filter=kernel, **geometry)


def transposed(c: Cases) -> None:
    for name, forward, sizes in [
        ("Conv2DBackpropInput", "Conv2D", [2, 5, 6, 2]),
        ("DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNative", [1, 5, 6, 2]),
        ("Conv3DBackpropInputV2", "Conv3D", [1, 3, 4, 5, 2]),
    ]:
        spatial = len(sizes) - 2
        w = c.random([3] * (spatial - 1) + [2, 2, 3])
        for padding in [{"padding": name} for name in PADDINGS] + [EXPLICIT] * (spatial == 2):
            attrs = {"filter": w, "strides": [1, *[2] * spatial, 1], **padding}
            (y,) = run(single_op(forward, {"input": c.random(sizes), **attrs}), 1)
            with_channels_first(c, name, "out_backprop", input_sizes=sizes, out_backprop=y, **attrs)
    for dtype in ("float32", "float64"):
        operands = {
            "filter": c.random((3, 3, 1, 2), dtype),
            "out_backprop": c.random((1, 4, 4, 2), dtype),
        }
        c.op("Conv2DBackpropInput", input_sizes=[4, 4], **operands, **PLAIN)
    c.op("Conv2DBackpropInput", input_sizes=[1, 5, 4, 1], **operands, **PLAIN, refused=True)
    # With many pixels to a channel, and with phases of unequal sizes.
    wide = {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 5, 0, 1, 6, 0, 0]}
    for stride in (1, 2):
        for padding in ({"padding": "SAME"}, wide):
            sizes = [2, 5, 4, 19]
            attrs = {
                "filter": c.random((3, 2, 19, 1)),
                "strides": [1, stride, stride, 1],
                **padding,
            }
            (y,) = run(single_op("DepthwiseConv2dNative", {"input": c.random(sizes), **attrs}), 1)
            c.op(
                "DepthwiseConv2dNativeBackpropInput",
                input_sizes=sizes,
                out_backprop=c.random(y.shape),
                **attrs,
            )
    for filter_size, strides in [((4, 3), (2, 3)), ((2, 5), (2, 1)), ((3, 3), (1, 1))]:
        for padding in ({"padding": "SAME"}, {"padding": "VALID"}, wide):
            attrs = {
                "filter": c.random((*filter_size, 3, 2)),
                "strides": [1, *strides, 1],
                **padding,
            }
            (y,) = run(single_op("Conv2D", {"input": c.random((2, 9, 8, 3)), **attrs}), 1)
            c.op("Conv2DBackpropInput", input_sizes=[2, 9, 8, 3], out_backprop=y, **attrs)


def fused(c: Cases) -> None:
    x, w = c.random((1, 4, 5, 2)) * 5, c.random((2, 3, 2, 3))
    normalization = [c.random(3), c.random(3), c.random(3), c.random(3, low=0.5)]
    for ops, args in [
        (["BiasAdd"], [c.random(3)]),
        (["BiasAdd", "Relu6"], [c.random(3)]),
        (["FusedBatchNorm", "Elu"], normalization),
        (["FusedBatchNorm", "LeakyRelu"], normalization),
    ]:
        operands = {"input": x, "filter": w, "args": args, "host_args": []}
        c.op("_FusedConv2D", **operands, num_args=len(args), fused_ops=ops, **PLAIN)
    # Only builds with oneDNN have this kernel, so the answer is that of the ops it stands for.
    bias = c.random(6)
    (y,) = run(single_op("DepthwiseConv2dNative", {"input": x, "filter": w, **PLAIN}), 1)
    keywords = {"input": x, "filter": w, "args": [bias], "fused_ops": ["BiasAdd", "Relu"], **PLAIN}
    c.store(single_op("_FusedDepthwiseConv2dNative", keywords), [np.maximum(y + bias, 0)])
    # TensorFlow's shape rules for these want known ranks, which only a traced graph has.
    for mode, top in (("REFLECT", 1), ("SYMMETRIC", 4), ("REFLECT", 4)):
        keywords = {
            "filter": w,
            "paddings": [[0, 0], [top, 2], [3, 0], [0, 0]],
            "mode": mode,
            **PLAIN,
        }
        pad = partial(tf.raw_ops.FusedPadConv2D, **keywords)
        c.graph(lambda x, op=pad: op(input=x), x, refused=(mode, top) == ("REFLECT", 4))
        resize = partial(
            tf.raw_ops.FusedResizeAndPadConv2D, resize_align_corners=top == 1, **keywords
        )
        c.graph(lambda x, op=resize: op(input=x, size=[6, 4]), x)


def pooling(c: Cases) -> None:
    x, volume = c.random((2, 5, 4, 3)), c.random((1, 4, 3, 4, 2))
    for padding in PADDINGS:
        window = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": padding}
        box = {"ksize": [1, 2, 3, 2, 1], "strides": [1, 1, 2, 2, 1], "padding": padding}
        with_channels_first(c, "MaxPool", "input", input=x, **window)
        with_channels_first(c, "MaxPoolV2", "input", input=x, **window)
        with_channels_first(c, "AvgPool", "value", value=x, **window)
        with_channels_first(c, "MaxPool3D", "input", input=volume, **box)
        with_channels_first(c, "AvgPool3D", "input", input=volume, **box)
        for batch in (False, True):
            c.op("MaxPoolWithArgmax", input=x.round(), include_batch_in_index=batch, **window)
        for dtype in ("float32", "int32"):
            operands = {
                "input": c.random((1, 6, 5, 2), dtype),
                "filter": c.random((2, 3, 2), dtype),
            }
            c.op(
                "Dilation2D", **operands, strides=[1, 1, 2, 1], rates=[1, 2, 1, 1], padding=padding
            )
    window = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "SAME"}
    wide = c.random((1, 2, 3, 85))
    c.op("MaxPool", input=wide, **window)
    c.op("AvgPool", value=wide, **window)
    for dtype in ("float16", "float64", "uint8", "int64"):
        c.op("MaxPool", input=c.random((1, 3, 3, 2), dtype), **window)
    c.op("AvgPool", value=c.random((1, 3, 3, 2), "float64"), **window)
    special = np.array([np.nan, 1, -np.inf, -np.inf, 2, np.inf], "float32").reshape(1, 1, 6, 1)
    c.op("MaxPool", input=special, **window)
    c.op("MaxPool", input=x, ksize=[1, 2, 3, 1], strides=[1, 1, 2, 1], **EXPLICIT)
    c.op("MaxPool", input=x, ksize=[1, 2, 2, 1], strides=[1, 1, 2, 1], **EXPLICIT, refused=True)
    c.op("MaxPool", input=x[:0], **window)
    c.op("MaxPool", input=x, ksize=[1, 99, 99, 1], **PLAIN)
    across = {"ksize": [1, 1, 1, 2], "strides": [1, 1, 1, 2], "padding": "VALID"}
    c.op("MaxPool", input=c.random((1, 2, 2, 6)), **across)
    c.op("MaxPool", input=x, **across, refused=True)
    c.op("AvgPool", value=x, ksize=[1, 0, 1, 1], **PLAIN, refused=True)
    c.op("AvgPool", value=x, ksize=[2, 1, 1, 1], **PLAIN, refused=True)


def normalization(c: Cases) -> None:
    x = c.random((2, 3, 2, 3)) + 2
    vectors = [c.random(3), c.random(3), c.random(3), c.random(3, low=0.1)]
    named = dict(zip(("scale", "offset", "mean", "variance"), vectors, strict=True))
    for name in ("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"):
        c.op(name, x=x, **named, exponential_avg_factor=0.25)
        for data_format in ("NHWC", "NCHW"):
            # The reserve spaces hold nothing in inference.
            def infer(*operands: Any, op: str = name, order: str = data_format) -> Any:
                keywords = dict(zip(("x", *named), operands, strict=True))
                return getattr(tf.raw_ops, op)(**keywords, data_format=order, is_training=False)[:3]

            c.graph(infer, x, *vectors)
    c.op("FusedBatchNormV3", x=x, **named | {"mean": c.random(0), "variance": c.random(0)})
    c.op("FusedBatchNormV3", x=x[None], **named, data_format="NDHWC")
    c.op("FusedBatchNormV3", x=x.astype("float16"), **named, data_format="NCHW")
    c.op("FusedBatchNormV3", x=x[..., :2], **named, refused=True)
    # Only GPUs have this kernel, so the answer is that of the ops it stands for.
    side = c.random(x.shape)
    y, *rest = run(single_op("FusedBatchNormV3", {"x": x, **named}), 1)
    keywords = {"x": x, **named, "side_input": [side], "activation_mode": "Relu"}
    c.store(single_op("_FusedBatchNormEx", keywords), [np.maximum(y + side, 0), *rest])
    for scales in (False, True):
        keywords = dict(zip(("gamma", "beta", "m", "v"), vectors, strict=True))
        keywords |= {"t": x, "variance_epsilon": 0.01, "scale_after_normalization": scales}
        program = single_op("BatchNormWithGlobalNormalization", keywords)
        program.graph.versions.producer = 8  # The last that had this op.
        c.record(program, None, False, 1)
    for beta, radius in ((0.5, 5), (0.75, 2), (1.3, 0)):
        c.op("LRN", input=c.random((1, 2, 2, 7)), depth_radius=radius, bias=2, alpha=0.3, beta=beta)
    c.op("LRN", input=c.random((1, 3, 6, 19)), depth_radius=4, beta=0.75)
    c.op("LRN", input=c.random((2, 3)), refused=True)


def cases(c: Cases) -> None:
    convolutions(c)
    transposed(c)
    fused(c)
    pooling(c)
    normalization(c)
    for padding in ("SAME", "VALID"):
        window = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": padding}
        images = c.random((2, 5, 4, 2), "int32", 0, 4).astype("float32")
        (pooled,) = c.op("MaxPool", input=images, **window)
        c.op(
            "MaxPoolGrad",
            orig_input=images,
            orig_output=pooled,
            grad=c.random(pooled.shape),
            **window,
        )
    c.op("MaxPoolGrad", orig_input=images, orig_output=pooled, grad=images, refused=True, **window)
