"""Projective transforms of images."""

import numpy as np

from .recorder import Cases

TRANSFORMS = np.float32(
    [[0.9, 0.4, -7.3, -0.6, 2.3, 1.1, 0.01, 0], [3.1, 0, -2.2, 0.3, -1.7, 0.4, 0, -0.25]]
)


def cases(c: Cases) -> None:
    op, images = "ImageProjectiveTransformV3", c.random((2, 4, 3, 2))
    same = {"transforms": TRANSFORMS, "output_shape": [5, 6], "fill_value": 7.5}
    for interpolation in ("NEAREST", "BILINEAR"):
        for mode in ("CONSTANT", "NEAREST", "REFLECT", "WRAP"):
            c.op(op, images=images, interpolation=interpolation, fill_mode=mode, **same)
    same["interpolation"] = "BILINEAR"
    # A blend is truncated, so its last bit may decide a whole step.
    c.op(op, images=c.random((2, 4, 3, 1), "uint8"), tolerance=1, **same)
    c.op(op, images=images[:, :1], fill_mode="WRAP", **same)
    c.op(op, images=images[:1], refused=True, **same)
    c.op(
        "ImageProjectiveTransformV2",
        images=images,
        transforms=TRANSFORMS[1:],
        output_shape=[3, 3],
        interpolation="BILINEAR",
    )
