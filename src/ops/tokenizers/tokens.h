// What tensorflow-text's tokenizers share. Each cuts every string of a tensor into tokens, and
// gives them as a ragged tensor: flat vectors of the tokens' properties, and "row splits" that say
// where the tokens of each string start.

#pragma once

#include "ops/text/text.h"

typedef struct floe_token {
  floe_bytes text; // Lies in the input, in the model or in the list's arena.
  int32_t id;
  int32_t begin; // In bytes, within the token's string.
  int32_t end;
} floe_token;

typedef struct floe_tokens {
  floe_arena *arena; // Lasts until the call ends.
  floe_token *items;
  size_t count;
  size_t capacity;
} floe_tokens;

static inline floe_status floe_tokens_add(floe_tokens *tokens, floe_token token) {
  return FLOE_PUSH(tokens->arena, tokens, token);
}

// Adds bytes [begin, end) of `text`.
static inline floe_status floe_tokens_add_span(floe_tokens *tokens, floe_bytes text, size_t begin,
                                               size_t end) {
  floe_token token = {{text.data + begin, end - begin}, 0, (int32_t)begin, (int32_t)end};
  return floe_tokens_add(tokens, token);
}

// Puts `prefix` before the text of the latest token.
FLOE_MUST_USE floe_status floe_tokens_prefix_last(floe_tokens *tokens, floe_bytes prefix);

// Appends the tokens of one string, which is shorter than 2 GiB. Several threads may call it at
// once. What it takes from `scratch` is gone after the string.
typedef floe_status floe_tokenizer(const void *model, floe_bytes text, floe_arena *scratch,
                                   floe_tokens *tokens);

// The tokens of all strings, in one list for each share of the work.
typedef struct floe_token_batch {
  struct floe_batch_part *parts;
  int part_count;
  int64_t rows;
  int64_t *row_splits;
} floe_token_batch;

FLOE_MUST_USE floe_status floe_tokenize_all(floe_call *call, const floe_tensor *strings,
                                            floe_tokenizer *tokenize, const void *model,
                                            floe_token_batch *batch);

typedef enum floe_token_column {
  FLOE_TOKEN_TEXTS,
  FLOE_TOKEN_IDS,
  FLOE_TOKEN_BEGINS,
  FLOE_TOKEN_ENDS,
  FLOE_TOKEN_ROW_SPLITS,
  FLOE_TOKEN_ROW_LENGTHS,
} floe_token_column;

// Sets each result of the call to the column of the same index. Numbers are int32 or int64.
FLOE_MUST_USE floe_status floe_token_batch_give(floe_call *call, const floe_token_batch *batch,
                                                const floe_token_column *columns);

// The shape rule of an op whose results are all vectors.
floe_status floe_shape_vectors(floe_call *call);

// Unicode's property White_Space.
static inline bool floe_is_white_space(int32_t point) {
  if (point < 0x80) {
    return point == ' ' || (point >= '\t' && point <= '\r');
  }
  return point == 0x85 || point == 0xa0 || point == 0x1680 ||
         (point >= 0x2000 && point <= 0x200a) || point == 0x2028 || point == 0x2029 ||
         point == 0x202f || point == 0x205f || point == 0x3000;
}
