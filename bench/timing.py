"""How every benchmark times a call, a process, and floe itself."""

from __future__ import annotations

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

# The same as in `floe bench`, so that floe and its peers are timed alike.
WARM_UP_RUNS = 3
FEWEST_RUNS = 10


def median_ms(call: Callable[[], object], seconds: float) -> float:
    """The median of calls that together take at least `seconds`, after a warm-up."""
    for _ in range(WARM_UP_RUNS):
        call()
    times: list[float] = []
    end = time.perf_counter() + seconds
    while (start := time.perf_counter()) < end or len(times) < FEWEST_RUNS:
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def run(*command: object) -> subprocess.CompletedProcess[str]:
    """Runs a command quietly. If it fails, the error holds what it wrote to stderr."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
    return done


def feed_flags(feeds: Mapping[str, Any], folder: Path) -> list[str]:
    """Saves the arrays in `folder`, and gives the flags that feed them to floe."""
    flags = []
    for index, (key, array) in enumerate(feeds.items()):
        path = folder / f"feed{index}.npy"
        np.save(path, array)
        flags += ["--feed", f"{key}={path}"]
    return flags


def floe_median_ms(floe: object, *words: object, threads: int, seconds: float) -> float:
    """What `floe bench` measures for the model and the flags in `words`."""
    done = run(floe, "bench", *words, "--threads", threads, "--seconds", seconds, "--json")
    return float(json.loads(done.stdout)["median_ms"])


@dataclass(frozen=True)
class Cost:
    """Of a whole process."""

    seconds: float
    megabytes: float


def process_cost(*command: object, runs: int = 1, output: Path | None = None) -> Cost:
    """The median run. Each starts without `output`, so that none pays for removing the last's."""
    costs = []
    for _ in range(runs):
        if output and output.is_dir():
            shutil.rmtree(output)
        elif output:
            output.unlink(missing_ok=True)
        start = time.perf_counter()
        # A direct child would report this process's memory as its own peak. GNU time is small.
        done = run("/usr/bin/time", "-f", "\n%M", *command)
        costs.append(Cost(time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024))
    return sorted(costs, key=lambda cost: cost.seconds)[runs // 2]
