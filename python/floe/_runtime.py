"""The runtimes that all models of a process share, so that they share their threads."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from floe import _native

if TYPE_CHECKING:
    from floe._native import Runtime, Settings

_runtimes: dict[tuple[object, ...], Runtime] = {}


def with_runtime(settings: Settings) -> Settings:
    """`settings`, and the runtime for them. There is one for each way to set a runtime up."""
    key = (
        settings.get("threads", 0),
        len(os.sched_getaffinity(0)),
        os.environ.get("FLOE_ISA"),
        *settings.get("op_libraries", ()),
    )
    if key not in _runtimes:
        _runtimes.setdefault(key, _native.create_runtime(settings))
    return settings | {"runtime": _runtimes[key]}
