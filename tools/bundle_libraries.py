"""Make the binaries of the Python package independent of the system's packages.

Each shared library that they need is copied into the package's `lib`, under a name that no other
library in a process has, and its notices are collected. What remains to be found elsewhere is the
C and C++ runtimes and zlib, which any Python with NumPy has. CMake runs this to fill a wheel.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

SYSTEM_LIBRARY = re.compile(r"lib(c|m|z|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux")


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def find_binaries(package: Path) -> list[Path]:
    files = (path for path in sorted(package.rglob("*")) if path.is_file())
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def find_libraries(binaries: list[Path]) -> dict[str, Path]:
    """Those that the binaries need, directly or not, by the names that they are needed under."""
    own = {binary.name for binary in binaries}
    libraries = {}
    for binary in binaries:
        for name, place in re.findall(r"(\S+) => (/\S+|not found)", output_of("ldd", binary)):
            if name in own or SYSTEM_LIBRARY.match(name):
                continue
            if place == "not found":
                raise SystemExit(f"{binary.name} needs {name}, which is nowhere")
            libraries[name] = Path(place).resolve()
    return libraries


def rename_symbols(library: Path, binaries: list[Path], patchelf: str) -> None:
    """Gives the library's symbols a prefix, there and wherever they are used."""
    names = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    with tempfile.NamedTemporaryFile("w") as pairs:
        pairs.writelines(f"{name} floe{name}\n" for name in names)
        pairs.flush()
        output_of(patchelf, "--rename-dynamic-symbols", pairs.name, *binaries)


def bundle(package: Path, patchelf: str, strip: str) -> list[Path]:
    """Returns the originals of the libraries that it copied."""
    folder = package / "lib"
    binaries = find_binaries(package)
    libraries = find_libraries(binaries)
    copies = {name: folder / f"libfloe-{name.removeprefix('lib')}" for name in libraries}
    for name, copy in copies.items():
        shutil.copyfile(libraries[name], copy)
    binaries += copies.values()
    # Stripping a file after patchelf has moved its sections can break it.
    output_of(strip, "--strip-unneeded", *binaries)
    for copy in copies.values():
        output_of(patchelf, "--set-soname", copy.name, copy)
    for binary in binaries:
        for name in output_of(patchelf, "--print-needed", binary).split():
            if name in copies:
                output_of(patchelf, "--replace-needed", name, copies[name].name, binary)
        # Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH.
        place = f"$ORIGIN/{os.path.relpath(folder, binary.parent)}"
        output_of(patchelf, "--force-rpath", "--set-rpath", place, binary)
    # TensorFlow exports another version of RE2, which a process may have loaded for all to see.
    for name, copy in copies.items():
        if name.startswith("libre2."):
            rename_symbols(copy, [copy, folder / "libfloe.so"], patchelf)
    return list(libraries.values())


def copy_debian_notice(name: str, notices: Path) -> None:
    """With the full text of each licence that it refers to."""
    notice = Path("/usr/share/doc", name, "copyright")
    if notice.exists():
        shutil.copyfile(notice, notices / name.removesuffix("-dev"))
        for licence in re.findall(r"/usr/share/common-licenses/[-\w.]*\w", notice.read_text()):
            if Path(licence).is_file():
                shutil.copyfile(licence, notices / Path(licence).name)


def copy_notices(library: Path, notices: Path) -> None:
    """Those of the conda package that has the library, or else of Debian's."""
    for path in library.parent.parent.glob("conda-meta/*.json"):
        record = json.loads(path.read_text())
        if f"lib/{library.name}" in record["files"]:
            licences = Path(record["extracted_package_dir"], "info/licenses")
            shutil.copytree(licences, notices / record["name"], dirs_exist_ok=True)
            return
    if shutil.which("dpkg-query"):
        search = ["dpkg-query", "--search", f"*/{library.name}"]
        owner = subprocess.run(search, capture_output=True, text=True, check=False).stdout
        copy_debian_notice(owner.partition(":")[0], notices)


def main() -> None:
    parser = argparse.ArgumentParser(description="Copy the libraries that a package needs into it.")
    parser.add_argument("package", type=Path)
    parser.add_argument("notices", type=Path, help="the folder for the libraries' licences")
    parser.add_argument("--patchelf", default="patchelf")
    parser.add_argument("--strip", default="strip")
    parser.add_argument("--debian", nargs="*", default=[], help="packages that are compiled in")
    arguments = parser.parse_args()
    arguments.notices.mkdir(parents=True, exist_ok=True)
    for library in bundle(arguments.package, arguments.patchelf, arguments.strip):
        copy_notices(library, arguments.notices)
    for name in arguments.debian:
        copy_debian_notice(name, arguments.notices)


if __name__ == "__main__":
    main()
