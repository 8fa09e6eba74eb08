"""Check floe's text form against TensorFlow's own parser. Needs TensorFlow.

For each model, TensorFlow must accept what floe prints, and floe must read what TensorFlow prints
of that as the same module.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import tensorflow as tf


def reprint(source: Path, target: Path) -> None:
    """Has TensorFlow parse a file, and print it again."""
    target.write_text(tf.mlir.experimental.run_pass_pipeline(source.read_text(), ""))


def convert(floe: Path, source: Path, target: Path) -> None:
    command = [str(floe.resolve()), "opt", str(source), "--graph-only", "-o", str(target)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ValueError(done.stderr.strip())


def model_of(path: Path) -> Path:
    """A case is a folder whose case.json names its model."""
    description = path / "case.json"
    return path / json.loads(description.read_text())["model"] if description.is_file() else path


def check(floe: Path, model: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs, again = (Path(folder, f"{name}.mlir") for name in ("ours", "theirs", "again"))
        convert(floe, model, ours)
        reprint(ours, theirs)
        convert(floe, theirs, again)
        with ours.open() as before, again.open() as after:
            for number, (wanted, found) in enumerate(zip(before, after, strict=True), 1):
                if found != wanted:
                    raise ValueError(f"line {number} became {found[:300]!r}, from {wanted[:300]!r}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("floe", type=Path, help="the floe binary")
    parser.add_argument("models", type=Path, nargs="*", help="models, or folders of cases")
    parser.add_argument("--write-fixture", action="store_true", help="renew tests' reprinted.mlir")
    arguments = parser.parse_args()
    if arguments.write_fixture:
        fixtures = Path(__file__).resolve().parent.parent / "tests/convert/mlir"
        reprint(fixtures / "everything.mlir", fixtures / "reprinted.mlir")
    failures = 0
    for path in arguments.models:
        try:
            check(arguments.floe, model_of(path))
        except (ValueError, tf.errors.OpError) as error:
            print(f"{path.name}: {str(error)[:800]}")
            failures += 1
    print(f"{len(arguments.models) - failures} of {len(arguments.models)} pass")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
