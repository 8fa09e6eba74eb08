"""Changes of type."""

import numpy as np
import tensorflow as tf

from op_cases.recorder import Cases

TYPES = [
    "bool",
    "uint8",
    "int32",
    "int64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
]


def overshoots(c: Cases) -> None:
    """The start of a tensor saturates, and its last few elements wrap."""
    values = [-0.9, -1, 128, -129, 255.9, 300, -300, 32000, -40000, 3e9, 5e9, np.inf, np.nan]
    for source in ("float32", "float64", "float16", "bfloat16"):
        for target in ("uint8", "int8", "uint16", "int16", "uint32"):
            for count in (6, 61):
                x = np.resize(values, count).astype(tf.as_dtype(source).as_numpy_dtype)
                c.op("Cast", x=x, DstT=target)
    levels = np.linspace(-1, 2, 100, dtype="float32")
    c.graph(lambda x: tf.cast(x * 255 + 0.5, tf.uint8), levels)


def small_types(c: Cases) -> None:
    types = tf.dtypes.experimental
    edges = [464, 465, 61439, 61440, 1e9, np.inf, -np.inf, np.nan, -0.0, 1e-3, 2e-5, 17, 19]
    x = np.float32([*edges, *c.random(60) * 9])
    for dtype in (types.float8_e4m3fn, types.float8_e5m2):
        c.graph(lambda x, t=dtype: tf.cast(tf.cast(x, t), tf.float32), x, tolerance=0)
        every_value = np.arange(256, dtype="uint8").view(dtype.as_numpy_dtype).astype("float16")
        c.graph(lambda x, t=dtype: tf.cast(tf.cast(x, t), tf.float16), every_value, tolerance=0)
    for dtype in (types.int4, types.uint4):
        c.graph(lambda x, t=dtype: tf.cast(tf.cast(x, t), tf.int32), np.int32([-9, -8, 7, 8, 17]))


def cases(c: Cases) -> None:
    overshoots(c)
    for source in TYPES:
        for target in TYPES:
            c.op("Cast", x=c.random(5, source, 0, 100), DstT=target, tolerance=0)
    for target in ("bool", "int32", "int64", "float16", "bfloat16"):
        c.op("Cast", x=[-0.0, -1.9, 0.5, 1e20, np.inf, np.nan], DstT=target, tolerance=0)
    c.op("Cast", x=[-1, 300, 2**31 - 1], DstT="uint8")
    c.op("Cast", x=c.random(1100, "uint8"), DstT="float32")
    c.op("Cast", x=c.random((0, 2), "int32"), DstT="float32")
    c.op("Cast", x=np.float16([6e-8, -3e-5, 6.2e-5]), DstT="float32", tolerance=0)
    c.op("Cast", x=["1"], DstT="float32", refused=True)
    for source, target in (("float32", "bfloat16"), ("float32", "float16"), ("float64", "float32")):
        c.op("Cast", x=c.random(9, source), DstT=target, Truncate=True, tolerance=0)
    for real, whole in (("float32", "complex64"), ("float64", "complex128")):
        c.op("Complex", real=c.random((2, 1), real), imag=c.random(3, real), Tout=whole)
        values = np.array([0, -1, 3 - 4j, -2j], whole)
        for name in ("Real", "Imag", "Angle"):
            c.op(name, input=values, Tout=real)
        c.op("ComplexAbs", x=values, Tout=real)
        c.op("Conj", input=values)
    c.op("Real", input=np.complex64([1]), Tout="float64", refused=True)
    small_types(c)
