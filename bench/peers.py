#!/usr/bin/env python3
"""Times floe beside other runtimes, in float32 on the same threads, and prints a table.

Each runtime gets a process of its own, and its outputs must match the case's. Needs tensorflow,
tf2onnx, onnxruntime and openvino. Converted models are cached, and so are TensorFlow's times.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cases
import numpy as np
import timing
from cases import Arrays, Case

# Runs the model once, and gives its outputs in the order of their keys.
Runner = Callable[[], list[Any]]

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "floe" / "converted"
QUIET = {"TF_CPP_MIN_LOG_LEVEL": "3", "ORT_DISABLE_TELEMETRY": "1"}
AVX2 = {"FLOE_ISA": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "XLA_FLAGS": "--xla_cpu_max_isa=AVX2"}


@dataclass(frozen=True)
class Trial:
    case: Case
    batch: int
    threads: int
    avx2: bool
    seconds: float

    def arrays(self, side: str) -> Arrays:
        """The case's "inputs" or "outputs", repeated along the batch."""
        return {key: np.concatenate([x] * self.batch) for key, x in self.case.arrays(side).items()}

    @property
    def onnx_path(self) -> Path:
        return CACHE / f"{self.case.name}.onnx"

    def cached_time(self, peer: str) -> Path:
        setting = f"{self.batch}x{self.threads}{'-avx2' * self.avx2}"
        return CACHE / f"{self.case.name}-{peer}-{setting}.json"


def convert(trial: Trial) -> None:
    import onnx

    command = [sys.executable, "-m", "tf2onnx.convert", "--saved-model", str(trial.case.model)]
    command += ["--opset", "17", "--output", str(trial.onnx_path)]
    subprocess.run(command, check=True, capture_output=True)
    model = onnx.load(trial.onnx_path)
    # Keras 3 writes gelu with Erfc, which ONNX lacks.
    make, nodes = onnx.helper.make_node, []
    for node in model.graph.node:
        if node.op_type != "Erfc":
            nodes.append(node)
            continue
        one, erf = f"{node.name}/one", f"{node.name}/erf"
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones((), np.float32), one))
        nodes += [make("Erf", node.input, [erf]), make("Sub", [one, erf], node.output)]
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    onnx.save(model, trial.onnx_path)


def fixed_onnx_model(trial: Trial) -> tuple[bytes, dict[str, Any]]:
    """The model with the shapes of its feeds, which lets a peer do its best; and those feeds."""
    import onnx

    model = onnx.load(trial.onnx_path)
    arrays = trial.arrays("inputs")
    feeds = {given.name: arrays[given.name.split(":")[0]] for given in model.graph.input}
    for given in model.graph.input:
        for dim, size in zip(
            given.type.tensor_type.shape.dim, feeds[given.name].shape, strict=True
        ):
            dim.dim_value = size
    return model.SerializeToString(), feeds


def onnxruntime_ways(trial: Trial) -> Iterator[Runner]:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    model, feeds = fixed_onnx_model(trial)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = trial.threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    yield lambda: session.run(None, feeds)


def openvino_ways(trial: Trial) -> Iterator[Runner]:
    import openvino

    model, feeds = fixed_onnx_model(trial)
    core = openvino.Core()
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": trial.threads,
        "PERFORMANCE_HINT": "LATENCY",
    }
    try:
        network = core.read_model(model)
    except RuntimeError:
        # It cannot read tf2onnx's loops, but it can read TensorFlow's.
        network = core.read_model(trial.case.model)
        network.reshape({key: list(array.shape) for key, array in feeds.items()})
    request = core.compile_model(network, "CPU", settings).create_infer_request()
    yield lambda: list(request.infer(feeds, share_inputs=True).values())


def tensorflow_ways(trial: Trial) -> Iterator[Runner]:
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    tf.config.threading.set_intra_op_parallelism_threads(trial.threads)
    tf.config.threading.set_inter_op_parallelism_threads(trial.threads)
    feeds = {k: tf.constant(v) for k, v in trial.arrays("inputs").items()}
    loaded = tf.saved_model.load(str(trial.case.model))
    signature = loaded.signatures[trial.case.spec["signature"]]
    frozen = convert_variables_to_constants_v2(signature)
    yield lambda: tf.nest.flatten(frozen(**feeds))
    if trial.batch > 1:
        return  # The other ways take minutes.
    yield lambda: tf.nest.flatten(signature(**feeds))
    # XLA keeps a pool of its own, as large as the machine.
    if trial.threads == os.cpu_count():
        compiled = tf.function(signature, jit_compile=True)
        with contextlib.suppress(tf.errors.OpError):
            compiled(**feeds)
            yield lambda: tf.nest.flatten(compiled(**feeds))


PEERS = {"tensorflow": tensorflow_ways, "onnxruntime": onnxruntime_ways, "openvino": openvino_ways}


def check(trial: Trial, outputs: list[Any]) -> None:
    wanted = trial.arrays("outputs")
    for key, got in zip(sorted(wanted), outputs, strict=True):
        np.testing.assert_allclose(got, wanted[key], 1e-3, 1e-3 * np.abs(wanted[key]).max())


def median_ms(trial: Trial, run: Runner) -> float:
    check(trial, run())
    runs = 3 if trial.batch == 1 else 1
    return timing.median_ms(run, warm_ups=0, runs=runs, seconds=trial.seconds)


def time_ways(trial: Trial, peer: str) -> float:
    return min(median_ms(trial, run) for run in PEERS[peer](trial))


def in_own_process(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def time_peer(trial: Trial, peer: str) -> float:
    if peer != "tensorflow":
        if not trial.onnx_path.exists():
            in_own_process(convert, trial)
        return float(in_own_process(time_ways, trial, peer))
    cached = trial.cached_time(peer)
    if not cached.exists():
        cached.write_text(json.dumps(in_own_process(time_ways, trial, peer)))
    return float(json.loads(cached.read_text()))


def time_floe(trial: Trial, floe: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        flags = [str(trial.case.model), "--threads", str(trial.threads)]
        for index, (key, array) in enumerate(trial.arrays("inputs").items()):
            np.save(f"{scratch}/{index}.npy", array)
            flags += ["--feed", f"{key}={scratch}/{index}.npy"]
        subprocess.run(
            [floe, "run", *flags, "-o", f"{scratch}/out.npz"], check=True, capture_output=True
        )
        with np.load(f"{scratch}/out.npz") as outputs:
            check(trial, [outputs[key] for key in sorted(outputs)])
        command = [floe, "bench", *flags, "--seconds", str(trial.seconds), "--json"]
        return float(json.loads(subprocess.check_output(command))["median_ms"])


def print_row(*cells: str) -> None:
    print(
        "|",
        " | ".join([f"{cells[0]:<16}", *(f"{cell:>11}" for cell in cells[1:])]),
        "|",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("floe", help="the floe command")
    parser.add_argument("cases", nargs="+", type=Path, help="folders that hold a case.json")
    parser.add_argument(
        "--peers", default="onnxruntime,openvino", help=f"some of {','.join(PEERS)}"
    )
    parser.add_argument("--batch", type=int, default=1, help="copies of the case's inputs")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=1.5, help="for each measurement")
    parser.add_argument(
        "--avx2", action="store_true", help="use nothing wider (not for onnxruntime)"
    )
    options = parser.parse_args()
    peers = options.peers.split(",")
    os.environ.update(QUIET | (AVX2 if options.avx2 else {}))
    CACHE.mkdir(parents=True, exist_ok=True)
    print_row("median ms", "floe", *peers, "lead")
    print_row("---", *["--:"] * (len(peers) + 2))
    leads = []
    for case in (case for folder in options.cases for case in cases.find([folder])):
        trial = Trial(case, options.batch, options.threads, options.avx2, options.seconds)
        times = [time_floe(trial, options.floe), *(time_peer(trial, peer) for peer in peers)]
        leads.append(min(times[1:]) / times[0])
        print_row(case.name, *(f"{ms:.2f}" for ms in times), f"{leads[-1]:.2f}x")
    print_row(
        "geometric mean", *[""] * (len(peers) + 1), f"{statistics.geometric_mean(leads):.2f}x"
    )


if __name__ == "__main__":
    main()
