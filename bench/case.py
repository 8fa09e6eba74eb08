"""A case is a folder with a SavedModel, inputs for it, TensorFlow's outputs, and a case.json."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Case:
    folder: Path

    @property
    def spec(self) -> Any:
        return json.loads((self.folder / "case.json").read_text())

    @property
    def model(self) -> Path:
        return self.folder / str(self.spec["model"])

    def arrays(self, side: str, copies: int = 1) -> Arrays:
        """The "inputs" or the "outputs", repeated along the batch."""
        files = self.spec[side].items()
        return {key: np.concatenate([np.load(self.folder / file)] * copies) for key, file in files}

    def save(self, inputs: Arrays, outputs: Arrays) -> None:
        spec: dict[str, Any] = {
            "kind": "saved_model",
            "model": "model",
            "tags": ["serve"],
            "signature": "serving_default",
            "features": ["functions"],
        }
        for side, stem, arrays in (("inputs", "in", inputs), ("outputs", "out", outputs)):
            spec[side] = {key: f"{stem}{index}.npy" for index, key in enumerate(arrays)}
            for key, array in arrays.items():
                np.save(self.folder / spec[side][key], array)
        (self.folder / "case.json").write_text(json.dumps(spec, indent=1) + "\n")
