"""Loading, freezing, optimizing, comparing, and reading checkpoints."""

import numpy as np
import pytest

import floe


def test_a_model_computes_what_tensorflow_did(case):
    case.check(floe.load(case.model, **case.options).run(case.feed))


def test_a_model_describes_its_inputs_and_outputs(digits, identity):
    model = floe.load(str(digits.model), tags=["serve"], signature="serving_default", threads=None)
    assert model.inputs["image"][1:] == (np.float32, (None, 12, 8, 1))
    assert model.outputs["scores"][1:] == (np.float32, (None, 10))
    strings = floe.load(identity("DT_STRING"), inputs=["x"], outputs=["y"])
    assert strings.inputs == {"x": floe.Spec("x:0", np.dtype(object), None)}


def test_an_input_with_a_default_may_be_left_out(tmp_path):
    (tmp_path / "model.mlir").write_text(
        """tfg.graph {
          %x = Placeholder {dtype = f32}
          %square = Square(%x)
          %by = PlaceholderWithDefault(%square) {shape = #tf_type.shape<*>}
          %y = RealDiv(%x, %by)
        }"""
    )
    model = floe.load(tmp_path / "model.mlir", inputs=["x", "by"], outputs=["y"])
    assert model.optional_inputs == {"by"}
    assert model.run({"x": 4.0})["y"] == 0.25
    assert model.run({"x": 4.0, "by": 2.0})["y"] == 2
    with pytest.raises(floe.Error, match=r"input 'x' .* is not fed"):
        model.run({"by": 2.0})


def test_initializers_run_once_and_named_variables_are_kept(tmp_path):
    source = tmp_path / "model.mlir"
    source.write_text(
        """tfg.graph {
          %w = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = "w"}
          %two = Const {value = dense<2.0> : tensor<f32>}
          %fill = AssignVariableOp(%w, %two) {dtype = f32}
          %y = ReadVariableOp(%w) {dtype = f32}
        }"""
    )
    assert floe.load(source, outputs="y", initializers="fill").run()["y"] == 2
    floe.freeze(source, tmp_path / "kept", outputs="y", initializers="fill", keep="w")
    assert "VarHandleOp" in floe.opt(tmp_path / "kept")


def test_errors_advise_keywords(digits):
    with pytest.raises(floe.Error, match=r"pick one with signature=$"):
        floe.load(digits.model, signature="absent")


def test_freezing_reports_its_names_and_replaces_only_by_force(digits, tmp_path):
    output = tmp_path / "frözen.pb"
    report = floe.freeze(digits.model, output, verify=True, feed=digits.feed)
    assert (report["inputs"], report["outputs"]) == ({"image": "image:0"}, {"scores": "scores:0"})
    assert report["bytes_after"] == output.stat().st_size
    assert report.keys() == floe.Report.__required_keys__
    digits.check(floe.load(output, outputs="scores").run(digits.feed))
    with pytest.raises(floe.Error, match="exists already") as caught:
        floe.freeze(digits.model, output)
    assert caught.value.code == "exists"
    floe.freeze(digits.model, output, force=True, shape={"image": (1, None, 8, 1)})
    assert floe.load(output).inputs["image"].shape == (1, 12, 8, 1)


def test_verifying_takes_strings(named_case, tmp_path):
    case = named_case("table_from_asset")
    floe.freeze(case.model, tmp_path / "frozen", verify=True, feed={"x": ["érable", b"oak"]})
    case.check(floe.load(tmp_path / "frozen").run(case.feed))


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [
        ("DT_BOOL", False, False),
        ("DT_FLOAT", np.float32([[0.5, 2]]), [[0.5, 2]]),
        ("DT_FLOAT", float("-inf"), float("-inf")),
        ("DT_STRING", "[é", "[é".encode()),
        ("DT_STRING", [b"a", "b"], [b"a", b"b"]),
    ],
)
def test_set_takes_pythons_values(identity, dtype, value, expected):
    assert floe.load(identity(dtype), outputs="y", set={"x": value}).run()["y"].tolist() == expected


def test_wrong_options_and_paths_are_refused(digits, tmp_path):
    with pytest.raises(TypeError, match="no option 'signatur'.*signature"):
        floe.load(digits.model, signatur="x")
    with pytest.raises(TypeError, match="option 'outputs' cannot be 3"):
        floe.load(digits.model, outputs=3)
    with pytest.raises(ValueError, match="null byte"):
        floe.load(digits.model, outputs=["a\0b"])
    with pytest.raises(floe.Error, match="absent") as caught:
        floe.load(tmp_path / "absent")
    assert caught.value.code == "not_found"


def test_opt_prints_after_each_pass(identity, capsys):
    text = floe.opt(identity("DT_FLOAT"), passes="prune,constant-fold", print_after_all=True)
    printed = capsys.readouterr().err
    assert printed.startswith("// After prune\n")
    assert printed.endswith("// After constant-fold\n" + text)


def test_opt_prints_converts_and_runs_passes(identity, tmp_path):
    source = identity("DT_FLOAT")
    assert floe.opt(source, tmp_path / "graph.mlir") is None
    assert "Identity" in floe.opt(source) == (tmp_path / "graph.mlir").read_text()
    assert "constant-fold" in floe.list_passes()
    assert "Placeholder" in floe.opt(source, passes=["constant-fold"])
    with pytest.raises(floe.Error, match="constant-fold"):
        floe.opt(source, passes="constant-fld")


def test_compare_measures_each_output(digits, identity, tmp_path):
    floe.freeze(digits.model, tmp_path / "frozen.pb")
    assert floe.compare(digits.model, tmp_path / "frozen.pb")["scores"][1:] == (0, 10)
    same, negated = identity("DT_FLOAT"), tmp_path / "negated.pbtxt"
    negated.write_text(same.read_text().replace("Identity", "Neg"))
    feed = {"x": [0, 1, -3]}
    assert floe.compare(same, negated, feed, outputs="y") == {"y": floe.Difference(6, 2, 3)}
    assert floe.compare(floe.load(same, outputs="y"), negated, feed, tolerance=2)["y"] == (6, 0, 3)


def test_a_checkpoint_is_read_as_arrays(named_case):
    case = named_case("partitioned_embedding")
    assert floe.list_checkpoint(case.model) == {"table": ("table", np.float32, (10, 4))}
    table = floe.read_checkpoint(case.model)["table"]
    np.testing.assert_array_equal(table[case.feed["x"]], case.expected["y"])
    with pytest.raises(floe.Error, match="'table'"):
        floe.read_checkpoint(case.model, ["tabel"])


def test_a_checkpoints_arrays_are_the_callers_own(named_case):
    model = named_case("large_fold_that_does_not_grow").model
    key = "weight/.ATTRIBUTES/VARIABLE_VALUE"
    floe.read_checkpoint(model, key)[key][...] = 0
    assert floe.read_checkpoint(model, key)[key].all()
    values = floe.read_checkpoint(named_case("variables_of_every_type").model)
    assert values["values/text/.ATTRIBUTES/VARIABLE_VALUE"].tolist() == [b"", b"two"]
    assert values["values/wide/.ATTRIBUTES/VARIABLE_VALUE"].tolist() == [2**40, -1]
