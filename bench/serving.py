"""Times `floe serve` on loopback, beside the same model in one process.

    python bench/serving.py FLOE CASE [start] [latency] [throughput] [overload] [versions]

CASE is a folder with case.json and one float input. It needs wrk, h2load, and a Python with floe.
"""

from __future__ import annotations

import contextlib
import http.client
import json
import re
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import floe

COMMAND, CASE = sys.argv[1], Path(sys.argv[2]).resolve()
SPEC = json.loads((CASE / "case.json").read_text())
MODEL = CASE / SPEC["model"]
[(KEY, FILE)] = SPEC["inputs"].items()
INPUT = np.load(CASE / FILE)
JSON = json.dumps({"instances": INPUT.tolist()}).encode()
SCRATCH_FOLDER = tempfile.TemporaryDirectory()
SCRATCH = Path(SCRATCH_FOLDER.name)


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, payload: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def grpc_request() -> bytes:
    shape = b"".join(field(2, b"\x08" + varint(size)) for size in INPUT.shape)
    tensor = b"\x08\x01" + field(2, shape) + field(4, INPUT.tobytes())
    message = field(1, field(1, b"m")) + field(2, field(1, KEY.encode()) + field(2, tensor))
    return struct.pack(">BI", 0, len(message)) + message


class Server:
    def __init__(self, path: Path, *flags: str) -> None:
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            self.rest, self.rpc = a.getsockname()[1], b.getsockname()[1]
        ports = ["--host=127.0.0.1", f"--port={self.rpc}", f"--rest_api_port={self.rest}"]
        words = [COMMAND, "serve", str(path), "--model_name=m", *ports, *flags]
        self.process = subprocess.Popen(words, stderr=subprocess.DEVNULL)
        self.link = http.client.HTTPConnection("127.0.0.1", self.rest)
        while self.process.poll() is None and not self.link.sock:
            with contextlib.suppress(ConnectionRefusedError):
                time.sleep(0.001)
                self.link.connect()

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()

    def ask(self, path: str, body: bytes | None = None) -> str:
        self.link.request("POST" if body else "GET", path, body)
        reply = self.link.getresponse()
        assert reply.status == 200
        return reply.read().decode()

    def predict(self) -> None:
        self.ask("/v1/models/m:predict", JSON)

    def counts(self) -> dict[str, str]:
        text = self.ask("/monitoring/prometheus/metrics")
        return dict(re.findall(r'request_count{.*status="(\w+)"} (\d+)', text))

    def megabytes(self, kind: str = "VmRSS") -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(rf"{kind}:\s*(\d+)", status)[0]) / 1024

    def h2load(self, *flags: str) -> list[str]:
        url = f"http://127.0.0.1:{self.rpc}/tensorflow.serving.PredictionService/Predict"
        return [
            "h2load",
            *flags,
            "-d",
            str(SCRATCH / "request"),
            "-Hcontent-type:application/grpc",
            url,
        ]

    def grpc_times(self, *flags: str) -> list[float]:
        """Milliseconds for each request."""
        log = SCRATCH / "times"
        log.write_text("")
        subprocess.run(self.h2load(f"--log-file={log}", *flags), check=True, capture_output=True)
        return [int(line.split()[2]) / 1000 for line in log.read_text().splitlines()]


def milliseconds(work: Callable[[], object], count: int) -> float:
    times = []
    for _ in range(count):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def start() -> None:
    words = [COMMAND, "run", str(MODEL), "--feed", f"{KEY}={CASE / FILE}"]
    alone = milliseconds(lambda: subprocess.check_output(words), 3)
    times = []
    for _ in range(3):
        began = time.perf_counter()
        with serving(MODEL) as server:
            server.predict()
            times.append(time.perf_counter() - began)
    served = statistics.median(times) * 1000
    print(f"to the first answer: floe run {alone:.0f} ms, floe serve {served:.0f} ms")


@contextlib.contextmanager
def serving(path: Path, *flags: str) -> Iterator[Server]:
    with contextlib.closing(Server(path, *flags)) as server:
        yield server


def latency() -> None:
    model = floe.load(MODEL)
    own = milliseconds(lambda: model.run({KEY: INPUT}), 25)
    with serving(MODEL) as server:
        rpc = statistics.median(server.grpc_times("-n25"))
        rest = milliseconds(server.predict, 25)
    print(f"in the process {own:.2f} ms, gRPC {rpc:.2f} ms, JSON {rest:.2f} ms")


def throughput() -> None:
    model = floe.load(MODEL)
    own = 1000 / milliseconds(lambda: model.run({KEY: INPUT}), 25)
    with serving(MODEL) as server:
        served = 128_000 / milliseconds(lambda: server.grpc_times("-n128", "-c32"), 1)
    print(f"a second: {own:.1f} calls in the process, {served:.1f} requests of 32 gRPC clients")


def overload() -> None:
    with serving(MODEL) as server:
        capacity = 1000 / statistics.median(server.grpc_times("-n10"))
        times = server.grpc_times("-c4", "-m200", f"--rps={5 * capacity / 4}", "-D5")
        counts = server.counts()
        refusals = sorted(times)[: int(counts.get("UNAVAILABLE", 1))]
        print(f"{counts}; a refusal takes {statistics.median(refusals):.1f} ms;", end=" ")
        print(f"at most {server.megabytes('VmHWM'):.0f} MB")


def versions() -> None:
    """Each reload makes the server look at the folder at once."""
    folder = SCRATCH / "m"
    folder.mkdir()
    (folder / "0").symlink_to(MODEL)
    config = field(1, field(1, field(1, field(1, b"m") + field(2, bytes(folder)))))
    (SCRATCH / "reload").write_bytes(struct.pack(">BI", 0, len(config)) + config)
    (SCRATCH / "post.lua").write_text(f"wrk.method = 'POST'\nwrk.body = '{JSON.decode()}'\n")
    with serving(folder) as server, ThreadPoolExecutor() as pool:
        url = f"http://127.0.0.1:{server.rest}/v1/models/m:predict"
        wrk = ["wrk", "-t1", "-c8", "-d2", "-s", str(SCRATCH / "post.lua"), url]
        reload = server.h2load("-n1")
        reload[-3] = str(SCRATCH / "reload")
        reload[-1] = reload[-1].replace(
            "PredictionService/Predict", "ModelService/HandleReloadConfigRequest"
        )
        memory: list[float] = []

        def load(words: list[str]) -> str:
            reports = ""
            for _ in range(100):
                if len(memory) < 500:
                    reports += subprocess.check_output(words, text=True)
            return reports

        clients = [pool.submit(load, words) for words in (wrk, server.h2load("-c4", "-m2", "-D2"))]
        for number in range(1, 501):
            (folder / str(number)).symlink_to(MODEL)
            subprocess.check_output(reload)
            assert f'"{number}","state":"AVAILABLE"' in server.ask("/v1/models/m")
            (folder / str(number - 1)).unlink()
            memory.append(server.megabytes())
        lost = re.findall(
            r"Non-2xx.*|Socket errors.*|[1-9]\d* (?:failed|errored)",
            "".join(c.result() for c in clients),
        )
        print(f"{server.counts()}; lost: {lost};", f"{memory[4]:.1f} MB, then {memory[-1]:.1f} MB")


def main() -> None:
    (SCRATCH / "request").write_bytes(grpc_request())
    parts = {part.__name__: part for part in (start, latency, throughput, overload, versions)}
    for name in sys.argv[3:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
