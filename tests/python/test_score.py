"""floe.score on arrays, frames and records, and for models that take more than dense rows."""

import gzip
import json
import struct
import subprocess
import sys

import numpy as np
import pytest

import floe

STRINGS = "{dtype = !tf_type.string, shape = #tf_type.shape<?>}"


@pytest.fixture
def write(tmp_path):
    def write(name, contents):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    return write


@pytest.fixture
def graph(write):
    return lambda nodes, **options: floe.load(write("m.mlir", f"tfg.graph {{{nodes}}}"), **options)


@pytest.fixture
def tabular(graph):
    """risk = age + the bytes of city"""
    return graph(f"""
        %age = Placeholder {{dtype = f32, shape = #tf_type.shape<?>}}
        %city = Placeholder {STRINGS}
        %bytes = StringLength(%city)
        %length = Cast(%bytes) {{DstT = f32}}
        %risk = AddV2(%age, %length)
    """)


@pytest.fixture
def parser(graph):
    """y = age + bonus, from tf.Example records in which bonus is 100 by default"""
    return graph(f"""
        %records = Placeholder {STRINGS}
        %none = Const {{value = dense<> : tensor<0x!tf_type.string>}}
        %keys = Const {{value = dense<["age", "bonus"]> : tensor<2x!tf_type.string>}}
        %required = Const {{value = dense<> : tensor<0xf32>}}
        %hundred = Const {{value = dense<100> : tensor<i64>}}
        %found:2 = ParseExampleV2(%records, %none, %none, %keys, %none, %required, %hundred)
            {{Tdense = [f32, i64], num_sparse = 0, sparse_types = [], ragged_value_types = [],
             ragged_split_types = [], dense_shapes = [#tf_type.shape<>, #tf_type.shape<>]}}
        %bonus = Cast(%found#1) {{DstT = f32}}
        %y = AddV2(%found#0, %bonus)
    """)


def field(number, payload):
    return bytes([number << 3 | 2, len(payload)]) + payload


def example(**features):
    def feature(value):
        if isinstance(value, float):
            return field(2, field(1, struct.pack("<f", value)))
        return (
            field(1, field(1, value)) if isinstance(value, bytes) else field(3, bytes([8, value]))
        )

    entries = (field(1, key.encode()) + field(2, feature(v)) for key, v in features.items())
    return field(1, b"".join(field(1, entry) for entry in entries))


def tfrecord(*records):
    def with_crc(data):
        crc = 0xFFFFFFFF
        for byte in data:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
        crc ^= 0xFFFFFFFF
        return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

    return b"".join(with_crc(struct.pack("<Q", len(one))) + with_crc(one) for one in records)


def test_a_file_gives_arrays_or_a_report(tabular, write, tmp_path):
    rows = write("rows.csv.gz", gzip.compress(b"id,age,city\n07,1.5,ab\n8,old,c\n9,2,\n"))
    with pytest.raises(floe.Error, match="line 3: column 'age': 'old'.*skip_bad_rows=True"):
        floe.score(tabular, rows)
    with pytest.warns(UserWarning, match="skipped: 1"):
        scored = floe.score(tabular, rows, skip_bad_rows=True, keep="id")
    assert {key: values.tolist() for key, values in scored.items()} == {
        "id": [b"07", b"9"],
        "risk": [3.5, 2],
    }
    report = floe.score(tabular, [rows, rows], tmp_path / "out.npz", skip_bad_rows=True)
    assert (report["rows"], report["skipped_rows"]) == (4, 2)
    assert np.load(tmp_path / "out.npz")["city"].tolist() == [b"ab", b""] * 2


@pytest.mark.parametrize("layout", ["<f8", ">f4", "fortran"])
def test_arrays_give_what_tensorflow_does(digits, tmp_path, layout):
    images = digits.feed["image"] * (np.arange(3000) % 2).reshape(-1, 1, 1, 1)
    images = np.asfortranarray(images) if layout == "fortran" else images.astype(layout)
    np.save(tmp_path / "rows.npy", images)
    np.savez_compressed(tmp_path / "rows.npz", image=images, id=np.arange(3000))
    for data in (images, tmp_path / "rows.npy", tmp_path / "rows.npz"):
        scored = floe.score(digits.model, data)
        expected = np.repeat(digits.expected["scores"], 1500, axis=0)
        np.testing.assert_allclose(scored["scores"][1::2], expected, atol=1e-5)
        assert abs(scored["scores"][::2] - expected).max(axis=1).min() > 0.1
    assert list(scored) == ["id", "scores"]
    assert scored["id"].tolist() == list(range(3000))


def test_a_frame_keeps_its_index_and_its_columns(tabular):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(
        {
            "Age": pd.array([1, None, 3], "Int64"),
            "city": pd.Categorical(["é", "b", "abc"]),
            "seen": pd.to_datetime(["2020-01-01", None, None]),
            "risk": [[1], [2, 3], None],
        },
        index=["x", "y", "x"],
    )
    with pytest.raises(floe.Error, match="row 1: column 'Age': it is empty"):
        floe.score(tabular, frame)
    with pytest.warns(UserWarning, match="row 1"):
        scored = floe.score(tabular, frame, skip_bad_rows=True)
    pd.testing.assert_frame_equal(scored, frame.iloc[[0, 2]].assign(risk_2=np.float32([3, 6])))
    assert list(floe.score(tabular, frame[:0], keep=["seen"])) == ["seen", "risk"]


def test_a_frames_columns_are_gathered_or_hold_lists(graph):
    pd = pytest.importorskip("pandas")
    echo = graph("%x = Placeholder {dtype = f32, shape = #tf_type.shape<?x2>} %y = Identity(%x)")
    rows = [[1.0, 2.0], [3.0, 4.0]]
    for frame, columns in (
        (pd.DataFrame(rows), "*"),
        (pd.DataFrame(rows, columns=["a", "b"]), {"x": ["a", "b"]}),
        (pd.DataFrame({"x": rows}), None),
        (pd.DataFrame({"x": list(np.array(rows))}), None),
    ):
        assert np.stack(floe.score(echo, frame, columns=columns)["y"]).tolist() == rows


def test_pandas_is_not_imported(digits):
    script = f"import floe, sys; floe.score({str(digits.model)!r}, sys.argv[1]); print(sys.modules)"
    command = [sys.executable, "-c", script, digits.folder / "in0.npy"]
    assert b"pandas" not in subprocess.run(command, check=True, capture_output=True).stdout


def test_examples_are_built_from_rows(parser, write):
    rows = write("rows.csv", "AGE,bonus\n1,2\n3,\n")
    assert floe.score(parser, rows, keep=[])["y"].tolist() == [3, 103]
    with pytest.warns(UserWarning, match="no column feeds 'bonus'"):
        assert floe.score(parser, {"age": [1, 2]})["y"].tolist() == [101, 102]
    with pytest.raises(floe.Error, match="line 2: column 'age': it is empty"):
        floe.score(parser, write("gap.csv", "age,bonus\n,1\n"))


def test_records_are_fed_whole_or_by_feature(parser, tabular, write, tmp_path):
    records = tfrecord(example(city=b"ab", age=1.5, bonus=7), example(age=2.0, city=b"\xff"))
    path = write("part-00000", records)
    assert floe.score(parser, path, keep="age")["y"].tolist() == [8.5, 102]
    floe.score(tabular, path, tmp_path / "out.jsonl")
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == [
        {"age": 1.5, "bonus": 7, "city": "ab", "risk": 3.5},
        {"age": 2, "city": {"b64": "/w=="}, "risk": 3},
    ]


@pytest.mark.parametrize(
    "keys",
    [("x.indices", "x.values", "x.dense_shape", "x.0", "x.1"), ("x", "x_1", "x_2", "x", "x_1")],
)
def test_sparse_and_ragged_inputs_take_lists(graph, write, keys):
    rows = write("rows.jsonl", '{"x": [1, 2]}\n{"x": [3, 4]}\n{"x": [5]}')
    sparse = graph(f"""
        %v = Placeholder name("{keys[1]}") {{dtype = f32, shape = #tf_type.shape<?>}}
        %i = Placeholder name("{keys[0]}") {{dtype = i64, shape = #tf_type.shape<?x2>}}
        %s = Placeholder name("{keys[2]}") {{dtype = i64, shape = #tf_type.shape<2>}}
        %one = Const {{value = dense<1> : tensor<i32>}}
        %y = SparseReduceSum(%i, %v, %s, %one)
    """)
    assert floe.score(sparse, rows, keep=[])["y"].tolist() == [3, 7, 5]
    ragged = graph(f"""
        %v = Placeholder name("{keys[3]}") {{dtype = f32, shape = #tf_type.shape<?>}}
        %s = Placeholder name("{keys[4]}") {{dtype = i64, shape = #tf_type.shape<?>}}
        %p:3 = RaggedTensorToSparse(%s, %v)
        %one = Const {{value = dense<1> : tensor<i32>}}
        %y = SparseReduceSum(%p#0, %p#1, %p#2, %one)
    """)
    assert floe.score(ragged, rows, keep=[])["y"].tolist() == [3, 7, 5]


def test_plain_inputs_with_numbered_keys_stay_apart(graph):
    vector = "Placeholder {dtype = i64, shape = #tf_type.shape<?>}"
    model = graph(f"%x = {vector} %x_1 = {vector} %y = Sub(%x, %x_1)")
    assert floe.score(model, {"x": [5, 7], "x_1": [1, 2]})["y"].tolist() == [4, 5]


def test_no_rows_give_empty_arrays(digits):
    assert floe.score(digits.model, digits.feed["image"][:0])["scores"].shape == (0, 10)


def test_a_model_with_state_sees_each_row_once_and_in_order(named_case):
    counter = named_case("counter")
    rows = np.repeat(counter.feed["x"][:1], 100, axis=0)
    alone = floe.load(counter.model)
    expected = [alone(row[None])["y"] for row in rows]
    np.testing.assert_array_equal(floe.score(counter.model, rows)["y"], expected)
    assert not np.array_equal(expected[0], expected[1])


def test_a_loaded_model_takes_only_outputs(tabular):
    data = {"city": ["abc"]}
    assert floe.score(tabular, data, outputs="bytes")["bytes"].tolist() == [3]
    with pytest.raises(TypeError, match="floe.load"):
        floe.score(tabular, data, threads=1)
