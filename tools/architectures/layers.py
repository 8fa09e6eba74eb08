"""The layers of Keras 2 and Keras 3, side by side on one input, saved as each Keras saves."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from make_models import record
from zoo import export, normal

from architectures.saving import BUILDERS, Build, integers, keyed


def build(package: Any, body: Build, x: np.ndarray, features: list[str], folder: Path) -> None:
    batch = len(x) if "stateful" in features else None
    source = package.Input(x.shape[1:], batch, dtype=tf.as_dtype(x.dtype).name, name="x")
    results = [y(source) if callable(y) else y for y in body(package.layers, source)]
    model = package.Model(source, keyed(results))
    for weight in model.weights:
        if tf.as_dtype(weight.dtype).is_floating:
            weight.assign(
                weight + np.abs(normal(*weight.shape, scale=0.05)).astype(weight.numpy().dtype)
            )
    export(model, folder / "model", {"x": x})
    record(folder, {"x": x}, ["functions", *features], {})


def group(x: np.ndarray, *features: str, only: Any = None) -> Callable[[Build], None]:
    """The body gets `keras.layers` and the input, and returns layers to apply to it, or results."""

    def add(body: Build) -> None:
        for version, package in (("keras2", tf_keras), ("keras3", keras)):
            if only in (None, package):
                builder = functools.partial(build, package, body, x, list(features))
                BUILDERS[f"{version}_{body.__name__}"] = builder

    return add


SERIES, IMAGES, VOLUMES = normal(2, 7, 4), normal(2, 9, 8, 4), normal(2, 4, 6, 5, 2)
PICTURES = integers(256, 2, 10, 12, 3, dtype="float32")


def spatial(layers: Any, rank: int) -> list[Any]:
    def layer(name: str, *arguments: Any, **keywords: Any) -> Any:
        return getattr(layers, name.format(f"{rank}D"))(*arguments, **keywords)

    plain = ("MaxPooling", "GlobalMaxPooling", "GlobalAveragePooling", "UpSampling", "ZeroPadding")
    return [
        *(layer(name + "{}") for name in plain),
        layer("Conv{}", 3, 3, 2, "same", activation="relu"),
        layer("Conv{}", 3, 2, dilation_rate=2, padding="same"),
        layer("Conv{}", 4, 3, groups=2),
        layer("Conv{}Transpose", 3, 3, 2),
        layer("Conv{}Transpose", 3, 2, 3, "same"),
        layer("AveragePooling{}", 3, 2, "same"),
        layer("Cropping{}", 1),
        layer("AveragePooling{}", 2),
        layer("SpatialDropout{}", 0.5),
    ]


@group(SERIES)
def one_dimension(layers: Any, x: Any) -> list[Any]:
    return [
        *spatial(layers, 1),
        layers.Conv1D(3, 3, padding="causal", dilation_rate=3),
        layers.SeparableConv1D(3, 3, depth_multiplier=2),
        layers.DepthwiseConv1D(3, 2),
    ]


@group(IMAGES)
def two_dimensions(layers: Any, x: Any) -> list[Any]:
    methods = ("bilinear", "bicubic", "lanczos3")
    return [
        *spatial(layers, 2),
        *(layers.UpSampling2D((2, 3), interpolation=method) for method in methods),
        layers.SeparableConv2D(3, 3, dilation_rate=2, padding="same"),
        layers.DepthwiseConv2D((1, 3), depth_multiplier=3),
        layers.BatchNormalization()(
            layers.Conv2D(3, 3, 2)(layers.ZeroPadding2D(((0, 1), (2, 1)))(x))
        ),
        layers.MaxPooling2D(3, 2)(layers.ZeroPadding2D()(x)),
        layers.TimeDistributed(layers.Conv1D(2, 3)),
    ]


@group(VOLUMES)
def three_dimensions(layers: Any, x: Any) -> list[Any]:
    return [*spatial(layers, 3), layers.BatchNormalization()(layers.Conv3D(2, 2)(x))]


@group(SERIES)
def activations(layers: Any, x: Any) -> list[Any]:
    names = "elu exponential gelu hard_sigmoid mish selu sigmoid softmax softplus softsign swish"
    return [
        *(layers.Dense(3, name) for name in names.split()),
        *(layers.PReLU(shared_axes=[1]), layers.LeakyReLU(), layers.ELU(0.3), layers.Softmax(1)),
        *(layers.ReLU(1.0, 0.1, 0.2), layers.Dropout(0.5), layers.AlphaDropout(0.5)),
        *(layers.GaussianNoise(1.0), layers.GaussianDropout(0.5), layers.Identity()),
        *(layers.Permute((2, 1)), layers.Reshape((-1, 2)), layers.ActivityRegularization(0.1)),
        layers.RepeatVector(2)(layers.Flatten()(x)),
    ]


@group(SERIES, only=keras)
def operations(layers: Any, x: Any) -> list[Any]:
    names = """celu glu hard_shrink hard_silu hard_tanh log_sigmoid log_softmax soft_shrink
        sparse_plus sparsemax squareplus tanh_shrink"""
    ops = keras.ops
    return [
        *(layers.Activation(name) for name in names.split()),
        *(
            layers.RMSNormalization(),
            layers.GroupQueryAttention(4, 4, 2)(x, x, use_causal_mask=True),
        ),
        *(ops.median(x, 1), ops.quantile(x, 0.3, 2), ops.sort(x, 1), ops.argsort(x), ops.std(x, 1)),
        *(ops.tril(x), ops.roll(x, 2, 1), ops.diff(x), ops.logsumexp(x, 1), ops.cumprod(x, 1)),
        *(
            ops.take_along_axis(x, ops.argmax(x, 1, True), 1),
            ops.trace(x, 0, 1, 2),
            ops.round(x, 1),
        ),
        *(
            ops.cross(x[..., :3], x[..., 1:]),
            ops.nan_to_num(ops.log(x)),
            ops.digitize(x, np.array([0, 1], np.float32)),
        ),
        ops.slice_update(x, (0, 1, 0), x[:1, :2] * 2),
    ]


@group(SERIES)
def merges(layers: Any, x: Any) -> list[Any]:
    names = ("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Concatenate")
    other = layers.Dense(4)(x)
    return [
        *(getattr(layers, name)()([x, other]) for name in names),
        layers.Dot(2, normalize=True)([x, other]),
        layers.Attention(use_scale=True)([x, other], use_causal_mask=True),
        layers.Attention(score_mode="concat")([x, other]),
        layers.AdditiveAttention()([x, other]),
        layers.MultiHeadAttention(2, 3, 5)(
            x, other, use_causal_mask=True, return_attention_scores=True
        ),
        layers.EinsumDense("abc,cde->abde", (7, 2, 3), bias_axes="de"),
    ]


@group(IMAGES)
def normalizations(layers: Any, x: Any) -> list[Any]:
    return [
        *(layers.BatchNormalization(axis) for axis in (1, 2, 3)),
        layers.BatchNormalization(center=False, scale=False)(layers.Dense(3)(x)),
        *(layers.LayerNormalization(axis) for axis in (-1, 1, [1, 2, 3])),
        *(layers.GroupNormalization(groups) for groups in (1, 2, -1)),
        layers.UnitNormalization(),
        layers.Normalization(mean=[1, 2, 3, 4], variance=[4, 3, 2, 1], invert=True),
        layers.SpectralNormalization(layers.Conv2D(2, 2)),
        layers.MultiHeadAttention(2, 2, attention_axes=(1, 2))(x, x),
    ]


@group(np.array([[3, 1, 4, 0, 0], [0, 5, 9, 2, 6]], np.int32))
def recurrent(layers: Any, x: Any) -> list[Any]:
    x = layers.Embedding(10, 4, mask_zero=True)(x)
    _, *state = layers.LSTM(3, return_state=True, go_backwards=True)(x)
    return [
        layers.SimpleRNN(3, return_sequences=True)(x),
        layers.GRU(3, reset_after=False, unroll=True)(x, initial_state=state[0]),
        layers.Bidirectional(layers.GRU(3, return_sequences=True, dropout=0.2), "mul")(x),
        layers.RNN([layers.LSTMCell(2), layers.GRUCell(3)])(x),
        layers.LSTM(3, recurrent_dropout=0.2)(x, initial_state=state),
        layers.GlobalAveragePooling1D()(layers.MultiHeadAttention(2, 2)(x, x)),
    ]


@group(VOLUMES)
def convolutional_recurrent(layers: Any, x: Any) -> list[Any]:
    return [
        layers.ConvLSTM2D(2, 3, padding="same", return_sequences=True),
        layers.ConvLSTM1D(2, 2)(layers.Reshape((4, 6, 10))(x)),
        layers.ConvLSTM3D(2, 2)(layers.Reshape((2, 2, 6, 5, 2))(x)),
    ]


@group(SERIES, "stateful")
def stateful(layers: Any, x: Any) -> list[Any]:
    return [layers.GRU(2, stateful=True)(layers.LSTM(3, stateful=True, return_sequences=True)(x))]


@group(PICTURES)
def augmentation(layers: Any, x: Any) -> list[Any]:
    augmentations = [
        *(layers.RandomFlip(), layers.RandomRotation(0.2), layers.RandomZoom(0.2)),
        *(layers.RandomTranslation(0.1, 0.1), layers.RandomContrast(0.2), layers.RandomCrop(6, 7)),
        *(layers.RandomBrightness(0.2), layers.CenterCrop(5, 20), layers.Rescaling(1 / 127.5, -1)),
        *(layers.Resizing(5, 7, method, True) for method in ("nearest", "bilinear", "lanczos5")),
    ]
    return [
        layer(x, training=False) if "Random" in type(layer).__name__ else layer
        for layer in augmentations
    ]


@group(PICTURES, "stateful", only=keras)
def pictures(layers: Any, x: Any) -> list[Any]:
    image, turn = keras.ops.image, np.array([0.9, 0.2, 1, -0.1, 1.1, 0, 0, 0], np.float32)
    return [
        *(layers.AutoContrast(), layers.Solarization(0.1, 0.5)),
        *(layers.RandomHue(0.2), layers.RandomGrayscale(), layers.RandomShear(0.1)),
        *(image.affine_transform(x, turn), image.rgb_to_hsv(x), image.extract_patches(x, 3)),
    ]


@group(normal(2, 600), only=keras)
def sound(layers: Any, x: Any) -> list[Any]:
    return [
        layers.MelSpectrogram(128, 64, num_mel_bins=10),
        layers.STFTSpectrogram("psd", 64, 32, window=None)(x[..., None]),
    ]


@group(SERIES, only=tf_keras)
def retired(layers: Any, x: Any) -> list[Any]:
    return [
        *(layers.LocallyConnected1D(2, 3, implementation=number) for number in (1, 2, 3)),
        layers.ThresholdedReLU(0.3),
        layers.LSTM(2, time_major=True),
        layers.BatchNormalization(renorm=True),
    ]


@group(np.array([[b"oak", b"", b"elm"], [b"fir", b"oak", b"oak"]]), "tables")
def categories(layers: Any, x: Any) -> list[Any]:
    modes, words = ("int", "multi_hot", "count"), ["oak", "fir"]
    return [
        *(layers.StringLookup(vocabulary=words, mask_token="", output_mode=m) for m in modes),
        *(layers.Hashing(5, mask_value=""), layers.Hashing(5, salt=7)),
        layers.StringLookup(
            vocabulary=words, output_mode="tf_idf", idf_weights=np.array([0.5, 2], np.float32)
        ),
        layers.TextVectorization(
            split="character", vocabulary=list("oak"), output_sequence_length=4
        )(x[:, 0]),
    ]


@group(IMAGES)
def mixed_precision(layers: Any, x: Any) -> list[Any]:
    results = []
    # In bfloat16, TensorFlow's own back ends differ by a hundredth.
    for dtype in ("mixed_float16", "float64"):
        y = layers.BatchNormalization(dtype=dtype)(layers.Conv2D(3, 1, dtype=dtype)(x))
        y = layers.Dense(2, "relu", dtype=dtype)(layers.MaxPooling2D(dtype=dtype)(y))
        results.append(layers.Activation("linear", dtype="float32")(y))
    return results
