"""Run every `sh`, `python` and `c` block of README.md and docs/*.md.

    python tests/docs/run_snippets.py --prefix PREFIX [PAGE ...]

The Python that runs this has floe-tf installed, and PREFIX holds an installed C library. Each page
gets a scratch folder with a copy of examples/, where its blocks run in order. Its Python blocks
share their names. A C block is compiled, and run if it has a `main`. A block whose info string has
`no-run` after the language is skipped.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import traceback
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^ *```(?P<info>[^\n]*)\n(?P<code>.*?)^ *```$", re.M | re.S)
COMPILE = "cc -Wall -Wextra -Werror snippet.c $(pkg-config --cflags floe)"


def run_sh(code: str, _names: dict[str, Any]) -> None:
    command = ["bash", "-euo", "pipefail", "-c", code]
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode:
        raise RuntimeError(f"exit status {done.returncode}\n{done.stdout.decode(errors='replace')}")


def run_python(code: str, names: dict[str, Any]) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        exec(compile(code, "<snippet>", "exec"), names)


def run_c(code: str, names: dict[str, Any]) -> None:
    Path("snippet.c").write_text(code)
    rest = "$(pkg-config --libs floe) -o snippet; ./snippet" if "int main(" in code else "-c"
    run_sh(f"{COMPILE} {rest}", names)


RUNNERS = {"sh": run_sh, "python": run_python, "c": run_c}


def run_page(page: Path) -> bool:
    text, names, count = page.read_text(), {"__name__": "__main__"}, 0
    for block in BLOCK.finditer(text):
        language, *marks = block["info"].split() or [""]
        if language not in RUNNERS or "no-run" in marks:
            continue
        try:
            RUNNERS[language](textwrap.dedent(block["code"]), names)
        except Exception:
            line = text.count("\n", 0, block.start()) + 1
            print(f"{page}:{line}: this block fails\n{block['code']}\n{traceback.format_exc()}")
            return False
        count += 1
    print(f"{page.name}: {count} blocks ran")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description="Run the snippets of the manual.")
    parser.add_argument("--prefix", type=Path, required=True)
    parser.add_argument("pages", type=Path, nargs="*")
    arguments = parser.parse_args()
    pages = arguments.pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    prefix = arguments.prefix.resolve()
    package_file = next(prefix.rglob("floe.pc"))
    os.environ.update(
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        PKG_CONFIG_PATH=str(package_file.parent),
        LD_LIBRARY_PATH=str(package_file.parent.parent),
        CMAKE_PREFIX_PATH=str(prefix),
    )
    results = []
    for page in [page.resolve() for page in pages]:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            shutil.copytree(ROOT / "examples", "examples")
            Path("build").mkdir()
            Path("build/floe").symlink_to(prefix / "bin/floe")
            results.append(run_page(page))
            os.chdir(ROOT)
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
