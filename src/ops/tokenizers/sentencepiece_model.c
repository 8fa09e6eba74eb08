// Reads SentencePiece's ModelProto.

#include <float.h>
#include <stdio.h>

#include "ops/tokenizers/sentencepiece.h"
#include "proto/wire.h"

#define TAG(number, type) ((number) << 3 | FLOE_WIRE_##type)

enum {
  MODEL_PIECE = TAG(1, BYTES),
  MODEL_TRAINER = TAG(2, BYTES),
  MODEL_NORMALIZER = TAG(3, BYTES),
  MODEL_DENORMALIZER = TAG(5, BYTES),
  PIECE_TEXT = TAG(1, BYTES),
  PIECE_SCORE = TAG(2, FIXED32),
  PIECE_KIND = TAG(3, VARINT),
  TRAINER_ALGORITHM = TAG(3, VARINT),
  TRAINER_SPACE_AT_END = TAG(24, VARINT),
  TRAINER_BYTE_FALLBACK = TAG(35, VARINT),
  TRAINER_UNKNOWN_SURFACE = TAG(44, BYTES),
  TRAINER_START_PIECE = TAG(46, BYTES),
  TRAINER_END_PIECE = TAG(47, BYTES),
  NORMALIZER_RULES = TAG(2, BYTES),
  NORMALIZER_ADDS_SPACE = TAG(3, VARINT),
  NORMALIZER_REMOVES_SPACES = TAG(4, VARINT),
  NORMALIZER_ESCAPES_SPACES = TAG(5, VARINT),
};

static void destroy_model(floe_object *object) {
  floe_sentencepiece *model = (floe_sentencepiece *)object;
  floe_piece_trie_free(&model->trie);
  floe_piece_trie_free(&model->user_defined);
  floe_piece_trie_free(&model->reserved);
  floe_arena_free(&model->arena);
}

const floe_class floe_sentencepiece_class = {"SentencePiece model", destroy_model};

static floe_status index_piece(floe_piece_trie *trie, floe_bytes text, int32_t id, float score) {
  floe_trie_node *node;
  FLOE_TRY(floe_piece_trie_add(trie, text, &node));
  FLOE_REQUIRE(node->piece == FLOE_NO_PIECE, "the piece '%.*s' occurs twice", FLOE_SHOW(text));
  node->piece = id;
  node->score = score;
  return FLOE_OK;
}

static bool spans_words(floe_bytes text) {
  const size_t symbol_size = strlen(FLOE_SPACE_SYMBOL);
  while (floe_bytes_starts_with(text, FLOE_SPACE_SYMBOL)) {
    text = floe_bytes_skip(text, symbol_size);
  }
  return memmem(text.data, text.size, FLOE_SPACE_SYMBOL, symbol_size) != NULL;
}

static floe_status add_piece(floe_sentencepiece *model, floe_piece piece, float score) {
  int32_t id = (int32_t)model->pieces.count;
  FLOE_REQUIRE(piece.text.size, "piece %d is empty", id);
  if (piece.text.size > FLOE_MAX_PIECE_BYTES) {
    return floe_fail(FLOE_LIMIT, "piece %d is past the limit of %d bytes", id,
                     FLOE_MAX_PIECE_BYTES);
  }
  bool is_reserved = piece.kind == FLOE_PIECE_UNKNOWN || piece.kind == FLOE_PIECE_CONTROL ||
                     piece.kind == FLOE_PIECE_BYTE;
  FLOE_TRY(index_piece(is_reserved ? &model->reserved : &model->trie, piece.text, id, score));
  model->has_special_pieces |= !is_reserved && piece.kind != FLOE_PIECE_NORMAL;
  model->pieces_span_words |= spans_words(piece.text);
  if (piece.kind == FLOE_PIECE_USER_DEFINED) {
    FLOE_TRY(index_piece(&model->user_defined, piece.text, id, score));
  } else if (piece.kind == FLOE_PIECE_UNKNOWN) {
    FLOE_REQUIRE(model->unknown_id == FLOE_NO_PIECE, "two pieces stand for what is unknown");
    model->unknown_id = id;
  } else if (piece.kind == FLOE_PIECE_NORMAL) {
    model->lowest_score = FLOE_MIN(score, model->lowest_score);
    model->highest_score = FLOE_MAX(score, model->highest_score);
  }
  return FLOE_PUSH(&model->arena, &model->pieces, piece);
}

static floe_status read_piece(floe_sentencepiece *model, floe_bytes message) {
  floe_piece piece = {.kind = FLOE_PIECE_NORMAL};
  float score = 0;
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == PIECE_TEXT) {
      piece.text = field.bytes;
    } else if (field.tag == PIECE_SCORE) {
      score = floe_field_float(&field);
    } else if (field.tag == PIECE_KIND && field.value && field.value <= FLOE_PIECE_BYTE) {
      piece.kind = (floe_piece_kind)field.value;
    }
  }
  FLOE_TRY(floe_wire_finish(&reader));
  return add_piece(model, piece, score);
}

static floe_status read_trainer(floe_sentencepiece *model, floe_bytes message) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == TRAINER_ALGORITHM) {
      if (field.value != FLOE_UNIGRAM && field.value != FLOE_BYTE_PAIRS) {
        return floe_fail(FLOE_UNSUPPORTED, "floe runs only the types 'unigram' and 'bpe'");
      }
      model->algorithm = (floe_piece_algorithm)field.value;
    } else if (field.tag == TRAINER_SPACE_AT_END) {
      model->normalizer.adds_space_at_end = field.value;
    } else if (field.tag == TRAINER_BYTE_FALLBACK) {
      model->falls_back_on_bytes = field.value;
    } else if (field.tag == TRAINER_UNKNOWN_SURFACE) {
      model->unknown_surface = field.bytes;
    } else if (field.tag == TRAINER_START_PIECE && field.bytes.size) {
      model->start_piece = field.bytes;
    } else if (field.tag == TRAINER_END_PIECE && field.bytes.size) {
      model->end_piece = field.bytes;
    }
  }
  return floe_wire_finish(&reader);
}

// The rules are the size of a trie in 4 bytes, the trie, and the replacements.
static floe_status read_rules(floe_bytes rules, floe_piece_normalizer *normalizer) {
  uint32_t size = 0;
  FLOE_REQUIRE(rules.size > sizeof size, "its rules for normalizing are truncated");
  memcpy(&size, rules.data, sizeof size);
  rules = floe_bytes_skip(rules, sizeof size);
  FLOE_REQUIRE(size <= rules.size, "its rules for normalizing are truncated");
  normalizer->rules.units = (floe_bytes){rules.data, size};
  normalizer->replacements = floe_bytes_skip(rules, size);
  return FLOE_OK;
}

static floe_status read_normalizer(floe_bytes message, floe_piece_normalizer *normalizer) {
  floe_wire_reader reader = floe_wire_read(message);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == NORMALIZER_RULES && field.bytes.size) {
      FLOE_TRY(read_rules(field.bytes, normalizer));
    } else if (field.tag == NORMALIZER_ADDS_SPACE) {
      normalizer->adds_space = field.value;
    } else if (field.tag == NORMALIZER_REMOVES_SPACES) {
      normalizer->removes_extra_spaces = field.value;
    } else if (field.tag == NORMALIZER_ESCAPES_SPACES) {
      normalizer->escapes_spaces = field.value;
    }
  }
  return floe_wire_finish(&reader);
}

static floe_status find_byte_pieces(floe_sentencepiece *model) {
  size_t count = 0;
  for (size_t i = 0; i < model->pieces.count; i++) {
    count += model->pieces.items[i].kind == FLOE_PIECE_BYTE;
  }
  size_t expected = model->falls_back_on_bytes ? FLOE_COUNT(model->byte_ids) : 0;
  FLOE_REQUIRE(count == expected, "it has %zu pieces for bytes, not %zu", count, expected);
  for (size_t byte = 0; byte < count; byte++) {
    char name[8];
    snprintf(name, sizeof name, "<0x%02X>", (uint8_t)byte);
    model->byte_ids[byte] = floe_sentencepiece_id(model, floe_bytes_of(name));
    floe_piece *piece = &model->pieces.items[model->byte_ids[byte]];
    FLOE_REQUIRE(piece->kind == FLOE_PIECE_BYTE, "it has no piece '%s'", name);
    piece->byte = (uint8_t)byte;
  }
  return FLOE_OK;
}

static void set_defaults(floe_sentencepiece *model) {
  model->algorithm = FLOE_UNIGRAM;
  model->unknown_id = FLOE_NO_PIECE;
  model->unknown_surface = floe_bytes_of(" \xe2\x81\x87 ");
  model->start_piece = floe_bytes_of("<s>");
  model->end_piece = floe_bytes_of("</s>");
  model->lowest_score = FLT_MAX;
  model->highest_score = FLT_MIN; // As in SentencePiece, so it stays above 0.
  model->denormalizer = (floe_piece_normalizer){
      .adds_space = true, .removes_extra_spaces = true, .escapes_spaces = true};
  model->normalizer = model->denormalizer;
}

static floe_status read_model(floe_sentencepiece *model, floe_bytes encoded) {
  FLOE_TRY(floe_arena_text(&model->arena, encoded, &encoded.data));
  set_defaults(model);
  floe_wire_reader reader = floe_wire_read(encoded);
  floe_field field;
  while (floe_wire_next(&reader, &field)) {
    if (field.tag == MODEL_PIECE) {
      FLOE_TRY(read_piece(model, field.bytes));
    } else if (field.tag == MODEL_TRAINER) {
      FLOE_TRY(read_trainer(model, field.bytes));
    } else if (field.tag == MODEL_NORMALIZER) {
      FLOE_TRY(read_normalizer(field.bytes, &model->normalizer));
    } else if (field.tag == MODEL_DENORMALIZER) {
      FLOE_TRY(read_normalizer(field.bytes, &model->denormalizer));
    }
  }
  FLOE_TRY(floe_wire_finish(&reader));
  FLOE_REQUIRE(model->unknown_id != FLOE_NO_PIECE, "no piece stands for what is unknown");
  if (model->user_defined.count) {
    model->normalizer.protected_pieces = &model->user_defined;
  }
  for (size_t i = 0; model->algorithm == FLOE_BYTE_PAIRS && i < model->pieces.count; i++) {
    if (model->pieces.items[i].kind == FLOE_PIECE_UNUSED) {
      return floe_fail(FLOE_UNSUPPORTED, "floe cannot run the type 'bpe' with unused pieces");
    }
  }
  return find_byte_pieces(model);
}

floe_status floe_sentencepiece_read(floe_bytes encoded, floe_sentencepiece **model) {
  floe_sentencepiece *made = floe_object_new(&floe_sentencepiece_class, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  floe_status status = read_model(made, encoded);
  if (status) {
    floe_object_release(made);
    return floe_annotate(status, "the SentencePiece model");
  }
  *model = made;
  return FLOE_OK;
}

int32_t floe_sentencepiece_id(const floe_sentencepiece *model, floe_bytes text) {
  const floe_piece_trie *tries[] = {&model->reserved, &model->trie};
  for (size_t i = 0; i < FLOE_COUNT(tries); i++) {
    const floe_trie_node *node = floe_piece_trie_walk(tries[i], 0, text);
    if (node && node->piece != FLOE_NO_PIECE) {
      return node->piece;
    }
  }
  return model->unknown_id;
}
