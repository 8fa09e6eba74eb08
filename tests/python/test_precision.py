"""bfloat16 and int8, against NumPy's float64."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import floe

WINDOW = '{strides = [1, 1, 1, 1], padding = "SAME"}'
# The length of the error as a share of the result's, for a few layers.
ERRORS = {"float32": 1e-5, "bfloat16": 1.5e-2, "int8": 5e-2}


def constant(name, array):
    dims = "".join(f"{size}x" for size in array.shape)
    return f"%{name} = Const {{value = dense<{array.tolist()}> : tensor<{dims}f32>}}"


def write(path, shape, *lines):
    head = f"%x = Placeholder {{dtype = f32, shape = #tf_type.shape<{shape}>}}"
    path.write_text("\n".join(["tfg.graph {", head, *lines, "}"]))
    return path


def error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def convolve(x, weights):
    padded = np.pad(x.astype(float), ((0, 0), (1, 1), (1, 1), (0, 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    return np.einsum("bhwcij,ijco->bhwo", windows, weights)


class Network:
    """Three convolutions with a residual, and a product."""

    def __init__(self, folder):
        rng = np.random.default_rng(0)
        self.filters = rng.normal(0, 0.08, (3, 3, 3, 16, 16)).round(4)
        self.matrix = rng.normal(0, 0.1, (256, 24)).round(4)
        self.x = rng.normal(size=(3, 4, 4, 16)).astype("f")
        self.samples = folder / "samples.npz"
        np.savez(self.samples, x=rng.normal(size=(8, 4, 4, 16)).astype("f") * 1.3)
        self.path = write(
            folder / "model.mlir",
            "?x4x4x16",
            *(constant(f"f{i}", weights) for i, weights in enumerate(self.filters)),
            constant("matrix", self.matrix),
            "%dims = Const {value = dense<[-1, 256]> : tensor<2xi32>}",
            f"%first = Conv2D(%x, %f0) {WINDOW}",
            "%a = Relu(%first)",
            f"%b = Conv2D(%a, %f1) {WINDOW}",
            f"%c = Conv2D(%b, %f2) {WINDOW}",
            "%sum = AddV2(%c, %a)",
            "%rows = Reshape(%sum, %dims)",
            "%y = MatMul(%rows, %matrix)",
        )
        a = np.maximum(convolve(self.x, self.filters[0]), 0)
        total = convolve(convolve(a, self.filters[1]), self.filters[2]) + a
        self.y = total.reshape(-1, 256) @ self.matrix

    def run(self, model):
        return model.run({"x": self.x})["y"]


@pytest.fixture
def network(tmp_path):
    return Network(tmp_path)


def command(*words):
    program = Path(floe.__file__).parents[1] / "bin/floe"
    program = program if program.exists() else Path(sys.executable).with_name("floe")
    return subprocess.run([program, *map(str, words)], capture_output=True, text=True)


@pytest.mark.parametrize("precision", ERRORS)
def test_each_precision_is_close_and_the_same_from_the_first_call(network, precision):
    model = floe.load(network.path, precision=precision)
    first = network.run(model)
    assert error(first, network.y) < ERRORS[precision]
    if precision != "float32":
        np.testing.assert_array_equal(network.run(model), first)


def test_a_row_does_not_depend_on_its_batch(network):
    model = floe.load(network.path, precision="int8")
    together = network.run(model)
    network.x[1:] *= 1000
    np.testing.assert_array_equal(network.run(model)[0], together[0])


def test_calibration_lasts_through_freezing_and_pickling(network, tmp_path):
    model = floe.load(network.path, precision="int8", calibrate=network.samples)
    calibrated = network.run(model)
    assert error(calibrated, network.y) < ERRORS["int8"]
    floe.freeze(network.path, tmp_path / "frozen.pb", calibrate=network.samples)
    network.samples.unlink()
    frozen = floe.load(tmp_path / "frozen.pb", precision="int8")
    for twin in (frozen, pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(network.run(twin), calibrated)
    assert error(network.run(floe.load(tmp_path / "frozen.pb")), network.y) < ERRORS["float32"]


def test_a_layer_with_outliers_is_spared(tmp_path):
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(256, 32)).round(3)
    weights[0] = 0
    x = rng.normal(size=(4, 256)).astype("f")
    x[:, 0] = 1e4
    np.savez(tmp_path / "x.npz", x=x)
    path = write(tmp_path / "m.mlir", "?x256", constant("w", weights), "%y = MatMul(%x, %w)")
    model = floe.load(path, precision="int8", calibrate=tmp_path / "x.npz")
    assert error(model.run({"x": x})["y"], x @ weights) < ERRORS["bfloat16"]


def test_mistakes_are_named(network, tmp_path):
    with pytest.raises(floe.Error, match="no precision 'int4'"):
        floe.load(network.path, precision="int4")
    with pytest.raises(floe.Error, match="only int8 is calibrated"):
        floe.load(network.path, calibrate=network.samples)
    for arrays, message in (
        ({"image": network.x}, "no array 'x'"),
        ({"x": network.x[:0]}, "fewer than"),
        ({"x": network.x[..., :3]}, "sample 0"),
    ):
        np.savez(tmp_path / "bad.npz", **arrays)
        with pytest.raises(floe.Error, match=message):
            network.run(floe.load(network.path, precision="int8", calibrate=tmp_path / "bad.npz"))


def test_the_profile_names_each_precision(network):
    done = command("bench", network.path, "--profile", "--json", "--seconds", 0.01,
                   "--precision", "int8")  # fmt: skip
    layers = [node for node in json.loads(done.stdout)["nodes"] if node["op"].startswith("_Floe")]
    # A processor without the instructions stays in float32.
    assert len(layers) == 4
    assert {node.get("precision") for node in layers} in ({"int8"}, {None})
