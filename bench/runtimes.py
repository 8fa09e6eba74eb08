"""The steady latency of one model in floe or in a peer.

A peer is a function that yields the ways in which it can run a job, and its fastest way counts.
Each peer runs in a process of its own, and every way's outputs are held against the case's.
"""

from __future__ import annotations

import contextlib
import math
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import cases
import numpy as np
import timing
from cases import Arrays, Case

# Runs the model once, and gives its outputs in the order of their keys.
Way = Callable[[], list[Any]]
Result = TypeVar("Result")

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "floe" / "converted"
PRECISIONS = ("float32", "bfloat16", "int8")
LARGEST_FLOAT32_ERROR = 1e-3
CALIBRATION_SAMPLES = 8
# A way whose warm call takes this many times the best one's median is not timed any further.
HOPELESS = 3

# No runtime reports its use to its makers. OpenVINO takes CI for a refusal.
QUIET = {"TF_CPP_MIN_LOG_LEVEL": "3", "ORT_DISABLE_TELEMETRY": "1", "CI": "true"}
AVX2 = {"FLOE_ISA": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "XLA_FLAGS": "--xla_cpu_max_isa=AVX2"}


@dataclass(frozen=True)
class Job:
    case: Case
    batch: int
    threads: int
    precision: str
    seconds: float

    def arrays(self, side: str) -> Arrays:
        """The case's "inputs" or "outputs", repeated along the batch."""
        arrays = self.case.arrays(side)
        if self.batch == 1:
            return arrays
        return {key: np.concatenate([array] * self.batch) for key, array in arrays.items()}

    def calibration_samples(self) -> list[Arrays]:
        """The inputs' values in other orders, which have the same range."""
        generator = np.random.default_rng(0)
        inputs = self.arrays("inputs")
        return [
            {key: generator.permuted(array) for key, array in inputs.items()}
            for _ in range(CALIBRATION_SAMPLES)
        ]

    def takes_images(self) -> bool:
        return any(array.ndim == 4 for array in self.case.arrays("inputs").values())

    def error_of(self, outputs: list[Any]) -> float:
        """The length of an output's difference from the case's over that one's length, at worst."""
        wanted = self.arrays("outputs")
        errors = [
            np.linalg.norm(np.asarray(output, float) - wanted[key]) / np.linalg.norm(wanted[key])
            for key, output in zip(sorted(wanted), outputs, strict=True)
        ]
        error = float(np.max(errors))
        limit = LARGEST_FLOAT32_ERROR if self.precision == "float32" else math.inf
        if not error < limit:
            raise ValueError(f"{self.case.name}: the outputs are off by {error:.1e}")
        return error


@dataclass(frozen=True, order=True)
class Latency:
    ms: float
    error: float


def in_own_process(function: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def replace_erfc(model: Any) -> None:
    """Keras 3 writes gelu with Erfc, which ONNX lacks."""
    import onnx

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


def write_onnx(job: Job, path: Path) -> None:
    """The model with the shapes of its feeds, which lets a peer do its best."""
    import onnx

    # Converting takes minutes, so its result is kept for as long as the case stays the same.
    stamp = (job.case.folder / "case.json").stat().st_mtime_ns
    converted = CACHE / f"{job.case.name}-{stamp}.onnx"
    if not converted.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        source = ["--saved-model", job.case.model, "--opset", 17]
        timing.run(sys.executable, "-m", "tf2onnx.convert", *source, "--output", converted)
    model = onnx.load(converted)
    replace_erfc(model)
    inputs = job.arrays("inputs")
    for given in model.graph.input:
        dims = given.type.tensor_type.shape.dim
        for dim, size in zip(dims, inputs[given.name].shape, strict=True):
            dim.dim_value = size
    onnx.save(model, path)


def quantize_onnx(job: Job, path: Path) -> None:
    """As its manual advises: with fixed ranges for images, and else with those of each call."""
    from onnxruntime import quantization

    quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
    if not job.takes_images():
        quantization.quantize_dynamic(path, path, ["MatMul", "Gemm", "LSTM"], per_channel=True)
        return
    samples = iter(job.calibration_samples())

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> Arrays | None:
            return next(samples, None)

    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(path, path, Reader(), per_channel=True, activation_type=unsigned)


def onnxruntime_ways(job: Job, scratch: Path) -> Iterator[Way]:
    import onnxruntime

    if job.precision == "bfloat16":
        return
    onnxruntime.disable_telemetry_events()
    path = scratch / "model.onnx"
    write_onnx(job, path)
    if job.precision == "int8":
        quantize_onnx(job, path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = job.threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    inputs = job.arrays("inputs")
    yield lambda: session.run(None, inputs)


def openvino_ways(job: Job, scratch: Path) -> Iterator[Way]:
    import openvino

    core, inputs = openvino.Core(), job.arrays("inputs")
    write_onnx(job, scratch / "model.onnx")
    try:
        network = core.read_model(scratch / "model.onnx")
    except RuntimeError:
        # It cannot read tf2onnx's loops, but it can read TensorFlow's.
        network = core.read_model(job.case.model)
        network.reshape({key: list(array.shape) for key, array in inputs.items()})
    if job.precision == "int8":
        import nncf

        kind = None if job.takes_images() else nncf.ModelType.TRANSFORMER
        with contextlib.redirect_stdout(sys.stderr):
            network = nncf.quantize(
                network, nncf.Dataset(job.calibration_samples()), model_type=kind
            )
    settings = {
        "INFERENCE_PRECISION_HINT": "bf16" if job.precision == "bfloat16" else "f32",
        "INFERENCE_NUM_THREADS": job.threads,
        "PERFORMANCE_HINT": "LATENCY",
    }
    request = core.compile_model(network, "CPU", settings).create_infer_request()
    yield lambda: list(request.infer(inputs, share_inputs=True).values())


def use_tensorflow_threads(threads: int) -> None:
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(threads)


def tensorflow_ways(job: Job, _scratch: Path) -> Iterator[Way]:
    """The frozen graph, XLA, the signature and a session: those that suit the model."""
    import tensorflow as tf
    from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

    if job.precision != "float32":
        return
    use_tensorflow_threads(job.threads)
    case, inputs = job.case, job.arrays("inputs")
    if not case.has("ref_variables"):
        feeds = {key: tf.constant(array) for key, array in inputs.items()}
        loaded = tf.saved_model.load(str(case.model))
        signature = loaded.signatures[case.spec["signature"]]
        if not (case.has("tables") or case.has("over_2gb")):
            frozen = convert_variables_to_constants_v2(signature)
            yield lambda: tf.nest.flatten(frozen(**feeds))
            # XLA keeps a pool of its own, as large as the machine.
            if job.threads == os.cpu_count():
                compiled = tf.function(signature, jit_compile=True)
                with contextlib.suppress(tf.errors.OpError):
                    compiled(**feeds)
                    yield lambda: tf.nest.flatten(compiled(**feeds))
        yield lambda: tf.nest.flatten(signature(**feeds))
    with cases.tf_saved_model(case.model, case.spec["tags"], case.spec["signature"]) as run:
        yield lambda: tf.nest.flatten(run(inputs))


PEERS = {"tensorflow": tensorflow_ways, "onnxruntime": onnxruntime_ways, "openvino": openvino_ways}


def time_fastest_way(job: Job, peer: str) -> Latency | None:
    best = None
    with tempfile.TemporaryDirectory() as scratch:
        for way in PEERS[peer](job, Path(scratch)):
            error = job.error_of(way())
            start = time.perf_counter()
            way()
            # Calls of under a millisecond vary too much for one of them to tell.
            if best and (time.perf_counter() - start) * 1e3 > HOPELESS * best.ms + 1:
                continue
            latency = Latency(timing.median_ms(way, job.seconds), error)
            best = min(best, latency) if best else latency
    return best


def time_peer(job: Job, peer: str) -> Latency | None:
    """None if the peer lacks the job's precision, or cannot run its model."""
    try:
        return in_own_process(time_fastest_way, job, peer)
    except Exception as failure:  # Each peer has exceptions of its own.
        print(f"{peer} failed on {job.case.name}: {failure}", file=sys.stderr)
        return None


def precision_flags(job: Job, scratch: Path) -> list[object]:
    if job.precision == "float32":
        return []
    flags: list[object] = ["--precision", job.precision]
    if job.precision == "int8":
        samples = job.calibration_samples()
        stacked: dict[str, Any] = {
            key: np.concatenate([sample[key] for sample in samples]) for key in samples[0]
        }
        np.savez(scratch / "samples.npz", **stacked)
        flags += ["--calibrate", scratch / "samples.npz"]
    return flags


def time_floe(job: Job, floe: str) -> Latency:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        words = [
            job.case.model,
            *job.case.selection_flags(),
            *timing.feed_flags(job.arrays("inputs"), scratch),
            *precision_flags(job, scratch),
        ]
        timing.run(floe, "run", *words, "-o", scratch / "outputs.npz")
        with np.load(scratch / "outputs.npz") as outputs:
            error = job.error_of([outputs[key] for key in sorted(outputs)])
        ms = timing.floe_median_ms(floe, *words, threads=job.threads, seconds=job.seconds)
    return Latency(ms, error)
