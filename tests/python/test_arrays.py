"""What goes into a run, and what comes out."""

import sys
import tracemalloc

import numpy as np
import pytest

import floe

TYPES = {
    "DT_FLOAT": "float32", "DT_DOUBLE": "float64", "DT_HALF": "float16", "DT_BOOL": "bool",
    "DT_INT8": "int8", "DT_INT16": "int16", "DT_INT32": "int32", "DT_INT64": "longlong",
    "DT_UINT8": "uint8", "DT_UINT16": "uint16", "DT_UINT32": "uint32", "DT_UINT64": "uint64",
    "DT_COMPLEX64": "complex64", "DT_COMPLEX128": "complex128", "DT_QUINT8": "uint8",
    "DT_BFLOAT16": "float32",
}  # fmt: skip
GRID = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def echo(identity):
    return lambda dtype, value: floe.load(identity(dtype), outputs="y").run({"x": value})["y"]


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
@pytest.mark.parametrize("dtype", TYPES)
def test_each_type_and_shape_comes_back_as_it_went(echo, dtype, shape):
    x = (np.arange(int(np.prod(shape))) + 3).astype(TYPES[dtype]).reshape(shape)
    y = echo(dtype, x)
    np.testing.assert_array_equal(y, x, strict=True)
    assert y.flags.writeable and not np.shares_memory(x, y)


@pytest.mark.parametrize(
    "value",
    [
        GRID.tolist(),
        [[0, 1, 2], [3, 4, 5]],
        list(GRID),
        GRID.astype(">f4"),
        GRID.astype("float64"),
        GRID.astype(object),
        np.asfortranarray(GRID),
        GRID[::-1].copy()[::-1],
        np.repeat(GRID, 2, axis=1)[:, ::2],
        np.frombuffer(GRID.tobytes(), np.float32).reshape(2, 3),
        np.frombuffer(b"." + GRID.tobytes(), np.float32, offset=1).reshape(2, 3),
        np.ma.array(GRID),
        memoryview(GRID),
    ],
)
def test_numbers_come_in_any_layout(echo, value):
    np.testing.assert_array_equal(echo("DT_FLOAT", value), GRID, strict=True)


def test_scalars_need_no_array(echo):
    assert echo("DT_FLOAT", 2).tolist() == 2.0
    assert echo("DT_INT8", -128).tolist() == -128
    assert echo("DT_BOOL", True).tolist() is True
    assert echo("DT_HALF", np.float64(0.5)).tolist() == 0.5
    assert echo("DT_INT32", []).dtype == np.int32


def test_any_byte_but_zero_is_true(echo):
    assert echo("DT_BOOL", np.uint8([0, 255]).view(bool)).tobytes() == b"\0\1"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("né", b"n\xc3\xa9"),
        (b"\0a\0", b"\0a\0"),
        (bytearray(b"ab"), b"ab"),
        (np.str_("ab"), b"ab"),
        ([], []),
        ([["a", b"b\0"]], [[b"a", b"b\0"]]),
        (np.array(["é", ""]), [b"\xc3\xa9", b""]),
        (np.array(["a", "bc"], ">U2"), [b"a", b"bc"]),
        (np.array([[b"a", b"b"], [b"c", b"d"]]).T, [[b"a", b"c"], [b"b", b"d"]]),
        (np.array(["a", b"b"], object), [b"a", b"b"]),
    ],
)
def test_strings_come_back_as_bytes(echo, value, expected):
    y = echo("DT_STRING", value)
    assert y.dtype == object and y.tolist() == expected


@pytest.mark.parametrize(
    ("dtype", "value", "cause"),
    [
        ("DT_INT8", [1, 300], "300, does not fit into int8"),
        ("DT_INT32", [1.5], "takes int32"),
        ("DT_INT64", [2**80], "no array of int64"),
        ("DT_FLOAT", np.uint8([1]), "is given uint8"),
        ("DT_FLOAT", "text", "is given string"),
        ("DT_FLOAT", [[1], [1, 2]], "no array of float32"),
        ("DT_FLOAT", None, "holds None"),
        ("DT_FLOAT", np.zeros(1, "datetime64[s]"), "datetime64"),
        ("DT_STRING", ["a", 1], "holds 1"),
        ("DT_STRING", "\ud800", "UTF-8"),
    ],
)
def test_a_wrong_value_is_refused_by_name(echo, dtype, value, cause):
    with pytest.raises(floe.Error, match=f"input 'x'.*{cause}") as caught:
        echo(dtype, value)
    assert caught.value.code == "invalid"


def test_wrong_keys_are_refused(digits):
    model, image = floe.load(digits.model), digits.feed["image"]
    with pytest.raises(floe.Error, match="no input 'imag'.*'image'"):
        model.run({"imag": image})
    with pytest.raises(floe.Error, match="'image'.*not fed"):
        model.run({})
    with pytest.raises(floe.Error, match="fed twice"):
        model.run({"image": image, "image:0": image})
    with pytest.raises(TypeError, match="dict with the keys"):
        model.run(image)


def test_numpy_allocates_nothing_for_a_contiguous_input_or_an_output(digits):
    model, images = floe.load(digits.model), np.zeros((2000, 12, 8, 1), np.float32)
    references = sys.getrefcount(images)
    tracemalloc.start()
    scores = model.run({"image": images})["scores"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < scores.nbytes / 4
    assert sys.getrefcount(images) == references


def test_changing_an_output_changes_nothing_else(case):
    model, untouched = (floe.load(case.model, **case.options) for _ in range(2))
    for _ in range(3):
        feed = {key: value.copy() for key, value in case.feed.items()}
        outputs, expected = model.run(feed), untouched.run(case.feed)
        for key, output in outputs.items():
            np.testing.assert_array_equal(output, expected[key])
            output[...] = 0
        for value in feed.values():
            value[...] = 0


def test_outputs_outlive_later_runs_and_the_model(named_case):
    case = named_case("outputs_that_alias")
    model = floe.load(case.model)
    outputs = model.run(case.feed)
    model.run({"x": case.feed["x"] * 2})
    del model
    case.check(outputs)
