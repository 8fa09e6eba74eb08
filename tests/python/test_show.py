"""Looking at a model: floe.show, its repr and its profile."""

import pytest

import floe


def test_show_describes_and_draws(digits, tmp_path):
    picture = tmp_path / "graph.dot"
    assert floe.show(digits.model, picture)["kind"] == "SavedModel"
    assert picture.read_text().startswith("digraph")
    with pytest.raises(floe.Error, match="force=True"):
        floe.show(digits.model, picture)
    with pytest.raises(floe.Error, match="ends in .svg"):
        floe.show(digits.model, tmp_path / "graph.txt")


def test_a_repr_has_types_and_shapes(digits):
    expected = "<floe.Model (image: float32[?,12,8,1]) -> (scores: float32[?,10])>"
    assert repr(floe.load(digits.model)) == expected


def test_a_profile_has_the_slowest_node_first(digits):
    costs = floe.load(digits.model).profile(digits.feed, runs=2)
    assert costs[0].seconds == max(cost.seconds for cost in costs)
    assert any(cost.flops for cost in costs)
