"""Whole applications, with the code before and after the network."""

from __future__ import annotations

from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf_keras
from zoo import calibrate, normal

from architectures.saving import integers, module, vocabulary

VOCABULARY, WIDTH, HEADS, STEPS, BEAMS = 24, 16, 2, 7, 3


def backbone(package: Any, x: Any, widths: tuple[int, ...]) -> list[Any]:
    levels = []
    for width in widths:
        x = package.layers.SeparableConv2D(width, 3, 2, "same", use_bias=False)(x)
        x = package.layers.ReLU(6.0)(package.layers.BatchNormalization()(x))
        levels.append(x)
    return levels


@module(images=integers(256, 2, 40, 56, 3, dtype="uint8"))
def detector(root: Any) -> Any:
    layers, image = tf_keras.layers, tf_keras.Input((32, 32, 3))
    _, fine, coarse = backbone(tf_keras, image, (8, 16, 16))
    head = layers.Conv2D(7, 3, padding="same")
    rows = [
        layers.Reshape((-1, 7))(head(x)) for x in (fine + layers.UpSampling2D()(coarse), coarse)
    ]
    root.network = tf_keras.Model(image, [layers.Concatenate(1)(rows), fine])
    calibrate(root.network, normal(4, 32, 32, 3))
    entries = tf.lookup.KeyValueTensorInitializer(
        np.array([0, 1, 2], np.int64), ["cat", "dog", "owl"]
    )
    root.labels = tf.lookup.StaticHashTable(entries, "?")

    def centres(side: int) -> Any:
        ticks = (tf.range(side, dtype=tf.float32) + 0.5) / side
        return tf.reshape(tf.stack(tf.meshgrid(ticks, ticks, indexing="ij"), -1), (-1, 2))

    def select(pair: Any) -> Any:
        likely = tf.reduce_max(pair[1], -1) > 0.55
        boxes, scores = (tf.boolean_mask(x, likely) for x in pair)
        kept, best = tf.image.non_max_suppression_with_scores(
            boxes, tf.reduce_max(scores, -1), 10, 0.5, soft_nms_sigma=0.3
        )
        spare = 10 - tf.size(kept)
        classes = tf.pad(tf.gather(tf.argmax(scores, -1), kept), [[0, spare]], constant_values=-1)
        return (
            tf.pad(tf.gather(boxes, kept), [[0, spare], [0, 0]]),
            tf.pad(best, [[0, spare]]),
            classes,
        )

    def serve(images: Any) -> Any:
        raw, features = root.network(tf.image.resize_with_pad(images, 32, 32) / 64 - 2)
        shift, size, logits = tf.split(raw, [2, 2, 3], -1)
        centre, half = tf.concat([centres(8), centres(4)], 0) + shift / 10, tf.exp(size / 5) / 8
        boxes = tf.clip_by_value(tf.concat([centre - half, centre + half], -1), 0, 1)
        scores, types = tf.sigmoid(logits), (tf.float32, tf.float32, tf.int64)
        kept, best, classes = tf.map_fn(select, (boxes, scores), fn_output_signature=types)
        owners = tf.repeat(tf.range(tf.shape(images)[0]), 10)
        return {
            "detections": (kept, best, root.labels.lookup(classes)),
            "crops": tf.image.crop_and_resize(features, tf.reshape(kept, (-1, 4)), owners, (3, 3)),
            "combined": tuple(
                tf.image.combined_non_max_suppression(boxes[:, :, None], scores, 4, 8)
            ),
            "padded": tf.image.non_max_suppression_padded(
                boxes, scores[..., 0], 6, pad_to_max_output_size=True
            ),
        }

    return serve


def transformer_step(root: Any) -> Any:
    """The function from a token and the cache of keys and values to logits and the next cache."""
    root.embedding = tf.Variable(normal(VOCABULARY, WIDTH))
    root.positions = tf.Variable(normal(STEPS, WIDTH))
    root.projection = tf.Variable(normal(WIDTH, 3, HEADS, WIDTH // HEADS, scale=0.4))
    root.norm = tf_keras.layers.LayerNormalization()
    root.feed = tf_keras.Sequential([tf_keras.layers.Dense(n, "gelu") for n in (32, WIDTH)])

    def step(token: Any, position: Any, cache: Any) -> Any:
        x = tf.gather(root.embedding, token) + root.positions[position]
        projected = tf.einsum("bw,wkhd->bkhd", root.norm(x), root.projection)
        cache = tf.concat([cache, projected[:, None, 1:]], 1)
        weights = tf.nn.softmax(tf.einsum("bhd,bthd->bht", projected[:, 0], cache[:, :, 0]))
        x = tf.reshape(tf.einsum("bht,bthd->bhd", weights, cache[:, :, 1]), (-1, WIDTH))
        return tf.matmul(x + root.feed(x), root.embedding, transpose_b=True), cache

    return step


CACHE = tf.TensorShape((None, None, 2, HEADS, WIDTH // HEADS))


@module(first=integers(VOCABULARY, 3))
def greedy_decoder(root: Any) -> Any:
    step = transformer_step(root)

    @tf.function
    def serve(token: Any) -> Any:
        cache = tf.zeros((tf.size(token), 0, *CACHE[2:]))
        done = tf.zeros_like(token, tf.bool)
        written = tf.TensorArray(tf.int32, 0, dynamic_size=True)
        for position in tf.range(STEPS):
            tf.autograph.experimental.set_loop_options(shape_invariants=[(cache, CACHE)])
            logits, cache = step(token, position, cache)
            token = tf.where(done, 0, tf.argmax(logits, -1, tf.int32))
            written, done = written.write(position, token), done | (token == 1)
            if tf.reduce_all(done):
                break
        tokens = tf.transpose(written.stack())
        words = tf.gather([f"w{i}" for i in range(VOCABULARY)], tokens)
        return tokens, tf.strings.reduce_join(
            tf.ragged.boolean_mask(words, tokens > 1), 1, separator=" "
        )

    return serve


@module(first=integers(VOCABULARY, 2))
def beam_decoder(root: Any) -> Any:
    step = transformer_step(root)

    def extend(position: Any, tokens: Any, scores: Any, cache: Any) -> Any:
        logits, cache = step(tf.reshape(tokens[:, :, -1], [-1]), position, cache)
        total = scores[..., None] + tf.reshape(tf.nn.log_softmax(logits), (-1, BEAMS, VOCABULARY))
        scores, best = tf.math.top_k(tf.reshape(total, (-1, BEAMS * VOCABULARY)), BEAMS)
        beams = best // VOCABULARY
        tokens = tf.concat(
            [tf.gather(tokens, beams, batch_dims=1), best[..., None] % VOCABULARY], 2
        )
        rows = tf.reshape(beams + tf.range(tf.shape(beams)[0])[:, None] * BEAMS, [-1])
        return position + 1, tokens, scores, tf.gather(cache, rows)

    def serve(first: Any) -> Any:
        count = tf.size(first)
        start = (
            tf.constant(0),
            tf.tile(first[:, None, None], (1, BEAMS, 1)),
            tf.tile([[0.0] + [-np.inf] * (BEAMS - 1)], (count, 1)),
            tf.zeros((count * BEAMS, 0, *CACHE[2:])),
        )
        shapes = (*map(tf.TensorShape, ((), (None, BEAMS, None), (None, BEAMS))), CACHE)
        return tf.while_loop(lambda i, *_: i < STEPS, extend, start, shapes)[1:3]

    return serve


def recommender(package: Any, root: Any) -> Any:
    layers = package.layers
    root.user = layers.StringLookup(vocabulary=vocabulary("users", "ann", "bo"), num_oov_indices=2)
    root.item = layers.IntegerLookup(vocabulary=[7, 11, 500], mask_token=0)
    root.text = layers.TextVectorization(ngrams=2, output_mode="tf_idf")
    root.text.adapt(["The quick fox.", "A lazy dog, the end!"])
    root.words = layers.TextVectorization(ragged=True, vocabulary=["the", "fox", "dog"])
    root.hashing = layers.Hashing(8, salt=[3, 4], output_mode="one_hot")
    root.cross = layers.HashedCrossing(6, output_mode="one_hot")
    root.bins, root.counts = layers.Discretization([-1, 0, 1]), layers.CategoryEncoding(4, "count")
    root.titles = layers.StringLookup(vocabulary=[f"film {i}" for i in range(20)], invert=True)
    root.rows, root.films = tf.Variable(normal(8, 4)), tf.Variable(normal(21, 6))
    root.tower = layers.Dense(6, "tanh")

    def serve(user: Any, history: Any, query: Any, numbers: Any) -> Any:
        seen = tf.RaggedTensor.from_tensor(root.item(history), padding=0)
        parts = [
            tf.gather(root.rows, root.user(user)),
            tf.nn.safe_embedding_lookup_sparse(root.rows, seen.to_sparse(), combiner="sqrtn"),
            tf.reduce_sum(tf.gather(root.rows, root.words(query)), 1),
            root.text(query),
            root.hashing(user),
            root.cross((user, history[:, 0])),
            root.counts(root.bins(numbers)),
        ]
        wish = root.tower(tf.concat([tf.cast(part, tf.float32) for part in parts], 1))
        scores, films = tf.math.top_k(tf.matmul(wish, root.films, transpose_b=True), 5)
        return scores, root.titles(films)

    serve(*map(tf.constant, VISITS.values()))
    root.weights = [getattr(weight, "_value", weight) for weight in root.tower.weights]
    return serve


VISITS = {
    "user": np.array([b"bo", b"stranger", b"ann"]),
    "history": np.array([[7, 500, 0], [0, 0, 0], [3, 11, 7]], np.int64),
    "query": np.array([b"The FOX, the dog", b"", "café quick fox".encode()]),
    "numbers": normal(3, 4),
}


@module("tables", **VISITS)
def recommender_keras2(root: Any) -> Any:
    return recommender(tf_keras, root)


@module("tables", **VISITS)
def recommender_keras3(root: Any) -> Any:
    return recommender(keras, root)


@module(audio=normal(2, 4000), lengths=np.array([12, 9], np.int32))
def speech(root: Any) -> Any:
    layers = tf_keras.layers
    root.network = tf_keras.Sequential(
        [
            layers.Conv1D(12, 3, 2, "same"),
            layers.BatchNormalization(),
            layers.Conv1D(12, 3, padding="causal", dilation_rate=2, activation="swish"),
            layers.Bidirectional(layers.GRU(8, return_sequences=True)),
            layers.Dense(6),
        ]
    )

    def serve(audio: Any, lengths: Any) -> Any:
        spectrum = tf.signal.stft(audio, 400, 160, pad_end=True)
        filters = tf.signal.linear_to_mel_weight_matrix(20, 257, 16000, 80, 7600)
        mel = tf.math.log(tf.tensordot(tf.abs(spectrum) ** 2, filters, 1) + 1e-6)
        cepstrum = tf.signal.mfccs_from_log_mel_spectrograms(mel)[..., 1:13]
        logits = tf.transpose(root.network(cepstrum), (1, 0, 2)) * 4
        window = tf.signal.inverse_stft_window_fn(160)
        return {
            "greedy": tf.nn.ctc_greedy_decoder(logits, lengths),
            "beam": tf.nn.ctc_beam_search_decoder(logits, lengths, 8, 2),
            "restored": tf.signal.inverse_stft(spectrum, 400, 160, window_fn=window),
        }

    return serve


@module(images=normal(1, 37, 45, 3))
def segmenter(root: Any) -> Any:
    layers, image = keras.layers, keras.Input((32, 48, 3))
    fine, middle, x = backbone(keras, image, (8, 12, 16))
    rates = [layers.Conv2D(4, 3, padding="same", dilation_rate=rate)(x) for rate in (1, 2, 3)]
    x = layers.Concatenate()(rates) * layers.Dense(12, "sigmoid")(
        layers.GlobalAveragePooling2D(keepdims=True)(x)
    )
    for skip in (middle, fine):
        x = layers.BatchNormalization()(layers.Conv2DTranspose(8, 3, 2, "same")(x))
        x = layers.Concatenate()([layers.LeakyReLU()(x), skip])
    x = layers.Conv2D(4, 1)(layers.UpSampling2D(interpolation="bilinear")(x))
    root.network = keras.Model(image, x)
    root.weights = [weight.value for weight in root.network.weights]
    calibrate(root.network, normal(2, 32, 48, 3))

    def serve(images: Any) -> Any:
        logits = root.network(tf.image.resize(images, (32, 48), "bicubic", antialias=True))
        logits = tf.image.resize(logits, tf.shape(images)[1:3])
        mask = tf.cast(tf.argmax(logits, -1), tf.uint8)
        return logits, mask, tf.math.bincount(tf.cast(mask, tf.int32), minlength=4)

    return serve
