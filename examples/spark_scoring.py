"""Score a Parquet table on Spark: add a column for each of a model's outputs.

    python examples/spark_scoring.py MODEL TABLE.parquet SCORED.parquet

The table has a column for each of the model's inputs, with a row's tensor as a value or a flat
array. The model travels to the executors as a pickle, so they need floe-tf and none of its files.
Under spark-submit this uses the cluster that it is given; by itself, this machine.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame, SparkSession, types

import floe

# By NumPy's letter for a kind of element.
SPARK_TYPES = {
    "f": types.DoubleType(),
    "i": types.LongType(),
    "u": types.LongType(),
    "b": types.BooleanType(),
    "O": types.StringType(),
}


def score(table: DataFrame, model: floe.Model) -> DataFrame:
    """`table` with one more column for each output, which holds a row's values as a flat array."""
    shared = table.sparkSession.sparkContext.broadcast(model)
    fields = [
        types.StructField(key, types.ArrayType(SPARK_TYPES[spec.dtype.kind]))
        for key, spec in model.outputs.items()
    ]

    def score_frames(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for frame in frames:
            scored = floe.score(shared.value, frame)
            yield scored.assign(**{key: scored[key].map(np.ravel) for key in shared.value.outputs})

    return table.mapInPandas(score_frames, types.StructType([*table.schema, *fields]))


def start_spark() -> SparkSession:
    builder = SparkSession.builder.appName("floe scoring")
    # spark-submit has started a JVM, and has told it where the cluster is.
    if "PYSPARK_GATEWAY_PORT" not in os.environ:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.master("local[*]").config("spark.ui.enabled", "false")
        builder = builder.config("spark.driver.host", "127.0.0.1")
        builder = builder.config("spark.driver.bindAddress", "127.0.0.1")
    return builder.getOrCreate()


def main() -> None:
    parser = argparse.ArgumentParser(description="Score a Parquet table on Spark.")
    parser.add_argument("model")
    parser.add_argument("table")
    parser.add_argument("scored")
    parser.add_argument("--outputs", help="the model's outputs to add, as A,B (default: all)")
    arguments = parser.parse_args()

    # Spark runs a task on each core already.
    model = floe.load(arguments.model, outputs=arguments.outputs, threads=1)
    with start_spark() as spark:
        score(spark.read.parquet(arguments.table), model).write.parquet(arguments.scored)


if __name__ == "__main__":
    main()
