"""Sums up which of the library's lines ran, from a build with gcc's --coverage.

    python3 tools/line_coverage.py BUILD

A line that is compiled several times, as in a header or once per instruction set, counts once.
"""

import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

LISTED = 15


def read_lines(build: Path) -> dict[str, dict[int, bool]]:
    notes = [str(path) for path in (build / "CMakeFiles").rglob("*.gcno")]
    reports = subprocess.run(
        ["gcov", "--json-format", "--stdout", *notes], capture_output=True, check=True
    )
    files: dict[str, dict[int, bool]] = defaultdict(lambda: defaultdict(bool))
    for report in map(json.loads, reports.stdout.splitlines()):
        for file in report["files"]:
            name = os.path.relpath(Path(report["current_working_directory"], file["file"]))
            for line in file["lines"] if name.startswith("src/") else []:
                files[name][line["line_number"]] |= line["count"] > 0
    return files


def main() -> None:
    counts = [
        (sum(ran.values()), len(ran), name) for name, ran in read_lines(Path(sys.argv[1])).items()
    ]
    least = sorted(counts, key=lambda count: count[0] / count[1])[:LISTED]
    total = sum(count[0] for count in counts), sum(count[1] for count in counts), "the library"
    for ran, lines, name in [*least, total]:
        print(f"{ran / lines:6.1%} of {lines:5} lines  {name}")


if __name__ == "__main__":
    main()
