"""cuDNN's recurrent networks. TensorFlow needs a GPU for them, so Keras's layers answer."""

from __future__ import annotations

from typing import Any

import keras
import numpy as np

from op_cases.recorder import Cases, single_op

UNITS, INPUTS, STEPS, BATCH = 3, 2, 4, 2
# For each of cuDNN's gates, its place among Keras's.
GATES = {"lstm": [0, 1, 2, 3], "gru": [1, 0, 2], "rnn_tanh": [0], "rnn_relu": [0]}


class Cell:
    """One direction of one layer."""

    def __init__(self, c: Cases, mode: str, inputs: int) -> None:
        self.mode = mode
        self.weights = [c.random((UNITS, size)) for size in (inputs, UNITS) for _ in GATES[mode]]
        self.biases = [c.random(UNITS) for _ in self.weights]

    def for_keras(self, parts: list[np.ndarray]) -> list[np.ndarray]:
        """Joins the gates, for the input and for the hidden state."""
        count = len(GATES[self.mode])
        halves = parts[:count], parts[count:]
        return [np.concatenate([half[i] for i in GATES[self.mode]]).T for half in halves]

    def run(self, sequence: np.ndarray, states: list[np.ndarray]) -> list[np.ndarray]:
        """The outputs for one sequence, and then the last states."""
        options: dict[str, Any] = {"return_sequences": True, "return_state": True}
        if self.mode.startswith("rnn_"):
            layer = keras.layers.SimpleRNN(UNITS, self.mode.removeprefix("rnn_"), **options)
        else:
            layer = getattr(keras.layers, self.mode.upper())(UNITS, **options)
        layer.build(sequence[None].shape)
        biases = np.stack(self.for_keras(self.biases))
        layer.set_weights(
            [*self.for_keras(self.weights), biases if self.mode == "gru" else biases.sum(0)]
        )
        start = [keras.ops.convert_to_tensor(state[None]) for state in states]
        return [result.numpy()[0] for result in layer(sequence[None], initial_state=start)]


def make_cells(c: Cases, mode: str, layers: int, directions: int) -> list[Cell]:
    sizes = [INPUTS] + [directions * UNITS] * (layers - 1)
    return [Cell(c, mode, size) for size in sizes for _ in range(directions)]


def canonical(cells: list[Cell]) -> tuple[list[np.ndarray], list[np.ndarray], np.ndarray]:
    weights = [matrix for cell in cells for matrix in cell.weights]
    biases = [bias for cell in cells for bias in cell.biases]
    return weights, biases, np.concatenate([part.ravel() for part in weights + biases])


def answer(
    cells: list[Cell], directions: int, x: np.ndarray, states: list[np.ndarray], lengths: list[int]
) -> list[np.ndarray]:
    """All tensors are time-major."""
    output = np.zeros((STEPS, BATCH, directions * UNITS), "float32")
    states = [state.copy() for state in states]
    for item, length in enumerate(lengths):
        sequence = x[:length, item]
        for first in range(0, len(cells), directions):
            halves = []
            for i, way in zip(range(first, first + directions), (1, -1), strict=False):
                half, *last = cells[i].run(sequence[::way], [state[i, item] for state in states])
                halves.append(half[::way])
                for state, value in zip(states, last, strict=True):
                    state[i, item] = value
            sequence = np.concatenate(halves, axis=1)
        output[:length, item] = sequence
    return [output, *states]


def network(
    c: Cases, op: str, mode: str, layers: int, directions: int, time_major: bool = True
) -> None:
    cells = make_cells(c, mode, layers, directions)
    x = c.random((STEPS, BATCH, INPUTS))
    states = [c.random((len(cells), BATCH, UNITS)) for _ in range(2 if mode == "lstm" else 1)]
    lengths = [2, STEPS] if op == "CudnnRNNV3" else [STEPS] * BATCH
    results = answer(cells, directions, x, states, lengths)
    if not time_major:
        x, states, results = (
            x.swapaxes(0, 1),
            [s.swapaxes(0, 1) for s in states],
            [r.swapaxes(0, 1) for r in results],
        )
    keywords = {
        "input": x,
        "input_h": states[0],
        "input_c": states[1] if mode == "lstm" else np.float32(0),
        "params": canonical(cells)[2],
        "rnn_mode": mode,
        "direction": "bidirectional" if directions == 2 else "unidirectional",
    }
    if op == "CudnnRNNV3":
        keywords |= {"sequence_lengths": lengths, "time_major": time_major}
    program = single_op(op, keywords)
    program.fetches = program.fetches[: len(results)]
    c.store(program, results)


def parameters(c: Cases) -> None:
    weights, biases, vector = canonical(make_cells(c, "gru", 2, 2))
    sizes = {
        "num_layers": 2,
        "num_units": UNITS,
        "input_size": INPUTS,
        "rnn_mode": "gru",
        "direction": "bidirectional",
    }
    c.store(
        single_op("CudnnRNNParamsSize", sizes | {"T": "float32", "S": "int32"}),
        [np.int32([vector.size])],
    )
    for version, names in (
        ("", ["num_params"]),
        ("V2", ["num_params_weights", "num_params_biases"]),
    ):
        split = sizes | {"params": vector} | dict.fromkeys(names, len(weights))
        c.store(single_op("CudnnRNNParamsToCanonical" + version, split), weights + biases)
        join = sizes | {"weights": weights, "biases": biases}
        c.store(single_op("CudnnRNNCanonicalToParams" + version, join), [vector])


def cases(c: Cases) -> None:
    for mode in GATES:
        network(c, "CudnnRNN", mode, 1, 1)
        network(c, "CudnnRNNV3", mode, 2, 2, time_major=mode in ("gru", "rnn_tanh"))
    network(c, "CudnnRNNV2", "lstm", 3, 1)
    network(c, "CudnnRNNV3", "gru", 1, 1, time_major=False)
    parameters(c)
