"""Measure what Python adds: to a call of a model, and to the import of NumPy.

    python bench/call_overhead.py MODEL [--seconds 0.5] [--threads N]

The same call from C is that of `floe bench`. The two take turns, and each one's best median
counts.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import timing

import floe

ROUNDS = 5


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
    command = Path(sys.executable).parent / "floe"
    feed = {}
    for index, (key, spec) in enumerate(model.inputs.items()):
        shape = [1 if size is None else size for size in spec.shape or ()]
        feed[key] = np.asarray(np.random.default_rng(index).random(shape), spec.dtype)
    from_c, from_python = [], []
    with tempfile.TemporaryDirectory() as folder:
        words = [arguments.model, *timing.feed_flags(feed, Path(folder))]
        for _ in range(ROUNDS):
            ms = timing.floe_median_ms(
                command, *words, threads=arguments.threads, seconds=arguments.seconds
            )
            from_c.append(ms * 1e3)
            from_python.append(timing.median_ms(lambda: model.run(feed), arguments.seconds) * 1e3)

    added = min(from_python) - min(from_c)
    print(f"from C       {min(from_c):.1f} µs")
    print(f"from Python  {min(from_python):.1f} µs ({added:+.1f} µs, {added / min(from_c):+.1%})")
    print(f"import floe  {min(time_import() for _ in range(ROUNDS)) * 1e3:.1f} ms after numpy")


if __name__ == "__main__":
    main()
