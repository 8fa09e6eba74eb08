#!/usr/bin/env python3
"""Feeds frozen graphs to the tools that people use next, and checks their outputs.

    next_tool.py FLOE CASE_DIR...

Prints a Markdown table, and fails if a tool takes TensorFlow's graph and not floe's. Needs
tensorflow, opencv-python-headless<5, tf2onnx, onnxruntime and openvino. Conversions are slow, so
TensorFlow's graphs are kept under ~/.cache/floe, and so are verdicts, by a hash of the graph.
"""

from __future__ import annotations

import hashlib
import importlib.metadata
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cases
import numpy as np

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "floe"
TOLERANCE = 1e-3
SECONDS = 600


@dataclass(frozen=True)
class Graph:
    """A frozen GraphDef, and the nodes of its one input and its one output."""

    path: Path
    feed: str
    fetch: str


def opencv(graph: Graph, x: np.ndarray) -> Any:
    import cv2

    network = cv2.dnn.readNetFromTensorflow(str(graph.path))
    network.setInput(np.ascontiguousarray(x.transpose(0, 3, 1, 2)) if x.ndim == 4 else x)
    y = network.forward()
    return y.transpose(0, 2, 3, 1) if y.ndim == 4 else y


def onnx_runtime(graph: Graph, x: np.ndarray) -> Any:
    import onnxruntime
    import tf2onnx

    feed, fetch = f"{graph.feed}:0", f"{graph.fetch}:0"
    model, _ = tf2onnx.convert.from_graph_def(
        cases.read_graph_def(graph.path), input_names=[feed], output_names=[fetch]
    )
    return onnxruntime.InferenceSession(model.SerializeToString()).run([fetch], {feed: x})[0]


def openvino(graph: Graph, x: np.ndarray) -> Any:
    import openvino

    compiled = openvino.Core().compile_model(graph.path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return compiled({f"{graph.feed}:0": x})[f"{graph.fetch}:0"]


def tflite(graph: Graph, x: np.ndarray) -> Any:
    import tensorflow as tf

    converter = tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(
        str(graph.path), [graph.feed], [graph.fetch], {graph.feed: x.shape}
    )
    interpreter = tf.lite.Interpreter(model_content=converter.convert())
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


# By the names of their distributions.
TOOLS: dict[str, Callable[[Graph, np.ndarray], Any]] = {
    "opencv-python-headless": opencv,
    "tf2onnx": onnx_runtime,
    "openvino": openvino,
    "tensorflow": tflite,
}
TITLES = ("OpenCV", "tf2onnx", "OpenVINO", "TFLite")


def attempt(tool: str, folder: str, path: str, feed: str, fetch: str) -> None:
    """In a process of its own, since a tool may crash."""
    case = cases.find([Path(folder)])[0]
    (x,), (want,) = case.arrays("inputs").values(), case.arrays("outputs").values()
    got = np.asarray(TOOLS[tool](Graph(Path(path), feed, fetch), x))
    is_close = got.size == want.size and np.allclose(
        got.reshape(want.shape), want, 0, TOLERANCE * np.abs(want).max()
    )
    print("\nworks" if is_close else "\nwrong")


def verdict(tool: str, case: cases.Case, graph: Graph) -> str:
    with graph.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:24]
    kept = CACHE / "next_tool" / f"{case.name}-{tool}-{importlib.metadata.version(tool)}-{digest}"
    if not kept.exists():
        job = [tool, case.folder, graph.path, graph.feed, graph.fetch]
        command = [sys.executable, __file__, "--attempt", *map(str, job)]
        try:
            done = subprocess.run(
                command, capture_output=True, text=True, errors="replace", timeout=SECONDS
            )
        except subprocess.TimeoutExpired:
            return "too slow"
        kept.parent.mkdir(parents=True, exist_ok=True)
        word = "fails" if done.returncode else done.stdout.split()[-1]
        kept.write_text(f"{word}\n{done.stderr[-4000:]}")
    return kept.read_text().partition("\n")[0]


def frozen_by_tensorflow(case: cases.Case) -> Graph:
    path = CACHE / "peer" / f"{case.name}.pb"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        peer = Path(__file__).with_name("tensorflow_jobs.py")
        subprocess.run(
            [sys.executable, peer, "freeze", case.folder, path], check=True, capture_output=True
        )
    (feed,) = case.spec["inputs"]
    return Graph(path, feed, "Identity")


def frozen_by_floe(floe: str, case: cases.Case, path: Path, *flags: str) -> Graph:
    command = [floe, "freeze", str(case.model), "-o", str(path), "--force", "--json", *flags]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    (feed,), (fetch,) = report["inputs"].values(), report["outputs"].values()
    return Graph(path, feed.removesuffix(":0"), fetch.removesuffix(":0"))


def judge(floe: str, case: cases.Case, scratch: Path) -> bool:
    """Prints a row. A fixed shape is tried where floe's graph does not work without one."""
    ((key, x),) = case.arrays("inputs").items()
    shape = f"{key}={','.join(map(str, x.shape))}"
    theirs, ours = frozen_by_tensorflow(case), frozen_by_floe(floe, case, scratch / "open.pb")
    cells, keeps_up = [], True
    for tool in TOOLS:
        before, after = (verdict(tool, case, graph) for graph in (theirs, ours))
        keeps_up &= before != "works" or after == "works"
        if after != "works":
            fixed = frozen_by_floe(floe, case, scratch / "fixed.pb", "--shape", shape)
            after = "works with `--shape`" if verdict(tool, case, fixed) == "works" else after
        cells.append(f"{before} / {after}")
    print(f"| `{case.name}` | {' | '.join(cells)} |", flush=True)
    return keeps_up


def main() -> int:
    if sys.argv[1:2] == ["--attempt"]:
        attempt(*sys.argv[2:])
        return 0
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    print(f"| TensorFlow's / floe's | {' | '.join(TITLES)} |\n|{'---|' * (len(TITLES) + 1)}")
    with tempfile.TemporaryDirectory() as scratch:
        found = [case for word in sys.argv[2:] for case in cases.find([Path(word)])]
        results = [judge(sys.argv[1], case, Path(scratch)) for case in found]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
