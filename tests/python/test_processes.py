"""Threads, signals, forks and pickles."""

import copy
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import floe

FOREVER = 2**62
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def ctrl_c_works():
    """A shell starts a job in the background with SIGINT ignored, and Python leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def interrupt_soon():
    """From a Python thread, which gets to run only if floe lets go of the GIL."""
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()


def holds_in_a_child(condition):
    child = os.fork()
    if child == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            os._exit(0 if condition() else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


def test_threads_share_a_model(digits):
    model = floe.load(digits.model)
    with ThreadPoolExecutor(4) as pool:
        for outputs in pool.map(model.run, [digits.feed] * 400):
            digits.check(outputs)


def test_ctrl_c_stops_a_run_and_not_those_of_other_threads(counting_loop):
    model, is_over = floe.load(counting_loop, outputs="y"), threading.Event()

    def keep_running():
        while not is_over.is_set():
            assert model.run({"n": 100_000})["y"] == 100_000

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(keep_running)
        try:
            with pytest.raises(KeyboardInterrupt):
                interrupt_soon()
                model.run({"n": FOREVER})
            assert model.run({"n": 5})["y"] == 5
        finally:
            is_over.set()
        other.result()


def test_ctrl_c_stops_freezing_and_leaves_no_file(counting_loop, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        interrupt_soon()
        floe.freeze(counting_loop, tmp_path / "out", outputs="y", verify=True, feed={"n": FOREVER})
    assert list(tmp_path.iterdir()) == [counting_loop]


def test_a_run_goes_on_after_a_handler_that_does_not_raise(counting_loop):
    model, seen = floe.load(counting_loop, outputs="y"), []

    def handle(*_):
        seen.append(int(model.run({"n": 3})["y"]))
        if len(seen) == 2:
            raise TimeoutError
        interrupt_soon()

    before = signal.signal(signal.SIGINT, handle)
    try:
        with pytest.raises(TimeoutError):
            interrupt_soon()
            model.run({"n": FOREVER})
    finally:
        signal.signal(signal.SIGINT, before)
    assert seen == [3, 3]


def test_a_model_with_threads_works_after_a_fork(digits):
    model = floe.load(digits.model, threads=2)
    feed = {"image": np.repeat(digits.feed["image"], 2000, axis=0)}
    expected = model.run(feed)["scores"]
    assert holds_in_a_child(lambda: np.array_equal(model.run(feed)["scores"], expected))


def test_a_child_inherits_no_lock_from_a_thread_that_was_running(named_case):
    model, is_over = floe.load(named_case("table_that_counts").model), threading.Event()
    words = np.array([b"%d" % i for i in range(50_000)], object)

    def keep_running():
        while not is_over.is_set():
            model.run({"x": words})

    with ThreadPoolExecutor(1) as pool:
        pool.submit(keep_running)
        try:
            for _ in range(20):
                assert holds_in_a_child(lambda: model.run({"x": ["oak"]})["y"] == 6)
        finally:
            is_over.set()


def test_a_fork_does_not_wait_for_the_end_of_a_run(counting_loop):
    model = floe.load(counting_loop, outputs="y")

    def fork_and_interrupt():
        try:
            threading.Event().wait(0.05)
            return holds_in_a_child(lambda: model.run({"n": 4})["y"] == 4)
        finally:
            os.kill(os.getpid(), signal.SIGINT)

    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyboardInterrupt):
            forked = pool.submit(fork_and_interrupt)
            model.run({"n": FOREVER})
        assert forked.result()


def test_a_pickle_needs_no_files(case, tmp_path, monkeypatch):
    shutil.copytree(case.folder, tmp_path / "source")
    monkeypatch.chdir(tmp_path / "source")
    if "checkpoint" in case.options:
        case.options["checkpoint"] = case.options["checkpoint"].relative_to(case.folder)
    model = floe.load(case.model.relative_to(case.folder), **case.options)
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(tmp_path / "source")
    case.check(pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(model)))).run(case.feed))


@pytest.mark.parametrize("name", ["counter", "table_that_counts", "ref_written_on_the_output_path"])
def test_a_copy_goes_on_from_the_state_of_its_original(named_case, name):
    case = named_case(name)
    model = floe.load(case.model, **case.options)
    first = model.run(case.feed)
    twins = [pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
    second = model.run(case.feed)
    assert any((first[key] != second[key]).any() for key in first)
    for twin in twins:
        np.testing.assert_equal(twin.run(case.feed), second)


def test_a_pickle_keeps_its_signature(named_case):
    source = named_case("signatures_that_feed_different_tensors").model
    assert list(pickle.loads(pickle.dumps(floe.load(source, signature="head"))).inputs) == [
        "hidden"
    ]


def test_a_pickle_keeps_the_order_of_its_keys(counting_loop):
    model = pickle.loads(pickle.dumps(floe.load(counting_loop, outputs="y,one")))
    assert list(model.outputs) == ["y", "one"]
    assert list(model.run({"n": 3}).items()) == [("y", 3), ("one", 1)]


def test_a_pickle_runs_in_another_process_and_leaves_no_file(digits, tmp_path):
    script = """
import os, pickle, sys
model, feed = pickle.load(sys.stdin.buffer)
os.write(1, pickle.dumps(model.run(feed)))
os._exit(0)
"""
    message = pickle.dumps((floe.load(digits.model), digits.feed))
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    reply = subprocess.check_output([sys.executable, "-c", script], input=message, env=environment)
    digits.check(pickle.loads(reply))
    assert not list(tmp_path.iterdir())


def test_an_error_is_pickled_with_its_code(tmp_path):
    with pytest.raises(floe.Error, match="missing.pb") as caught:
        floe.load(tmp_path / "missing.pb")
    assert pickle.loads(pickle.dumps(caught.value)).code == "not_found"
