"""Loading and running models."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from floe import _native
from floe._arrays import Array, Spec, invalid, to_array, to_specs, to_tensor
from floe._options import CompileOptions, Path, encode, encode_text
from floe._origin import Package, Source

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from floe._native import Handle, Tensor


class Model:
    """One signature of a model with its state, optimized and planned. `load` makes one.

    Any number of threads may run it at once, and it works on after a fork. A pickle holds a frozen
    form of the source, so it needs no file. Its state is that of a freshly loaded model: what runs
    have written to variables and tables does not go along.
    """

    inputs: dict[str, Spec]
    outputs: dict[str, Spec]
    optional_inputs: frozenset[str]

    def __init__(self, handle: Handle, origin: Source | Package) -> None:
        self._handle = handle
        self._origin = origin
        inputs, outputs = _native.describe(handle)
        self.inputs, self.outputs = to_specs(inputs), to_specs(outputs)
        self.optional_inputs = frozenset(key for key, *_, has_default in inputs if has_default)
        self._places = {key: i for i, (key, *_) in enumerate(outputs)}
        self._slots = [(i, self.inputs[key].dtype) for i, (key, *_) in enumerate(inputs)]
        self._slots_by_key = {key: self._slots[i] for i, (key, *_) in enumerate(inputs)}

    def run(self, feed: Mapping[str, Any] | None = None) -> dict[str, Array]:
        """Compute the outputs, by key, from a value for each key of `inputs`.

        Those in `optional_inputs` have defaults, and may be left out.

        A value is an array or whatever NumPy makes one of; a string is `bytes`, or `str` to be
        encoded as UTF-8. A contiguous array of the input's type is not copied, so no other thread
        may change it meanwhile. The outputs belong to the caller, and strings come as `bytes`.
        """
        results = _native.run(self._handle, self._arrange(feed))
        return {key: to_array(results[i]) for key, i in self._places.items()}

    def _arrange(self, feed: Mapping[str, Any] | None) -> list[Tensor | None]:
        tensors: list[Tensor | None] = [None] * len(self._slots)
        try:
            items = () if feed is None else feed.items()
        except AttributeError:
            raise TypeError(f"the inputs go in a dict with the keys {list(self.inputs)}") from None
        for key, value in items:
            index, dtype = self._slots_by_key.get(key) or self._find_slot(key)
            if tensors[index] is not None:
                raise invalid(f"input {key!r} is fed twice")
            tensors[index] = to_tensor(value, key, dtype)
        return tensors

    def _find_slot(self, key: str) -> tuple[int, Any]:
        slot = self._slots[_native.find_input(self._handle, encode_text(str(key)))]
        self._slots_by_key[key] = slot
        return slot

    def __getstate__(self) -> tuple[Package, dict[str, Spec], dict[str, Spec]]:
        return self._origin.pack(), self.inputs, self.outputs

    def __setstate__(self, state: tuple[Package, dict[str, Spec], dict[str, Spec]]) -> None:
        package, inputs, outputs = state
        Model.__init__(self, package.load(self), package)
        # A SavedModel's keys are sorted, and those of the source may not have been.
        self.inputs, self.outputs = inputs, outputs
        self._places = {key: self._places[key] for key in outputs}

    def __repr__(self) -> str:
        return f"<floe.Model {list(self.inputs)} -> {list(self.outputs)}>"


def load(model: Path, **options: Unpack[CompileOptions]) -> Model:
    """Load a SavedModel, a `.meta` file with its checkpoint, a GraphDef or a `.mlir` file.

    Its files must stay as they are while it is loaded. The options are the command's flags:

    tags: the SavedModel's graph, as a list or as "a,b". By default the only one, else "serve".
    signature: by default the only one, else "serving_default".
    inputs, outputs: lists of tensors, in place of a signature.
    checkpoint: a prefix, one of its files or its folder. By default the model's own.
    assets: the folder of vocabulary files. By default the model's own.
    shape: fixes inputs' shapes, as in {"image": (1, 224, 224, 3)}.
    set: turns placeholders into constants, as in {"is_training": False}.
    exact: takes no shortcut that changes rounding: no folded scale, no Winograd transform.
    threads: by default, the processors that the process may use.
    """
    return _load(model, options)


def _load(model: Path, options: CompileOptions, *like: Handle) -> Model:
    path, settings = os.fsencode(model), encode(options, CompileOptions)
    source = Source(path, settings)
    return Model(_native.load(path, settings, *like), source)
