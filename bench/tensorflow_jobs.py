#!/usr/bin/env python3
"""TensorFlow doing one of floe's jobs on a SavedModel case, as a process for race.py to measure.

tensorflow_jobs.py freeze CASE_DIR OUT.pb    freeze, run Grappler, write
tensorflow_jobs.py first  CASE_DIR           load, and run once
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cases
import tensorflow as tf
from cases import Case
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.grappler import tf_optimizer

tf1 = tf.compat.v1


def frozen_graph(case: Case) -> tuple[Any, list[str]]:
    if not case.has("ref_variables"):
        loaded = tf.saved_model.load(str(case.model))
        frozen = convert_variables_to_constants_v2(loaded.signatures[case.spec["signature"]])
        return frozen.graph.as_graph_def(), [t.op.name for t in frozen.inputs + frozen.outputs]
    with tf1.Graph().as_default(), tf1.Session() as session:
        meta = tf1.saved_model.load(session, case.spec["tags"], str(case.model))
        signature = meta.signature_def[case.spec["signature"]]
        keep = [
            t.name.split(":")[0] for t in (*signature.inputs.values(), *signature.outputs.values())
        ]
        return tf1.graph_util.convert_variables_to_constants(session, meta.graph_def, keep), keep


def freeze(case: Case, out: str) -> None:
    graph, keep = frozen_graph(case)
    meta = tf1.MetaGraphDef(graph_def=graph)
    meta.collection_def["train_op"].node_list.value.extend(keep)
    config = tf1.ConfigProto()
    # The passes whose output is portable: the remapper emits ops that only TensorFlow knows.
    config.graph_options.rewrite_options.optimizers.extend(
        ["function", "constfold", "arithmetic", "dependency"] * 2
    )
    optimized = tf_optimizer.OptimizeGraph(config, meta)
    Path(out).write_bytes(optimized.SerializeToString())


def first(case: Case) -> None:
    with cases.tf_saved_model(case.model, case.spec["tags"], case.spec["signature"]) as run:
        run(case.arrays("inputs"))


if __name__ == "__main__":
    jobs: dict[str, Callable[..., None]] = {"freeze": freeze, "first": first}
    if len(sys.argv) < 3 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    jobs[sys.argv[1]](cases.find([Path(sys.argv[2])])[0], *sys.argv[3:])
