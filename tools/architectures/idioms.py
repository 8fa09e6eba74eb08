"""What people write in a tf.function around their networks."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras
from zoo import normal

from architectures.saving import function, integers, module, specs

ROWS, SQUARES = normal(4, 3), normal(2, 3, 3)
PICTURES = integers(256, 2, 12, 14, 3, dtype="float32") / 255
LINES = np.array([b"the quick  brown fox", b"", "naïve 東京 1.5".encode(), b"a b"])
RAGGED = tf.RaggedTensorSpec([None], tf.float32)


def ragged(x: Any) -> Any:
    return tf.ragged.boolean_mask(x, x > -0.3)


def sparse(x: Any) -> Any:
    return tf.sparse.from_dense(tf.nn.relu(x))


def slope(compute: Any, x: Any) -> Any:
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.reduce_sum(compute(x) ** 2)
    return tf.convert_to_tensor(tape.gradient(y, x))


def curvature(x: Any) -> Any:
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = slope(tf.tanh, x)
    return tape.batch_jacobian(y, x)


def rows(x: Any) -> Any:
    return tf.data.Dataset.from_tensor_slices(x)


OF_ROWS = {
    "map_and_scan": lambda x: (
        tf.map_fn(lambda row: tf.map_fn(tf.sin, row), x),
        tf.scan(lambda a, row: a * 0.5 + row, x, reverse=True),
        tf.foldl(tf.maximum, x),
        tf.foldr(tf.subtract, x),
    ),
    "vectorized": lambda x: (
        tf.vectorized_map(lambda row: tf.tensordot(row, row, 0)[1:], x),
        tf.vectorized_map(lambda row: tf.cond(row[0] > 0, lambda: row, lambda: -row), x),
    ),
    "vectorized_scan": lambda x: tf.vectorized_map(lambda row: tf.scan(tf.add, row), x),
    "ragged_map": lambda x: (
        tf.map_fn(tf.cumsum, ragged(x), fn_output_signature=RAGGED),
        tf.map_fn(tf.reduce_sum, ragged(x), fn_output_signature=tf.float32),
        tf.map_fn(
            lambda row: ragged(row[None] * row[:, None]),
            x,
            fn_output_signature=tf.RaggedTensorSpec([None, None], tf.float32),
        ),
    ),
    "ragged_layout": lambda x: (
        tf.concat([ragged(x), ragged(-x)], 1)[:, ::-2],
        tf.ragged.stack([ragged(x), ragged(-x)], 1).merge_dims(1, 2),
        tf.tile(ragged(x), [2, 2]) + 1,
        tf.where(ragged(x) > 0, ragged(x), ragged(x) * x[:, :1]),
        tf.reduce_mean(ragged(x), 0),
        tf.nn.softmax(ragged(x)),
        tf.ragged.stack_dynamic_partitions(x, tf.cast(x[:, 0] > 0, tf.int32), 2),
    ),
    "sparse_math": lambda x: (
        tf.sparse.transpose(tf.sparse.expand_dims(sparse(x), 1)),
        tf.sparse.reset_shape(tf.sparse.retain(sparse(x), sparse(x).values > 0.5)),
        tf.matmul(x, x, transpose_b=True, a_is_sparse=True),
    ),
    "statistics": lambda x: (
        tf.nn.moments(x, [0]),
        tf.sort(x, 0),
        tf.argsort(x, stable=True),
        tf.searchsorted(tf.sort(x), x),
        tf.math.confusion_matrix(tf.argmax(x, 1), tf.argmin(x, 1)),
        tf.math.top_k(x, 2),
    ),
    "distributions": lambda x: (
        tf.math.igamma(x * x, 1.5),
        tf.math.igammac(x * x, 1.5),
        tf.math.betainc(x * x, 2.0, tf.sigmoid(x)),
        tf.math.bessel_i0e(x),
        tf.math.bessel_i1e(x),
        tf.math.lbeta(x * x),
    ),
    "sampling": lambda x: (
        tf.random.stateless_categorical(x, 3, (1, 2)),
        tf.nn.experimental.stateless_dropout(x, 0.5, tf.random.split((1, 2))[1]),
        x + tf.random.stateless_normal(tf.shape(x), tf.random.fold_in((1, 2), 3)),
    ),
    "compiled": lambda x: tf.function(
        lambda x: tf.cond(x[0, 0] > 0, lambda: tf.nn.gelu(x), lambda: tf.cumsum(x)),
        jit_compile=True,
    )(x),
    "checked": lambda x: (
        tf.debugging.assert_shapes([(x, ("n", 3))]),
        tf.debugging.assert_near(x, x),
        tf.debugging.assert_all_finite(x, "x"),
    )[2],
    "gradient_of_loop": lambda x: slope(lambda x: tf.scan(lambda a, row: tf.tanh(a * row), x), x),
    "gradient_of_branch": lambda x: slope(
        lambda x: tf.cond(x[0, 0] > 0, lambda: tf.sin(x) * x, lambda: x[::-1] * x[0]),
        x,
    ),
    "gradient_of_gradient": curvature,
    "dataset_reduce": lambda x: (
        rows(x).map(tf.sin).batch(3).reduce(0.0, lambda a, b: a + tf.reduce_max(b))
    ),
    "dataset_single_element": lambda x: (
        rows(x).map(tf.sin, num_parallel_calls=2).batch(64).get_single_element()
    ),
}

OF_SQUARES = {
    "solvers": lambda x: (
        tf.linalg.expm(x),
        tf.linalg.lstsq(x, x[..., :1], 0.1),
        tf.linalg.logdet(x @ tf.linalg.adjoint(x) + tf.eye(3)),
        tf.linalg.cross(x[:, 0], x[:, 1]),
    ),
    "decompositions": lambda x: (
        tf.linalg.pinv(x),
        tf.linalg.svd(x, compute_uv=False),
        tf.linalg.eigvalsh(x + tf.linalg.adjoint(x)),
        tf.linalg.qr(x),
    ),
    "transforms": lambda x: (
        tf.signal.dct(x, norm="ortho"),
        tf.signal.idct(x),
        tf.signal.fftshift(tf.signal.fft2d(tf.complex(x, -x))),
        tf.signal.overlap_and_add(x, 2),
        tf.signal.mdct(tf.reshape(x, [-1]), 8) * tf.signal.kaiser_window(4),
    ),
}

KERNEL = normal(3, 3, 3, 2)
OF_PICTURES = {
    "image_geometry": lambda x: (
        *(tf.image.resize(x, (7, 20), m) for m in ("area", "gaussian", "mitchellcubic")),
        tf.image.resize(x, (8, 8), preserve_aspect_ratio=True),
        tf.image.central_crop(tf.image.rot90(x), 0.7),
        tf.image.resize_with_crop_or_pad(x, 8, 20),
        tf.image.stateless_random_flip_left_right(x, (1, 2)),
    ),
    "image_measures": lambda x: (
        tf.image.per_image_standardization(tf.image.rgb_to_yuv(x)),
        tf.image.convert_image_dtype(tf.image.adjust_gamma(x, 0.7), tf.uint8, True),
        tf.image.sobel_edges(tf.image.rgb_to_grayscale(x)),
        tf.image.ssim(x, x * x, 1.0),
        tf.image.psnr(x, x * x, 1.0),
        tf.nn.erosion2d(x, KERNEL[..., 0], [1] * 4, "SAME", "NHWC", [1] * 4),
    ),
    "image_png": lambda x: tf.map_fn(
        lambda one: tf.io.decode_image(tf.io.encode_png(one)), tf.cast(x * 255, tf.uint8)
    ),
    "image_jpeg": lambda x: tf.map_fn(
        tf.io.encode_jpeg, tf.cast(x * 255, tf.uint8), fn_output_signature=tf.string
    ),
    "saliency": lambda x: slope(
        lambda x: tf.nn.max_pool(tf.nn.relu(tf.nn.conv2d(x, KERNEL, 1, "SAME")), 3, 2, "SAME"), x
    ),
}

OF_LINES = {
    "text_pieces": lambda x: (
        tf.strings.ngrams(tf.strings.split(x), (1, 2), pad_values="_"),
        tf.strings.unicode_split(x, "UTF-8").to_tensor(),
        tf.strings.bytes_split(tf.strings.split(x, " ", 2)),
        tf.strings.join([tf.strings.split(x), tf.strings.upper(tf.strings.split(x))], "/"),
        tf.strings.format("{}", tf.strings.length(x, "UTF8_CHAR")),
    ),
    "text_crosses": lambda x: (
        tf.ragged.cross([tf.strings.split(x), x[:, None]]),
        tf.ragged.cross_hashed([tf.strings.split(x), tf.strings.split(x).to_sparse()], 50),
    ),
    "text_distance": lambda x: tf.edit_distance(
        tf.strings.bytes_split(x).to_sparse(), tf.strings.bytes_split(x[::-1]).to_sparse()
    ),
}

for array, table in (
    (ROWS, OF_ROWS),
    (SQUARES, OF_SQUARES),
    (PICTURES, OF_PICTURES),
    (LINES, OF_LINES),
):
    for name, compute in table.items():
        function(name, compute, x=array)


@module()
def no_inputs(root: Any) -> Any:
    root.weight = tf.Variable(normal(3))
    return lambda: (root.weight * 2, tf.constant("version 3"), tf.zeros((0, 2)))


@module("tables", x=LINES)
def signatures_that_share(root: Any) -> Any:
    root.words = tf_keras.layers.TextVectorization(vocabulary=["the", "a", "b"])
    root.rows = tf.Variable(normal(5, 3))
    root.other_signatures = {
        "tokens": tf.function(lambda x: root.words(x), specs({"x": LINES})),
        "score": tf.function(lambda x: x @ tf.transpose(root.rows), specs({"x": ROWS})),
        "rows": tf.function(lambda: root.rows + 0, []),
    }
    return lambda x: tf.gather(root.rows, root.words(x))


@module(x=ROWS)
def trained_by_another_signature(root: Any) -> Any:
    root.network = tf_keras.Sequential([tf_keras.layers.Dense(2, input_shape=(3,))])
    root.optimizer = tf_keras.optimizers.Adam()

    def train(x: Any) -> Any:
        root.optimizer.minimize(lambda: tf.reduce_sum(root.network(x)), root.network.weights)
        return root.optimizer.iterations + 0

    root.other_signatures = {"train": tf.function(train, specs({"x": ROWS}))}
    return root.network


@module(x=ROWS)
def batched_on_the_server(root: Any) -> Any:
    root.weight = tf.Variable(normal(3, 2))
    return lambda x: tf.nondifferentiable_batch_function(1, 8, 10)(lambda x: x @ root.weight)(x)


@module("tables", x=LINES)
def tables_from_the_checkpoint(root: Any) -> Any:
    tables = tf.lookup.experimental
    root.vectors = tables.MutableHashTable(tf.string, tf.float32, [0.0, 0.0, 0.0])
    root.dense = tables.DenseHashTable(tf.int64, tf.float32, -1.0, -1, -2)
    root.vectors.insert(LINES[:2], ROWS[:2])
    root.dense.insert(np.array([0, 3, 9], np.int64), ROWS[0])
    root.dense.remove(np.array([9], np.int64))
    return lambda x: (
        tf.map_fn(root.vectors.lookup, x, fn_output_signature=tf.float32),
        root.dense.lookup(tf.cast(tf.strings.length(x), tf.int64)),
        root.dense.size(),
    )


@module("stateful", x=ROWS)
def random_generator(root: Any) -> Any:
    root.generator = tf.random.Generator.from_seed(5)
    return lambda x: x + root.generator.normal(tf.shape(x))


@module(x=normal(2, 5, 3))
def gradient_of_recurrence(root: Any) -> Any:
    root.layer = tf_keras.layers.LSTM(2)
    root.layer(normal(2, 5, 3))
    return lambda x: slope(root.layer, x)


@module(x=LINES)
def ragged_keras_input(root: Any) -> Any:
    layers = tf_keras.layers
    source = tf_keras.Input((None,), dtype="int64", ragged=True)
    x = layers.TimeDistributed(layers.Dense(3))(layers.Embedding(9, 4)(source))
    root.network = tf_keras.Model(source, layers.LSTM(2, return_sequences=True)(x))
    return lambda x: root.network(tf.strings.to_hash_bucket_fast(tf.strings.split(x), 9))
