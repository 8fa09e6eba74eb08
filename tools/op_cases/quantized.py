"""Ops on quantized types, and those that imitate them."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from op_cases.recorder import Cases, single_op

# One code more or less changes all that follows, so even the ranges must be the same to the bit.
EXACT = 1e-30
RANGES = ((-1.3, 2.1), (0.4, 0.9), (-3.0, -0.5))
MODES = ("MIN_COMBINED", "MIN_FIRST", "SCALED")


def codes(c: Cases, *shape: int) -> np.ndarray:
    return c.random(shape, "quint8", 0, 256)


def ends(name: str, bounds: tuple[float, float]) -> dict[str, float]:
    return {name.format("min"): bounds[0], name.format("max"): bounds[1]}


def conversions(c: Cases) -> None:
    x = c.random((2, 3, 4)) * 3
    for mode in MODES:
        for dtype in (tf.quint8, tf.qint8, tf.qint16, tf.quint16):
            for bounds in (*RANGES, (0.0, 0.0))[: 4 if dtype.size == 1 else 1]:
                keywords = {"mode": mode, "tolerance": EXACT, **ends("{}_range", bounds)}
                y, _, _ = c.op("QuantizeV2", input=x, T=dtype, **keywords)
                c.op("Dequantize", input=y, **keywords)
        wide = c.random(9, "qint32", -(2**31), 2**31)
        c.op("Dequantize", input=wide, mode=mode, min_range=-9, max_range=9, tolerance=EXACT)
    for mode in (MODES[0], MODES[2]):
        keywords = {"min_range": [-1, -2, 0], "max_range": [1, 3, 2], "axis": 1, "mode": mode}
        y, _, _ = c.op("QuantizeV2", input=x, T=tf.qint8, narrow_range=True, **keywords)
        c.graph(lambda y, k=keywords: tf.raw_ops.Dequantize(input=y, narrow_range=True, **k), y)
    halves = {"input": np.arange(-4, 4, 0.5), "min_range": -128, "max_range": 127, "T": tf.qint8}
    for rounding in ("HALF_TO_EVEN", "HALF_AWAY_FROM_ZERO"):
        c.op("QuantizeV2", **halves, mode="SCALED", round_mode=rounding)
    c.op("QuantizeV2", input=x, min_range=1, max_range=0, T=tf.quint8, refused=True)
    c.op("Dequantize", input=y, min_range=[0, 0], max_range=[1, 1], axis=1, refused=True)
    for low in (-(2**20), 5):
        sums = {"input": c.random(60, "qint32", low, 2**21), **ends("input_{}", (-777.7, 777.7))}
        c.op("RequantizationRange", **sums, tolerance=EXACT)
        c.op("QuantizeDownAndShrinkRange", **sums, out_type=tf.quint8, tolerance=EXACT)
        for bounds in ((-0.3, 0.6), (0.0, 0.0), (0.1, 0.6)):
            requested = ends("requested_output_{}", bounds)
            c.op("Requantize", **sums, **requested, out_type=tf.quint8, refused=bounds[0] > 0)


def arithmetic(c: Cases) -> None:
    other = (-0.7, 0.6)
    for i, bounds in enumerate(RANGES):
        ranges = {**ends("{}_a", bounds), **ends("{}_b", other), "tolerance": EXACT}
        flags = {"transpose_a": i == 1, "transpose_b": i == 2}
        c.op("QuantizedMatMul", a=codes(c, 4, 4), b=codes(c, 4, 4), **ranges, **flags)
        ranges = {**ends("{}_x", bounds), **ends("{}_y", other), "tolerance": EXACT}
        for x, y in (((2, 5), (2, 5)), ((2, 5), (5,)), ((), (6,)), ((6,), (1,)), ((3,), (2, 3))):
            c.op("QuantizedAdd", x=codes(c, *x), y=codes(c, *y), **ranges)
            c.op("QuantizedMul", x=codes(c, *x), y=codes(c, *y), **ranges)
        ranges = {**ends("{}_input", bounds), **ends("{}_bias", other), "tolerance": EXACT}
        c.op(
            "QuantizedBiasAdd", input=codes(c, 5, 4), bias=codes(c, 4), out_type=tf.qint32, **ranges
        )
        ranges = {**ends("{}_input", bounds), **ends("{}_filter", other), "tolerance": EXACT}
        window = {"strides": [1, 2, 2, 1], "padding": "VALID" if i == 2 else "SAME"}
        images = codes(c, 2, 5, 4, 2)
        c.op("QuantizedConv2D", input=images, filter=codes(c, 3, 2, 2, 3), **ranges, **window)
        for name in ("QuantizedMaxPool", "QuantizedAvgPool"):
            c.op(name, input=images, ksize=[1, 3, 2, 1], **ends("{}_input", bounds), **window)
        for name in ("QuantizedRelu", "QuantizedRelu6"):
            c.op(name, features=codes(c, 20), **ends("{}_features", (bounds[0], 8.0)))
    ranges = {**ends("{}_x", (1.0, 1.0)), **ends("{}_y", other)}
    c.op("QuantizedAdd", x=codes(c, 2), y=codes(c, 2), **ranges, refused=True)
    ranges = {**ends("{}_a", other), **ends("{}_b", other)}
    c.op("QuantizedMatMul", a=codes(c, 2, 3), b=codes(c, 2, 3), **ranges, refused=True)
    for shape in ([-1, 2], [5]):
        operands = {"tensor": codes(c, 2, 3), "shape": shape, **ends("input_{}", other)}
        c.op("QuantizedReshape", **operands, refused=shape == [5])
    for dtype, limit in (("quint8", 256), ("qint32", 2**30)):
        parts = [c.random((2, 3, 2), dtype, 0, limit), c.random((2, 1, 2), dtype, 0, limit)]
        operands = {"values": parts, "input_mins": [-1.0, -2.0], "input_maxes": [1.5, 3.0]}
        c.op("QuantizedConcat", concat_dim=1, **operands)
    c.op("QuantizedConcat", concat_dim=0, **operands, refused=True)


def simulated(c: Cases) -> None:
    x = (
        np.append(c.random(18) * 3, [0, 0.5, 1.5, -0.5, -1.5, 2.5])
        .astype("float32")
        .reshape(2, 4, 3)
    )
    for bits, narrow in ((8, False), (3, True), (16, False)):
        attrs = {"num_bits": bits, "narrow_range": narrow, "tolerance": EXACT}
        for low, high in RANGES:
            c.op("FakeQuantWithMinMaxArgs", inputs=x, min=low, max=high, **attrs)
            c.op("FakeQuantWithMinMaxVars", inputs=x, min=low, max=high, **attrs)
        c.op("FakeQuantWithMinMaxVarsPerChannel", inputs=x, min=[-1, 0, -2], max=[1, 0, 3], **attrs)
        for given in (False, True):
            keywords = {"input": x, "range_given": given, "signed_input": bits != 16, **attrs}
            c.op("QuantizeAndDequantizeV2", input_min=-1.0, input_max=2.0, **keywords)
            c.op("QuantizeAndDequantizeV3", input_min=-2.0, input_max=1.0, **keywords)
            sides = {"input_min": [-1.0, -2.0], "input_max": [3.0, 1.0]}
            c.op("QuantizeAndDequantizeV3", **sides, axis=0, **keywords)
            c.op("QuantizeAndDequantizeV4", input_min=-0.5, input_max=0.7, **keywords)
    c.op("FakeQuantWithMinMaxVars", inputs=x, min=0, max=0)
    c.op("FakeQuantWithMinMaxArgs", inputs=x, min=1, max=1, refused=True)
    c.op("FakeQuantWithMinMaxArgs", inputs=x, num_bits=17, refused=True)
    c.op("FakeQuantWithMinMaxVarsPerChannel", inputs=x, min=[0], max=[1], refused=True)
    keywords = {"input": x, "input_min": -128.0, "input_max": 127.0, "range_given": True}
    for rounding in ("HALF_UP", "HALF_TO_EVEN"):
        c.op("QuantizeAndDequantizeV2", **keywords, round_mode=rounding)
    c.op("QuantizeAndDequantizeV2", **keywords | {"input_min": 200.0}, refused=True)
    program = single_op("QuantizeAndDequantize", {"input": x, "num_bits": 4})
    program.graph.versions.producer = 21  # The last that had this op.
    c.record(program, None, False, 1)


def ties(c: Cases) -> None:
    """Values halfway between two codes, where the rounding of each product decides."""
    low, high = RANGES[0]
    x = ((np.arange(-100, 160) + 0.5) * (high - low) / 255).astype("float32")
    for name in ("FakeQuantWithMinMaxArgs", "FakeQuantWithMinMaxVars"):
        c.op(name, inputs=x, min=low, max=high, tolerance=EXACT)
    per_channel = {"inputs": x[:, None], "min": [low], "max": [high]}
    c.op("FakeQuantWithMinMaxVarsPerChannel", **per_channel, tolerance=EXACT)
    for mode in MODES:
        for dtype in (tf.quint8, tf.qint8):
            c.op("QuantizeV2", input=x, min_range=low, max_range=high, T=dtype, mode=mode)
    c.op("QuantizeAndDequantizeV2", input=[0, 1e-45], input_min=0.0, input_max=0.0)


def cases(c: Cases) -> None:
    conversions(c)
    arithmetic(c)
    simulated(c)
    ties(c)
