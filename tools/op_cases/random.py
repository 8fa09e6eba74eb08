"""Random ops, which must give TensorFlow's own numbers."""

from typing import Any

import numpy as np
import tensorflow as tf

from op_cases.recorder import Cases

SEEDS: dict[str, Any] = {"seed": 87654321, "seed2": -7, "runs": 3}
SEED: dict[str, Any] = {"seed": np.int32([5, -9])}
KEY: dict[str, Any] = {
    "key": np.uint64([2**63 + 11]),
    "counter": np.uint64([2**64 - 1, 4]),
    "alg": 1,
}


def skip_ahead() -> tf.Tensor:
    state = tf.Variable(np.int64([-300, 2, 3]))
    return tf.raw_ops.RngReadAndSkip(resource=state.handle, alg=1, delta=np.uint64(5))


def cases(c: Cases) -> None:
    for dtype in ("float32", "float64", "float16", "bfloat16"):
        c.op("RandomUniform", shape=[3, 3], dtype=dtype, tolerance=0, **SEEDS)
        c.op("RandomStandardNormal", shape=[7], dtype=dtype, **SEEDS)
        c.op("TruncatedNormal", shape=[41], dtype=dtype, **SEEDS)
        for name in ("RandomUniform", "RandomNormal", "TruncatedNormal"):
            c.op(f"Stateless{name}", shape=[7], dtype=dtype, **SEED)
            c.op(f"Stateless{name}V2", shape=[7], dtype=dtype, **KEY)
    for dtype in ("int32", "int64"):
        low, high = np.array([-5, np.iinfo(dtype).max], dtype)
        c.op("RandomUniformInt", shape=[5], minval=low, maxval=high, **SEEDS)
        c.op("RandomUniformInt", shape=[5], minval=low, maxval=low, refused=True)
        c.op("StatelessRandomUniformInt", shape=[5], minval=low, maxval=-low, **SEED)
        c.op("StatelessRandomUniformIntV2", shape=[5], minval=low, maxval=high, **KEY)
    for dtype in ("int32", "uint32", "uint64"):
        c.op("StatelessRandomUniformFullInt", shape=[5], dtype=dtype, **SEED)
        c.op("StatelessRandomUniformFullIntV2", shape=[5], dtype=dtype, **KEY)
    c.op("RandomUniform", shape=[2500], dtype="float16", seed=1, tolerance=0)
    c.op("RandomUniform", shape=[2, 0], dtype="float32", **SEEDS)
    c.op("RandomUniform", shape=[-1], dtype="float32", refused=True)
    c.op("StatelessRandomUniform", shape=[1], seed=[1, 2, 3], refused=True)
    c.op("StatelessRandomUniformV2", shape=[1], **(KEY | {"alg": 2}), refused=True)
    logits = [[0.0, 1.0, -np.inf, 0.5], [3.0, np.nan, 2.0, 2.0]]
    c.op("Multinomial", logits=logits, num_samples=9, **SEEDS)
    c.op("StatelessMultinomial", logits=logits, num_samples=9, output_dtype="int32", **SEED)
    for value in (c.random(9, "str"), c.random((6, 2)), c.random(()), c.random((0, 2))):
        c.op("RandomShuffle", value=value, **SEEDS)
        c.op("StatelessShuffle", value=value, **KEY)
    c.op("StatelessRandomGetKeyCounter", **SEED)
    c.op("StatelessRandomGetKeyCounterAlg", seed=np.int64([2**40, 3]))
    c.op("StatelessRandomGetAlg")
    c.graph(skip_ahead, runs=3)
    for dtype in ("float32", "float64"):
        alpha, rate = np.array([0.3, 1, 1.1, 40], dtype), np.array([0, 0.5, 9.9, 10, 1e4], dtype)
        c.op("RandomGamma", shape=[9], alpha=alpha, **SEEDS)
        c.op("StatelessRandomGammaV2", shape=[9, 4], alpha=alpha, **SEED)
        c.op("StatelessRandomGammaV3", shape=[9, 4], alpha=alpha, **KEY)
        c.op("RandomPoissonV2", shape=[9], rate=rate, **SEEDS)
        c.op("StatelessRandomPoisson", shape=[9, 5], lam=rate, dtype=dtype, **SEED)
    c.op("StatelessRandomGammaV2", shape=[4, 9], alpha=alpha, **SEED, refused=True)
