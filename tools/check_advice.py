"""Fail if a string of the library holds a flag, or advises an option that a shell cannot name."""

from __future__ import annotations

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The files with a list of floe_option_name that must have every option that is advised.
SHELLS = ["cli/flags.c", "python/native/work.c"]

# Comments and characters are matched too, so that a quote in one starts no string.
TOKEN = re.compile(r"""//.*|'(?:\\.|[^'\\])+'|"(?:\\.|[^"\\])*\"""")
FLAG = re.compile(r"(?<![\w-])(--[a-z][\w-]*|-o\b)")
ADVISED = re.compile(r"\{([a-z_]+)\}")


def strings_in(path: Path) -> list[str]:
    return [token for token in TOKEN.findall(path.read_text()) if token.startswith('"')]


def main() -> None:
    named = {shell: re.findall(r'\{"(\w+)", "', (ROOT / shell).read_text()) for shell in SHELLS}
    found = []
    for path in sorted((ROOT / "src").rglob("*.[ch]*")):
        name = path.relative_to(ROOT)
        for string in strings_in(path):
            found += [f"{name} names {flag}; use floe_advise" for flag in FLAG.findall(string)]
            found += [
                f"{name} advises {option}, which {shell} has no name for"
                for option in ADVISED.findall(string)
                for shell in SHELLS
                if option not in named[shell]
            ]
    sys.exit("\n".join(found) or 0)


if __name__ == "__main__":
    main()
