"""Damages small models, and checks that the floe command survives each.

    python3 tools/damage.py build/floe tests/models [MORE_CASES...] [--trials N] [--seed N]

Each trial truncates one file of a case, or flips one of its bits, and then freezes, converts or
runs the model with 4 GB of address space and 10 s. It must end in status 0, or in 1 with a message
and no output. Damage to a checkpoint must be caught, or leave the result as it was.
"""

from __future__ import annotations

import argparse
import random
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import cases

ADDRESS_SPACE = 4_000_000_000
SECONDS = 10
LARGEST_CASE = 1 << 20
OUTPUTS = {"freeze": "frozen", "opt": "graph.mlir", "run": "outputs.npz"}


def files_under(path: Path) -> list[Path]:
    return [path] if path.is_file() else sorted(file for file in path.rglob("*") if file.is_file())


def invoke(floe: Path, case: cases.Case, command: str, scratch: Path) -> tuple[str, list[bytes]]:
    """Returns "done", "refused" or what went wrong, and the contents of the files written."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    flags = {
        "freeze": case.selection_flags(),
        "opt": ["--graph-only"],
        "run": case.selection_flags() + case.feed_flags(),
    }[command]
    words = [str(floe), command, str(case.model), *flags, "-o", str(folder / OUTPUTS[command])]
    try:
        result = subprocess.run(words, capture_output=True, timeout=SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return f"no end after {SECONDS} s", []
    written = [file.read_bytes() for file in files_under(folder)]
    is_clean = not any(folder.iterdir())
    shutil.rmtree(folder)
    if result.returncode == 0:
        return "done", written
    if result.returncode == 1 and result.stderr.startswith(b"floe: ") and is_clean:
        return "refused", []
    return f"status {result.returncode}, {len(written)} files, {result.stderr[:200]!r}", []


def damage(contents: bytes, chance: random.Random) -> tuple[str, bytes]:
    place = chance.randrange(len(contents))
    if chance.random() < 0.25:
        return f"cut at {place}", contents[:place]
    bit = chance.randrange(8)
    flipped = bytearray(contents)
    flipped[place] ^= 1 << bit
    return f"bit {bit} of byte {place}", bytes(flipped)


def try_case(floe: Path, case: cases.Case, trials: int, seed: int, scratch: Path) -> Counter[str]:
    case = cases.Case(Path(shutil.copytree(case.folder, scratch / case.name)), case.spec)
    chance = random.Random(f"{seed} {case.name}")
    files = [
        file
        for file in files_under(case.folder)
        if file.stat().st_size and file.suffix not in (".json", ".npy", ".md")
    ]
    whole = {command: invoke(floe, case, command, scratch) for command in OUTPUTS}
    tally: Counter[str] = Counter()
    for _ in range(trials):
        file = chance.choice(files)
        command = chance.choice(list(OUTPUTS))
        contents = file.read_bytes()
        how, damaged = damage(contents, chance)
        file.chmod(0o644)
        file.write_bytes(damaged)
        outcome, written = invoke(floe, case, command, scratch)
        file.write_bytes(contents)
        has_checksums = ".data-" in file.name or file.suffix == ".index"
        if outcome == "done" and has_checksums and written != whole[command][1]:
            outcome = "another result from a damaged checkpoint"
        if outcome not in ("done", "refused"):
            print(f"{command} with {how} in {file.relative_to(scratch)}: {outcome}", flush=True)
            outcome = "failed"
        tally[outcome] += 1
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("floe", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    small = [
        case
        for case in cases.find(arguments.folders)
        if case.model.exists()
        and sum(file.stat().st_size for file in files_under(case.folder)) <= LARGEST_CASE
    ]
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    tally: Counter[str] = Counter()
    for index, case in enumerate(small):
        trials = len(range(index, arguments.trials, len(small)))
        with tempfile.TemporaryDirectory() as scratch:
            tally += try_case(arguments.floe.resolve(), case, trials, arguments.seed, Path(scratch))
    print(f"{len(small)} cases:", ", ".join(f"{count} {name}" for name, count in tally.items()))
    return 1 if tally["failed"] or not small else 0


if __name__ == "__main__":
    sys.exit(main())
