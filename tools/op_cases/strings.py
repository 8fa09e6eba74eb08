"""Strings, regular expressions, Unicode, and conversions to and from text."""

import numpy as np
import tensorflow as tf

from .recorder import Cases

TEXTS = [" Ab  c\t", "", "a,b,,c,", "Straße ΟΔΟΣ İ ǅ ﬁ😀", "x\ny\n", " "]
BROKEN = [b"a\xff\x01b", b"\xe2\x82", b"\xf0\x9f\x98x", b"\xed\xa0\x80", b"\xc0\x80"]


def cutting(c: Cases) -> None:
    cube = c.random((2, 3, 2), str)
    c.op("StringJoin", inputs=["<", TEXTS, TEXTS], separator="|")
    c.op("StringJoin", inputs=[["a"], TEXTS], refused=True)
    for axes in ([], [1], [0, -1], [2, 0], [2, 1, 0]):
        c.op("ReduceJoin", inputs=cube, reduction_indices=axes, separator="-", keep_dims=0 in axes)
    c.op("ReduceJoin", inputs=cube[:, :0], reduction_indices=1)
    c.op("ReduceJoin", inputs=cube, reduction_indices=[1, 1], refused=True)
    for ids, refused in (([2, 2], False), ([[0, 1, 0], [0, 0, 1]], False), ([0, 3], True)):
        c.op(
            "UnsortedSegmentJoin",
            inputs=cube,
            segment_ids=ids,
            num_segments=3,
            separator="+",
            refused=refused,
        )
    gaps = ["", "", "a", "", "b"]
    c.op("UnsortedSegmentJoin", inputs=gaps, segment_ids=[0] * 5, num_segments=1, separator="+")
    c.op("StringStrip", input=TEXTS)
    c.op("Substr", input=[b"\x80\x80a", b"\x80"], pos=-1, len=1, unit="UTF8_CHAR")
    c.op("Substr", input="ab", pos=-1, len=-1, unit="UTF8_CHAR", refused=True)
    for unit in ("BYTE", "UTF8_CHAR"):
        c.op("StringLength", input=TEXTS + BROKEN, unit=unit)
        c.op(
            "Substr",
            input=["aßc😀", "wxyz"],
            pos=[[0], [-2], [4], [1]],
            len=[[2], [9], [1], [-1]],
            unit=unit,
        )
        c.op("Substr", input="ab", pos=3, len=1, unit=unit, refused=True)
    for separator in ("", " ,", ","):
        for flag in (False, True):
            c.op("StringSplit", input=TEXTS, delimiter=separator, skip_empty=flag)
        for limit in (-2, -1, 0, 1):
            c.op("StringSplitV2", input=TEXTS, sep=separator, maxsplit=limit)
    for pad, keeps in ((0, False), (0, True), (1, True), (-1, False)):
        c.op(
            "StringNGrams",
            data=list("abcde"),
            data_splits=[0, 4, 4, 5],
            separator=" ",
            ngram_widths=[2, 4],
            left_pad="<",
            right_pad=">",
            pad_width=pad,
            preserve_short_sequences=keeps,
        )
    for value in (
        c.random((7, 2, 3), "int32"),
        [0.1, 1 / 3, 1e20],
        np.array([1 / 3]),
        "a\n",
        ['a"\n\x01é'],
        [True],
        np.zeros(0),
        np.zeros((2, 0)),
        np.float16(0.1),
        np.complex64([1, 2, 3]),
    ):
        c.op("StringFormat", inputs=[value], template="<%s>", summarize=2)
    c.op("StringFormat", inputs=[[[1], [2]]], summarize=0)
    c.op("StringFormat", inputs=[1, 2], refused=True)


def matching(c: Cases) -> None:
    rules = [
        (r"\s+", "_"),
        ("b*", "-"),
        (r"(\w)(,)?", r"\2\1\\"),
        ("$", "!"),
        ("(?m)^", ">"),
        (r"\p{Lu}|[[:punct:]]", r"[\0]"),
        ("a", r"\1"),
        (".", "?"),
        ("(?i)ab|", r"x\q"),
    ]
    for pattern, rewrite in rules:
        c.op("StaticRegexReplace", input=TEXTS, pattern=pattern, rewrite=rewrite)
        c.op("RegexReplace", input=TEXTS, pattern=pattern, rewrite=rewrite, replace_global=False)
    c.op("StaticRegexReplace", input=BROKEN[:2], pattern="[a-z]", rewrite="_")
    for pattern in (".*", "a|a,.*", r"x\ny", ""):
        c.op("StaticRegexFullMatch", input=TEXTS + BROKEN[:2], pattern=pattern)
    for pattern in (r"\s*", "(", r"(a)\1"):
        c.op("RegexFullMatch", input=TEXTS, pattern=pattern, refused="(" in pattern)


def dialect(c: Cases) -> None:
    """Where other engines differ from RE2."""
    texts = ["don’t stop", "zoé@x.example", "5€", "中、。", "a\nb\x0bc\0", "a-B.c", *BROKEN]
    classes = [r"\W+", r"\S+@\S+", r"\D", r"\p{Han}", r"\v", r"\s", r"(?i)\p{Lu}", r"[\w-.]+"]
    for pattern in (*classes, r"[^\w-']", "[.,.]", r"\b", r"\C", "", "\0"):
        c.op("StaticRegexReplace", input=texts, pattern=pattern, rewrite="_")
    c.op("StaticRegexFullMatch", input="word " * 40 + "!", pattern=r"(\w+\s?)+")
    for pattern in ("(?=a)", "a++", r"\Z", "a{1001}", r"\pL{1000}"):
        c.op("StaticRegexFullMatch", input="a", pattern=pattern, refused=True)

    def strip_each(patterns: tf.Tensor) -> tf.Tensor:
        return tf.map_fn(lambda pattern: tf.strings.regex_replace("abc", pattern, ""), patterns)

    # One node sees its pattern stay, change and come back.
    c.graph(strip_each, ["a", "a", "b", "a"])


def casing(c: Cases) -> None:
    sigmas = ["Κ.Α.Σ.", "ΑΣ'Α", "Σ", "ΣΣ", "Α\u0301Σ\u0301", "ΑΣ\u00adΑ", "ªΣ ⅠΣ ʰΣ", "ΑΣ Σ.Σ"]
    texts = [*TEXTS, *BROKEN, *sigmas, "ŉ ǰ ᾳ ᾼ ẞ ı ſ", "aB\0cD"]
    for encoding in ("", "utf-8", "latin1"):
        for op in ("StringLower", "StringUpper"):
            c.op(op, input=texts, encoding=encoding, refused=encoding == "latin1")


def code_pages(c: Cases) -> None:
    names = [f"ISO-8859-{number}" for number in range(1, 16) if number != 12]
    names += [f"windows-{number}" for number in (874, *range(1250, 1259))]
    names += ["US ASCII", "KOI8-R", "KOI8-U", "mac_roman", "cp437", "cp850", "cp866", "cp037"]
    for name in (*names, "cp500"):
        c.op("UnicodeDecode", input=bytes(range(256)), input_encoding=name)
    damaged = [b"\xb0", b"\xe0!", b"\xe0\xff", b"\x80\xff", b"\xa2\xe6", b"\\~\x1a\x7f"]
    for name in ("Shift_JIS", "GBK", "Big5", "EUC-KR"):
        texts = ["a中文 ｶな한。".encode(name, "ignore"), *damaged]
        c.op("UnicodeDecodeWithOffsets", input=texts, input_encoding=name)
    c.op("UnicodeDecode", input=b"\x80", input_encoding="ascii", errors="strict", refused=True)
    c.op("UnicodeDecode", input="a", input_encoding="nonsense", refused=True)


def recoding(c: Cases) -> None:
    for errors in ("replace", "ignore", "strict"):
        policy = {"errors": errors, "replacement_char": 63, "refused": errors == "strict"}
        c.op("UnicodeDecodeWithOffsets", input=TEXTS + BROKEN, input_encoding="UTF-8", **policy)
        c.op(
            "UnicodeEncode",
            input_values=[97, 0xD800, 0x1F600, -1, 0x110000, 0xFFFE],
            input_splits=[0, 2, 2, 6],
            output_encoding="UTF-16-BE",
            **policy,
        )
    c.op("UnicodeDecode", input=TEXTS, input_encoding="utf8", replace_control_characters=True)
    strict = {"input_encoding": "UTF-8", "errors": "strict", "replace_control_characters": True}
    c.op("UnicodeDecode", input="a\n", **strict)
    c.op("UnicodeTranscode", input="a\n", output_encoding="UTF-8", refused=True, **strict)
    for texts in ([b"\xff\xfea\0", b"\xfe\xff\0b"], b"\xff\xfe", b"\xd8\x3d\0", b"\xd8\x3d\0a"):
        c.op("UnicodeDecodeWithOffsets", input=texts, input_encoding="UTF-16")
    for encoding in ("UTF-8", "UTF-16-BE", "UTF-32-BE"):
        c.op(
            "UnicodeTranscode",
            input=TEXTS + BROKEN,
            input_encoding="UTF-8",
            output_encoding=encoding,
        )
    for encoding in ("UTF-16-LE", "UTF-16", "UTF-32", "UTF-32-BE", "latin1"):
        encoded = "".join(TEXTS).encode(encoding, "ignore")
        c.op("UnicodeTranscode", input=encoded, input_encoding=encoding, output_encoding="UTF-8")


def converting(c: Cases) -> None:
    c.op("StringToNumber", string_tensor=[" 1.5 ", "-2e3", "+.5", "inf", "NaN", "1e50", "0x10"])
    # These are so near the middle of two floats that a double cannot tell on which side.
    c.op(
        "StringToNumber", string_tensor=["16777217.0000000001", "16777218.9999999999"], tolerance=0
    )
    c.op("StringToNumber", string_tensor=["1e-40", "-1e-45"], tolerance=0)
    c.op("StringToNumber", string_tensor=["0.1"], out_type=tf.float64)
    for kind in (tf.int32, tf.int64, tf.uint32, tf.uint64):
        c.op("StringToNumber", string_tensor=[str(kind.min), f" {kind.max} "], out_type=kind)
        for text in (str(int(kind.max) + 1), "", "1.0"):
            c.op("StringToNumber", string_tensor=text, out_type=kind, refused=True)
    c.op("StringToNumber", string_tensor="+7", out_type=tf.int32)
    for attrs in (
        {},
        {"precision": 2, "width": 9, "fill": "0"},
        {"scientific": True},
        {"shortest": True},
    ):
        c.op("AsString", input=[1.5, -1e-7, 1e10, np.inf, np.nan], **attrs)
    for kind in ("int8", "uint64", "bool", "float16", "complex64", "str"):
        c.op("AsString", input=c.random(3, kind), width=7)
    c.op("AsString", input="a", precision=2, width=3, fill="-")
    c.op("AsString", input=1, precision=2, refused=True)
    raw = [bytes(range(16)), bytes(range(16, 32))]
    for kind in (tf.uint8, tf.int16, tf.float32, tf.int64):
        for little in (False, True):
            c.op("DecodeRaw", bytes=raw, out_type=kind, little_endian=little)
        c.op("DecodePaddedRaw", input_bytes=[b"abc", raw[0]], fixed_length=8, out_type=kind)
    c.op("DecodeRaw", bytes=[b"ab", b"a"], out_type=tf.uint8, refused=True)
    for pad in (False, True):
        c.op("DecodeBase64", input=c.op("EncodeBase64", input=TEXTS + BROKEN, pad=pad)[0])
    for text in ("a", "ab+/"):
        c.op("DecodeBase64", input=text, refused=True)
    for value in (c.random((2, 3)), c.random(2, str), np.int64(3), np.zeros(0, "int32")):
        serialized = c.op("SerializeTensor", tensor=value)[0]
        c.op("ParseTensor", serialized=serialized, out_type=tf.as_dtype(value.dtype))
    c.op("ParseTensor", serialized=serialized, out_type=tf.float32, refused=True)
    defaults = [np.array([], "int32"), [0.5], ["?"]]
    c.op(
        "DecodeCSV",
        records=['1,2.5,"a,""b"', "2,,", '"3",NA,x'],
        record_defaults=defaults,
        na_value="NA",
    )
    c.op(
        "DecodeCSV",
        records='x;1;2;y;a";z',
        record_defaults=defaults,
        field_delim=";",
        use_quote_delim=False,
        select_cols=[1, 2, 4],
    )
    c.op("DecodeCSV", records=["\n1,\r\n2,a", "1,2,a,\r\n"], record_defaults=defaults)
    for record in (",1,a", "1,2", "1,2,a,b", '1,2,"a', '1,2,a"', "x,2,a"):
        c.op("DecodeCSV", records=[record], record_defaults=defaults, refused=True)


def cases(c: Cases) -> None:
    cutting(c)
    matching(c)
    dialect(c)
    casing(c)
    code_pages(c)
    recoding(c)
    converting(c)
