"""How much memory a loaded model holds on to."""

import os
import time
from pathlib import Path

import floe


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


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
