"""Versions, config files, reloads and warming up."""

import subprocess

import grpc
import pytest
import tensorflow as tf
from conftest import COMMAND, eventually, free_ports, predict_request, save
from google.protobuf import text_format
from tensorflow_serving.apis import get_model_status_pb2, model_management_pb2, prediction_log_pb2


def slope_of(server, path="m"):
    return server.ask(f"{path}:predict", {"instances": [1]})[1]["predictions"][0]


def config(path, more="", name="m"):
    return f'model_config_list {{ config {{ name: "{name}" base_path: "{path}" {more} }} }}'


def reload(server, text):
    request = model_management_pb2.ReloadConfigRequest()
    text_format.Parse(text, request.config)
    assert server.models.HandleReloadConfigRequest(request).status.error_code == 0


def test_a_half_copied_version_waits_until_it_is_whole(serve, lines, tmp_path):
    lines(1, tmp_path / "m/001")
    data = lines(2, tmp_path / "staged") / "variables/variables.data-00000-of-00001"
    whole = data.read_bytes()
    data.write_bytes(whole[:2])
    server = serve(tmp_path / "m")
    (tmp_path / "staged").rename(tmp_path / "m/2")
    eventually(lambda: server.states() == {2: "END", 1: "AVAILABLE"})
    request = get_model_status_pb2.GetModelStatusRequest(model_spec={"name": "m"})
    assert server.models.GetModelStatus(request).model_version_status[0].status.error_message
    assert slope_of(server) == 1
    (tmp_path / "m/2/variables" / data.name).write_bytes(whole)
    eventually(lambda: server.states() == {2: "AVAILABLE", 1: "END"})
    assert slope_of(server) == 2


def test_a_signature_that_cannot_run_fails_only_its_own_requests(serve, tmp_path):
    floats = tf.TensorSpec([None], name="x")
    server = serve(
        save(
            tmp_path / "m",
            tf.Module(),
            serving_default=(lambda x: {"y": x * 2}, floats),
            spare=(lambda x: {"y": tf.numpy_function(abs, [x], tf.float32)}, floats),
        )
    )
    status, reply = server.ask("m:predict", {"signature_name": "spare", "instances": [1]})
    assert status == 501
    assert "cannot run the signature 'spare'" in reply["error"]
    assert slope_of(server) == 2


def test_reloads_move_policies_and_labels(serve, lines, tmp_path):
    models = tmp_path / "m"
    for slope in (1, 2, 3):
        lines(slope, models / str(slope))
    server = serve(models)
    assert server.states() == {3: "AVAILABLE"}
    label = 'version_labels { key: "stable" value: 1 }'
    reload(server, config(models, f"model_version_policy {{ all {{}} }} {label}"))
    assert [slope_of(server, f"m{p}") for p in ("", "/versions/2", "/labels/stable")] == [3, 2, 1]
    with pytest.raises(grpc.RpcError, match="version 9 of model 'm', which is not available"):
        reload(server, config(models, 'version_labels { key: "stable" value: 9 }'))
    assert server.predict({"x": [1.0]}, version_label="stable") == {"y": [1]}
    reload(server, config(models, "model_version_policy { specific { versions: 2 } }"))
    assert server.states() == {3: "END", 2: "AVAILABLE", 1: "END"}


def test_the_config_file_is_polled_and_a_bad_one_changes_nothing(serve, lines, tmp_path):
    lines(2, tmp_path / "m/1")
    file = tmp_path / "models.config"
    file.write_text("\ufeff" + config(tmp_path / "m") + "\r\n")
    server = serve(f"--model_config_file={file}", "--model_config_file_poll_wait_seconds=1")
    file.write_text(config(tmp_path / "m", "base_pth: 1"))
    eventually(lambda: "no field 'base_pth'" in server.log.read_text())
    assert slope_of(server) == 2
    file.write_text(config(tmp_path / "m", name="other"))
    eventually(lambda: server.states() == {1: "END"})
    assert slope_of(server, "other") == 2


def test_a_version_whose_warmup_fails_takes_no_traffic(serve, lines, tmp_path):
    for version, key in [(1, "x"), (2, "wrong")]:
        extra = lines(version, tmp_path / f"m/{version}") / "assets.extra"
        extra.mkdir()
        log = prediction_log_pb2.PredictionLog(
            predict_log={"request": predict_request({key: [1.0]})}
        )
        with tf.io.TFRecordWriter(str(extra / "tf_serving_warmup_requests")) as writer:
            writer.write(log.SerializeToString())
    server = serve(tmp_path / "m")
    assert server.states() == {2: "END", 1: "AVAILABLE"}
    assert f'model_path="{tmp_path}/m/1"}} 1\n' in server.metrics()


@pytest.mark.parametrize(
    ("words", "status", "part"),
    [
        (["m", "--rest_api_prot=1"], 2, "did you mean '--rest_api_port'"),
        (["m", "--prefer_tflite_model"], 2, "cannot be honoured"),
        (["absent", "--num_load_threads=2"], 1, "--num_load_threads has no effect"),
        (["--model_base_path=absent"], 1, "cannot read 'absent'"),
    ],
)
def test_it_takes_the_place_of_tensorflow_model_server(tmp_path, words, status, part):
    link = tmp_path / "tensorflow_model_server"
    link.symlink_to(COMMAND)
    ports = ["--host=127.0.0.1", f"--port={free_ports(1)[0]}", "--rest_api_port=0"]
    result = subprocess.run([link, *ports, *words], capture_output=True, text=True, cwd=tmp_path)
    assert (result.returncode, part in result.stderr) == (status, True), result.stderr
