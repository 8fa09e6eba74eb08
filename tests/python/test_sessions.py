"""One loaded model, with many ways to call it."""

import os
import pickle

import numpy as np
import pytest

import floe

FEATURES = "functional_1/flatten_1/Reshape"

# A running total: `step` adds to it, `read` gives it, and `reset` clears it. None is the default.
STREAM = """
meta_graphs {
  meta_info_def { tags: "serve" }
  graph_def {
    node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "zero" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "value" value { tensor { dtype: DT_FLOAT float_val: 0 } } } }
    node { name: "total" op: "VariableV2" attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "shape" value { shape {} } } }
    node { name: "clear" op: "Assign" input: "total" input: "zero"
           attr { key: "T" value { type: DT_FLOAT } } }
    node { name: "add" op: "AssignAdd" input: "total" input: "x"
           attr { key: "T" value { type: DT_FLOAT } } }
    node { name: "get" op: "Abs" input: "total" attr { key: "T" value { type: DT_FLOAT } } }
  }
  collection_def { key: "saved_model_main_op" value { node_list { value: "clear" } } }
  signature_def { key: "step" value {
    inputs { key: "x" value { name: "x:0" dtype: DT_FLOAT } }
    outputs { key: "y" value { name: "add:0" dtype: DT_FLOAT } } } }
  signature_def { key: "read" value {
    outputs { key: "y" value { name: "get:0" dtype: DT_FLOAT } } } }
  signature_def { key: "reset" value {
    outputs { key: "y" value { name: "clear:0" dtype: DT_FLOAT } } } }
}
"""


def test_signatures_share_their_state_and_a_pickle_has_them_all():
    model = floe.load(STREAM.encode())
    assert list(model.signatures) == ["read", "reset", "step"]
    read, reset, step = model.signatures.values()
    assert read()["y"] == 0
    assert step(2)["y"] == 2
    assert read()["y"] == 2
    twin = pickle.loads(pickle.dumps(model))
    reset()
    assert step(x=1)["y"] == 1
    assert twin.signatures["step"](1)["y"] == 3
    with pytest.raises(floe.Error, match="'read', 'reset', 'step'"):
        model.run()
    with pytest.raises(TypeError, match="pickle its model"):
        pickle.dumps(step)


def test_targets_run_for_their_effects():
    model = floe.load(STREAM.encode(), signature="read")
    assert model.run({"x": 5}, targets="add") == {}
    assert model()["y"] == 5


def test_any_tensor_is_fetched_and_fed(digits):
    model = floe.load(digits.model)
    found = model.run(digits.feed, outputs=[FEATURES, "scores"])
    assert list(found) == [FEATURES, "scores"]
    digits.check(model.run({FEATURES: found[FEATURES]}, outputs="scores"))
    with pytest.raises(floe.Error, match="placeholder"):
        model.run({}, outputs="scores")


def test_inputs_go_by_position_or_by_key(digits):
    model, image = floe.load(digits.model), digits.feed["image"]
    digits.check(model(image))
    digits.check(model(image=image))
    with pytest.raises(TypeError, match="too many"):
        model(image, image)
    with pytest.raises(TypeError, match="both by position and by key"):
        model(image, image=image)


def test_a_fixed_shape_holds_for_other_outputs_too(digits):
    model = floe.load(digits.model, shape={"image": (1, 12, 8, 1)})
    with pytest.raises(floe.Error, match=r"takes float32 \[1,12,8,1\]"):
        model.run({"image": np.zeros((2, 12, 8, 1))}, outputs=FEATURES)


def test_a_run_times_out(counting_loop):
    model = floe.load(counting_loop, outputs="y")
    with pytest.raises(floe.Error, match="longer than") as caught:
        model.run({"n": 2**62}, timeout=0.01)
    assert caught.value.code == "timed_out"
    assert model.run({"n": 3}, timeout=60)["y"] == 3


def test_models_share_their_threads(digits):
    images = np.zeros((512, 12, 8, 1), np.float32)
    models = [floe.load(digits.model, threads=2) for _ in range(20)]
    before = len(os.listdir("/proc/self/task"))
    for model in models:
        model(images)
    assert len(os.listdir("/proc/self/task")) <= before + 1
