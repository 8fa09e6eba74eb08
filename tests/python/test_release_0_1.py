"""Files that release 0.1.0 made of the cases of their names. They must load for good, so they are
never made anew."""

import pickle
from pathlib import Path

import pytest

import floe

FOLDER = Path(__file__).with_name("release_0_1")


@pytest.mark.parametrize("name", ["counter", "table_from_asset"])
def test_a_pickle_loads_and_can_be_pickled_again(named_case, name):
    case = named_case(name)
    model = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    copy = pickle.loads(pickle.dumps(model))
    assert list(model.inputs) == list(case.feed)
    case.check(model.run(case.feed))
    case.check(copy.run(case.feed))


def test_the_text_of_a_frozen_graph_loads(named_case):
    case = named_case("variables_in_nested_branches_and_loops")
    path = FOLDER / f"{case.folder.name}.mlir"
    case.check(floe.load(path, inputs=list(case.feed), outputs=list(case.expected)).run(case.feed))


def test_the_text_of_a_saved_model_loads(named_case):
    case = named_case("table_of_constants")
    case.check(floe.load(FOLDER / "table_of_constants.mlir").run(case.feed))
