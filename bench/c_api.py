"""Times TensorFlow's C API in floe's library and in TensorFlow's, and prints a Markdown table.

    python3 bench/c_api.py BUILD_FOLDER FOLDER_OF_LIBTENSORFLOW CASE...

The first result is timed as a whole process. c_api.c makes the calls.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import timing

SECONDS = 1.5


def model_words(floe: Path, case: Path) -> list[object]:
    """The model, and then the nodes of its first output and of its inputs."""
    model = case / "model"
    shown = json.loads(timing.run(floe, "show", model, "--json").stdout)
    signatures = shown["graphs"][0]["signatures"]
    signature = next(each for each in signatures if each["key"] == "serving_default")
    ports = [signature["outputs"][0], *signature["inputs"]]
    return [model, *(port["name"].partition(":")[0] for port in ports)]


def print_row(name: str, commands: list[list[object]], words: list[object]) -> None:
    calls = [float(timing.run(*command, SECONDS, *words).stdout) for command in commands]
    firsts = [timing.process_cost(*command, 0, *words, runs=3).seconds for command in commands]
    cells = [
        f"{ours:.4g} | {theirs:.4g} | {theirs / ours:.1f}x" for ours, theirs in (calls, firsts)
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    build, theirs, *cases = map(Path, sys.argv[1:])
    timing.run("cmake", "--build", build, "--target", "bench_c_api")
    commands: list[list[object]] = [
        ["env", f"LD_LIBRARY_PATH={folder}", build / "bench_c_api"] for folder in (build, theirs)
    ]
    print("| Call | floe, µs | TensorFlow, µs | Lead | First: floe, s | TensorFlow, s | Lead |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    print_row("An eager `AddV2`", commands, [])
    for case in cases:
        print_row(f"`{case.name}`", commands, model_words(build / "floe", case))


if __name__ == "__main__":
    main()
