"""Small Keras models that cover the built-in layers and their main options."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

# A name, a function from symbolic inputs to outputs, and values for those inputs.
Case = tuple[str, Callable[..., Any], list[np.ndarray]]

rng = np.random.default_rng(0)
TOKENS = np.array([[4, 9, 0, 0], [0, 2, 0, 4], [1, 2, 3, 4]], np.int32)
LINES = np.array([["The cat, the DOG!"], ["é a cat"], [""]], object)
WORDS = np.array([["a", "b", "zz"], ["", "c", "a"]], object)
FIRST = {"data_format": "channels_first"}


def normal(*shape: int) -> np.ndarray:
    return rng.standard_normal(shape).astype("f")


def spatial(rank: int) -> np.ndarray:
    return normal(2, *(7, 6, 5)[:rank], 4)


def single_layers(k: Any) -> Iterator[tuple[str, np.ndarray, tuple[Any, ...], dict[str, Any]]]:
    """A class, its input, and the arguments that make it."""
    steps, image = normal(2, 5, 4), spatial(2)
    for rank in (1, 2, 3):
        x, same, dilated = spatial(rank), {"padding": "same"}, {"dilation_rate": 2}
        for options in ({"activation": "relu"}, {"strides": 2, **same}, {**dilated, **same}):
            for name in (f"Conv{rank}D", f"Conv{rank}DTranspose", f"SeparableConv{rank}D"):
                yield name, x, (4, 2), options
            yield f"DepthwiseConv{rank}D", x, (3,), {"depth_multiplier": 2, **options}
        yield f"Conv{rank}D", x, (4, 2), {"groups": 2, "use_bias": False}
        yield f"Conv{rank}D", x, (4, 2), FIRST
        yield f"Conv{rank}DTranspose", x, (3, 3), {"strides": 2, "output_padding": 1}
        yield f"LocallyConnected{rank}D", x, (3, 2), {"strides": 2}
        yield f"LocallyConnected{rank}D", x, (3, 2), FIRST
        yield f"ConvLSTM{rank}D", np.stack([x, -x], 1), (2, 2), {"return_sequences": rank < 3}
        for kind in ("Max", "Average"):
            yield f"{kind}Pooling{rank}D", x, (3,), {"strides": 2, **same}
            yield f"{kind}Pooling{rank}D", x, (2,), FIRST
            yield f"Global{kind}Pooling{rank}D", x, (), {"keepdims": rank == 2}
            yield f"Adaptive{kind}Pooling{rank}D", x, (3,), {}
        for name in ("ZeroPadding", "Cropping", "UpSampling"):
            yield f"{name}{rank}D", x, (2,), {}
        yield f"SpatialDropout{rank}D", x, (0.5,), {}
    yield "Conv1D", steps, (3, 3), {"padding": "causal", "dilation_rate": 2}
    for name in ("ZeroPadding2D", "Cropping2D"):
        yield name, image, (((1, 0), (0, 2)),), FIRST
    for method in ("nearest", "bilinear", "bicubic", "lanczos3"):
        yield "UpSampling2D", image, ((2, 3),), {"interpolation": method}
        yield "Resizing", image, (4, 9), {"interpolation": method}
    for option in ("crop_to_aspect_ratio", "pad_to_aspect_ratio", "antialias"):
        yield "Resizing", image, (3, 5), {option: True}
    for name in ("CenterCrop", "RandomCrop"):
        yield name, image, (4, 3), {}
    yield "CenterCrop", image, (9, 4), {}
    for name in dir(k.activations):
        if name[0] != "_" and name not in ("get", "serialize", "deserialize", "threshold"):
            yield "Activation", 3 * steps, (name,), {}
    plain = """Flatten Identity ELU LeakyReLU PReLU ReLU Softmax ThresholdedReLU BatchNormalization
        LayerNormalization RMSNormalization UnitNormalization ActivityRegularization AutoContrast
        RandomFlip RandomGrayscale RandomInvert RandomColorJitter RandomErasing RandomShear AugMix
        RandomPerspective RandomGaussianBlur RandomElasticTransform RandAugment CutMix MixUp
        Solarization"""
    for name in plain.split():
        yield name, image[..., :3], (), {}
    with_amount = """Dropout AlphaDropout GaussianDropout GaussianNoise RandomRotation RandomZoom
        RandomContrast RandomBrightness RandomHeight RandomWidth RandomHue RandomSaturation
        RandomSharpness RandomColorDegeneration"""
    for name in with_amount.split():
        yield name, image[..., :3], (0.3,), {}
    yield "ReLU", 3 * steps, (2.0, 0.1, 0.5), {}
    yield "PReLU", image, (), {"shared_axes": [1, 2]}
    yield "Softmax", image, (), {"axis": [1, 2]}
    yield "Flatten", image, (), FIRST
    yield "Reshape", image, ((-1, 2, 2),), {}
    yield "Permute", image, ((3, 1, 2),), {}
    yield "RepeatVector", steps[0], (3,), {}
    yield "Dense", steps, (3,), {"activation": "softmax"}
    yield "Dense", steps[0], (3,), {"dtype": "float64", "use_bias": False}
    yield "TernaryDense", steps, (3,), {}
    yield "EinsumDense", steps, ("abc,cde->abde", (5, 2, 3)), {"bias_axes": "d"}
    yield "ReversibleEmbedding", TOKENS, (10, 3), {}
    for name in ("BatchNormalization", "LayerNormalization"):
        yield name, image, (), {"axis": 1, "center": False}
        yield name, image, (), {"scale": False, "epsilon": 0.1}
    yield "LayerNormalization", image, (), {"axis": [1, 3]}
    yield "GroupNormalization", image, (2,), {}
    yield "GroupNormalization", image, (-1,), {"axis": 1}
    yield "Normalization", steps, (), {"mean": [1, 2, 3, 4.0], "variance": [4, 3, 2, 1.0]}
    for mode in ("log", "psd", "stft"):
        yield "STFTSpectrogram", normal(2, 40, 2), (mode, 8), {"expand_dims": mode == "psd"}
    yield "MelSpectrogram", normal(2, 90), (32, 8), {"num_mel_bins": 4}
    yield "Rescaling", image, (0.5, -1), {}
    for name in ("SimpleRNN", "GRU", "LSTM"):
        yield name, steps, (3,), {"return_sequences": True, "go_backwards": True}
        yield name, steps, (3,), {"return_state": True, "use_bias": False, "activation": "relu"}
    yield "GRU", steps, (3,), {"reset_after": False, "recurrent_activation": "hard_sigmoid"}
    for mode in ("int", "one_hot", "multi_hot", "count"):
        column = slice(1) if mode == "one_hot" else slice(None)
        options = {"output_mode": mode}
        yield "StringLookup", WORDS[:, column], (), {"vocabulary": ["a", "b"], **options}
        lookup = {"vocabulary": [4, 2], "num_oov_indices": 2, "mask_token": 0, **options}
        yield "IntegerLookup", TOKENS[:, column].astype("i8"), (), lookup
        yield "Hashing", WORDS[:, column], (5,), {"salt": 7, "mask_value": "", **options}
        yield "Discretization", steps[0, :, column], ([-1.0, 0.0, 0.5],), options
        if mode != "int":
            yield "CategoryEncoding", TOKENS[:, column], (10,), options
    yield "StringLookup", TOKENS.astype("i8"), (), {"vocabulary": ["a", "b"], "invert": True}
    yield "Hashing", TOKENS, (5,), {}
    yield "TextVectorization", LINES, (), {"vocabulary": ["the", "cat"]}


def adapted(layer: Any, data: Any) -> Any:
    layer.adapt(data)
    return layer


def compositions(k: Any) -> Iterator[Case]:
    L = k.layers
    a, b = normal(2, 5, 4), normal(2, 5, 4)
    pair = [TOKENS, TOKENS[::-1].copy()]

    def masked(x: Any) -> Any:
        return L.Embedding(10, 4, mask_zero=True)(x)

    for name in ("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Concatenate"):
        merge = getattr(L, name)
        yield name, lambda x, y, f=merge: f()([x, y]), [a, b]
        yield f"masked_{name}", lambda x, y, f=merge: L.GRU(2)(f()([masked(x), masked(y)])), pair
    yield "Dot", lambda x, y: [L.Dot(2)([x, y]), L.Dot(1, normalize=True)([x, y])], [a, b]
    yield "HashedCrossing", lambda x, y: L.HashedCrossing(7)((x, y)), [TOKENS[:2, :1], WORDS[:, :1]]
    yield "Masking", lambda x: L.LSTM(2)(L.Masking()(x)), [a * (b[..., :1] > 0)]
    yield "masked_average", lambda x: L.GlobalAveragePooling1D()(masked(x)), [TOKENS]
    for mode in ("concat", "sum", "ave", None):
        both = L.Bidirectional(L.LSTM(3, return_sequences=True, return_state=True), mode)
        yield f"Bi_{mode}", lambda x, f=both: f(masked(x)), [TOKENS]
    passing_masks = {
        "Bidirectional": lambda x: L.Bidirectional(L.GRU(2, return_sequences=True))(x),
        "LSTM": lambda x: L.LSTM(2, return_sequences=True)(x),
        "TimeDistributed": lambda x: L.TimeDistributed(L.Dense(2))(x),
        "Conv1D": lambda x: L.Conv1D(2, 1)(x),
        "EinsumDense": lambda x: L.EinsumDense("abc,cd->abd", (4, 3))(x),
        "Sequential": lambda x: k.Sequential([L.Dense(2), L.Dropout(0.1), L.Identity()])(x),
        "heads": lambda x: L.LayerNormalization()(L.MultiHeadAttention(2, 2)(x, x)),
        "Attention": lambda x: L.Attention()([x, x]),
        "operator": lambda x: x * 2,
    }
    for name, step in passing_masks.items():
        yield f"mask_past_{name}", lambda x, f=step: L.GRU(2)(f(masked(x))), [TOKENS]
    yield "RNN", lambda x: L.RNN([L.GRUCell(3), L.LSTMCell(2), L.SimpleRNNCell(2)])(x), [a]

    def encoder_decoder(x: Any, y: Any) -> Any:
        _, *states = L.LSTM(3, return_state=True)(masked(x))
        return L.LSTM(3, return_sequences=True)(masked(y), initial_state=states)

    yield "initial_state", encoder_decoder, pair
    yield "stateful", lambda x: L.LSTM(3, stateful=True)(x), [a]
    yield "TimeDistributed", lambda x: L.TimeDistributed(L.Conv1D(2, 3))(x), [spatial(2)]
    yield "SpectralNormalization", lambda x: L.SpectralNormalization(L.Dense(2))(x), [a]
    yield "activation_layer", lambda x: L.Dense(2, activation=L.LeakyReLU(0.1))(x), [a]
    for name in ("Attention", "AdditiveAttention"):
        make = getattr(L, name)
        yield name, lambda x, y, f=make: f(use_scale=True)([masked(x), masked(y)]), pair
        yield f"causal_{name}", lambda x, y, f=make: f()([x, y], use_causal_mask=True), [a, b]
    heads = L.MultiHeadAttention
    yield "heads", lambda x, y: heads(2, 3)(x, y, x, return_attention_scores=True), [a, b]
    yield "masked_heads", lambda x, y: heads(2, 3)(masked(x), masked(y)), pair
    yield "causal_heads", lambda x: heads(2, 3, 5, output_shape=6)(x, x, use_causal_mask=True), [a]
    yield "image_heads", lambda x: heads(2, 3, attention_axes=(1, 2))(x, x), [spatial(2)]
    yield "grouped_heads", lambda x, y: L.GroupQueryAttention(3, 4, 2)(x, y), [a, b]
    yield "adapted_Normalization", lambda x: adapted(L.Normalization(), a)(x), [a]
    yield "adapted_Discretization", lambda x: adapted(L.Discretization(num_bins=3), a)(x), [a]
    yield "adapted_StringLookup", lambda x: adapted(L.StringLookup(), WORDS[:1])(x), [WORDS]
    for i, options in enumerate(
        [
            {"output_sequence_length": 3},
            {"output_mode": "tf_idf", "ngrams": 2},
            {"output_mode": "multi_hot", "split": "character"},
        ]
    ):
        text = lambda x, o=options: adapted(L.TextVectorization(**o), LINES[:1])(x)  # noqa: E731
        yield f"adapted_text_{i}", text, [LINES]

    def nested(x: Any, y: Any) -> Any:
        shared = L.Dense(4)
        start = k.Input((5, 4))
        inner = k.Model(start, L.Dense(4)(L.BatchNormalization()(shared(start))))
        frozen = L.Dense(4, trainable=False)
        tower = k.Sequential([k.Input((5, 4)), frozen, L.BatchNormalization(), L.Dense(4)])
        return {"z": inner(tower(x)), "a": shared(inner(tower(y)))}

    def operators(x: Any, y: Any) -> Any:
        import tensorflow as tf

        ops = getattr(k, "ops", tf)
        mixed = ops.where(x > 0, 1 - ops.exp(y / 3), ops.abs(x) ** 2)[:, 1:, None, ::-2]
        mean = ops.mean if ops is not tf else tf.reduce_mean
        turned = ops.transpose(ops.reshape(mixed, (-1, 2, 4)), (0, 2, 1))
        return [mean(turned, axis=1), ops.argmax(ops.stack([x, y], axis=1), axis=-1)]

    yield "nested", nested, [a, b]
    yield "operators", operators, [a, b]
    yield "int8", lambda x: L.EinsumDense("abc,cd->abd", (4, 3))(L.Dense(4)(masked(x))), [TOKENS]
    yield "mixed_float16", lambda x: L.Dense(3, dtype="mixed_float16")(x), [a]


def cases(k: Any) -> Iterator[Case]:
    """`k` is the module keras or tf_keras."""
    for i, (name, x, arguments, options) in enumerate(single_layers(k)):
        if hasattr(k.layers, name):
            make = getattr(k.layers, name)
            yield f"{name}_{i}", lambda x, f=make, a=arguments, o=options: f(*a, **o)(x), [x]
    yield from compositions(k)
