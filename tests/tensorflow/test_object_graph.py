"""SavedModels that only Python's loader can use in full, with that loader as the referee.

tools/official tests/tensorflow/test_object_graph.py build/floe
"""

import contextlib
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

FLOE = Path(sys.argv.pop(1)).resolve()
ROWS = np.random.default_rng(0).normal(size=(3, 4)).astype("f4")
WORDS = np.array([b"fir", b"oak", b"yew"])


def floe(*words):
    done = subprocess.run([FLOE, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run(*words, **inputs):
    np.savez("in.npz", **inputs)
    floe("run", *words, "--feed", "in.npz", "-o", "out.npz", "--force")
    return dict(np.load("out.npz"))


def frozen(source="model", target="frozen"):
    floe("freeze", source, "-o", target, "--verify")
    return tf.saved_model.load(target)


def assert_close(got, want):
    tf.nest.map_structure(lambda a, b: np.testing.assert_allclose(a, b, 1e-5, 1e-6), got, want)


def table(**options):
    start = tf.lookup.KeyValueTensorInitializer(["oak", "fir"], [7.0, 9.0])
    return tf.lookup.StaticHashTable(start, -1.0, **options)


def dense_model():
    return keras.Sequential([keras.Input((4,)), keras.layers.Dense(40), keras.layers.Dense(2)])


class Reusable(tf.Module):
    """As TF Hub's models are: no signature, and a trace for each value of `training`."""

    def __init__(self):
        self.weights = tf.Variable(np.ones((4, 40), "f4").cumsum(0))

    @tf.function
    def __call__(self, x, training=False, gain=2.0):
        return (tf.nn.dropout(x, 0.5) if training else x) @ self.weights * gain


class ObjectGraph(unittest.TestCase):
    def setUp(self):
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))

    def test_call_is_the_default_signature(self):
        root = Reusable()
        for training in (True, False):
            root.__call__.get_concrete_function(tf.TensorSpec([None, 4]), training)
        tf.saved_model.save(root, "model")
        assert_close(run("model", x=ROWS), {"output_0": root(ROWS)})
        assert_close(frozen()(ROWS), root(ROWS))

    def test_a_tensor_argument_keeps_its_default(self):
        root = Reusable()
        root.__call__.get_concrete_function(tf.TensorSpec([None, 4]), False, tf.TensorSpec([]))
        tf.saved_model.save(root, "model")
        gain = np.float32(5)
        assert_close(run("model", x=ROWS), {"output_0": root(ROWS)})
        assert_close(run("model", x=ROWS, gain=gain), {"output_0": root(ROWS, gain=gain)})
        assert_close(frozen()(ROWS, False, tf.constant(gain)), root(ROWS, gain=gain))

    def test_functions_keep_their_structures(self):
        root, spec = tf.Module(), tf.TensorSpec([None, 4])
        root.mix = tf.function(
            lambda z, parts: (z - parts["b"], {"sum": z + parts["a"], "less": z * 2}),
            [spec, {"b": spec, "a": spec}],
        )
        root.half = tf.function(lambda x: x / 2, [spec])
        root.twice = tf.function(lambda x: x * 2, [spec])
        tf.saved_model.save(root, "model")
        parts = {"a": ROWS * 3, "b": ROWS * 5}
        first, rest = root.mix(ROWS, parts)
        want = {"output_0": first, "output_1_sum": rest["sum"], "output_1_less": rest["less"]}
        assert_close(run("model", "--signature", "mix", z=ROWS, **parts), want)
        loaded = frozen()
        assert_close(loaded.mix(ROWS, parts), (first, rest))
        assert_close(loaded.half(ROWS), ROWS / 2)

    def test_keras_3_model_saved_as_a_module(self):
        model = dense_model()
        tf.saved_model.save(model, "model")
        assert_close(run("model", inputs=ROWS), {"output_0": model(ROWS)})

    def test_anonymous_tables(self):
        root = tf.Module()
        root.fixed = table(experimental_is_anonymous=True)
        root.changed = tf.lookup.experimental.MutableHashTable(
            tf.string, tf.float32, 0.0, experimental_is_anonymous=True
        )
        root.changed.insert(["yew"], [100.0])
        root.serve = tf.function(
            lambda x: root.fixed[x] + root.changed[x], [tf.TensorSpec([None], tf.string)]
        )
        tf.saved_model.save(root, "model", root.serve)
        assert_close(run("model", x=WORDS), {"output_0": np.float32([9, 7, 99])})
        assert_close(frozen().serve(WORDS), np.float32([9, 7, 99]))

    def test_table_from_a_dataset(self):
        root = tf.Module()
        rows = tf.data.Dataset.from_tensor_slices(["oak", "fir"])
        root.pairs = tf.data.Dataset.zip(rows, tf.data.Dataset.range(2))
        root.table = tf.data.experimental.table_from_dataset(root.pairs, default_value=-1)
        root.serve = tf.function(root.table.lookup, [tf.TensorSpec([None], tf.string, "keys")])
        tf.saved_model.save(root, "model", root.serve)
        assert_close(run("model", keys=WORDS)["output_0"], np.int64([1, 0, -1]))
        assert_close(frozen().serve(WORDS), np.int64([1, 0, -1]))

    def test_keras_export_serves_after_any_number_of_freezings(self):
        words, rows = keras.Input((), dtype="string"), keras.Input((4,))
        ids = keras.layers.StringLookup(vocabulary=["oak", "fir"])(words)
        sums = keras.layers.Embedding(3, 2)(ids) + dense_model()(rows)
        model = keras.Model([words, rows], {"z": sums, "a": ids})
        model.export("model", verbose=False)
        given = [tf.constant(WORDS), tf.constant(ROWS)]
        for source, target in (("model", "once"), ("once", "twice")):
            assert_close(frozen(source, target).serve(given), model(given))
            assert_close(keras.layers.TFSMLayer(target)(given), model(given))

    def test_state_and_assets_survive_freezing_and_saving_again(self):
        Path("note.txt").write_text("abc")
        root = tf.Module()
        root.count, root.table = tf.Variable(10.0), table()
        root.note, root.weights = tf.saved_model.Asset("note.txt"), tf.Variable(tf.ones(99))

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
        def step(x):
            found = tf.map_fn(root.table.lookup, x, fn_output_signature=tf.float32)
            is_note = tf.strings.regex_full_match(root.note.asset_path + x[0], ".*/note.txtfir")
            bonus = tf.cast(is_note, tf.float32) * tf.reduce_sum(root.weights * found[0])
            return found + root.count.assign_add(1) + bonus

        root.step, root.peek = step, tf.function(lambda: root.count + 0, [])
        tf.saved_model.save(root, "model", {"serving_default": step, "peek": root.peek})
        source, loaded = tf.saved_model.load("model"), frozen()
        for _ in range(2):
            assert_close(loaded.step(WORDS), source.step(WORDS))
        assert_close(loaded.signatures["peek"](), {"output_0": 12})
        tf.saved_model.save(loaded, "again")
        again, source = tf.saved_model.load("again"), tf.saved_model.load("model")
        assert_close(again.step(WORDS), source.step(WORDS))

    def test_a_folder_of_versions_means_the_latest(self):
        for version in (9, 10):
            root = tf.Module()
            root.add = tf.function(lambda x, n=version: x + n, [tf.TensorSpec([None, 4])])
            tf.saved_model.save(root, f"model/{version}")
        Path("model/11").mkdir()
        assert_close(run("model", x=ROWS), {"output_0": ROWS + 10})


if __name__ == "__main__":
    unittest.main()
