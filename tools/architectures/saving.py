"""Turns a function that builds a model into a case. Keywords give the inputs."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cases
import numpy as np
import tensorflow as tf
from make_models import record
from zoo import rng

tf1 = tf.compat.v1
Build = Callable[..., Any]
BUILDERS: dict[str, Callable[[Path], None]] = {}


def seed(generator: np.random.Generator, number: int) -> None:
    """Makes a model the same whichever others are built before it."""
    import keras
    import tf_keras

    generator.bit_generator.state = np.random.PCG64(number).state
    for package in (keras, tf_keras):
        package.utils.set_random_seed(number)


def integers(limit: int, *shape: int, dtype: str = "int32") -> np.ndarray:
    return np.asarray(rng.integers(limit, size=shape), dtype)


def vocabulary(name: str, *lines: str) -> str:
    path = Path(tempfile.gettempdir()) / f"floe-{name}.txt"
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return str(path)


def open_batch(array: np.ndarray) -> tuple[int | None, ...]:
    return (None, *array.shape[1:]) if array.ndim else ()


def specs(inputs: cases.Arrays) -> list[Any]:
    return [tf.TensorSpec(open_batch(v), tf.as_dtype(v.dtype), key) for key, v in inputs.items()]


def keyed(results: Any) -> dict[str, Any]:
    """Dense tensors by name, out of any structure of dense, sparse and ragged ones."""
    named = results.items() if isinstance(results, dict) else [("y", results)]
    return {
        f"{key}_{index}": part
        for key, value in named
        for index, part in enumerate(tf.nest.flatten(value, expand_composites=True))
    }


def register(build: Callable[[Path, Build], None]) -> Callable[[Build], None]:
    return lambda body: BUILDERS.update({body.__name__: lambda folder: build(folder, body)})


def save_module(folder: Path, body: Build, features: list[str], inputs: cases.Arrays) -> None:
    root = tf.Module()
    serve = body(root)
    function = tf.function(lambda *x: keyed(serve(*x)), specs(inputs), autograph=False)
    others = getattr(root, "other_signatures", {})
    tf.saved_model.save(root, str(folder / "model"), {"serving_default": function, **others})
    record(folder, inputs, ["functions", *features], {})


def module(*features: str, **inputs: np.ndarray) -> Callable[[Build], None]:
    """A TF2 SavedModel: the body hangs state on a module and returns the serving function."""
    return register(lambda folder, body: save_module(folder, body, list(features), inputs))


def function(name: str, serve: Build, **inputs: np.ndarray) -> None:
    """A TF2 SavedModel without state."""
    BUILDERS[name] = lambda folder: save_module(folder, lambda _: serve, [], inputs)


@contextlib.contextmanager
def v1_graph(inputs: cases.Arrays, body: Build) -> Iterator[tuple[Any, Any, Any]]:
    """An initialized session, its feeds and its fetches, with TF1's variables and control flow."""
    tf1.disable_control_flow_v2()
    tf1.disable_resource_variables()
    try:
        with tf1.Graph().as_default(), tf1.Session() as session:
            tf1.set_random_seed(1)
            feeds = {s.name: tf1.placeholder(s.dtype, s.shape, s.name) for s in specs(inputs)}
            fetches = {key: tf.identity(y, key) for key, y in keyed(body(**feeds)).items()}
            session.run(tf1.global_variables_initializer())
            session.run(tf1.tables_initializer())
            yield session, feeds, fetches
    finally:
        tf1.enable_control_flow_v2()
        tf1.enable_resource_variables()


def graph(*features: str, **inputs: np.ndarray) -> Callable[[Build], None]:
    """A TF1 SavedModel, as an Estimator exports one: sharded saver, main op, assets."""

    def build(folder: Path, body: Build) -> None:
        with v1_graph(inputs, body) as (session, feeds, fetches):
            builder = tf1.saved_model.Builder(str(folder / "model"))
            builder.add_meta_graph_and_variables(
                session,
                ["serve"],
                {"serving_default": tf1.saved_model.predict_signature_def(feeds, fetches)},
                tf1.get_collection(tf1.GraphKeys.ASSET_FILEPATHS),
                main_op=tf.group(tf1.local_variables_initializer(), tf1.tables_initializer()),
                strip_default_attrs=True,
            )
            builder.save()
        record(folder, inputs, list(features), {})

    return register(build)


def checkpoint(model: str, /, **inputs: np.ndarray) -> Callable[[Build], None]:
    """A TF1 checkpoint with `model.ckpt.meta`, or with a `graph.pbtxt` that has no saver."""

    def build(folder: Path, body: Build) -> None:
        with v1_graph(inputs, body) as (session, feeds, fetches), contextlib.chdir(folder):
            tf1.train.write_graph(session.graph_def, ".", "graph.pbtxt")
            tf1.train.Saver(save_relative_paths=True).save(session, "./model.ckpt")
            fed = {feeds[key].name: value for key, value in inputs.items()}
            outputs = session.run({y.name: y for y in fetches.values()}, fed)
        spec = {"kind": "checkpoint", "model": model, "checkpoint": "model.ckpt"}
        cases.save(folder, spec, fed, outputs)

    return register(build)
