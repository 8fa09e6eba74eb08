"""How the benchmarks time a call."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable


def median_ms(call: Callable[[], object], *, warm_ups: int, runs: int, seconds: float) -> float:
    """The median of at least `runs` calls that together take at least `seconds`."""
    for _ in range(warm_ups):
        call()
    times: list[float] = []
    while len(times) < runs or sum(times) < seconds:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3
