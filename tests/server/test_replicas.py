"""The example of replicas behind nginx, on free ports."""

import re
import shutil
import socket
import subprocess

import grpc
import pytest
from conftest import CHANNEL_OPTIONS, ROOT, eventually, fetch, free_ports, predict_request
from tensorflow_serving.apis import prediction_service_pb2_grpc


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_replica_may_stop(serve, toolbox, tmp_path):
    first, second = serve(toolbox), serve(toolbox)
    rpc, rest = free_ports(2)
    ports = {8500: rpc, 8510: first.port, 8520: second.port}
    ports |= {8501: rest, 8511: first.rest_port, 8521: second.rest_port}
    text = (ROOT / "examples/replicas/nginx.conf").read_text()
    text = re.sub(r"(?<=127\.0\.0\.1:)\d+", lambda port: str(ports[int(port[0])]), text)
    (tmp_path / "nginx.conf").write_text(text)
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    nginx = subprocess.Popen([program, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
    channel = grpc.insecure_channel(f"127.0.0.1:{rpc}", CHANNEL_OPTIONS)
    stub = prediction_service_pb2_grpc.PredictionServiceStub(channel)

    def check_answers():
        for _ in range(4):
            reply = fetch(f"http://127.0.0.1:{rest}/v1/models/m:predict", {"inputs": [2]})
            assert reply[2] == b'{"outputs":[3.0]}\n'
            assert stub.Predict(predict_request({"x": [2.0]})).outputs["y"].float_val == [3]

    try:
        eventually(lambda: is_listening(rest) and is_listening(rpc))
        check_answers()
        assert all('status="OK"' in replica.metrics() for replica in (first, second))
        first.process.terminate()
        first.process.wait()
        check_answers()
        with pytest.raises(grpc.RpcError, match="PERMISSION_DENIED"):
            channel.unary_unary("/tensorflow.serving.ModelService/HandleReloadConfigRequest")(b"")
    finally:
        channel.close()
        nginx.terminate()
        nginx.wait()
