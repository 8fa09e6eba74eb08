"""Fail if a folder includes a header from a layer that it may not use."""

from __future__ import annotations

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# What each layer may use. It may also use whatever those use, and the public headers.
USES: dict[str, list[str]] = {
    "base": [],
    "platform": ["base"],
    "proto": ["platform"],
    "tensor": ["base"],
    "formats": ["proto", "tensor"],
    "ir": ["tensor"],
    "convert": ["analysis"],
    "kernels": ["platform", "tensor"],
    "ops": ["ir", "kernels", "formats"],
    "analysis": ["ops"],
    "runtime": ["analysis"],
    "rewrite": ["runtime"],
    "passes": ["rewrite"],
    "compile": ["convert", "passes"],
    "session": ["compile"],
    "dataflow": ["session"],
    "inspect": ["session"],
    "api": ["session"],
    "score": ["api"],
}
SHELLS = ["cli", "libtensorflow", "python", "server", "examples", "include"]


def reach(layer: str) -> set[str]:
    return {layer}.union(*(reach(used) for used in USES[layer]))


def violations(folder: Path, allowed: set[str]) -> list[str]:
    return [
        f"{path.relative_to(ROOT)} includes {used}/"
        for path in sorted(folder.rglob("*.[ch]*"))
        for used in re.findall(r'^#include "(?:\.\./)*(?:src/)?(\w+)/', path.read_text(), re.M)
        if used in USES and used not in allowed
    ]


def main() -> None:
    found = [f"{p.name} is no layer" for p in (ROOT / "src").iterdir() if p.name not in USES]
    for layer in USES:
        found += violations(ROOT / "src" / layer, reach(layer))
    for shell in SHELLS:
        found += violations(ROOT / shell, set())
    sys.exit("\n".join(found) or 0)


if __name__ == "__main__":
    main()
