"""Models for the tests: the recorded cases, and tiny graphs in protobuf's text form."""

import json
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
CASES = [*sorted(ROOT.glob("tests/models/*/case.json")), ROOT / "examples/digits/case.json"]


class Case:
    """A model with inputs, and TensorFlow's outputs for them."""

    def __init__(self, name):
        self.folder = next(path.parent for path in CASES if path.parent.name == name)
        spec = json.loads((self.folder / "case.json").read_text())
        self.model = self.folder / spec["model"]
        self.feed = {key: np.load(self.folder / file) for key, file in spec["inputs"].items()}
        self.expected = {key: np.load(self.folder / file) for key, file in spec["outputs"].items()}
        names = {"inputs": list(self.feed), "outputs": list(self.expected)}
        self.options = {} if spec["kind"] == "saved_model" else names
        if "checkpoint" in spec:
            self.options["checkpoint"] = self.folder / spec["checkpoint"]

    def check(self, outputs):
        assert outputs.keys() == self.expected.keys()
        for key, expected in self.expected.items():
            assert outputs[key].shape == expected.shape
            if expected.dtype.kind == "S":
                assert outputs[key].dtype == object
                assert outputs[key].tolist() == expected.tolist()
            else:
                assert outputs[key].dtype == expected.dtype
                np.testing.assert_allclose(outputs[key], expected, rtol=1e-4, atol=1e-5)


@pytest.fixture(params=[path.parent.name for path in CASES])
def case(request):
    return Case(request.param)


@pytest.fixture
def named_case():
    return Case


@pytest.fixture
def digits():
    return Case("digits")


def node(name, op, *inputs, **attributes):
    fields = [f'input: "{source}"' for source in inputs]
    fields += [f'attr {{ key: "{key}" value {{ {text} }} }}' for key, text in attributes.items()]
    return f'node {{ name: "{name}" op: "{op}" {" ".join(fields)} }}\n'


@pytest.fixture
def identity(tmp_path):
    """Makes the graph y = x for a type such as DT_FLOAT, and any shape."""

    def write(dtype):
        path, kind = tmp_path / f"{dtype}.pbtxt", f"type: {dtype}"
        path.write_text(node("x", "Placeholder", dtype=kind) + node("y", "Identity", "x", T=kind))
        return path

    return write


@pytest.fixture
def counting_loop(tmp_path):
    """y = 1; while (y < n) y += 1"""
    wide, frame = "type: DT_INT64", 's: "loop"'
    fixed = {"T": wide, "frame_name": frame, "is_constant": "b: true"}
    nodes = [
        node("n", "Placeholder", dtype=wide),
        node("one", "Const", dtype=wide, value="tensor { dtype: DT_INT64 int64_val: 1 }"),
        node("start", "Enter", "one", T=wide, frame_name=frame),
        node("limit", "Enter", "n", **fixed),
        node("step", "Enter", "one", **fixed),
        node("count", "Merge", "start", "next", T=wide, N="i: 2"),
        node("less", "Less", "count", "limit", T=wide),
        node("goes_on", "LoopCond", "less"),
        node("switch", "Switch", "count", "goes_on", T=wide),
        node("sum", "AddV2", "switch:1", "step", T=wide),
        node("next", "NextIteration", "sum", T=wide),
        node("y", "Exit", "switch", T=wide),
    ]
    path = tmp_path / "loop.pbtxt"
    path.write_text("".join(nodes))
    return path
