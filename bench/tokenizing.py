"""Time tokenizers in floe and in tensorflow-text. Run it with tools/official, and floe on the path.

    tokenizing.py VOCABULARY.txt SENTENCEPIECE.model ... --texts FILE [--batch 32]

FILE has a text on each line. Both sides run the signature of one SavedModel, on all processors,
from NumPy arrays to NumPy arrays.
"""

from __future__ import annotations

import argparse
import functools
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text as text
from timing import median_ms

import floe


def tokenizers(vocabulary: Path, models: list[Path]) -> dict[str, Callable[[], Any]]:
    words = vocabulary.read_text().splitlines()
    found: dict[str, Callable[[], Any]] = {
        "bert": lambda: text.BertTokenizer(str(vocabulary), lower_case=True),
        "fast bert": lambda: text.FastBertTokenizer(words, lower_case_nfd_strip_accents=True),
        "whitespace": text.WhitespaceTokenizer,
        "script": text.UnicodeScriptTokenizer,
    }
    for model in models:
        found[model.name] = functools.partial(text.SentencepieceTokenizer, model.read_bytes())
    return found


def save(tokenizer: Any, folder: str) -> None:
    def tokenize(texts: tf.Tensor) -> dict[str, tf.Tensor]:
        tokens = tokenizer.tokenize(texts).merge_dims(1, -1)
        return {"tokens": tokens.values, "splits": tokens.row_splits}

    root = tf.Module()
    root.tokenizer = tokenizer
    function = tf.function(tokenize, input_signature=[tf.TensorSpec([None], tf.string, "texts")])
    tf.saved_model.save(root, folder, signatures=function)


def compare(folder: str, texts: np.ndarray, seconds: float) -> tuple[float, float]:
    loaded = tf.saved_model.load(folder)

    def theirs() -> dict[str, np.ndarray]:
        results = loaded.signatures["serving_default"](texts=tf.constant(texts))
        return {key: value.numpy() for key, value in results.items()}

    ours = functools.partial(floe.load(folder).run, {"texts": texts})
    np.testing.assert_array_equal(ours()["tokens"], theirs()["tokens"])
    return median_ms(theirs, seconds), median_ms(ours, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time tokenizers in floe and in tensorflow-text.")
    parser.add_argument("vocabulary", type=Path)
    parser.add_argument("models", type=Path, nargs="*")
    parser.add_argument("--texts", type=Path, required=True)
    parser.add_argument("--batch", type=int, nargs="+", default=[1, 32, 512])
    parser.add_argument("--seconds", type=float, default=0.2)
    arguments = parser.parse_args()
    lines = np.array(arguments.texts.read_bytes().splitlines(), object)
    for name, make in tokenizers(arguments.vocabulary, arguments.models).items():
        with tempfile.TemporaryDirectory() as folder:
            save(make(), folder)
            for batch in arguments.batch:
                theirs, ours = compare(folder, lines[:batch], arguments.seconds)
                print(f"{name:24}{batch:5} {theirs:8.3f} ms {ours:8.3f} ms {theirs / ours:5.1f}x")


if __name__ == "__main__":
    main()
