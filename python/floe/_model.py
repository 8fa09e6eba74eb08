"""Loading and running models."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from floe import _native
from floe._arrays import OBJECT, Array, Spec
from floe._call import Call
from floe._options import CompileOptions, Names, Path, encode, encode_names, encode_text
from floe._origin import Package
from floe._runtime import with_runtime

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from floe._native import Session, Settings

# How many calls with outputs of their own a signature keeps at hand. The library keeps more.
KEPT_CALLS = 16


class Cost(NamedTuple):
    """What one node takes in an average run. An op that starts with "_Floe" is a fusion."""

    op: str
    node: str
    shapes: str
    seconds: float
    calls: float
    flops: float


def _describe(specs: Mapping[str, Spec], optional: frozenset[str] = frozenset()) -> str:
    """Such as "image: float32[?,12,8,1], mask: bool[?] = default"."""
    parts = []
    for key, (_, dtype, shape) in specs.items():
        sizes = ["*"] if shape is None else ["?" if size is None else str(size) for size in shape]
        name = key if key.isprintable() else repr(key)
        default = " = default" if key in optional else ""
        parts.append(
            f"{name}: {'string' if dtype == OBJECT else dtype}[{','.join(sizes)}]{default}"
        )
    return ", ".join(parts)


class Signature:
    """One way to call a loaded model. It is compiled when it is first used.

    All signatures of a model share its variables, tables and weights. Any number of threads may run
    them at once, and they work on after a fork.
    """

    def __init__(self, session: Session, key: str | None) -> None:
        self._session = session
        self._key = None if key is None else encode_text(key)
        self._other_calls: dict[tuple[tuple[bytes, ...], ...], Call] = {}

    @cached_property
    def _call(self) -> Call:
        return Call(_native.compile(self._session, self._key, None, None, None))

    @property
    def inputs(self) -> dict[str, Spec]:
        return self._call.inputs

    @property
    def outputs(self) -> dict[str, Spec]:
        return self._call.outputs

    @property
    def optional_inputs(self) -> frozenset[str]:
        """The keys of the inputs that have defaults, and may be left out."""
        return self._call.optional_inputs

    def run(
        self,
        feed: Mapping[str, Any] | None = None,
        *,
        outputs: Names | None = None,
        targets: Names | None = None,
        timeout: float | None = None,
    ) -> dict[str, Array]:
        """Compute the outputs, by key, from a value for each key of `inputs`.

        A value is an array or whatever NumPy makes one of; a string is `bytes`, or `str` to be
        encoded as UTF-8. A contiguous array of the input's type is not copied, so no other thread
        may change it meanwhile. The outputs belong to the caller, and strings come as `bytes`.

        outputs: what to compute in their place: output keys, tensors, or nodes inside functions.
            `feed` may then name any of those too, and needs only what these need.
        targets: likewise, nodes to run for their effects.
        timeout: the seconds after which the run fails with the code "timed_out".
        """
        if outputs is None and targets is None:
            return self._call.run(feed, timeout)
        return self._find_call(feed or {}, outputs or (), targets or ()).run(feed, timeout)

    def __call__(self, /, *values: Any, **feed: Any) -> dict[str, Array]:
        """As `run`, with the inputs by position, in the order of `inputs`, or by key."""
        if len(values) > len(self.inputs):
            raise TypeError(f"{len(values)} values are too many for {list(self.inputs)}")
        for key, value in zip(self.inputs, values, strict=False):
            if key in feed:
                raise TypeError(f"input {key!r} is given both by position and by key")
            feed[key] = value
        return self._call.run(feed, None)

    def profile(self, feed: Mapping[str, Any] | None = None, *, runs: int = 10) -> list[Cost]:
        """Run `runs` times, and give the cost of each node, the slowest first."""
        costs = _native.profile(self._call.handle, self._call.arrange(feed), runs)
        return [Cost(*cost) for cost in costs]

    def _find_call(self, feed: Mapping[str, Any], outputs: Names, targets: Names) -> Call:
        if not isinstance(feed, Mapping):
            raise TypeError("the inputs go in a dict")
        names = [sorted(encode_names(map(str, feed))), encode_names(outputs), encode_names(targets)]
        key = tuple(map(tuple, names))
        call = self._other_calls.get(key)
        if call is None:
            call = Call(_native.compile(self._session, self._key, names[0], names[1], names[2]))
            if len(self._other_calls) >= KEPT_CALLS:
                self._other_calls.clear()
            self._other_calls[key] = call
        return call

    def __getstate__(self) -> Any:
        raise TypeError("a signature cannot be pickled alone; pickle its model")

    def __repr__(self) -> str:
        if "_call" not in vars(self):
            return f"<floe.{type(self).__name__}, not compiled yet>"
        inputs = _describe(self.inputs, self.optional_inputs)
        return f"<floe.{type(self).__name__} ({inputs}) -> ({_describe(self.outputs)})>"


class Model(Signature):
    """A loaded model, which is also its own default signature. `load` makes one.

    A pickle or a copy holds a frozen form of the model in its present state, and needs no file.
    """

    signatures: Mapping[str, Signature]

    def __init__(self, session: Session, settings: Settings) -> None:
        super().__init__(session, None)
        self._settings = settings
        keys = _native.list_signatures(session)
        self.signatures = MappingProxyType({key: Signature(session, key) for key in keys})
        # Of several signatures, none need be the default. Running the model itself then lists them.
        is_chosen = "signature" in settings or "outputs" in settings
        self._has_default = is_chosen or len(keys) <= 1 or "serving_default" in keys
        if self._has_default:
            self._call  # noqa: B018  Compiling now makes `load` the place where a model fails.

    def __getstate__(self) -> tuple[Package, dict[str, Spec], dict[str, Spec]]:
        package = Package.of(self._session, self._settings)
        return (package, self.inputs, self.outputs) if self._has_default else (package, {}, {})

    def __setstate__(self, state: tuple[Package, dict[str, Spec], dict[str, Spec]]) -> None:
        package, inputs, outputs = state
        Model.__init__(self, package.open(), package.settings)
        # A SavedModel's keys are sorted, and those of the source may not have been.
        if self._has_default:
            self._call.reorder(inputs, outputs)

    def __repr__(self) -> str:
        if self._has_default:
            return super().__repr__()
        return f"<floe.Model with the signatures {list(self.signatures)}>"


def load(model: Path | bytes, **options: Unpack[CompileOptions]) -> Model:
    """Load a SavedModel, a `.meta` file with its checkpoint, a GraphDef or a `.mlir` file.

    `model` is a path, or the contents of a file as `bytes`. Nothing done to its files afterwards
    changes the result. The options are the command's flags:

    tags: the SavedModel's graph, as a list or as "a,b". By default the only one, else "serve".
    signature: by default the only one, else "serving_default".
    inputs, outputs: lists of keys or tensors, in place of the signature's.
    checkpoint: a prefix, one of its files or its folder. By default the model's own.
    assets: the folder of vocabulary files. By default the model's own.
    shape: fixes inputs' shapes, as in {"image": (1, 224, 224, 3)}.
    set: turns placeholders into constants, as in {"is_training": False}.
    initializers: nodes to run once, after the model's own restore op and initializer.
    exact: takes no shortcut that changes rounding.
    precision: "float32" by default; "bfloat16" and "int8" are faster and less accurate.
    calibrate: for int8, a `.npz` file of sample inputs by key, stacked along the first axis.
    threads: by default, the processors that the process may use.
    map: leaves the weights in their files, which must then stay as they are.
    op_libraries: shared libraries of custom ops. Loading one runs its code.
    """
    settings = encode(options, CompileOptions)
    if isinstance(model, (bytes, bytearray, memoryview)):
        return Model(_native.open_bytes(bytes(model), with_runtime(settings)), settings)
    return Model(_native.open_path(os.fsencode(model), with_runtime(settings)), settings)
