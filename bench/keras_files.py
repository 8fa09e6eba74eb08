#!/usr/bin/env python3
"""Times Keras files beside their exports and beside Keras, and prints a Markdown table.

    keras_files.py FLOE

The first result is timed as a whole process. Run it with tools/peers.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import cases
import networks
import numpy as np
import timing

MODELS = {
    "resnet50.h5": networks.application("keras", "ResNet50"),
    "mobilenet_v2.h5": networks.application("tf_keras", "MobileNetV2"),
    "efficientnet_b0.keras": networks.application("keras", "EfficientNetB0"),
    "vit_small.keras": networks.vit_small,
}
ROUNDS = 3
FIRST_RESULT = """
import importlib, sys, numpy
package, file, image = sys.argv[1:]
importlib.import_module(package).models.load_model(file, compile=False)(numpy.load(image))
"""


def print_row(floe: str, file: Path) -> None:
    model = MODELS[file.name]()
    networks.build_case(file.parent, model)
    model.save(file)
    [case] = cases.find([file.parent])
    image, out = case.folder / case.spec["inputs"]["image"], case.folder / "outputs.npz"

    ours = timing.process_cost(floe, "run", file, *case.feed_flags(), "-o", out, runs=5, output=out)
    with np.load(out) as outputs:
        case.assert_outputs(dict(zip(case.spec["outputs"], outputs.values(), strict=True)))
    package = type(model).__module__.partition(".")[0]
    theirs = timing.process_cost(sys.executable, "-c", FIRST_RESULT, package, file, image)

    def latency(source: Path) -> float:
        return timing.floe_median_ms(floe, source, *case.feed_flags(), threads=2, seconds=1)

    file_ms, export_ms = np.min([(latency(file), latency(case.model)) for _ in range(ROUNDS)], 0)
    print(
        f"| `{file.name}` | {file_ms:.3g} | {export_ms:.3g} | {ours.seconds:.3f} "
        f"| {theirs.seconds:.1f} | {theirs.seconds / ours.seconds:.0f}x |",
        flush=True,
    )


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print("| File | A call, ms | Of its export, ms | First result, s | In Keras, s | Lead |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in MODELS:
        with tempfile.TemporaryDirectory() as scratch:
            print_row(sys.argv[1], Path(scratch) / name)


if __name__ == "__main__":
    main()
