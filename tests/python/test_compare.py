import os
import pickle

import numpy as np
import pytest

import floe


def test_a_difference_names_its_node(identity, tmp_path):
    same, negated = identity("DT_FLOAT"), tmp_path / "negated.pbtxt"
    negated.write_text(same.read_text().replace("Identity", "Neg"))
    difference = floe.compare(same, negated, {"x": [0, 1, -3]}, outputs="y")["y"]
    assert (difference, difference.node) == ((6, 2, 3), "y")
    assert pickle.loads(pickle.dumps(difference)).node == "y"
    assert floe.compare(same, same, outputs="y")["y"].node is None


def test_nothing_but_nan_is_an_error(identity):
    model = floe.load(identity("DT_FLOAT"), outputs="y")
    with pytest.raises(floe.Error, match="only NaN"):
        floe.compare(model, model, {"x": [np.nan]})


def test_tensorflows_outputs_are_expected_from_a_dict_or_a_file(digits, tmp_path):
    np.savez(tmp_path / "out.npz", **digits.expected)
    for expect in (digits.expected, tmp_path / "out.npz"):
        assert floe.compare(digits.model, feed=digits.feed, expect=expect)["scores"].mismatches == 0
    wrong = {"scores": digits.expected["scores"].astype(np.float64)}
    wrong["scores"][0, 3] += 0.5
    assert floe.compare(digits.model, feed=digits.feed, expect=wrong)["scores"].mismatches == 1
    with pytest.raises(floe.Error, match="nothing is expected for output 'scores'"):
        floe.compare(digits.model, feed=digits.feed, expect={})
    with pytest.raises(floe.Error, match="either a second model or expect"):
        floe.compare(digits.model)


def test_a_model_draws_its_own_numbers_after_a_comparison(noise):
    first, second = floe.load(noise), floe.load(noise)
    first.run()
    assert floe.compare(first, second)["y"].largest == 0
    assert not np.array_equal(first.run()["y"], second.run()["y"])


def test_forked_children_draw_their_own_numbers(noise):
    model = floe.load(noise)
    model.run()
    draws = set()
    for _ in range(3):
        reader, writer = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                os.write(writer, model.run()["y"].tobytes())
            finally:
                os._exit(0)
        os.close(writer)
        with os.fdopen(reader, "rb") as pipe:
            draws.add(pipe.read())
        os.waitpid(child, 0)
    draws.add(model.run()["y"].tobytes())
    assert [len(draw) for draw in draws] == [32] * 4


@pytest.fixture
def noise(tmp_path):
    path = tmp_path / "noise.mlir"
    path.write_text(
        "tfg.graph {\n"
        "%shape = Const {dtype = i32, value = dense<[8]> : tensor<1xi32>}\n"
        "%y = RandomUniform(%shape) {dtype = f32}\n"
        "}"
    )
    return path
