"""The example's library of custom ops, from Python."""

import pickle
import subprocess
from pathlib import Path

import pytest

import floe

ROOT = Path(__file__).resolve().parents[2]
MODEL = ROOT / "examples/custom_ops.mlir"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("ops") / "ops.so"
    source = ROOT / "examples/custom_ops.c"
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{ROOT}/include", source, "-o", path], check=True)
    return path


def squares(model):
    return model.run({"x": [3, 9, 2]})["y"].tolist()


def test_a_library_serves_only_the_models_that_name_it(library):
    assert squares(floe.load(MODEL, op_libraries=[library])) == [9, 4]
    with pytest.raises(floe.Error, match="TrimAbove"):
        squares(floe.load(MODEL))


def test_a_pickle_remembers_the_library(library, monkeypatch):
    monkeypatch.chdir(library.parent)
    stored = pickle.dumps(floe.load(MODEL, op_libraries=library.name))
    monkeypatch.chdir(ROOT)
    assert squares(pickle.loads(stored)) == [9, 4]


def test_freezing_verifies_the_op(library, tmp_path):
    floe.freeze(MODEL, tmp_path / "frozen.pb", verify=True, op_libraries=library)
    assert squares(floe.load(tmp_path / "frozen.pb", op_libraries=library)) == [9, 4]


def test_a_missing_library_is_named(tmp_path):
    with pytest.raises(floe.Error, match=r"absent\.so': it cannot be loaded"):
        floe.load(MODEL, op_libraries=tmp_path / "absent.so")
