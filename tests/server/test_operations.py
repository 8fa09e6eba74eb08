"""Batching, limits, deadlines, draining and TLS."""

import contextlib
import gzip
import json
import subprocess

import grpc
import numpy as np
import pytest
from conftest import CHANNEL_OPTIONS, eventually, predict_request
from tensorflow_serving.apis import prediction_service_pb2_grpc

FOREVER = {"signature_name": "count", "inputs": [2**62]}


def start_all(server, key, rows, name):
    requests = [predict_request({key: row}, signature_name=name) for row in rows]
    return [server.predictions.Predict.future(request, 60) for request in requests]


def post(body):
    text = json.dumps(body)
    head = f"POST /v1/models/m:predict HTTP/1.1\r\nHost: x\r\nContent-Length: {len(text)}\r\n\r\n"
    return (head + text).encode()


def test_batches_keep_clients_apart(serve, toolbox, tmp_path):
    file = tmp_path / "batching"
    file.write_text("max_batch_size { value: 4 } batch_timeout_micros { value: 20000000 }")
    server = serve(toolbox, "--enable_batching", f"--batching_parameters_file={file}")
    calls = start_all(server, "n", [np.int64([1]), np.int64([2, 3]), np.int64([4])], "look_up")
    assert [call.result().outputs["y"].int_val for call in calls] == [[3], [6, 9], [12]]
    assert "batching_session:wrapped_run_count{} 1\n" in server.metrics()

    good, bad = start_all(server, "n", [np.int64([5, 6]), np.int64([7, 999])], "look_up")
    assert good.result().outputs["y"].int_val == [15, 18]
    assert bad.code() == grpc.StatusCode.INVALID_ARGUMENT

    calls = start_all(server, "x", [[0.0, 2.0], [10.0, 14.0]], "centre")
    assert [call.result().outputs["y"].float_val for call in calls] == [[-1, 1], [-2, 2]]
    assert "'centre' without batching" in server.log.read_text()


def test_batches_are_padded_to_an_allowed_size(serve, toolbox, tmp_path):
    file = tmp_path / "batching"
    file.write_text("max_batch_size { value: 4 } allowed_batch_sizes: [1, 4]")
    server = serve(toolbox, "--enable_batching", f"--batching_parameters_file={file}")
    assert server.predict({"x": [2.0, 4.0]}) == {"y": [3, 4]}
    assert "padding_size_sum{} 2\n" in server.metrics()


def test_batches_of_what_is_waiting_keep_clients_apart(serve, toolbox):
    server = serve(toolbox, "--enable_batching")
    # Too large for the event loop, and of two lengths.
    rows = [np.full((1, 3000 + number % 2), number, np.float32) for number in range(100)]
    for row, call in zip(rows, start_all(server, "x", rows, ""), strict=True):
        assert call.result().outputs["y"].float_val == (row[0] / 2 + 2).tolist()


def test_chunked_and_pipelined_requests_are_answered_in_order(serve, toolbox):
    chunked = b"POST /v1/models/m:predict HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n"
    chunked += b'Connection: close\r\n\r\n9\r\n{"inputs"\r\n5\r\n:[4]}\r\n0\r\n\r\n'
    with serve(toolbox).connect() as client:
        client.sendall(post({**FOREVER, "inputs": [9999]}) + chunked)
        replies = [line for line in client.makefile() if line.startswith("{")]
    assert replies == ['{"outputs":[9999]}\n', '{"outputs":[4.0]}\n']


def test_headers_and_buffered_bytes_are_bounded(serve, toolbox):
    server = serve(toolbox, "--max_request_bytes=400000", "--max_buffered_bytes=400000")
    with server.connect() as client, contextlib.suppress(ConnectionError):
        client.sendall(b"GET / HTTP/1.1\r\nHost: " + b"x" * 70000 + b"\r\n\r\n")
        assert b" 431 " in client.recv(100)
    large = {"inputs": [0] * 100000}
    with server.connect() as client:
        client.sendall(post(large)[:-1])
        # Each of these takes a turn of the loop, which reads some of the upload.
        for _ in range(30):
            server.states()
        assert server.ask("m:predict", large)[0] == 503
        assert server.ask("m:predict", {"inputs": [2]})[0] == 200
    eventually(lambda: server.ask("m:predict", large)[0] == 200)


def test_deadlines_and_lost_clients_stop_a_run(serve, toolbox):
    server = serve(toolbox, "--rest_api_timeout_in_ms=200", "--rest_api_num_threads=1")
    assert server.ask("m:predict", FOREVER)[0] == 504
    with pytest.raises(grpc.RpcError, match="DEADLINE_EXCEEDED"):
        server.predict({"n": np.int64([2**62])}, timeout=0.1, signature_name="count")
    assert server.predict({"n": np.int64([9999])}, signature_name="count") == {"y": [9999]}


def test_a_full_queue_refuses_at_once(serve, toolbox):
    server = serve(toolbox, "--max_queued_requests=1", "--rest_api_num_threads=1")
    clients = [server.connect() for _ in range(3)]
    for client in clients:
        client.sendall(post(FOREVER))
    eventually(lambda: 'status="UNAVAILABLE"' in server.metrics())
    for client in clients:
        client.close()
    eventually(lambda: server.ask("m:predict", {**FOREVER, "inputs": [9999]})[0] == 200)
    assert 'status="CANCELLED"' in server.metrics()


def test_large_requests_are_refused(serve, toolbox):
    server = serve(toolbox, "--max_request_bytes=100000")
    body = json.dumps({"inputs": [0] * 10**6}).encode()
    assert server.ask("m:predict", body)[0] == 413
    assert server.ask("m:predict", gzip.compress(body), {"Content-Encoding": "gzip"})[0] == 413
    with pytest.raises(grpc.RpcError, match="RESOURCE_EXHAUSTED"):
        server.predict({"x": np.zeros(10**6, np.float32)})
    assert server.predict({"x": [2.0]}) == {"y": [3]}


def test_slow_clients_keep_nobody_out(serve, toolbox):
    server = serve(toolbox, "--max_connections=2", "--idle_timeout_seconds=1")
    with server.connect() as first, server.connect() as second:
        second.sendall(post({"inputs": [1]})[:-1])
        assert server.ask("m:predict", {"inputs": [2]})[1] == {"outputs": [3]}
        assert (first.recv(1), second.recv(1)) == (b"", b"")


def test_a_request_that_has_begun_is_answered_after_sigterm(serve, toolbox):
    server = serve(toolbox)
    request = post({"inputs": [2]})
    with server.connect() as client:
        client.sendall(request[:-1])
        server.states()
        server.process.terminate()
        eventually(lambda: "stopping" in server.log.read_text())
        with pytest.raises(subprocess.TimeoutExpired):
            server.process.wait(0.4)
        client.sendall(request[-1:])
        assert client.makefile().read().endswith('{"outputs":[3.0]}\n')
    assert server.process.wait(30) == 0


def test_tls_admits_only_trusted_clients(serve, toolbox, tmp_path):
    def make_pair(name):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key"
        command += f" -out cert -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
        return (tmp_path / "key").read_bytes(), (tmp_path / "cert").read_bytes()

    (key, cert), trusted, stranger = make_pair("server"), make_pair("client"), make_pair("client")
    fields = {"server_key": key, "server_cert": cert, "custom_ca": trusted[1]}
    config = [f"{name}: {json.dumps(pem.decode())}" for name, pem in fields.items()]
    (tmp_path / "ssl").write_text("\n".join([*config, "client_verify: true"]))
    server = serve(toolbox, f"--ssl_config_file={tmp_path}/ssl")

    def predict(*pair):
        credentials = grpc.ssl_channel_credentials(cert, *pair)
        with grpc.secure_channel(f"127.0.0.1:{server.port}", credentials, CHANNEL_OPTIONS) as link:
            stub = prediction_service_pb2_grpc.PredictionServiceStub(link)
            return stub.Predict(predict_request({"x": np.zeros(10**5, np.float32)}), 30)

    assert predict(*trusted).outputs["y"].float_val == [2] * 10**5
    for attempt in (predict, lambda: predict(*stranger), lambda: server.predict({"x": [1.0]})):
        with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            attempt()
