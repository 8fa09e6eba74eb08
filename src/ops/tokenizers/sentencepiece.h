// SentencePiece, the tokenizer of T5, ALBERT and the multilingual sentence encoders. It normalizes
// a text, spells its spaces as U+2581, and cuts the whole of it into the pieces of a vocabulary.

#pragma once

#include "ops/tokenizers/double_array.h"
#include "ops/tokenizers/piece_trie.h"
#include "ops/tokenizers/tokens.h"

#define FLOE_SPACE_SYMBOL "\xe2\x96\x81"

// These two are numbered as in the model's schema.
typedef enum floe_piece_kind {
  FLOE_PIECE_NORMAL = 1,
  FLOE_PIECE_UNKNOWN,
  FLOE_PIECE_CONTROL,      // Such as the start of a sentence. No text gives one.
  FLOE_PIECE_USER_DEFINED, // It is neither normalized nor cut.
  FLOE_PIECE_UNUSED,
  FLOE_PIECE_BYTE, // "<0x41>". A model that has these spells what is unknown in bytes.
} floe_piece_kind;

typedef enum floe_piece_algorithm {
  FLOE_UNIGRAM = 1,
  FLOE_BYTE_PAIRS,
} floe_piece_algorithm;

typedef struct floe_piece {
  floe_bytes text;
  floe_piece_kind kind;
  uint8_t byte; // That a FLOE_PIECE_BYTE stands for.
} floe_piece;

typedef struct floe_piece_normalizer {
  floe_double_array rules; // From what is replaced, to an offset among `replacements`.
  floe_bytes replacements; // Each ends with a NUL.
  const floe_piece_trie *protected_pieces; // May be NULL.
  bool adds_space;
  bool adds_space_at_end; // In place of the start.
  bool removes_extra_spaces;
  bool escapes_spaces;
} floe_piece_normalizer;

// It never changes once it is read, so threads may share it.
typedef struct floe_sentencepiece {
  floe_object object;
  floe_arena arena;
  floe_piece_algorithm algorithm;
  FLOE_VECTOR(floe_piece) pieces;
  floe_piece_trie trie;         // Of the pieces that a text can have.
  floe_piece_trie user_defined; // Of those among them.
  floe_piece_trie reserved;     // Of the others.
  bool has_special_pieces;      // Some in `trie` are unused or a user's.
  bool pieces_span_words;       // Some have a space after something else.
  int32_t unknown_id;
  floe_bytes unknown_surface; // What detokenizing writes for it.
  floe_bytes start_piece;
  floe_bytes end_piece;
  bool falls_back_on_bytes;
  int32_t byte_ids[256];
  float lowest_score; // These two are of the normal pieces.
  float highest_score;
  floe_piece_normalizer normalizer;
  floe_piece_normalizer denormalizer; // Only if it has rules.
} floe_sentencepiece;

extern const floe_class floe_sentencepiece_class;

// Copies a serialized ModelProto. The caller releases the result.
FLOE_MUST_USE floe_status floe_sentencepiece_read(floe_bytes encoded, floe_sentencepiece **model);

// The unknown piece's if there is no other.
int32_t floe_sentencepiece_id(const floe_sentencepiece *model, floe_bytes text);

// A normalized text. For each of its bytes and for its end, `origins` has the offset in the input.
typedef struct floe_normalized {
  char *bytes;
  int32_t *origins;
  size_t size;
} floe_normalized;

// The result is in `arena`.
FLOE_MUST_USE floe_status floe_piece_normalize(const floe_piece_normalizer *normalizer,
                                               floe_bytes text, floe_arena *arena,
                                               floe_normalized *result);

// A piece that was found in a normalized text. It starts where the one before it ends.
typedef struct floe_piece_match {
  int32_t id;
  uint32_t end;
} floe_piece_match;

typedef struct floe_piece_matches {
  floe_piece_match *items;
  size_t count;
} floe_piece_matches;

// Cuts a normalized text by the model's algorithm. The result is in `arena`.
FLOE_MUST_USE floe_status floe_sentencepiece_cut(const floe_sentencepiece *model, floe_bytes text,
                                                 floe_arena *arena, floe_piece_matches *matches);
