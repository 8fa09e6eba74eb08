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


def constant(name, array, dtype="f32"):
    dims = "".join(f"{size}x" for size in array.shape)
    return f"%{name} = Const {{value = dense<{array.tolist()}> : tensor<{dims}{dtype}>}}"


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


def test_one_sample_serves_for_all(tmp_path):
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(256, 32)).round(3)
    x, shift = rng.normal(size=(4, 256)).astype("f"), rng.normal(size=(1, 256)).astype("f")
    feeds = {"x": x, "shift": shift, "gain": np.float32(2)}
    np.savez(tmp_path / "x.npz", **feeds)
    path = write(
        tmp_path / "m.mlir",
        "?x256",
        "%shift = Placeholder {dtype = f32, shape = #tf_type.shape<?x256>}",
        "%gain = Placeholder {dtype = f32}",
        constant("w", weights),
        "%sum = AddV2(%x, %shift)",
        "%scaled = Mul(%sum, %gain)",
        "%y = MatMul(%scaled, %w)",
    )
    model = floe.load(path, precision="int8", calibrate=tmp_path / "x.npz")
    assert error(model.run(feeds)["y"], 2 * (x + shift) @ weights) < ERRORS["int8"]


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


@pytest.mark.parametrize(
    ("weights", "share", "allowed"), [("float16", 0.56, 1e-3), ("int8", 0.33, 2e-2)]
)
def test_narrow_weights_make_a_smaller_file(network, tmp_path, weights, share, allowed):
    plain = floe.freeze(network.path, tmp_path / "plain.pb")
    path = tmp_path / "small.pb"
    report = floe.freeze(network.path, path, weights=weights, feed={"x": network.x}, verify=True)
    assert "largest_error" not in plain
    assert report["bytes_after"] < share * plain["bytes_after"]
    found = network.run(floe.load(path))
    assert error(found, network.y) < allowed
    assert report["largest_error"] >= 0.9 * np.abs(found - network.y).max() > 0
    assert error(network.run(floe.load(path, precision="int8")), network.y) < ERRORS["int8"]


def test_a_table_gets_a_scale_for_each_row(tmp_path):
    table = np.random.default_rng(0).normal(size=(16, 64)).round(3) * 10.0 ** np.arange(16)[:, None]
    rows = "%rows = Cast(%x) {DstT = i32}"
    text = constant("table", table.round())
    path = write(tmp_path / "m.mlir", "?", text, rows, "%y = Gather(%table, %rows)")
    floe.freeze(path, tmp_path / "small.pb", weights="int8")
    found = floe.load(tmp_path / "small.pb").run({"x": np.float32([3, 15])})["y"]
    assert max(error(found[0], table[3]), error(found[1], table[15])) < 0.02
    assert (tmp_path / "small.pb").stat().st_size < 2 * table.size


def test_weights_that_half_cannot_hold_stay(tmp_path):
    weights = np.arange(1024.0).reshape(32, 32) * 100
    path = write(tmp_path / "m.mlir", "?x32", constant("w", weights), "%y = MatMul(%x, %w)")
    floe.freeze(path, tmp_path / "small.pb", weights="float16")
    found = floe.load(tmp_path / "small.pb").run({"x": np.eye(32, dtype="f")})["y"]
    np.testing.assert_array_equal(found, weights)


def profiled_ops(path, *flags):
    done = command("bench", path, "--profile", "--json", "--seconds", 0.01, *flags)
    return {op["op"] for op in json.loads(done.stdout)["ops"]}


def test_a_mixed_precision_model_runs_as_its_float32_twin(tmp_path):
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(64, 32)).astype("f2").astype(float)
    x = rng.normal(size=(3, 64)).astype("f")
    path = write(
        tmp_path / "m.mlir",
        "?x64",
        constant("w", weights, "f16"),
        "%narrow = Cast(%x) {DstT = f16}",
        "%product = MatMul(%narrow, %w)",
        "%positive = Relu(%product)",
        "%y = Cast(%positive) {DstT = f32}",
    )
    assert profiled_ops(path) == {"_FloeProduct"}
    assert error(floe.load(path).run({"x": x})["y"], np.maximum(x @ weights, 0)) < 1e-6
    exact = floe.load(path, exact=True).run({"x": x})["y"]
    np.testing.assert_array_equal(exact, exact.astype("f2"))
    floe.freeze(path, tmp_path / "frozen.pb", verify=True)


@pytest.mark.parametrize("lowest", [-127, -128])
def test_a_product_of_int8_stays_exact(tmp_path, lowest):
    rng = np.random.default_rng(0)
    weights = rng.integers(-127, 128, (256, 32))
    weights[0] = lowest
    x = rng.integers(-128, 128, (5, 256))
    path = write(
        tmp_path / "m.mlir",
        "?x256",
        constant("w", weights, "i8"),
        "%bytes = Cast(%x) {DstT = i8}",
        "%sums = BatchMatMulV3(%bytes, %w) {Tout = i32}",
        "%y = Cast(%sums) {DstT = f32}",
    )
    np.testing.assert_array_equal(floe.load(path).run({"x": x.astype("f")})["y"], x @ weights)
    assert ("_FloeProduct" in profiled_ops(path)) == (lowest == -127)
