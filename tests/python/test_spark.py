"""The example that scores a table, on a local Spark that listens on loopback alone."""

import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("pyspark")
arrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")


def test_spark_scores_each_row_of_a_table(digits, tmp_path, monkeypatch):
    # So short a job does not repay Java's optimizing compiler.
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    # Odd rows hold the example's image, and even ones are blank.
    images = [digits.feed["image"].ravel() * (row % 2) for row in range(600)]
    parquet.write_table(arrow.table({"row": range(600), "image": images}), tmp_path / "in.parquet")
    script = digits.folder.parent / "spark_scoring.py"
    command = [sys.executable, script, digits.model, "in.parquet", "out.parquet"]
    subprocess.run(command, cwd=tmp_path, check=True)
    scores = np.array(
        parquet.read_table(tmp_path / "out.parquet").sort_by("row")["scores"].to_pylist()
    )
    expected = np.repeat(digits.expected["scores"], 300, axis=0)
    np.testing.assert_allclose(scores[1::2], expected, atol=1e-5)
    assert abs(scores[::2] - expected).max(axis=1).min() > 0.1
