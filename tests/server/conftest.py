"""Servers on loopback, and models for them. FLOE_COMMAND names the floe that is tested."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import grpc
import pytest
import tensorflow as tf
from tensorflow_serving.apis import (
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("FLOE_COMMAND", ROOT / "build/floe")).resolve()
CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0)]


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def fetch(url, body=None, headers=None, method=None):
    """Gives the status, the headers and the body."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    request = urllib.request.Request(url, data, headers or {}, method=method)
    try:
        reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, None, 60)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    with reply:
        return reply.status, reply.headers, reply.read()


def predict_request(inputs, outputs=(), **spec):
    request = predict_pb2.PredictRequest(model_spec={"name": "m", **spec}, output_filter=outputs)
    for key, value in inputs.items():
        request.inputs[key].CopyFrom(tf.make_tensor_proto(value))
    return request


class Server:
    def __init__(self, log, words):
        self.log = log
        self.rest_port, self.port = free_ports(2)
        self.origin = f"http://127.0.0.1:{self.rest_port}"
        ports = [f"--port={self.port}", f"--rest_api_port={self.rest_port}", "--host=127.0.0.1"]
        with log.open("w") as file:
            self.process = subprocess.Popen([COMMAND, "serve", *ports, *words], stderr=file)
        eventually(lambda: "serving gRPC" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        self.channel = grpc.insecure_channel(f"127.0.0.1:{self.port}", CHANNEL_OPTIONS)
        self.predictions = prediction_service_pb2_grpc.PredictionServiceStub(self.channel)
        self.models = model_service_pb2_grpc.ModelServiceStub(self.channel)

    def ask(self, path, body=None, headers=None):
        status, _, reply = fetch(f"{self.origin}/v1/models/{path}", body, headers)
        return status, json.loads(reply)

    def predict(self, inputs, outputs=(), timeout=60, **spec):
        reply = self.predictions.Predict(predict_request(inputs, outputs, **spec), timeout)
        return {key: tf.make_ndarray(tensor).tolist() for key, tensor in reply.outputs.items()}

    def states(self, name="m"):
        versions = self.ask(name)[1].get("model_version_status", [])
        return {int(version["version"]): version["state"] for version in versions}

    def metrics(self):
        return fetch(f"{self.origin}/monitoring/prometheus/metrics")[2].decode()

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.rest_port), 30)


@pytest.fixture
def serve(tmp_path):
    """Starts servers. Each must end cleanly, which also shows what a sanitizer found."""
    servers = []

    def start(*words):
        servers.append(Server(tmp_path / f"log{len(servers)}", words))
        return servers[-1]

    yield start
    for server in servers:
        server.channel.close()
        server.process.terminate()
    for server in servers:
        assert server.process.wait(60) == 0, server.log.read_text()


def save(path, root, **signatures):
    """Each signature is a function and then the specs of its inputs."""
    functions = {key: tf.function(f, specs) for key, (f, *specs) in signatures.items()}
    tf.saved_model.save(root, str(path), functions)
    return path


def count_to(n):
    total = tf.while_loop(lambda i: i < n[0], lambda i: [i + 1], [tf.constant(0, tf.int64)])[0]
    return {"y": total[None]}


@pytest.fixture(scope="session")
def toolbox(tmp_path_factory):
    """One model, with a signature for each thing that the tests need."""

    def parse(records):
        return tf.io.parse_example(records, {"x": tf.io.FixedLenFeature([1], tf.float32)})["x"]

    def classify(inputs):
        labels = tf.tile([["up", "down"]], [tf.size(inputs), 1])
        return {"classes": labels, "scores": parse(inputs) * [1, -1]}

    floats = tf.TensorSpec([None], name="x")
    integers = tf.TensorSpec([None], tf.int64, "n")
    records = tf.TensorSpec([None], tf.string, "inputs")
    return save(
        tmp_path_factory.mktemp("toolbox") / "m",
        tf.Module(),
        serving_default=(lambda x: {"y": x / 2 + 2}, floats),
        pair=(
            lambda n, s: {"twice": n * 2, "s_bytes": s},
            integers,
            tf.TensorSpec([None], tf.string, "s"),
        ),
        classify=(classify, records),
        regress=(lambda inputs: {"outputs": parse(inputs) + 1}, records),
        look_up=(lambda n: {"y": tf.gather(tf.range(100) * 3, n), "n": n}, integers),
        centre=(lambda x: {"y": x - tf.reduce_mean(x)}, floats),
        count=(count_to, integers),
    )


@pytest.fixture(scope="session")
def lines(tmp_path_factory):
    """Copies the model y = slope * x, for a slope of 1, 2 or 3, to a path."""
    folder = tmp_path_factory.mktemp("lines")
    root = tf.Module()
    root.slope = tf.Variable(0.0)
    for slope in (1, 2, 3):
        root.slope.assign(slope)
        line = (lambda x: {"y": x * root.slope}, tf.TensorSpec([None], name="x"))
        save(folder / str(slope), root, serving_default=line)
    return lambda slope, path: Path(shutil.copytree(folder / str(slope), path))
