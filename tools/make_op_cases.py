"""Record what TensorFlow answers to tools/op_cases/FAMILY.py in tests/ops/generated/FAMILY.pb.

Usage: tools/official tools/make_op_cases.py [FAMILY ...]
"""

from __future__ import annotations

import importlib
import multiprocessing
import os
import sys
from pathlib import Path

TOOLS = Path(__file__).resolve().parent
TARGET = TOOLS.parent / "tests/ops/generated"


def record(family: str) -> None:
    from op_cases.recorder import Cases

    cases = Cases(family)
    importlib.import_module(f"op_cases.{family}").cases(cases)
    data = cases.encode()
    (TARGET / f"{family}.pb").write_bytes(data)
    print(f"{family}: {cases.count} cases, {len(data)} bytes")


def main() -> int:
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    importlib.import_module("op_cases.recorder")
    modules = {path.stem for path in (TOOLS / "op_cases").glob("*.py")}
    failed = []
    for family in sys.argv[1:] or sorted(modules - {"__init__", "recorder"}):
        # TensorFlow numbers its functions from a global counter, so a family has a process of its
        # own to come out the same whichever others are recorded.
        process = multiprocessing.get_context("fork").Process(target=record, args=(family,))
        process.start()
        process.join()
        if process.exitcode:
            failed.append(family)
    if failed:
        print("not recorded:", *failed, file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
