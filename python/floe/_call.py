"""One compiled way to call a model, and the conversion of its inputs and outputs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from floe import _native
from floe._arrays import Array, Spec, invalid, to_array, to_specs, to_tensor
from floe._options import encode_text

if TYPE_CHECKING:
    from floe._native import Handle, Tensor


class Call:
    """A fixed set of inputs and outputs, each by key."""

    def __init__(self, handle: Handle) -> None:
        inputs, outputs = _native.describe(handle)
        self.handle = handle
        self.inputs, self.outputs = to_specs(inputs), to_specs(outputs)
        self.optional_inputs = frozenset(key for key, *_, has_default in inputs if has_default)
        # Where the library has each output, and each input with its type.
        self.places = {key: i for i, (key, *_) in enumerate(outputs)}
        self._slots = [(i, self.inputs[key].dtype) for i, (key, *_) in enumerate(inputs)]
        self._slots_by_key = {key: self._slots[i] for i, (key, *_) in enumerate(inputs)}

    def reorder(self, inputs: dict[str, Spec], outputs: dict[str, Spec]) -> None:
        """List the same inputs and outputs as these do."""
        self.inputs, self.outputs = inputs, outputs
        self.places = {key: self.places[key] for key in outputs}

    def run(self, feed: Mapping[str, Any] | None, timeout: float | None) -> dict[str, Array]:
        if timeout is not None and not timeout > 0:
            raise invalid(f"the timeout cannot be {timeout} seconds")
        results = _native.run(self.handle, self.arrange(feed), timeout or 0.0)
        return {key: to_array(results[i]) for key, i in self.places.items()}

    def arrange(self, feed: Mapping[str, Any] | None) -> list[Tensor | None]:
        """The fed values in the library's order, with None for those that are left out."""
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
        slot = self._slots[_native.find_input(self.handle, encode_text(str(key)))]
        self._slots_by_key[key] = slot
        return slot
