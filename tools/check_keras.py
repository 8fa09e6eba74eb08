"""Saves Keras models in all four forms, and checks that floe computes what Keras does.

    check_keras.py layers OUT_DIR [PATTERN]     every built-in layer
    check_keras.py applications OUT_DIR         one of each family of keras.applications

It needs the packages keras, tf_keras and floe. Beside each model it leaves a .npz of the inputs and
of Keras's outputs, as tests/convert/keras has them.
"""

from __future__ import annotations

import argparse
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import keras_models
import numpy as np
import tensorflow as tf
import tf_keras

import floe

FAMILIES = [
    "MobileNet",
    "MobileNetV2",
    "MobileNetV3Small",
    "EfficientNetB0",
    "EfficientNetV2B0",
    "ResNet50",
    "ResNet50V2",
    "VGG16",
    "Xception",
    "InceptionV3",
    "InceptionResNetV2",
    "DenseNet121",
    "NASNetMobile",
    "ConvNeXtTiny",
    "RegNetY002",
    "ResNetRS50",
]


def build(k: Any, name: str, function: Any, inputs: list[np.ndarray]) -> Any:
    batch = len(inputs[0]) if name == "stateful" else None
    types = ["string" if x.dtype == object else x.dtype.name for x in inputs]
    starts = [k.Input(x.shape[1:], batch, dtype=t) for x, t in zip(inputs, types, strict=True)]
    model = k.Model(starts, function(*starts))
    if not name.startswith("adapted"):
        for weight in model.weights:
            values = keras_models.normal(*weight.shape) / 2
            weight.assign(abs(values) if "variance" in weight.name else values)
    if name == "int8":
        model.quantize("int8")
    return model


def predict(model: Any, inputs: list[np.ndarray]) -> list[np.ndarray]:
    tensors = [tf.constant(x) for x in inputs]
    outputs = model(tensors if len(tensors) > 1 else tensors[0], training=False)
    return [np.asarray(y) for y in tf.nest.flatten(outputs)]


def compare(path: Path, inputs: list[np.ndarray], runs: list[list[np.ndarray]]) -> None:
    model = floe.load(path)
    feeds = dict(zip(model.inputs, inputs, strict=True))
    for expected in runs:
        outputs = model.run(feeds)
        for key, want in zip(model.outputs, expected, strict=True):
            got = outputs[key]
            assert (got.dtype, got.shape) == (want.dtype, want.shape), (got.dtype, want.dtype)
            if want.dtype.kind == "f":
                tolerance = 4e-3 if want.dtype == np.float16 else 1e-4
                usual = np.median(abs(want[want != 0])) if want.any() else 0
                np.testing.assert_allclose(got, want, tolerance, tolerance * usual)
            else:
                np.testing.assert_array_equal(got, want)
    arrays: dict[str, Any] = feeds | dict(zip(model.outputs, runs[0], strict=True))
    for key, array in arrays.items():
        if array.dtype == object:
            arrays[key] = np.vectorize(tf.compat.as_bytes, otypes=["O"])(array).astype("S")
    np.savez(f"{path}.npz", **arrays)


def check(model: Any, path: Path, inputs: list[np.ndarray], runs: list[list[np.ndarray]]) -> str:
    try:
        model.save(path)
    except Exception:
        return "Keras cannot save it"
    try:
        compare(path, inputs, runs)
    except (AssertionError, ValueError, floe.Error) as error:
        if path.suffix == ".h5" and "lacks its vocabulary" in str(error):
            return "Keras leaves out the vocabulary"
        print(f"FAIL {path.name}: {' '.join(str(error).split())[:300]}", flush=True)
        return "failed"
    return "agreed"


def check_layers(folder: Path, pattern: str) -> Iterator[str]:
    for version, k in ((3, keras), (2, tf_keras)):
        for name, function, inputs in keras_models.cases(k):
            if not re.search(pattern, f"{name}.{version}"):
                continue
            try:
                model = build(k, name, function, inputs)
                runs = [predict(model, inputs) for _ in range(2 if name == "stateful" else 1)]
            except Exception as error:
                print(f"skip {name}.{version}: {' '.join(str(error).split())[:80]}", flush=True)
                yield "Keras cannot run it"
                continue
            for ending in ("h5", "keras"):
                yield check(model, folder / f"{name}.{version}.{ending}", inputs, runs)


def check_applications(folder: Path, pattern: str) -> Iterator[str]:
    for i, name in enumerate(FAMILIES):
        if re.search(pattern, name):
            k = keras if i % 4 < 2 and hasattr(keras.applications, name) else tf_keras
            make = getattr(k.applications, name)
            model = make(input_shape=(96, 96, 3), weights=None, include_top=False)
            inputs = [keras_models.normal(1, 96, 96, 3)]
            path = folder / f"{name}.{'keras' if i % 2 else 'h5'}"
            yield check(model, path, inputs, [predict(model, inputs)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["layers", "applications"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("pattern", nargs="?", default="")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    run = check_layers if arguments.what == "layers" else check_applications
    outcomes = Counter(run(arguments.folder, arguments.pattern))
    print(", ".join(f"{outcome}: {count}" for outcome, count in outcomes.items()))
    return 1 if outcomes["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
