"""How much memory a loaded model holds on to."""

import os
import time
from pathlib import Path

import numpy as np
from conftest import node

import floe

FLOAT = "type: DT_FLOAT"


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def test_callables_share_their_packed_weights():
    size = 3200
    megabytes = 4 * size * size / 1e6
    # Four question marks spell the float 0.747.
    shape = f"tensor_shape {{ dim {{ size: {size} }} dim {{ size: {size} }} }}"
    weights = f'tensor {{ dtype: DT_FLOAT {shape} tensor_content: "{"????" * size * size}" }}'
    activations = ["Relu", "Tanh", "Sigmoid", "Elu"]
    text = node("x", "Placeholder", dtype=FLOAT) + node("w", "Const", dtype=FLOAT, value=weights)
    text += node("product", "MatMul", "x", "w", T=FLOAT)
    text += "".join(node(op, op, "product", T=FLOAT) for op in activations)
    model = floe.load(text.encode(), outputs="Relu")
    feed = {"x": np.ones((16, size), np.float32)}
    held = []
    for op in activations:
        for _ in range(3):
            model.run(feed, outputs=[op])
        held.append(resident_megabytes())
    assert held[-1] - held[0] < megabytes / 2


def test_the_memory_of_one_large_call_comes_back():
    model = floe.load(
        b"""tfg.graph {
          %count = Placeholder {dtype = i32, shape = #tf_type.shape<1>}
          %one = Const {dtype = f32, value = dense<1.0> : tensor<f32>}
          %axis = Const {dtype = i32, value = dense<0> : tensor<i32>}
          %ones = Fill(%count, %one)
          %sums = Cumsum(%ones, %axis)
          %y = Min(%sums, %axis)
        }"""
    )
    before = resident_megabytes()
    assert model.run({"count": [50_000_000]})["y"] == 1
    deadline = time.monotonic() + 20
    while resident_megabytes() - before >= 50 and time.monotonic() < deadline:
        model.run({"count": [1]})
    assert resident_megabytes() - before < 50
