"""tensorflow-text's tokenizers, normalizers and trimmers."""

import struct
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_text as text

from .recorder import Cases, encode_field

SENTENCES = [
    "Ünaffable cats,  RUNNING! ",
    "",
    " \t",
    "中 cat\u3000un\u2003able",
    "## ##s #",
    "ﬁ Ｃat e\u0301\u0323 ẞ\u00ad\u2065 한\u1100\u1161 ①",
    "a\0b c",
    "cats's unknowable…cats",
    "runningrunningrunning x",
    b"ca\xfft \xe2\x82 \xed\xa0\x80s",
]
TEXTS = np.array(SENTENCES, object)
WORDS = ["[UNK]", "un", "##aff", "##able", "cat", "##s", "run", "##ning", "##run", ",", "中", "#"]


def splitters(c: Cases) -> None:
    c.op(
        "UnicodeScript", input=[-1, 0, 65, 0xAA, 0x300, 0x3B1, 0x4E2D, 0x1F600, 0x10FFFF, 0x110000]
    )
    c.graph(lambda x: text.WhitespaceTokenizer().tokenize_with_offsets(x), TEXTS)
    for keeps in (False, True):
        c.graph(text.UnicodeScriptTokenizer(keeps).tokenize_with_offsets, TEXTS)
    points = [ord(letter) for letter in " a\u2003bc  d!"]
    c.op("WhitespaceTokenizeWithOffsets", input_values=points, input_splits=[0, 0, 4, 9])
    for delimiters, kept in (
        (r"(\s+|\p{P})", r"\p{P}"),
        ("(^.)", ""),
        ("c(a)t|(s)x", "."),
        ("s", ""),
    ):
        c.op(
            "RegexSplitWithOffsets",
            input=TEXTS,
            delim_regex_pattern=delimiters,
            keep_delim_regex_pattern=kept,
        )


def normalizers(c: Cases) -> None:
    c.op("CaseFoldUTF8", input=TEXTS)
    for form in ("NFC", "nfd", "NFKC", "NFKD", "NFX"):
        c.op("NormalizeUTF8", input=TEXTS, normalization_form=form, refused=form == "NFX")
    # The library's own model is too large to keep, so this one has only a few rules.
    rules = {"C": "c", "Ü": "u", "\u00ad": "", "ﬁ": "fi"}
    entries, replacements = {}, b""
    for key, value in rules.items():
        entries[key.encode()] = 1 << 30 | len(replacements) << 6 | len(value)
        replacements += value.encode()
    trie = double_array(entries)
    # A FlatBuffer: where its table is, the offsets of the table's fields, the table, two vectors.
    model = struct.pack("<I6Hi3I", 16, 12, 16, 0, 4, 8, 12, 12, 12, 1 << 30, 8 + len(trie))
    model += struct.pack("<I", len(trie) // 4) + trie
    model += struct.pack("<I", len(replacements)) + replacements
    for gives_offsets in (False, True):
        c.op(
            "FastBertNormalize",
            input_values=TEXTS,
            fast_bert_normalizer_model=np.frombuffer(model, np.uint8),
            get_offsets=gives_offsets,
        )


def double_array(values: dict[bytes, int]) -> bytes:
    """A trie in the form of Darts-clone, with room for 256 children of each node."""
    prefixes = sorted({key[:size] for key in values for size in range(len(key) + 1)})
    bases = {prefix: 256 * (i + 1) for i, prefix in enumerate(prefixes)}
    units = np.full(256 * (len(prefixes) + 1), 1 << 31, np.uint32)
    for prefix, base in bases.items():
        node = bases[prefix[:-1]] ^ prefix[-1] if prefix else 0
        units[node] = (node ^ base) << 10 | (prefix in values) << 8 | (prefix[-1] if prefix else 0)
        units[base] |= values.get(prefix, 0)
    return units.tobytes()


def vocabulary() -> Any:
    start = tf.lookup.KeyValueTensorInitializer(WORDS, np.arange(len(WORDS)))
    return tf.lookup.StaticHashTable(start, -1)


def wordpieces(c: Cases) -> None:
    words = ["unaffable", "", "cats", "catz", "zcats", "##s", "##", "#", "中é", "running" * 3]
    options: list[dict[str, Any]] = [
        {},
        {"max_bytes_per_word": 9, "token_out_type": tf.string},
        {"max_chars_per_token": 3, "token_out_type": tf.string, "unknown_token": None},
        {"split_unknown_characters": True, "token_out_type": tf.string},
    ]
    for each in options:
        c.graph(
            lambda x, each=each: text.WordpieceTokenizer(
                vocabulary(), **each
            ).tokenize_with_offsets(x),
            words,
        )
    c.graph(
        lambda x: text.BertTokenizer(vocabulary(), lower_case=True).tokenize_with_offsets(x), TEXTS
    )

    def fast(**options: Any) -> Any:
        options = {"max_bytes_per_word": 16, "no_pretokenization": True} | options
        return text.FastWordpieceTokenizer(WORDS, **options)

    for kind in (tf.int64, tf.string):
        c.graph(lambda x, kind=kind: fast(token_out_type=kind).tokenize_with_offsets(x), words)
    # A model that also finds the words is large, since its trie has all punctuation.
    c.graph(lambda x: fast(no_pretokenization=False).tokenize_with_offsets(x), TEXTS)
    c.graph(lambda x: fast(support_detokenization=True).detokenize(x), [[1, 2, 3, 4], [5, 0, 9, 5]])
    c.graph(lambda x: fast().detokenize(x), [[1]], refused=True)


def sentencepiece_model(
    algorithm: int, has_bytes: bool, normalizer: bytes, trainer: bytes
) -> bytes:
    """A ModelProto. Kinds of piece: 1 normal, 2 unknown, 3 control, 4 a user's and 6 byte."""
    normal = (
        "▁c at ▁cat ▁cats un ▁un ab le able ni ng ning ru run ▁▁ ▁ a b c e g i l n r s t u , 中"
    )
    pieces = [("<unk>", 0.0, 2), ("<s>", 0.0, 3), ("</s>", 0.0, 3), ("##", 0.0, 4), ("ﬁ", 0.0, 4)]
    pieces += [(piece, -1 - i // 2 / 4, 1) for i, piece in enumerate(normal.split())]
    pieces += [(f"<0x{byte:02X}>", 0.0, 6) for byte in range(256 * has_bytes)]
    model = b""
    for piece in pieces:
        model += encode_field(1, b"".join(map(encode_field, (1, 2, 3), piece)))
    trainer += encode_field(3, algorithm) + encode_field(35, int(has_bytes))
    return model + encode_field(2, trainer) + encode_field(3, normalizer)


def sentencepieces(c: Cases) -> None:
    trie = double_array({b"\t": 0, "Ｃ".encode(): 2, b"R": 4, b"RU": 6, "\u00ad".encode(): 1})
    rules = encode_field(2, struct.pack("<I", len(trie)) + trie + b" \0c\0r\0 ru\0")
    keeps_spaces = encode_field(3, 0) + encode_field(4, 0)
    models = [
        sentencepiece_model(1, False, rules, b""),
        sentencepiece_model(2, False, rules, b""),
        sentencepiece_model(1, True, keeps_spaces, b""),
        sentencepiece_model(2, True, b"", encode_field(24, 1)),
    ]
    for index, model in enumerate(models):

        def use(x: tf.Tensor, model: bytes = model, marks: bool = index % 2 == 1) -> Any:
            flags = {"add_bos": marks, "add_eos": marks, "reverse": marks}
            by_id = text.SentencepieceTokenizer(model, **flags)
            by_text = text.SentencepieceTokenizer(model, out_type=tf.string, **flags)
            ids, pieces = by_id.tokenize(x), by_text.tokenize_with_offsets(x)
            return [
                (ids, pieces, by_id.detokenize(ids), by_text.detokenize(pieces[0])),
                (by_id.vocab_size(), by_id.id_to_string(ids), by_id.string_to_id(pieces[0])),
            ]

        c.graph(use, TEXTS)
    for damaged in (models[0][:-9], models[0][16:]):
        c.graph(
            lambda x, m=damaged: text.SentencepieceTokenizer(m).tokenize(x), TEXTS, refused=True
        )


def trimmers(c: Cases) -> None:
    splits = [[0, 5, 5, 6], [0, 1, 4, 4], [0, 4, 9, 10]]
    for length in (0, 4, 7, 100):
        for op in ("TFText>RoundRobinTrim", "TFText>RoundRobinGenerateMasks"):
            values = [c.random(each[-1], "int32") for each in splits]
            c.op(op, max_sequence_length=length, input_values=values, input_row_splits=splits)


def cases(c: Cases) -> None:
    splitters(c)
    normalizers(c)
    wordpieces(c)
    sentencepieces(c)
    trimmers(c)
