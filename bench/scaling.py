#!/usr/bin/env python3
"""See that floe's time and memory grow no faster than its input. Needs GNU time, and no TensorFlow.

Each shape of graph is made in two sizes, one ten times the other, and given to each command. The
larger may take 12 times the time and the memory of the smaller.
"""

from __future__ import annotations

import argparse
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

MOST_GROWTH = 12
# Below this many seconds, a ratio tells more about the caches than about floe.
NOISE = 0.25
PATIENCE = 20
FLOAT, BOOL, RESOURCE = 1, 10, 20

Graph = Iterator[bytes]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, value: bytes | str | int) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def attrs(**values: bytes) -> bytes:
    return b"".join(field(5, field(1, key) + field(2, value)) for key, value in values.items())


def dtype(kind: int) -> bytes:
    return field(6, kind)


def dtypes(kinds: list[int]) -> bytes:
    return field(1, field(6, bytes(kinds)))


def callee(name: str) -> bytes:
    return field(10, field(1, name))


def tensor(kind: int, data: bytes) -> bytes:
    return attrs(dtype=dtype(kind), value=field(8, field(1, kind) + field(2, b"") + field(4, data)))


OF_FLOATS = attrs(T=dtype(FLOAT))
SCALAR = attrs(dtype=dtype(FLOAT), shape=field(7, b""))
ONE = tensor(FLOAT, struct.pack("<f", 1))
TRUE = tensor(BOOL, b"\1")


def node(name: str, op: str, inputs: list[str], rest: bytes = OF_FLOATS, tag: int = 1) -> bytes:
    """A NodeDef as a field of a GraphDef or, with tag 3, of a FunctionDef."""
    edges = b"".join(field(3, source) for source in inputs)
    return field(tag, field(1, name) + field(2, op) + edges + rest)


def function(
    name: str, arguments: list[int], body: list[bytes], results: list[tuple[int, str]]
) -> bytes:
    """A library of one function, whose arguments are a0, a1 and so on."""
    signature = [field(2, field(1, f"a{i}") + field(3, kind)) for i, kind in enumerate(arguments)]
    returns = []
    for i, (kind, source) in enumerate(results):
        signature.append(field(3, field(1, f"r{i}") + field(3, kind)))
        returns.append(field(4, field(1, f"r{i}") + field(2, source)))
    header = field(1, field(1, name) + b"".join(signature))
    return field(2, field(1, header + b"".join(body + returns)))


def total(terms: list[str]) -> bytes:
    return node("y", "AddN", terms, OF_FLOATS + attrs(N=field(3, len(terms))))


def chain(size: int) -> Graph:
    yield node("n0", "Const", [], ONE)
    for i in range(1, size):
        yield node(f"n{i}", "Neg", [f"n{i - 1}"])
    yield total(["x", f"n{size - 1}"])


def operands(size: int) -> Graph:
    for i in range(size):
        yield node(f"c{i}", "Const", [], tensor(FLOAT, struct.pack("<f", i)))
    yield total([f"c{i}" for i in range(size)])


def users(size: int) -> Graph:
    yield node("c", "Const", [], ONE)
    for i in range(size):
        yield node(f"n{i}", "Neg", ["c"]) if i % 2 else node(f"n{i}", "Mul", ["x", "c"])
    yield total([f"n{i}" for i in range(size)])


def control_chain(size: int) -> Graph:
    yield node("n0", "NoOp", ["^x"], b"")
    for i in range(1, size):
        yield node(f"n{i}", "NoOp", [f"^n{i - 1}"], b"")
    yield total(["x", "x"])
    yield node("z", "Identity", ["y", f"^n{size - 1}"])


def waiting_chain(size: int) -> Graph:
    """Each foldable node waits for a check of its own."""
    yield node("n0", "Const", [], ONE)
    for i in range(1, size):
        yield node(f"check{i}", "CheckNumerics", ["x"], OF_FLOATS + attrs(message=field(2, "x")))
        yield node(f"n{i}", "Neg", [f"n{i - 1}", f"^check{i}"])
    yield total(["x", f"n{size - 1}"])


def identities(size: int) -> Graph:
    """Each has a reader of its own."""
    yield node("n0", "Neg", ["x"])
    for i in range(1, size):
        yield node(f"n{i}", "Identity", [f"n{i - 1}"])
    yield total([f"n{i}" for i in range(size)])


def switches(size: int) -> Graph:
    yield node("p", "Const", [], TRUE)
    yield node("m0", "Neg", ["x"])
    for i in range(1, size):
        yield node(f"s{i}", "Switch", [f"m{i - 1}", "p"])
        yield node(f"f{i}", "Abs", [f"s{i}"])
        yield node(f"t{i}", "Tanh", [f"s{i}:1"])
        yield node(f"m{i}", "Merge", [f"f{i}", f"t{i}"], OF_FLOATS + attrs(N=field(3, 2)))
    yield total(["x", f"m{size - 1}"])


def one_branch(size: int) -> Graph:
    """Many Switch nodes lead into one dead branch, and into one Merge."""
    yield node("p", "Const", [], TRUE)
    for i in range(size):
        yield node(f"s{i}", "Switch", ["x", "p"])
    sides = [*(f"s{i}" for i in range(size)), "s0:1"]
    yield node("m", "Merge", sides, OF_FLOATS + attrs(N=field(3, len(sides))))
    yield total(["x", "m"])


def calls(size: int) -> Graph:
    """Calls nest 100 deep, and all functions name their nodes alike."""
    yield function("f0", [FLOAT], [node("n", "Tanh", ["a0"], tag=3)], [(FLOAT, "n:y:0")])
    for i in range(1, 100):
        body = [node("n", "Tanh", ["a0"], tag=3), node("call", f"f{i - 1}", ["n:y:0"], b"", 3)]
        yield function(f"f{i}", [FLOAT], body, [(FLOAT, "call:r0:0")])
    yield node("n0", "Neg", ["x"])
    for i in range(1, size // 100):
        yield node(f"n{i}", "f99", [f"n{i - 1}"], b"")
    yield total(["x", f"n{size // 100 - 1}"])


def variables(size: int) -> Graph:
    """Each is set by the customary initializer of a bare graph."""
    yield node("c", "Const", [], ONE)
    of_floats = attrs(dtype=dtype(FLOAT))
    for i in range(size):
        yield node(f"v{i}", "VarHandleOp", [], SCALAR + attrs(shared_name=field(2, f"v{i}")))
        yield node(f"set{i}", "AssignVariableOp", [f"v{i}", "c"], of_floats)
        yield node(f"read{i}", "ReadVariableOp", [f"v{i}"], of_floats)
    yield node("init_all_tables", "NoOp", [f"^set{i}" for i in range(size)], b"")
    yield total([f"read{i}" for i in range(size)])


def loop_arguments(size: int) -> Graph:
    """A While passes on `size` handles, and rotates as many numbers."""
    yield from variables(1)
    kinds = [FLOAT] * size + [RESOURCE] * size
    limit = node("limit", "Const", [], ONE, 3)
    less = node("less", "Less", ["a0", "limit:output:0"], tag=3)
    yield function("more", kinds, [limit, less], [(BOOL, "less:z:0")])
    body = [node("next", "Exp", [f"a{size - 1}"], tag=3)]
    results = ["next:y:0", *(f"a{i - (i < size)}" for i in range(1, 2 * size))]
    yield function("step", kinds, body, list(zip(kinds, results, strict=True)))
    rest = attrs(T=dtypes(kinds), cond=callee("more"), body=callee("step"))
    yield node("loop", "While", ["x"] * size + ["v0"] * size, rest)
    yield node("z", "AddV2", ["y", f"loop:{size - 1}"])


def branches(size: int) -> Graph:
    """All If nodes share their two functions."""
    for op in ("Tanh", "Abs"):
        yield function(f"do{op}", [FLOAT], [node("n", op, ["a0"], tag=3)], [(FLOAT, "n:y:0")])
    yield node("c", "Const", [], ONE)
    yield node("n0", "Neg", ["x"])
    rest = attrs(Tcond=dtype(FLOAT), Tin=dtypes([FLOAT]), Tout=dtypes([FLOAT]))
    rest += attrs(then_branch=callee("doTanh"), else_branch=callee("doAbs"))
    for i in range(1, size):
        yield node(f"n{i}", "If", ["c" if i % 2 else "x", f"n{i - 1}"], rest)
    yield total(["x", f"n{size - 1}"])


# The larger size, and the output.
SHAPES: dict[Callable[[int], Graph], tuple[int, str]] = {
    chain: (1_000_000, "y"),
    operands: (100_000, "y"),
    users: (100_000, "y"),
    control_chain: (100_000, "z"),
    waiting_chain: (100_000, "y"),
    identities: (100_000, "y"),
    switches: (30_000, "y"),
    one_branch: (30_000, "y"),
    calls: (100_000, "y"),
    variables: (30_000, "y"),
    loop_arguments: (30_000, "z"),
    branches: (30_000, "y"),
}


def measure(command: list[str], repeats: int) -> tuple[float, float]:
    """The best time in seconds, and the peak memory in MB."""
    results = []
    for _ in range(repeats):
        start = time.perf_counter()
        timed = ["time", "-f", "%M", "timeout", str(PATIENCE), *command]
        done = subprocess.run(timed, capture_output=True, text=True, check=False)
        if done.returncode:
            raise ValueError(done.stderr.strip().splitlines()[0])
        results.append((time.perf_counter() - start, int(done.stderr.split()[-1]) / 1000))
    return min(results)


def commands(floe: str, model: Path, output: str, forms: list[str]) -> dict[str, list[str]]:
    found = {}
    for form in forms:
        source = model.with_suffix(form)
        if source != model:
            subprocess.run([floe, "opt", model, "-o", source], check=True, capture_output=True)
        target = ["-o", str(model.with_name(f"out{form}")), "--force"]
        found[f"opt {form}"] = [floe, "opt", str(source), "--passes", "constant-fold", *target]
    chosen = [str(model), "--inputs", "x", "--outputs", output]
    found["freeze"] = [floe, "freeze", *chosen, "-o", str(model.with_name("out.pb")), "--force"]
    found["run"] = [floe, "run", *chosen, "--feed", "x=0.5"]
    return found


def scales(floe: str, shape: Callable[[int], Graph], folder: Path, repeats: int) -> bool:
    size, output = SHAPES[shape]
    forms = [".pb", ".pbtxt", ".mlir"] if shape is chain else [".pb"]
    pair = []
    for count in (size // 10, size):
        model = folder / f"{shape.__name__}_{count}.pb"
        start = field(4, field(1, 1000)) + node("x", "Placeholder", [], SCALAR)
        model.write_bytes(start + b"".join(shape(count)))
        pair.append(commands(floe, model, output, forms))
    all_hold = True
    for name in pair[0]:
        try:
            (small, light), (large, heavy) = (measure(each[name], repeats) for each in pair)
            holds = large <= max(NOISE, MOST_GROWTH * small) and heavy <= MOST_GROWTH * light
            figures = f"{small:6.3f} s {large:6.3f} s {large / small:5.1f}x"
            figures += f" {light:5.0f} MB {heavy:5.0f} MB {heavy / light:5.1f}x"
        except ValueError as error:
            holds, figures = False, str(error)
        print(f"{shape.__name__:15}{size:8} {name:11}{figures}{'' if holds else '  FAILS'}")
        all_hold &= holds
    return all_hold


def main() -> int:
    names = {shape.__name__: shape for shape in SHAPES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("floe", help="the floe binary")
    parser.add_argument("shapes", nargs="*", help=f"some of: {', '.join(names)}")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the best of")
    parser.add_argument("--keep", type=Path, help="a folder to leave the graphs in")
    arguments = parser.parse_args()
    if unknown := set(arguments.shapes) - set(names):
        parser.error(f"there is no shape {min(unknown)!r}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        chosen = [names[name] for name in arguments.shapes or names]
        results = [scales(arguments.floe, shape, folder, arguments.repeats) for shape in chosen]
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
