"""Compare floe's passes with TensorFlow. Needs TensorFlow.

Three passes are run beside TensorFlow's own, on the same graphs. Then TensorFlow runs random
modules before and after floe has worked on them: its executor is stricter than floe's about
frames, dead tensors and functions. The property test leaves such modules in FLOE_KEEP_MODULES.
From a folder of cases, what `floe opt` writes must give each case's outputs in TensorFlow.
"""

from __future__ import annotations

import argparse
import contextlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import cases
import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
mlir = tf.mlir.experimental
raw = tf.raw_ops

READONLY = "readonly-references-to-resources"
INITIALIZE = "initialize-variables-in-session-init"
OUTPUTS = ["y0:0", "y1:0", "y2:0", "y3:0"]
# Each ends in the name of what it writes.
TREATMENTS = [
    "freeze -o frozen.pb",
    "freeze -o frozen",
    "freeze --keep-variables -o with_variables",
    "opt --passes constant-fold -o folded",
    "opt --passes inline,prune,references-to-resources -o inlined",
    f"opt --passes {INITIALIZE},inline,simplify-arguments,fold-branches,fold-shapes,"
    "remove-identities,merge-duplicates,constant-fold -o optimized",
]


EVERY_PASS = (
    "inline,pin-defaults,prune,references-to-resources,freeze-variables,remove-identities,"
    "simplify-arguments,constant-fold,fold-branches,fold-shapes,simplify-algebra,prune,"
    "fold-padding,fold-scales,merge-duplicates,ungroup-convolutions"
)


# Python's loader takes neither a graph without a saver nor the version "0.12.head".
UNLOADABLE = {"partitions_without_a_saver", "serving_session_bundle_v1"}


class Floe:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary = binary.resolve()
        self.folder = folder

    def run(self, *arguments: str | Path) -> Path:
        """Returns the last argument's file, or raises ValueError with floe's message."""
        command = [self.binary, arguments[0], "--force", *arguments[1:]]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ValueError(done.stderr.strip())
        return self.folder / arguments[-1]

    def apply(self, graph: Any, name: str) -> Any:
        (self.folder / "in.pb").write_bytes(graph.SerializeToString())
        path = self.run("opt", "in.pb", "--passes", name, "-o", "out.pb")
        return v1.GraphDef.FromString(path.read_bytes())


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise ValueError(f"{what} is {found!r}, not {wanted!r}")


def graph_of(build: Callable[[], object]) -> Any:
    with tf.Graph().as_default() as graph:
        build()
    return graph.as_graph_def()


# Reference variables.


def reference_function(variables: list[dict[str, Any]]) -> str:
    """In the `tf` dialect. Each variable has its attributes, and perhaps a reader."""
    lines = []
    for i, variable in enumerate(variables):
        spelled = {key: str(value).replace("'", '"') for key, value in variable.items()}
        own = f", _class = {spelled['own']}" if "own" in variable else ""
        readers = f"_class = {spelled['readers']}" if "readers" in variable else ""
        lines.append(
            f'%v{i} = "tf.VariableV2"() {{container = "box", shape = #tf_type.shape<2>, '
            f'shared_name = "{variable.get("shared", "")}"{own}}} : () -> tensor<2x!tf_type.f32ref>'
        )
        if op := variable.get("op", "Identity"):
            types = "(tensor<2x!tf_type.f32ref>) -> tensor<2xf32>"
            lines.append(f'%r{i} = "tf.{op}"(%v{i}) {{{readers}}} : {types}')
    return "func.func @main() {\n" + "\n".join(lines) + "\nfunc.return\n}"


def reference_graph(variables: list[dict[str, Any]]) -> Any:
    graph = v1.GraphDef()
    for i, variable in enumerate(variables):
        node = graph.node.add(name=f"v{i}", op="VariableV2")
        node.attr["dtype"].type = tf.float32.as_datatype_enum
        node.attr["shape"].shape.dim.add(size=2)
        node.attr["container"].s = b"box"
        node.attr["shared_name"].s = variable.get("shared", "").encode()
        owners = {"own": node}
        if op := variable.get("op", "Identity"):
            owners["readers"] = graph.node.add(name=f"r{i}", op=op, input=[node.name])
            owners["readers"].attr["T"].type = tf.float32.as_datatype_enum
        for key in owners.keys() & variable.keys():
            owners[key].attr["_class"].list.s.extend(name.encode() for name in variable[key])
    return graph


REFERENCES: dict[str, list[dict[str, Any]]] = {
    "shared name": [{"shared": "w", "own": ["loc:@other"]}],
    "own location": [{"own": ["note", "loc:@w"], "readers": ["loc:@other"]}],
    "reader's location": [{"readers": ["loc:@w"]}],
    "unused": [{"op": None}],
    "other user": [{"shared": "w", "op": "Neg"}],
    "no name": [{}],
    "no location": [{"own": ["note"]}],
    "two locations": [{"own": ["loc:@a", "loc:@b"]}],
    "moving average": [{"readers": ["loc:@v0"]}, {"own": ["loc:@v0"]}],
}


def check_references(floe: Floe, name: str) -> None:
    """Both give the same handles or both refuse, but that floe keeps two variables apart."""
    theirs: list[str] | None
    ours: list[str] | None
    try:
        text = mlir.run_pass_pipeline(
            reference_function(REFERENCES[name]), f"func.func(tf-{READONLY})"
        )
        theirs = re.findall(r'VarHandleOp.*container = "box", shared_name = "(\w+)"', text)
    except tf.errors.OpError:
        theirs = None
    try:
        graph = floe.apply(reference_graph(REFERENCES[name]), READONLY)
        handles = [node.attr for node in graph.node if node.attr["container"].s == b"box"]
        ours = [attrs["shared_name"].s.decode() for attrs in handles]
        expect(
            [node.op for node in graph.node], ["VarHandleOp", "ReadVariableOp"] * len(ours), "it"
        )
    except ValueError as error:
        expect("'v0'" in str(error), True, f"whether {error} names the variable")
        ours = None
    is_apart = name == "moving average"
    expect((theirs, ours), (["v0", "v0"], ["v0", "v1"]) if is_apart else (ours, theirs), "the pair")


# The session initializer.


def save_variables(path: Path, has_initializer: bool) -> None:
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [2], name="x")
        weight = v1.Variable([2.0, 3.0], name="weight", use_resource=True)
        calls = v1.Variable([5.0, 7.0], name="calls", use_resource=True)
        y = x * weight + calls.assign_add(x)
        main = tf.group(calls.assign_add([100.0, 100.0])) if has_initializer else None
        session.run(v1.global_variables_initializer())
        builder = v1.saved_model.Builder(str(path))
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": y})
        builder.add_meta_graph_and_variables(
            session, ["serve"], {"serving_default": signature}, main_op=main
        )
        builder.save()


def serve(path: Path, feeds: list[dict[str, Any]], outputs: list[str] | None = None) -> list[Any]:
    """What each call gives, in one session."""
    config = v1.ConfigProto(operation_timeout_in_ms=20000)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        if path.suffix == ".pb":
            tf.import_graph_def(v1.GraphDef.FromString(path.read_bytes()), name="")
        else:
            meta = v1.saved_model.load(session, ["serve"], str(path))
            outputs = outputs or [meta.signature_def["serving_default"].outputs["y"].name]
        return [session.run(outputs, feed) for feed in feeds]


def check_initializer(floe: Floe, has_initializer: bool) -> None:
    """Both assign each variable once. floe's result behaves as the source, with no checkpoint."""
    source = floe.folder / f"variables_{has_initializer}"
    save_variables(source, has_initializer)
    text = mlir.convert_saved_model_v1(str(source), "", "serve", False, True, True, False)
    theirs = sorted(re.findall(r"dense<\[(\d.*?)\]> : tensor<2xf32>", text))
    ours = floe.run("opt", source, "--passes", INITIALIZE, "--graph-only", "-o", "moved.mlir")
    values = re.findall(r'/value"\).*dense<\[(.*?)\]>', ours.read_text())
    restored = [[float(number) for number in value.split(",")] for value in sorted(values)]
    expect(restored, [[2, 3], [5, 7]], "what floe assigns")
    # TensorFlow assigns what the initializer left, and then runs that again.
    loaded = [[105, 107], [2, 3]] if has_initializer else restored
    expect([[float(n) for n in value.split(",")] for value in theirs], loaded, "TensorFlow's")
    made = "SessionInitializerFunction"
    expect(made in ours.read_text(), made in text, "whether an initializer is made")
    feeds = [{"x:0": [1, 2]}] * 3
    for command in (["opt", "--passes", INITIALIZE], ["freeze", "--keep-variables"]):
        result = floe.run(*command, source, "-o", "moved")
        np.testing.assert_array_equal(serve(result, feeds), serve(source, feeds))


# Constant folding.

FOLDS: dict[str, Callable[[], Any]] = {
    "arithmetic": lambda: tf.exp(tf.constant([1.0, 2.0])) * 3,
    "several results": lambda: raw.Unique(x=[3, 1, 3]).idx,
    "strings": lambda: raw.StringJoin(inputs=["a", "b"]),
    "seeded random": lambda: raw.RandomUniform(shape=[2], dtype=tf.float32, seed=1, seed2=2),
    "stateless random": lambda: raw.StatelessRandomUniform(shape=[2], seed=[1, 2]),
    "variant": lambda: raw.TensorListFromTensor(tensor=[1.0], element_shape=-1),
    "failure": lambda: raw.FloorDiv(x=1, y=0),
    "growth": lambda: raw.Range(start=0, limit=1 << 24, delta=1),
}


# The ops that only one of the two leaves.
ONLY_ONE_LEAVES = {"stateless random": {"StatelessRandomUniform"}, "growth": {"Range"}}


def check_fold(floe: Floe, name: str) -> None:
    """Both fold the op or both leave it, and floe's value is the one that TensorFlow computes."""
    function = tf.function(FOLDS[name], autograph=False).get_concrete_function()
    text = mlir.convert_function(function, "tf-standard-pipeline,canonicalize")
    graph = graph_of(lambda: tf.identity(FOLDS[name](), name="y"))
    folded = floe.apply(graph, "constant-fold")
    ours = {node.op for node in folded.node} - {"Const", "Identity"}
    theirs = set(re.findall(r'"tf\.(\w+)"', text)) - {"Const", "Identity"}
    expect(ours ^ theirs, ONLY_ONE_LEAVES.get(name, set()), "what only one leaves")
    if not ours:
        value = tf.make_ndarray(folded.node[-1].attr["value"].tensor)
        if value.dtype == np.float32:
            np.testing.assert_allclose(value, function(), rtol=1e-6)
        else:
            np.testing.assert_array_equal(value, function())


def generic_functions() -> Any:
    """TensorFlow runs generic functions, but its Python fails to make its own objects for them."""
    return mock.patch("tensorflow.python.framework.function.from_library", return_value=[])


def check_random(floe: Floe, module: Path) -> None:
    random = np.random.default_rng(0)
    feeds = []
    for call, batch in enumerate([2, 1, 3, 2]):
        shapes = {"image": [batch, 4, 4, 2], "matrix": [batch, 4], "scalar": [], "vector": [4]}
        feed = {f"{name}:0": random.uniform(-1, 1, shape) for name, shape in shapes.items()}
        feeds.append(feed | {"count:0": call, "flag:0": call % 2, "valid:0": True})
    source = floe.run("opt", module.resolve(), "-o", "source")
    try:
        with generic_functions():
            wanted = serve(source, feeds, OUTPUTS)
    except tf.errors.OpError as error:
        # Its shape inference fails on some generic functions, and its remapper on some norms.
        if not re.search("invalid input index|Fusion is not implemented", error.message):
            raise
        print(f"{module.name}: TensorFlow cannot run the source", flush=True)
        return
    for treatment in TREATMENTS:
        command, *flags = treatment.split()
        try:
            result = floe.run(command, "source", *flags)
            with generic_functions() if command == "opt" else contextlib.nullcontext():
                found = serve(result, feeds, OUTPUTS)
            for before, after in zip(wanted, found, strict=True):
                for a, b in zip(before, after, strict=True):
                    np.testing.assert_allclose(b, a, rtol=1e-3, atol=1e-3)
        except (ValueError, AssertionError, tf.errors.OpError) as error:
            if not (treatment.endswith(".pb") and "from call to call" in str(error)):
                raise ValueError(f"{treatment}: {error}") from error


def check_case(floe: Floe, case: cases.Case, passes: str, selects: bool) -> None:
    is_bare = case.spec["kind"] == "graph_def"
    flags = case.selection_flags()
    for flag in ["--signature"] if selects else ["--signature", "--inputs", "--outputs"]:
        if flag in flags:
            del flags[flags.index(flag) : flags.index(flag) + 2]
    if is_bare:
        flags.append("--graph-only")
    name = "case.pb" if is_bare else "case"
    path = floe.run("opt", case.model, *flags, "--passes", passes, "-o", name)
    feeds, fetches = ({key: key for key in case.spec[side]} for side in ("inputs", "outputs"))
    config = v1.ConfigProto(allow_soft_placement=True)
    with generic_functions(), tf.Graph().as_default(), v1.Session(config=config) as session:
        if is_bare:
            tf.import_graph_def(cases.read_graph_def(path), name="")
        else:
            meta = v1.saved_model.load(session, case.spec.get("tags", ["serve"]), str(path))
        if case.is_saved_model:
            signature = meta.signature_def[case.spec["signature"]]
            feeds = {key: info.name for key, info in signature.inputs.items()}
            fetches = {key: info.name for key, info in signature.outputs.items()}
        case.assert_outputs(cases.session_runner(session, feeds, fetches)(case.arrays("inputs")))


def checks(floe: Floe, paths: list[Path]) -> Iterator[tuple[str, Callable[[], None]]]:
    for name in REFERENCES:
        yield f"{READONLY}, {name}", partial(check_references, floe, name)
    yield f"{INITIALIZE}, none", partial(check_initializer, floe, False)
    yield f"{INITIALIZE}, one", partial(check_initializer, floe, True)
    for name in FOLDS:
        yield f"constant-fold, {name}", partial(check_fold, floe, name)
    for module in filter(Path.is_file, paths):
        yield module.name, partial(check_random, floe, module)
    for case in cases.find(list(filter(Path.is_dir, paths))):
        if case.name in UNLOADABLE:
            continue
        for passes in ("constant-fold", INITIALIZE, EVERY_PASS):
            for selects in (True,) if passes == EVERY_PASS else (False, True):
                yield (
                    f"{case.name}, {passes[:20]}, {selects=}",
                    partial(check_case, floe, case, passes, selects),
                )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("floe", type=Path, help="the floe binary")
    parser.add_argument("paths", type=Path, nargs="*", help="random modules, folders of cases")
    arguments = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        planned = list(checks(Floe(arguments.floe, Path(folder)), arguments.paths))
        for name, check in planned:
            try:
                check()
            except (ValueError, KeyError, AssertionError, tf.errors.OpError) as error:
                print(f"{name}: {str(error)[:600]}", flush=True)
                failures += 1
    print(f"{len(planned) - failures} of {len(planned)} pass")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
