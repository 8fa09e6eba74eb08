#!/usr/bin/env python3
"""Builds full-size models of many architectures, as cases for race.py.

    networks.py OUT_DIR [NAME ...]

Weights are seeded random numbers, and batch norms are calibrated so that outputs depend on the
input. Needs tensorflow and tf-keras.
"""

from __future__ import annotations

import contextlib
import importlib
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cases
import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.typing import NDArray


def application(package: str, name: str, side: int = 224) -> Callable[[], Any]:
    def build() -> Any:
        library = importlib.import_module(package)
        library.utils.set_random_seed(0)
        image = library.Input((side, side, 3), name="image")
        make = getattr(library.applications, name)
        return make(weights=None, input_tensor=image, classifier_activation=None)

    return build


def vit_small() -> Any:
    """A vision transformer whose attention is written out with reshapes and products."""
    width, heads, tokens = 384, 6, 196
    ops = keras.ops
    image = keras.Input((224, 224, 3), name="image")
    x = layers.Reshape((tokens, width))(layers.Conv2D(width, 16, 16)(image / 50))
    x += np.random.default_rng(1).normal(0, 0.02, (1, tokens, width)).astype(np.float32)
    for _ in range(12):
        y = layers.LayerNormalization(epsilon=1e-6)(x)
        parts = (layers.Reshape((tokens, heads, -1))(layers.Dense(width)(y)) for _ in range(3))
        query, key, value = (ops.transpose(part, (0, 2, 1, 3)) for part in parts)
        scores = ops.matmul(query, ops.transpose(key, (0, 1, 3, 2))) * (width // heads) ** -0.5
        y = ops.transpose(ops.matmul(ops.softmax(scores), value), (0, 2, 1, 3))
        x += layers.Dense(width)(layers.Reshape((tokens, width))(y))
        y = layers.Dense(4 * width, activation="gelu")(layers.LayerNormalization(epsilon=1e-6)(x))
        x += layers.Dense(width)(y)
    x = layers.GlobalAveragePooling1D()(layers.LayerNormalization(epsilon=1e-6)(x))
    return keras.Model(image, layers.Dense(1000)(x))


def unet() -> Any:
    def block(x: Any, width: int) -> Any:
        for _ in range(2):
            x = layers.Conv2D(width, 3, padding="same")(x)
            x = layers.ReLU()(layers.BatchNormalization()(x))
        return x

    x = image = keras.Input((128, 128, 3), name="image")
    skips = []
    for width in (32, 64, 128, 256):
        skips.append(block(x, width))
        x = layers.MaxPooling2D()(skips[-1])
    x = block(x, 512)
    for skip in reversed(skips):
        x = layers.Conv2DTranspose(skip.shape[-1], 2, 2)(x)
        x = block(layers.Concatenate()([x, skip]), skip.shape[-1])
    return keras.Model(image, layers.Conv2D(2, 1)(x))


MODELS: dict[str, Callable[[], Any]] = {
    "mobilenet_v3": application("keras", "MobileNetV3Large"),
    "vit_small": vit_small,
    "unet": unet,
    "convnext_tiny": application("tf_keras", "ConvNeXtTiny"),
    "densenet121": application("tf_keras", "DenseNet121"),
    "inception_v3": application("keras", "InceptionV3", 299),
}


def build_case(folder: Path, model: Any) -> None:
    random = np.random.default_rng(0)

    def normal(shape: Any, mean: float, deviation: float) -> NDArray[np.float32]:
        return random.normal(mean, deviation, tuple(shape)).astype(np.float32)

    for layer in model.layers:
        if type(layer).__name__ == "BatchNormalization":
            layer.momentum = 0.0
            layer.beta.assign(normal(layer.beta.shape, 0.5, 0.2))
        if getattr(layer, "gamma", None) is not None:
            layer.gamma.assign(normal(layer.gamma.shape, 0.5, 0.05))
        if getattr(layer, "bias", None) is not None:
            layer.bias.assign(normal(layer.bias.shape, 0, 0.05))
    shape = model.inputs[0].shape[1:]
    model(normal((4, *shape), 0, 50), training=True)
    folder.mkdir(parents=True, exist_ok=True)
    signature = [tf.TensorSpec((None, *shape), tf.float32, name="image")]
    with contextlib.redirect_stdout(io.StringIO()):
        if isinstance(model, keras.Model):
            model.export(str(folder / "model"), input_signature=signature)
        else:
            model.save(folder / "model")
    image = normal((1, *shape), 0, 50)
    key = "output_0" if isinstance(model, keras.Model) else model.output_names[0]
    spec = {
        "kind": "saved_model",
        "model": "model",
        "tags": ["serve"],
        "signature": "serving_default",
    }
    cases.save(folder, spec, {"image": image}, {key: model(image, training=False).numpy()})


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(f"{__doc__}\nModels: {' '.join(MODELS)}")
    for name in sys.argv[2:] or MODELS:
        folder = Path(sys.argv[1]) / name
        if not (folder / "case.json").exists():
            print("building", name, flush=True)
            keras.utils.set_random_seed(0)
            build_case(folder, MODELS[name]())


if __name__ == "__main__":
    main()
