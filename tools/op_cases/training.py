"""Steps of optimizers, and the ops that gradients are made of."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from op_cases.recorder import Cases
from op_cases.updates import update

OPTIMIZERS = [
    "GradientDescent",
    "Adam",
    "AdaMax",
    "AddSign",
    "PowerSign",
    "Momentum",
    "KerasMomentum",
    "Adadelta",
    "Adagrad",
    "AdagradV2",
    "AdagradDA",
    "RMSProp",
    "CenteredRMSProp",
    "Ftrl",
    "FtrlV2",
    "ProximalAdagrad",
    "ProximalGradientDescent",
    "AdamWithAmsgrad",
]
SETTINGS = {"lr_power": -0.4, "global_step": 3, "l1": 0.3, "epsilon": 0.01}
FLAGS = ("use_nesterov", "update_slots", "multiply_linear_by_lr")


def step(c: Cases, name: str, indices: list[int], refused: bool = False) -> None:
    """Makes up the op's operands from its signature."""
    definition = op_def_registry.get(name)
    starts: dict[str, Any] = {}
    operands: dict[str, Any] = {}
    for arg in definition.input_arg:
        if arg.is_ref or arg.type == tf.resource:
            is_signed = arg.name in ("var", "m", "mg", "mom", "linear", "gradient_accumulator")
            starts[arg.name] = c.random((4, 2)) if is_signed else c.random((4, 2), low=1, high=2)
        elif arg.name in ("grad", "delta"):
            operands[arg.name] = c.random((len(indices) if "Sparse" in name else 4, 2))
        elif arg.name == "indices":
            operands[arg.name] = indices
        else:
            operands[arg.name] = SETTINGS.get(arg.name, float(c.random((), low=0.1, high=0.9)))
    update(c, name, starts, refused, **operands)
    for attr in definition.attr:
        if attr.name in FLAGS and not refused:
            update(c, name, starts, **operands, **{attr.name: not attr.default_value.b})


def optimizers(c: Cases) -> None:
    for form in ("Apply", "ResourceApply", "SparseApply", "ResourceSparseApply"):
        for name in OPTIMIZERS:
            if op_def_registry.get(form + name):
                step(c, form + name, [3, 0, 3])
    step(c, "SparseApplyMomentum", [1, 4], refused=True)


def gradients(c: Cases, function: Callable[..., Any], *operands: Any) -> None:
    """Those of a weighted sum of the function's result, by each operand."""

    def build(*inputs: Any) -> Any:
        result = function(*inputs)
        slopes = tf.gradients(result, inputs, c.random(result.shape.as_list()))
        return [tf.convert_to_tensor(slope) for slope in slopes]

    c.graph(build, *operands)


def windows(c: Cases) -> None:
    x, volume = c.random((2, 6, 5, 4)), c.random((1, 4, 4, 3, 2))
    for padding in ("SAME", "VALID"):
        window = {"strides": [1, 2, 2, 1], "padding": padding}
        gradients(c, partial(tf.nn.conv2d, **window), x, c.random((3, 2, 4, 3)))
        gradients(c, partial(tf.nn.depthwise_conv2d, **window), x, c.random((3, 2, 4, 2)))
        gradients(c, partial(tf.nn.avg_pool2d, ksize=[3, 2], **window), x)
        gradients(c, lambda x, w=window: tf.raw_ops.MaxPoolV2(input=x, ksize=[1, 3, 2, 1], **w), x)
        window["strides"] = [1, 2, 1, 1, 1]
        gradients(c, partial(tf.nn.conv3d, **window), volume, c.random((2, 3, 2, 2, 3)))
        gradients(c, partial(tf.nn.avg_pool3d, ksize=2, **window), volume)
        gradients(c, partial(tf.nn.max_pool3d, ksize=2, **window), volume)
    # One filter to a channel has loops of its own.
    for window in ({"strides": [1, 2, 2, 1]}, {"strides": [1, 1, 1, 1], "dilations": [2, 2]}):
        depthwise = partial(tf.nn.depthwise_conv2d, padding="SAME", **window)
        gradients(c, depthwise, c.random((2, 4, 3, 19)), c.random((3, 2, 19, 1)))
    sizes = {"filter_sizes": [3, 3, 4, 2], "strides": [1, 1, 1, 1], "padding": "SAME"}
    c.op("Conv2DBackpropFilter", input=x[:0], out_backprop=x[:0, ..., :2], **sizes)
    c.op("Conv2DBackpropFilter", input=x, out_backprop=x, **sizes, refused=True)
    # More patches than are made at a time.
    wide = c.random((1, 20, 20, 2), "uint8", 0, 3).astype("float32")
    sizes["filter_sizes"] = [19, 19, 2, 2]
    c.op("Conv2DBackpropFilter", input=wide, out_backprop=wide, **sizes, tolerance=0)


def others(c: Cases) -> None:
    x, vector = c.random((2, 3, 4, 3)), c.random(3, low=0.5)
    for version in ("", "V2", "V3"):
        for is_training in (False, True):

            def normalize(
                x: Any, scale: Any, offset: Any, v: str = version, t: bool = is_training
            ) -> Any:
                op = getattr(tf.raw_ops, "FusedBatchNorm" + v)
                statistics = {"mean": -vector, "variance": vector, "is_training": t}
                return op(x=x, scale=scale, offset=offset, **statistics)[0]

            gradients(c, normalize, x, c.random(3), c.random(3))
    gradients(c, partial(tf.nn.local_response_normalization, depth_radius=1, alpha=0.7), x)
    gradients(c, lambda x: tf.raw_ops.Inv(x=x), vector)
    c.op("InvGrad", y=vector, dy=-vector)
    for mode in ("REFLECT", "SYMMETRIC"):
        gradients(c, partial(tf.pad, paddings=[[0, 1], [2, 1], [3, 3], [0, 0]], mode=mode), x)
    for resize in (tf.raw_ops.ResizeBilinear, tf.raw_ops.ResizeNearestNeighbor):
        for flags in ({}, {"align_corners": True}, {"half_pixel_centers": True}):
            gradients(c, lambda x, f=resize, k=flags: f(images=x, size=[7, 3], **k), x)
    lookups = {"grad": c.random((3, 2)), "indices": [4, 1, 4, 0], "segment_ids": [0, 0, 0, 2]}
    for how in ("Sum", "Mean", "SqrtN"):
        c.op(f"SparseSegment{how}Grad", **lookups, output_dim0=6)
        c.op(f"SparseSegment{how}GradV2", **lookups, dense_output_dim0=6)
    c.op("SparseSegmentSumGrad", **lookups, output_dim0=4, refused=True)
    c.op("ShardedFilename", basename="a/b", shard=3, num_shards=12)
    c.op("ShardedFilespec", basename="a/b", num_shards=np.int32(2))


def cases(c: Cases) -> None:
    optimizers(c)
    windows(c)
    others(c)
