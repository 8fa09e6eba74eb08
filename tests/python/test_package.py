"""The installed distribution."""

import ctypes
import importlib.metadata
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import floe
from floe import _native

COMMAND = Path(sys.executable).parent / "floe"
PACKAGE = Path(floe.__file__).parent
BINARIES = [COMMAND, _native.__file__, *PACKAGE.glob("bin/floe*"), *PACKAGE.glob("lib/**/*.so.*")]
SYSTEM = r"lib(c|m|z|dl|rt|pthread|gcc_s|stdc\+\+)\.so|ld-linux|linux-vdso|statically linked"


def output_of(*command):
    return subprocess.check_output(command, text=True)


def test_the_command_is_native_and_of_the_same_version():
    assert COMMAND.read_bytes().startswith(b"\x7fELF")
    assert output_of(COMMAND, "--version").split() == ["floe", floe.__version__]
    assert importlib.metadata.version("floe-tf") == floe.__version__


def test_the_command_freezes_and_runs(digits, tmp_path):
    frozen, outputs = tmp_path / "frozen", tmp_path / "outputs.npz"
    output_of(COMMAND, "freeze", digits.model, "-o", frozen)
    output_of(COMMAND, "run", frozen, "--feed", f"image={digits.folder}/in0.npy", "-o", outputs)
    digits.check(dict(np.load(outputs)))


@pytest.mark.parametrize("binary", BINARIES)
def test_binaries_need_no_system_package(binary):
    for line in output_of("ldd", binary).splitlines():
        assert re.search(SYSTEM, line) or f"=> {PACKAGE}/" in line, line


def test_the_command_finds_libtensorflow_and_the_server():
    library = ctypes.CDLL(f"{output_of(COMMAND, 'libtensorflow').strip()}/libtensorflow.so.2")
    library.TF_Version.restype = ctypes.c_char_p
    assert library.TF_Version().startswith(b"2.")
    assert output_of(COMMAND, "serve", "--help")


def test_each_bundled_library_has_a_notice():
    notices = [
        str(path) for path in importlib.metadata.files("floe-tf") if "licenses" in path.parts
    ]
    for library in ("jansson", "jpeg", "png", "re2", "snappy", "utf8proc", "xxhash"):
        assert any(library in notice for notice in notices), library


@pytest.mark.parametrize("place", ["lib/python3.99/site-packages", "."])
def test_the_command_finds_its_package_in_a_folder_with_any_name(place, tmp_path):
    prefix = tmp_path / "a [b]*"
    (prefix / "bin").mkdir(parents=True)
    command = shutil.copy(COMMAND, prefix / "bin")
    alone = subprocess.run([command, "--version"], capture_output=True, text=True)
    assert alone.returncode == 1 and "install it again" in alone.stderr
    (prefix / place).mkdir(parents=True, exist_ok=True)
    (prefix / place / "floe").symlink_to(PACKAGE)
    assert output_of(command, "--version").split() == ["floe", floe.__version__]


def test_the_module_exports_nothing_that_could_clash():
    names = output_of("nm", "-D", "--defined-only", "--format=just-symbols", _native.__file__)
    assert names.split() == ["PyInit__native"]


def test_no_other_re2_can_stand_in_for_the_module_s_own():
    names = output_of("nm", "-D", "--format=just-symbols", PACKAGE / "lib/libfloe.so")
    assert [name for name in names.split() if "re2" in name and not name.startswith("floe")] == []


def test_importing_loads_little_but_numpy():
    script = (
        "import sys, numpy; old = set(sys.modules); import floe; print(*set(sys.modules) - old)"
    )
    added = {name.split(".")[0] for name in output_of(sys.executable, "-c", script).split()}
    assert added <= {"floe", "__future__"}
