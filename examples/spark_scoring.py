"""Score a Parquet table on Spark: add a column with a model's output for each row.

    python examples/spark_scoring.py MODEL TABLE.parquet SCORED.parquet

The table has a column for each of the model's inputs, under its key, with a row's tensor as a flat
array. The model travels to the executors as a pickle, so they need floe-tf and none of its files.
Under spark-submit this uses the cluster that it is given; by itself, this machine.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any

from pyspark.ml.functions import predict_batch_udf
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import ArrayType, FloatType

import floe


def score(table: DataFrame, model: floe.Model, output: str, batch_size: int = 256) -> DataFrame:
    """`table` with one more column, which holds a float output of the model as a flat array."""
    shared = table.sparkSession.sparkContext.broadcast(model)
    keys = list(model.inputs)
    row_shapes: list[Any] = [list((spec.shape or ())[1:]) or None for spec in model.inputs.values()]

    def make_predictor() -> Callable[..., Any]:
        loaded = shared.value

        def predict(*columns: Any) -> Any:
            result = loaded.run(dict(zip(keys, columns, strict=True)))[output]
            return result.reshape(len(result), -1)

        return predict

    predict = predict_batch_udf(
        make_predictor,
        return_type=ArrayType(FloatType()),
        batch_size=batch_size,
        input_tensor_shapes=row_shapes,
    )
    return table.withColumn(output, predict(*(table[f"`{key}`"] for key in keys)))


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
    parser.add_argument("--output", help="the model's output to keep (default: its first)")
    arguments = parser.parse_args()

    # Spark runs a task on each core already.
    model = floe.load(arguments.model, threads=1)
    output = arguments.output or next(iter(model.outputs))
    with start_spark() as spark:
        score(spark.read.parquet(arguments.table), model, output).write.parquet(arguments.scored)


if __name__ == "__main__":
    main()
