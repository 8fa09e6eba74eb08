"""What each method answers, by REST and by TensorFlow Serving's own gRPC client."""

import gzip
import html
import json
import re
import subprocess

import grpc
import numpy as np
import pytest
import tensorflow as tf
from conftest import CHANNEL_OPTIONS, COMMAND, ROOT, fetch, predict_request
from google.protobuf import json_format
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import (
    classification_pb2,
    get_model_metadata_pb2,
    inference_pb2,
    prediction_service_pb2_grpc,
    regression_pb2,
)


def test_rest_takes_rows_and_columns(serve, toolbox):
    server = serve(toolbox)
    # The later ones are answered on the event loop.
    for _ in range(5):
        assert server.ask("m:predict", {"instances": [1, 2]}) == (200, {"predictions": [2.5, 3]})
    assert server.ask("m/versions/1:predict", {"inputs": {"x": [4]}})[1] == {"outputs": [4]}
    assert server.ask("%6d:predict", b'{"inputs": [-Infinity]} tail')[1] == {"outputs": [-np.inf]}
    rows = [{"n": 2**40, "s": {"b64": "/w=="}}, {"s": "é", "n": -1}]
    assert server.ask("m:predict", {"instances": rows, "signature_name": "pair"})[1] == {
        "predictions": [
            {"twice": 2**41, "s_bytes": {"b64": "/w=="}},
            {"twice": -2, "s_bytes": {"b64": "w6k="}},
        ]
    }
    packed = gzip.compress(json.dumps({"inputs": [2] * 100000}).encode())
    reply = server.ask("m:predict", packed, {"Content-Encoding": "gzip"})[1]
    assert reply == {"outputs": [3] * 100000}


def test_an_input_need_not_have_its_declared_shape(serve, toolbox):
    assert serve(toolbox).ask("m:predict", {"instances": [[2], [4]]})[1] == {
        "predictions": [[3], [4]]
    }


def test_rest_errors_name_their_cause(serve, toolbox):
    server = serve(toolbox)
    pair = {"signature_name": "pair"}
    for path, body, status, part in [
        ("m:predict", b"", 400, "an object is needed"),
        ("m:predict", b'{"a":' + b"[" * 10**5, 400, "limit of 100"),
        ("m:predict", {}, 400, "Missing 'inputs' or 'instances'"),
        ("m:predict", {"inputs": [1], "instances": [1]}, 400, "only one of"),
        ("m:predict", {"instances": []}, 400, "No values"),
        ("m:predict", {"instances": [[1], [1, 2]]}, 400, "differ in length"),
        ("m:predict", {"instances": ["a"]}, 400, "a number is needed"),
        ("m:predict", {"instances": [{"z": 1}]}, 400, "not found in signature: z"),
        ("m:predict", {"instances": [1], **pair}, 400, "has 2 inputs"),
        ("m:predict", {"instances": [{"n": 1}], **pair}, 400, "input 's'"),
        ("m:predict", {"inputs": {"n": [1]}, **pair}, 400, "Missing named input: s"),
        ("m:predict", {"inputs": [1], "signature_name": "no"}, 400, '"no" not found'),
        ("m:regress", {"examples": [{"x": 1.0}]}, 400, "needs one input"),
        ("m:Predict", {}, 400, "Malformed request"),
        ("other:predict", {}, 404, "Servable not found for request: Latest(other)"),
        ("m/versions/7:predict", {}, 404, "Specific(m, 7)"),
        ("m/labels/no:predict", {}, 400, "version label: no"),
    ]:
        code, reply = server.ask(path, body)
        assert (code, part in reply["error"]) == (status, True), reply
    assert 'request_count{model_name="",status="NOT_FOUND"} 1\n' in server.metrics()
    assert "other" not in server.metrics()


def test_grpc_predicts(serve, toolbox, tmp_path):
    server = serve(toolbox, f"--grpc_socket_path={tmp_path}/socket")
    many = np.arange(300000, dtype=np.float32)
    assert server.predict({"x": many}) == {"y": (many / 2 + 2).tolist()}
    inputs = {"n": np.int64([-3]), "s": [b"\xff\0"]}
    assert server.predict(inputs, signature_name="pair") == {"twice": [-6], "s_bytes": [b"\xff\0"]}
    # What the other output needs would fail.
    assert server.predict({"n": np.int64([999])}, ["n"], signature_name="look_up") == {"n": [999]}
    with grpc.insecure_channel(f"unix:{tmp_path}/socket", CHANNEL_OPTIONS) as channel:
        reply = prediction_service_pb2_grpc.PredictionServiceStub(channel).Predict(
            predict_request({"x": np.zeros(5000, np.float32)}), compression=grpc.Compression.Gzip
        )
    assert reply.outputs["y"].float_val == [2] * 5000
    assert (reply.model_spec.version.value, reply.model_spec.name) == (1, "m")
    assert server.channel.unary_unary("/grpc.health.v1.Health/Check")(b"") == b"\x08\x01"


def test_grpc_errors_name_their_cause(serve, toolbox):
    server = serve(toolbox)
    huge = predict_request({"x": [1.0]})
    huge.inputs["x"].tensor_shape.dim[0].size = 2**34
    for request, code, part in [
        (predict_request({"x": [1]}), "INVALID_ARGUMENT", "takes float32, and is given int32"),
        (predict_request({}), "INVALID_ARGUMENT", "Missing but required: {x}"),
        (predict_request({"x": [1.0]}, ["é%"]), "INVALID_ARGUMENT", "signature: é%"),
        (predict_request({}, signature_name="no"), "FAILED_PRECONDITION", "not found"),
        (predict_request({}, version={"value": 2}), "NOT_FOUND", "Servable not found"),
        (huge, "INVALID_ARGUMENT", "past the limit"),
    ]:
        with pytest.raises(grpc.RpcError) as failure:
            server.predictions.Predict(request)
        assert (failure.value.code().name, part in failure.value.details()) == (code, True)
    with pytest.raises(grpc.RpcError, match="UNIMPLEMENTED"):
        server.channel.unary_unary("/no.Such/Method")(b"")


def test_examples_are_classified_and_regressed(serve, toolbox):
    server = serve(toolbox)
    examples = {"examples": [{}, {"x": [5.0]}], "context": {"x": 2.0}}
    assert server.ask("m:regress", {"signature_name": "regress", **examples})[1] == {
        "results": [3, 6]
    }
    assert server.ask("m:classify", {"signature_name": "classify", **examples})[1] == {
        "results": [[["up", 2], ["down", -2]], [["up", 5], ["down", -5]]]
    }
    example = {"features": {"feature": {"x": {"float_list": {"value": [2]}}}}}
    given = {"example_list": {"examples": [example]}}
    specs = {key: {"name": "m", "signature_name": key} for key in ("classify", "regress")}
    classes = server.predictions.Classify(
        classification_pb2.ClassificationRequest(model_spec=specs["classify"], input=given)
    ).result
    values = server.predictions.Regress(
        regression_pb2.RegressionRequest(model_spec=specs["regress"], input=given)
    ).result
    pairs = [(item.label, item.score) for item in classes.classifications[0].classes]
    assert pairs == [("up", 2), ("down", -2)]
    assert values.regressions[0].value == 3
    tasks = [{"model_spec": v, "method_name": f"tensorflow/serving/{k}"} for k, v in specs.items()]
    both = server.predictions.MultiInference(
        inference_pb2.MultiInferenceRequest(tasks=tasks, input=given)
    ).results
    assert (both[0].classification_result, both[1].regression_result) == (classes, values)


def test_metadata_are_the_saved_signatures(serve, toolbox):
    server = serve(toolbox)
    saved = saved_model_pb2.SavedModel.FromString((toolbox / "saved_model.pb").read_bytes())
    del saved.meta_graphs[0].signature_def["__saved_model_init_op"]
    expected = get_model_metadata_pb2.SignatureDefMap(
        signature_def=saved.meta_graphs[0].signature_def
    )
    request = get_model_metadata_pb2.GetModelMetadataRequest(
        model_spec={"name": "m"}, metadata_field=["signature_def"]
    )
    actual = get_model_metadata_pb2.SignatureDefMap()
    assert server.predictions.GetModelMetadata(request).metadata["signature_def"].Unpack(actual)
    assert actual == expected
    assert server.ask("m/metadata")[1]["metadata"]["signature_def"] == json_format.MessageToDict(
        expected, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


def test_warming_up_leaves_state_alone(serve, tmp_path):
    root = tf.Module()
    root.total = tf.Variable(0.0)
    add = tf.function(lambda x: {"y": root.total.assign_add(x + 1)}, [tf.TensorSpec([], name="x")])
    tf.saved_model.save(root, str(tmp_path / "m"), add)
    server = serve(tmp_path / "m", "--enable_batching")
    assert [server.predict({"x": 1.0})["y"] for _ in range(3)] == [2, 4, 6]


def test_a_frozen_graph_is_served(serve, tmp_path):
    digits = ROOT / "examples/digits"
    subprocess.run([COMMAND, "freeze", digits / "model", "-o", tmp_path / "m.pb"], check=True)
    scores = serve(tmp_path / "m.pb").predict({"image": np.load(digits / "in0.npy")})["scores"]
    np.testing.assert_allclose(scores, np.load(digits / "out0.npy"), rtol=1e-4, atol=1e-5)


def test_the_page_shows_names_as_text_and_commands_that_work(serve, toolbox):
    server = serve(toolbox, "--model_name=<b>it's/a:name")
    _, headers, page = fetch(server.origin)
    assert b"<b>" not in page
    assert "Access-Control-Allow-Origin" not in headers
    commands = [html.unescape(text) for text in re.findall("<pre>(.*?)</pre>", page.decode())]
    command = next(text for text in commands if "serving_default" in text)
    reply = subprocess.check_output(f"{command} --silent --noproxy '*'", shell=True)
    assert json.loads(reply) == {"outputs": [2]}


def test_cors_is_on_request(serve, toolbox):
    url = serve(toolbox, "--rest_api_enable_cors_support").origin + "/v1/models/m:predict"
    status, headers, _ = fetch(url, headers={"Origin": "https://example.org"}, method="OPTIONS")
    assert (status, headers["Access-Control-Allow-Origin"]) == (200, "*")
    assert fetch(url, method="OPTIONS")[0] == 400
