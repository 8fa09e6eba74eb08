"""Measure what Python adds: to a call of a model, and to the import of NumPy.

    python bench/call_overhead.py MODEL [--seconds 0.5] [--threads N]

The same call from C is that of `floe bench`. The two take turns, and each one's best median
counts.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import floe

ROUNDS = 5


def time_python(model: floe.Model, feed: dict[str, object], seconds: float) -> float:
    times: list[float] = []
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or len(times) < 3:
        model.run(feed)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_import() -> float:
    script = (
        "import time, numpy; t = time.perf_counter(); import floe; print(time.perf_counter() - t)"
    )
    return float(subprocess.check_output([sys.executable, "-c", script]))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure what Python adds to a call.")
    parser.add_argument("model", help="a model whose inputs are numbers")
    parser.add_argument("--seconds", type=float, default=0.5)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()

    model = floe.load(arguments.model, threads=arguments.threads)
    command = [str(Path(sys.executable).parent / "floe"), "bench", arguments.model, "--json"]
    command += [f"--seconds={arguments.seconds}", f"--threads={arguments.threads}"]
    feed: dict[str, object] = {}
    from_c, from_python = [], []
    with tempfile.TemporaryDirectory() as folder:
        for index, (key, spec) in enumerate(model.inputs.items()):
            shape = [1 if size is None else size for size in spec.shape or ()]
            feed[key] = array = np.asarray(np.random.default_rng(index).random(shape), spec.dtype)
            np.save(f"{folder}/{index}.npy", array)
            command.append(f"--feed={key}={folder}/{index}.npy")
        for _ in range(ROUNDS):
            from_c.append(json.loads(subprocess.check_output(command))["median_ms"] * 1e3)
            from_python.append(time_python(model, feed, arguments.seconds) * 1e6)

    added = min(from_python) - min(from_c)
    print(f"from C       {min(from_c):.1f} µs")
    print(f"from Python  {min(from_python):.1f} µs ({added:+.1f} µs, {added / min(from_c):+.1%})")
    print(f"import floe  {min(time_import() for _ in range(ROUNDS)) * 1e3:.1f} ms after numpy")


if __name__ == "__main__":
    main()
