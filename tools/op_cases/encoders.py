"""Writing images. Bytes depend on zlib, so PNGs are compared by pixels."""

import tensorflow as tf

from .recorder import Cases


def cases(c: Cases) -> None:
    for channels, dtype in ((1, "uint8"), (2, "uint8"), (3, "uint16"), (4, "uint8")):
        images = c.random((2, 3, 5, channels), dtype, 0, 255)
        c.graph(lambda x: tf.io.decode_png(tf.io.encode_png(x, 3)[1], dtype=x.dtype), images)
    c.op("EncodePng", image=c.random((2, 2, 5), "uint8"), refused=True)
    image = c.random((9, 17, 3), "uint8", 0, 255)
    c.op("EncodeJpeg", image=image)
    c.op("EncodeJpeg", image=image, quality=40, progressive=True, chroma_downsampling=False)
    c.op(
        "EncodeJpeg", image=image[..., :1], optimize_size=True, density_unit="cm", xmp_metadata="é"
    )
    c.op("EncodeJpegVariableQuality", images=image, quality=70)
    c.op("EncodeJpeg", image=image, format="grayscale", refused=True)
    c.op("EncodeJpegVariableQuality", images=image, quality=101, refused=True)
