"""Fills tests/convert/keras from the folder that `check_keras.py layers` wrote."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import Any

import h5py

CASES = Path(__file__).resolve().parent.parent / "tests/convert/keras"
KEPT = [
    "nested.2.h5",
    "nested.3.keras",
    "operators.2.h5",
    "operators.3.h5",
    "Bi_concat.2.keras",
    "initial_state.3.keras",
    "stateful.2.h5",
    "masked_heads.3.keras",
    "adapted_text_1.3.keras",
    "TimeDistributed.2.keras mask_past_Bidirectional.3.keras",
]


def copy_weights(source: Any, target: Any, **storage: Any) -> None:
    target.attrs.update(source.attrs)
    for name, member in source.items():
        if isinstance(member, h5py.Group):
            copy_weights(member, target.create_group(name), **storage)
        else:
            chunks = tuple(min(size, 3) for size in member.shape)
            target.create_dataset(name, data=member[()], chunks=chunks, **storage)


def write_weights(source: Any) -> None:
    filters = {"compression": "gzip", "shuffle": True, "fletcher32": True}
    with h5py.File(CASES / "gzip.weights.h5", "w") as file:
        copy_weights(source, file, **filters)
    with h5py.File(CASES / "latest.weights.h5", "w", libver="latest") as file:
        # So many attributes and links go into heaps.
        for i in range(60):
            file.attrs[f"filler_{i}"] = i
            file[f"filler_{i}"] = file["/"]
        copy_weights(source, file, **filters)
    with h5py.File(CASES / "linked.weights.h5", "w") as file:
        file["model_weights"] = h5py.ExternalLink("gzip.weights.h5", "/")
    with h5py.File(CASES / "external.weights.h5", "w") as file:
        file.attrs["layer_names"] = ["a"]
        group = file.create_group("a")
        first = next(n for n in source.attrs["layer_names"] if len(source[n]))
        group.attrs["weight_names"] = ["w"] * len(source[first].attrs["weight_names"])
        group.create_dataset("w", (4, 4), "f", external=[("nested.json", 0, 64)])


def main() -> None:
    folder = Path(sys.argv[1])
    CASES.mkdir(exist_ok=True)
    for name in KEPT:
        shutil.copy(folder / name, CASES)
        shutil.copy(folder / f"{name}.npz", CASES)
    with h5py.File(folder / "nested.2.h5") as file:
        (CASES / "nested.json").write_text(file.attrs["model_config"])
        write_weights(file["model_weights"])


if __name__ == "__main__":
    main()
