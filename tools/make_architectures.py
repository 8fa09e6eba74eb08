#!/usr/bin/env python3
"""Build many kinds of model with TensorFlow, with small random weights, as cases for check.py.

    tools/referee tools/make_architectures.py OUT_DIR [PATTERN ...]

The models are in tools/architectures. Those that OUT_DIR already holds are left alone.
"""

from __future__ import annotations

import fnmatch
import importlib
import os
import shutil
import sys
import zlib
from pathlib import Path

os.environ |= {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_USE_LEGACY_KERAS": "1"}

import zoo
from architectures.saving import BUILDERS, seed

FAMILIES = ("systems", "layers", "idioms", "legacy")


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for family in FAMILIES:
        importlib.import_module(f"architectures.{family}")
    failed = False
    for name, build in BUILDERS.items():
        folder = Path(sys.argv[1]).resolve() / name
        is_wanted = any(fnmatch.fnmatch(name, pattern) for pattern in sys.argv[2:] or "*")
        if not is_wanted or (folder / "case.json").exists():
            continue
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        seed(zoo.rng, zlib.crc32(name.encode()))
        try:
            build(folder)
        except Exception as error:
            failed = True
            reason = " ".join(str(error).split())[-300:]
            print(f"{name}: {type(error).__name__}: {reason}", file=sys.stderr, flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(main())
