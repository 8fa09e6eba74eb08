"""Measure how well threads that call one model share the processors.

    python bench/concurrency.py MODEL [--callers 1 2 4 200] [--seconds 1]

The yardstick is a single-threaded process for each processor, each with a model of its own. The
two ways take turns, and the best round of each counts.
"""

from __future__ import annotations

import argparse
import functools
import multiprocessing
import os
import threading
import time
from collections.abc import Callable

import numpy as np

import floe

ROUNDS = 3
WARM_UPS = 3
PROCESSORS = len(os.sched_getaffinity(0))


def warm_call(path: str, threads: int) -> Callable[[], object]:
    model = floe.load(path, threads=threads)
    generator = np.random.default_rng(0)
    feed = {}
    for key, spec in model.inputs.items():
        shape = [1 if size is None else size for size in spec.shape or ()]
        feed[key] = np.asarray(generator.random(shape), spec.dtype)
    call = functools.partial(model.run, feed)
    for _ in range(WARM_UPS):
        call()
    return call


def calls_per_second(
    calls: list[Callable[[], object]],
    runner: Callable[..., threading.Thread | multiprocessing.process.BaseProcess],
    seconds: float,
) -> float:
    """Repeats each of `calls` in a thread or a process of its own, all starting together."""
    start = multiprocessing.Barrier(len(calls) + 1)
    counts = multiprocessing.RawArray("q", len(calls))

    def repeat(index: int) -> None:
        start.wait()
        while time.perf_counter() < began.value + seconds:
            calls[index]()
            counts[index] += 1

    began = multiprocessing.RawValue("d", float("inf"))
    runners = [runner(target=repeat, args=(index,)) for index in range(len(calls))]
    for each in runners:
        each.start()
    while start.n_waiting < len(calls):
        time.sleep(0.001)
    began.value = time.perf_counter()
    start.wait()
    for each in runners:
        each.join()
    return float(sum(counts) / (time.perf_counter() - began.value))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure how callers share the processors.")
    parser.add_argument("model", help="a model whose inputs are numbers")
    parser.add_argument("--callers", type=int, nargs="+", default=[1, 2, 4, 200])
    parser.add_argument("--seconds", type=float, default=1)
    arguments = parser.parse_args()

    own_calls = [warm_call(arguments.model, 1) for _ in range(PROCESSORS)]
    shared_call = warm_call(arguments.model, PROCESSORS)
    process = multiprocessing.get_context("fork").Process
    yardstick = 0.0
    rates = dict.fromkeys(arguments.callers, 0.0)
    for _ in range(ROUNDS):
        yardstick = max(yardstick, calls_per_second(own_calls, process, arguments.seconds))
        for callers, best in rates.items():
            rate = calls_per_second([shared_call] * callers, threading.Thread, arguments.seconds)
            rates[callers] = max(best, rate)

    print(f"{PROCESSORS:4} processes {yardstick:9.1f} calls/s")
    for callers, rate in rates.items():
        print(f"{callers:4} threads   {rate:9.1f} calls/s  {rate / yardstick:4.0%}")


if __name__ == "__main__":
    main()
