"""Decoding, resizing and recolouring images, and non-max suppression."""

from __future__ import annotations

import struct
import zlib

import numpy as np

from op_cases.recorder import Cases, run, single_op

FILTERS = [
    "lanczos1",
    "lanczos3",
    "lanczos5",
    "gaussian",
    "box",
    "triangle",
    "keyscubic",
    "mitchellcubic",
]
# The samples of a pixel, by PNG's colour type.
PNG_SAMPLES = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
# Images of 3 by 2 pixels of noise, which libwebp wrote. TensorFlow has no encoder.
WEBP_LOSSY = bytes.fromhex(
    "524946463c000000574542505650382030000000b001009d012a0200030004006825a80274010ef6a22000fe9788"
    "a88c91113799d1d53f70fbbaa21f721c8116c6000000"
)
WEBP_WITH_ALPHA = bytes.fromhex(
    "5249464656000000574542505650384c490000002f018000102f40166002b07f1429e48f904638040124244164b5"
    "e700c32ca0a66d03865bf0f62dba2532699baf066a6fccd43c4d571c8c1f493d74feaa80408032565cb04c44ffa3"
    "1f00"
)
WEBP_ANIMATED = bytes.fromhex(
    "52494646ee00000057454250565038580a00000012000000010000020000414e494d06000000000000000000414e"
    "4d465a00000000000000000001000002000000000002414c50480700000000e9809bf8baa1005650382032000000"
    "5001009d012a0200030007409625a800058c0000fec3143af48c7011b08c9b68477599d3b913fef4bb90b83b1c0c"
    "48988000414e4d466000000000000000000001000002000000000002414c504807000000008b8fef47d0ab005650"
    "3820380000005001009d012a0200030007409625a000058c0000fec9b622413b4439e2d9415cf4af47a17ffe8f42"
    "fffcdf4e7e08a2f7a9ff4346a1100000"
)


def noise(c: Cases, count: int) -> bytes:
    return c.random(count, "uint8", 0, 256).tobytes()


def png_file(c: Cases, kind: int, depth: int, transparency: bytes = b"") -> bytes:
    row = (3 * PNG_SAMPLES[kind] * depth + 7) // 8
    chunks = [b"IHDR" + struct.pack(">IIBB3x", 3, 2, depth, kind)]
    chunks += [b"PLTE" + noise(c, 3 << depth)] if kind == 3 else []
    chunks += [b"tRNS" + transparency] if transparency else []
    chunks += [b"IDAT" + zlib.compress(b"\0" + noise(c, row) + b"\0" + noise(c, row)), b"IEND"]
    framed = [struct.pack(f">I{len(x)}sI", len(x) - 4, x, zlib.crc32(x)) for x in chunks]
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def bmp_file(c: Cases, height: int, channels: int) -> bytes:
    pixels = noise(c, (3 * channels + 3) // 4 * 4 * abs(height))
    fields = (54 + len(pixels), 54, 40, 3, height, 1, 8 * channels)
    return b"BM" + struct.pack("<I4xIIiiHH24x", *fields) + pixels


def gif_file(c: Cases, *frames: tuple[int, int, int, int], interlaced: bool = False) -> bytes:
    """Frames are a left, a top, a width and a height. Colour 1 of the four is transparent."""
    data = b"GIF89a" + struct.pack("<HHB2x", 4, 3, 0x81) + noise(c, 12)
    for frame in frames:
        # With a clear code before each pixel, all codes stay 8 bits wide.
        pixels = c.random(frame[2] * frame[3], "uint8", 0, 4)
        codes = b"".join(bytes([128, pixel]) for pixel in pixels) + bytes([129])
        data += b"\x21\xf9\x04\x01\0\0\x01\0," + struct.pack("<4HB", *frame, interlaced << 6)
        data += bytes([7, len(codes)]) + codes + b"\0"
    return data + b";"


def jpeg_file(c: Cases, channels: int, progressive: bool = False) -> bytes:
    image = c.random((19, 21, channels), "uint8", 0, 256)
    keywords = {"image": image, "quality": 30, "progressive": progressive, "optimize_size": True}
    return bytes(run(single_op("EncodeJpeg", keywords), 1)[0].item())


def jpegs(c: Cases) -> None:
    color, gray = jpeg_file(c, 3), jpeg_file(c, 1)
    for contents in (color, gray, jpeg_file(c, 3, progressive=True)):
        c.op("ExtractJpegShape", contents=contents)
        for channels in (0, 1, 3):
            c.op("DecodeJpeg", contents=contents, channels=channels)
    for ratio in (2, 8):
        c.op("DecodeJpeg", contents=color, ratio=ratio)
    c.op("DecodeJpeg", contents=color, fancy_upscaling=False, dct_method="INTEGER_ACCURATE")
    c.op("DecodeJpeg", contents=color[:-30], try_recover_truncated=True)
    c.op("DecodeJpeg", contents=gray[:-30], acceptable_fraction=0.2, refused=True)
    for window in ([3, 2, 9, 7], [17, 16, 2, 5], [0, 8, 4, 8]):
        c.op("DecodeAndCropJpeg", contents=color, crop_window=window)
    c.op("DecodeAndCropJpeg", contents=color, crop_window=[3, 2, 19, 7], refused=True)
    c.op("DecodeImage", contents=gray, dtype=np.float32)
    c.op("DecodeImage", contents=gray, dtype=np.uint16)
    c.op("DecodePng", contents=gray)
    c.op("DecodeGif", contents=gray)
    for contents in (b"", b"no image", color[:100], color[:-30], color[:3] + bytes(50)):
        c.op("DecodeJpeg", contents=contents, refused=True)
    c.op("DecodeJpeg", contents=color, ratio=3, refused=True)
    c.op("DecodeJpeg", contents=color, channels=4, refused=True)
    c.op("DecodeBmp", contents=gray, refused=True)
    c.op("ExtractJpegShape", contents=b"no image", refused=True)


def lossless(c: Cases) -> None:
    kinds = [(0, 2), (0, 8), (0, 16), (2, 8), (2, 16), (3, 4), (4, 8), (6, 8), (6, 16)]
    files = [png_file(c, *kind) for kind in kinds]
    files += [png_file(c, 3, 2, b"\x00\x80"), png_file(c, 0, 2, b"\0\1")]
    for contents in files:
        for channels in (0, 1, 3, 4):
            c.op("DecodePng", contents=contents, channels=channels)
        c.op("DecodePng", contents=contents, channels=4, dtype=np.uint16)
        c.op("DecodeImage", contents=contents, dtype=np.float32)
    c.op("DecodeJpeg", contents=files[3])
    c.op("DecodePng", contents=files[3][:-20], refused=True)
    c.op("DecodePng", contents=files[3], channels=2, refused=True)
    for height, stored in ((2, 1), (2, 3), (-2, 4)):
        for channels in (0, 3, 4):
            c.op("DecodeBmp", contents=bmp_file(c, height, stored), channels=channels)
    c.op("DecodeImage", contents=bmp_file(c, 2, 3))
    c.op("DecodeBmp", contents=bmp_file(c, 2, 3)[:-1], refused=True)
    c.op("DecodePng", contents=bmp_file(c, 2, 3), refused=True)
    animation = gif_file(c, (0, 0, 4, 3), (1, 1, 2, 2), (0, 0, 4, 3))
    c.op("DecodeGif", contents=animation)
    c.op("DecodeImage", contents=animation)
    c.op("DecodeGif", contents=gif_file(c, (0, 0, 2, 11), interlaced=True))
    c.op("DecodeImage", contents=animation, expand_animations=False)
    c.op("DecodeJpeg", contents=gif_file(c, (0, 0, 4, 3)))
    c.op("DecodeJpeg", contents=animation, refused=True)
    c.op("DecodeGif", contents=animation[:40], refused=True)


def damaged(c: Cases) -> None:
    gray = jpeg_file(c, 1)
    # Recovery decodes stale bytes. Some lengths then give coefficients that no picture has, on
    # which libjpeg-turbo's C, x86 and NEON transforms overflow differently. These lengths do not.
    for missing in (3, 12, 24):
        c.op("DecodeJpeg", contents=gray[:-missing], try_recover_truncated=True)
    c.op("DecodeJpeg", contents=gray[:-12], acceptable_fraction=0.3)
    c.op("DecodeJpeg", contents=gray[:-12], acceptable_fraction=0.9, refused=True)
    c.op("DecodeImage", contents=gray[:-12], refused=True)
    animation = gif_file(c, (0, 0, 4, 3), (1, 1, 2, 2), (0, 0, 4, 3))
    for contents in (animation[:-1], animation[:-1] + b"?", animation[:-9], animation[:-42]):
        c.op("DecodeGif", contents=contents)


def last_bits(c: Cases) -> None:
    """They decide whether a sample is inside the image, and which byte a pixel is cast to."""
    x = c.random((1, 7, 6, 3), "uint8", 0, 256)
    for name in ("ResizeBilinear", "ResizeBicubic"):
        for is_centred in (False, True):
            c.op(name, images=x, size=[11, 9], half_pixel_centers=is_centred, tolerance=0)
    c.op("ResizeArea", images=x[:, :6], size=[2, 2], tolerance=0)
    for kernel in ("triangle", "keyscubic", "mitchellcubic"):
        scaling = {"size": [5, 9], "scale": [5 / 7, 1.5], "translation": [0, 0]}
        c.op("ScaleAndTranslate", images=x, **scaling, kernel_type=kernel, tolerance=0)
    to_the_edge = np.hstack([c.random((40, 2), low=0, high=0.8), np.ones((40, 2), "float32")])
    crop = {"boxes": to_the_edge, "box_ind": [0] * 40, "crop_size": [4, 4], "tolerance": 0}
    c.op("CropAndResize", image=c.random((1, 38, 38, 1), "uint8", 1, 256), **crop)


def resizing(c: Cases) -> None:
    x = c.random((2, 4, 5, 2))
    for name in ("ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic", "ResizeArea"):
        modes = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
        for mode in modes[: 2 if name == "ResizeArea" else 3]:
            for size in ([7, 3], [1, 11]):
                c.op(name, images=x, size=size, **mode)
        for channels in (1, 3):
            c.op(name, images=c.random((1, 7, 6, channels), "uint8"), size=[3, 8])
        c.op(name, images=x[:1], size=[4, 5])
        c.op(name, images=x[:1], size=[0, 5], refused=True)
        c.op(name, images=x[:, :0], size=[2, 2], refused=True)
    c.op("ResizeBilinear", images=x, size=[2, 2], **modes[1], **modes[2], refused=True)
    image = {"images": c.random((1, 9, 4, 2)), "size": [4, 7], "translation": [0.3, -1]}
    for kernel in FILTERS:
        for antialias in (False, True):
            attrs = {"kernel_type": kernel, "antialias": antialias}
            c.op("ScaleAndTranslate", **image, scale=[0.4, 1.7], **attrs)
    c.op("ScaleAndTranslate", **image, scale=[0, 1], refused=True)
    boxes = [[0, 0, 1, 1], [0.9, 0.8, 0.1, 0.3], [-0.3, 0.2, 0.7, 1.4]]
    for method in ("bilinear", "nearest"):
        for size in ([3, 4], [1, 1]):
            crop = {"crop_size": size, "method": method, "extrapolation_value": 7}
            c.op("CropAndResize", image=x, boxes=boxes, box_ind=[1, 0, 1], **crop)
    c.op("CropAndResize", image=c.random(x.shape, "uint8"), boxes=boxes, box_ind=[0] * 3, **crop)
    c.op("CropAndResize", image=x, boxes=np.zeros((0, 4)), box_ind=[], **crop)
    c.op("CropAndResize", image=x, boxes=boxes, box_ind=[0, 2, 0], **crop, refused=True)


def suppression(c: Cases) -> None:
    boxes = c.random((24, 4), low=0)
    one = {"boxes": boxes, "scores": c.random(24).round(1), "max_output_size": 20}
    thresholds = {"iou_threshold": 0.2, "score_threshold": -0.5}
    c.op("NonMaxSuppression", **one, iou_threshold=0.3)
    c.op("NonMaxSuppressionV2", **one | {"max_output_size": 3}, iou_threshold=0.0)
    c.op("NonMaxSuppressionV3", **one, **thresholds)
    c.op("NonMaxSuppressionV3", boxes=boxes[:0], scores=[], max_output_size=3, **thresholds)
    for pad in (False, True):
        c.op("NonMaxSuppressionV4", **one, **thresholds, pad_to_max_output_size=pad)
        for sigma in (0.0, 0.3):
            attrs = {"soft_nms_sigma": sigma, "pad_to_max_output_size": pad}
            c.op("NonMaxSuppressionV5", **one, iou_threshold=0.2, score_threshold=0.1, **attrs)
    c.op("NonMaxSuppressionV2", **one, iou_threshold=1.5, refused=True)
    c.op("NonMaxSuppressionV3", **one | {"boxes": boxes[1:]}, **thresholds, refused=True)
    for sets, pad, total in ((1, False, 12), (3, True, 12), (3, False, 4), (2, False, 4)):
        c.op(
            "CombinedNonMaxSuppression",
            boxes=c.random((2, 8, sets, 4), low=-0.2, high=1.2),
            scores=c.random((2, 8, 3)),
            max_output_size_per_class=3,
            max_total_size=total,
            pad_per_class=pad,
            clip_boxes=not pad,
            refused=sets == 2,
            **thresholds,
        )


def colors(c: Cases) -> None:
    x = c.random((2, 3, 3, 3), low=0)
    x[0, 0] = [[0, 0, 0], [0.5, 0.5, 0.5], [1, 1, 0]]
    for name in ("RGBToHSV", "HSVToRGB"):
        c.op(name, images=x)
        c.op(name, images=x[0, 1].astype("float64"))
        c.op(name, images=x[..., :2], refused=True)
    for amount in (-0.3, 0.6, 1.7):
        c.op("AdjustContrastv2", images=x, contrast_factor=amount)
        c.op("AdjustHue", images=x, delta=amount)
        c.op("AdjustSaturation", images=x, scale=amount)
    c.op("AdjustContrastv2", images=x[0, 0], contrast_factor=1.0, refused=True)


def webp(c: Cases) -> None:
    for contents in (WEBP_LOSSY, WEBP_WITH_ALPHA, WEBP_ANIMATED):
        c.op("DecodeWebP", contents=contents)
        c.op("DecodeImage", contents=contents)
        c.op("DecodeImage", contents=contents, expand_animations=False)
        c.op("DecodeImage", contents=contents[:-20], refused=True)
    c.op("DecodeGif", contents=WEBP_LOSSY)
    c.op("DecodeImage", contents=WEBP_WITH_ALPHA, channels=3, refused=True)
    c.op("DecodeImage", contents=WEBP_LOSSY, dtype=np.float32, refused=True)


def drawing_and_overlaps(c: Cases) -> None:
    corners = np.hstack([c.random((24, 2), low=-0.4), c.random((24, 2), low=0.2, high=1.4)])
    for channels in (1, 3, 4):
        drawing = {"images": c.random((2, 6, 7, channels)), "boxes": corners.reshape(2, 12, 4)}
        c.op("DrawBoundingBoxes", **drawing)
        c.op("DrawBoundingBoxesV2", **drawing, colors=c.random((5, 4)))
    limits = {"max_output_size": 6, "overlap_threshold": 0.7, "score_threshold": -0.5}
    c.op(
        "NonMaxSuppressionWithOverlaps",
        overlaps=c.random((9, 9), low=0),
        scores=c.random(9),
        **limits,
    )


def cases(c: Cases) -> None:
    jpegs(c)
    lossless(c)
    resizing(c)
    suppression(c)
    colors(c)
    damaged(c)
    last_bits(c)
    webp(c)
    drawing_and_overlaps(c)
