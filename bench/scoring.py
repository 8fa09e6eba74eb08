#!/usr/bin/env python3
"""Times `floe score` beside TensorFlow on the same files, and prints a Markdown table.

rows    a CSV for the zoo's `tabular`, against pandas and TensorFlow
images  a folder of JPEGs for `mobilenet_v2`, against a tf.data pipeline
memory  floe's peak memory on that CSV, and on one ten times as long

floe's time is that of its whole process. TensorFlow's starts once it is imported, has loaded the
model and has been warmed up, and takes its best batch size. Run it with tools/official.
"""

from __future__ import annotations

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import timing

ROWS = 1_000_000
IMAGES = 1000
NUMBERS = [f"n{index}" for index in range(16)]
GATHER = ["--columns", "numbers=n0..n15"]


def make_table(path: Path) -> None:
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(ROWS, len(NUMBERS))).round(4), columns=NUMBERS)
    table.insert(0, "device", [f"device{index}" for index in rng.integers(500, size=ROWS)])
    table.insert(0, "city", [f"city{index}" for index in rng.integers(60000, size=ROWS)])
    table.to_csv(path, index_label="id")


def make_images(folder: Path) -> None:
    """Smooth colours with grain, at ImageNet's usual size."""
    import tensorflow as tf

    rng = np.random.default_rng(0)
    folder.mkdir()
    grain = rng.normal(scale=6, size=(375, 500, 3))
    for index in range(IMAGES):
        pixels = tf.image.resize(rng.uniform(0, 255, (24, 32, 3)), (375, 500)).numpy() + grain
        jpeg = tf.io.encode_jpeg(pixels.clip(0, 255).astype(np.uint8), quality=90)
        (folder / f"{index:04}.jpg").write_bytes(jpeg.numpy())


def timed(work: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments, **keywords)
    return time.perf_counter() - start, result


def print_row(job: str, ours: timing.Cost, theirs: float) -> None:
    figures = f"{ours.seconds:.2f} | {ours.megabytes:.0f} | {theirs:.2f}"
    print(f"| {job} | {figures} | {theirs / ours.seconds:.1f}x |", flush=True)


def race_rows(floe: Path, zoo: Path, work: Path) -> None:
    import tensorflow as tf

    model, data, output = zoo / "tabular/model", work / "rows.csv", work / "scored.csv"
    loaded = tf.saved_model.load(str(model))
    serve = loaded.signatures["serving_default"]

    def predict(table: pd.DataFrame, size: int) -> Any:
        columns = {key: table[key].to_numpy(object) for key in ("city", "device")}
        columns["numbers"] = table[NUMBERS].to_numpy(np.float32)
        batches = (
            serve(**{key: tf.constant(values[at : at + size]) for key, values in columns.items()})
            for at in range(0, len(table), size)
        )
        return np.concatenate([batch["dense_2"].numpy()[:, 0] for batch in batches])

    reading, table = timed(pd.read_csv, data)
    predict(table[:1000], 100)
    running, table["dense_2"] = min(
        (timed(predict, table, size) for size in (2048, 8192, 32768)), key=lambda pair: pair[0]
    )
    for job, flags, kept in (
        ("all columns", [], list(table)),
        ("`id` and the score", ["--keep", "id"], ["id", "dense_2"]),
    ):
        writing, _ = timed(table[kept].to_csv, work / "pandas.csv", index=False)
        command = (floe, "score", model, data, *GATHER, *flags, "-o", output)
        ours = timing.process_cost(*command, runs=3, output=output)
        scores = pd.read_csv(output, usecols=["dense_2"])["dense_2"]
        np.testing.assert_allclose(scores, table["dense_2"], rtol=1e-4)
        print_row(f"A million rows, writing {job}", ours, reading + running + writing)


def race_images(floe: Path, zoo: Path, work: Path) -> None:
    import tensorflow as tf

    model, folder, output = zoo / "mobilenet_v2/model", work / "photos", work / "scored.npz"
    loaded = tf.saved_model.load(str(model))
    serve = loaded.signatures["serving_default"]
    paths = sorted(map(str, folder.iterdir()))

    def read(path: Any) -> Any:
        pixels = tf.io.decode_jpeg(tf.io.read_file(path), channels=3)
        return tf.image.resize(pixels, (224, 224)) / 127.5 - 1

    def predict(files: list[str], size: int) -> Any:
        images = tf.data.Dataset.from_tensor_slices(files).map(read, tf.data.AUTOTUNE)
        batches = images.batch(size).prefetch(tf.data.AUTOTUNE)
        return np.concatenate([serve(image=batch)["output_0"].numpy() for batch in batches])

    def try_size(size: int) -> float:
        predict(paths[:size], size)
        return timed(predict, paths[:128], size)[0]

    theirs, expected = timed(predict, paths, min((2, 4, 8, 16, 32), key=try_size))
    command = (floe, "score", model, folder, "--pixels=-1,1", "-o", output)
    ours = timing.process_cost(*command, runs=3, output=output)
    np.testing.assert_allclose(np.load(output)["output_0"], expected, rtol=1e-4, atol=1e-5)
    print_row("1,000 JPEGs", ours, theirs)


def measure_memory(floe: Path, zoo: Path, work: Path) -> None:
    header, rows = (work / "rows.csv").read_bytes().split(b"\n", 1)
    data, output = work / "longer.csv", work / "scored.csv"
    megabytes = {}
    for copies in (1, 10):
        with data.open("wb") as file:
            file.writelines([header + b"\n", *[rows] * copies])
        command = (floe, "score", zoo / "tabular/model", data, *GATHER, "-o", output)
        megabytes[copies * ROWS] = round(timing.process_cost(*command, output=output).megabytes, 1)
    data.unlink()
    output.unlink()
    print("\nPeak MB by rows:", json.dumps(megabytes))


def main() -> None:
    jobs = {"rows": race_rows, "images": race_images, "memory": measure_memory}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("floe", type=Path)
    parser.add_argument("zoo", type=Path, help="what bench/zoo.py wrote")
    parser.add_argument("work", type=Path, help="a folder for the data, which is made once")
    parser.add_argument("--jobs", nargs="*", choices=jobs, default=list(jobs))
    arguments = parser.parse_args()

    arguments.work.mkdir(exist_ok=True)
    for name, make in (("rows.csv", make_table), ("photos", make_images)):
        if not (arguments.work / name).exists():
            make(arguments.work / name)
    print("| Job | floe, s | floe, MB | TensorFlow, s | Lead |\n|---|--:|--:|--:|--:|")
    for name in arguments.jobs:
        jobs[name](arguments.floe, arguments.zoo, arguments.work)


if __name__ == "__main__":
    main()
