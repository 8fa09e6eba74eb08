// WordPiece, the tokenizer of BERT. From the left, it cuts a word into the longest pieces that a
// vocabulary has. Each piece but the first is looked up with a mark before it:
//
//   unaffable   =>   un ##aff ##able
//
// A word that cannot be cut up so is one unknown token. Here the vocabulary is a lookup table.

#include "ops/state/lookup.h"
#include "ops/text/encoding.h"
#include "ops/tokenizers/tokens.h"

typedef struct {
  floe_bytes suffix_indicator;
  int64_t max_bytes_per_word;
  int64_t max_chars_per_token; // Not bounded unless it is positive.
  bool use_unknown_token;
  floe_bytes unknown_token;
  bool split_unknown_characters;
  const char *output_row_partition_type;
} wordpiece_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(wordpiece_attrs, suffix_indicator),
                                         FLOE_FIELD(wordpiece_attrs, max_bytes_per_word),
                                         FLOE_FIELD(wordpiece_attrs, max_chars_per_token),
                                         FLOE_FIELD(wordpiece_attrs, use_unknown_token),
                                         FLOE_FIELD(wordpiece_attrs, unknown_token),
                                         FLOE_FIELD(wordpiece_attrs, split_unknown_characters),
                                         FLOE_FIELD(wordpiece_attrs, output_row_partition_type),
                                         {0}};

typedef struct {
  const wordpiece_attrs *attrs;
  const floe_entries *vocabulary;
} wordpiece;

// The vocabulary's own copy of `piece`, or NULL. An entry with the id -1 does not count.
static const floe_bytes *look_up(const floe_entries *vocabulary, floe_bytes piece) {
  int64_t row = floe_entries_find(vocabulary, &piece);
  if (row < 0 || *(const int64_t *)floe_entry_row(&vocabulary->values, row) == -1) {
    return NULL;
  }
  return (const floe_bytes *)floe_entry_row(&vocabulary->keys, row);
}

// Working memory for one word.
typedef struct {
  char *key;     // The mark, and room for a piece after it.
  size_t *sizes; // Of the candidates for a piece, which end where characters do.
} workspace;

// Adds the longest piece that starts at `*begin`, and moves past it. Does neither if there is none.
static floe_status add_piece(const wordpiece *self, floe_bytes word, workspace memory,
                             size_t *begin, floe_tokens *tokens) {
  const wordpiece_attrs *attrs = self->attrs;
  floe_bytes mark = *begin ? attrs->suffix_indicator : (floe_bytes){0};
  floe_bytes rest = floe_bytes_skip(word, *begin);
  int64_t count = 0;
  floe_bytes unread = rest;
  do {
    floe_take_utf8(&unread);
    memory.sizes[count++] = rest.size - unread.size;
  } while (unread.size && count != attrs->max_chars_per_token &&
           memory.sizes[count - 1] < self->vocabulary->longest_key);
  if (*begin) {
    memcpy(memory.key + mark.size, rest.data, memory.sizes[count - 1]);
  }
  size_t start = *begin;
  while (count--) {
    floe_bytes key = {start ? memory.key : rest.data, mark.size + memory.sizes[count]};
    const floe_bytes *piece = look_up(self->vocabulary, key);
    if (piece) {
      *begin += memory.sizes[count];
      return floe_tokens_add(tokens, (floe_token){*piece, 0, (int32_t)start, (int32_t)*begin});
    }
  }
  if (!attrs->split_unknown_characters) {
    return FLOE_OK;
  }
  *begin += memory.sizes[0];
  FLOE_TRY(floe_tokens_add_span(tokens, word, start, *begin));
  if (attrs->use_unknown_token) {
    tokens->items[tokens->count - 1].text = attrs->unknown_token;
  }
  return floe_tokens_prefix_last(tokens, mark);
}

static floe_status cut_word(const void *model, floe_bytes word, floe_arena *scratch,
                            floe_tokens *tokens) {
  const wordpiece *self = model;
  const wordpiece_attrs *attrs = self->attrs;
  floe_bytes unknown = attrs->use_unknown_token ? attrs->unknown_token : word;
  if ((int64_t)word.size > attrs->max_bytes_per_word) {
    // tensorflow-text ends this token where its own text does, and not where the word does.
    return floe_tokens_add_span(tokens, unknown, 0, unknown.size);
  }
  workspace memory;
  FLOE_TRY(FLOE_RESERVE(scratch, memory.key, attrs->suffix_indicator.size + word.size));
  FLOE_TRY(FLOE_RESERVE(scratch, memory.sizes, word.size));
  floe_copy(memory.key, attrs->suffix_indicator.data, attrs->suffix_indicator.size);
  size_t count_before = tokens->count;
  for (size_t begin = 0; begin < word.size;) {
    size_t start = begin;
    FLOE_TRY(add_piece(self, word, memory, &begin, tokens));
    if (begin == start) {
      tokens->count = count_before;
      return floe_tokens_add(tokens, (floe_token){unknown, 0, 0, (int32_t)word.size});
    }
  }
  return FLOE_OK;
}

static floe_status cut_words(floe_call *call, const floe_entries *vocabulary) {
  const wordpiece_attrs *attrs = call->attrs;
  FLOE_REQUIRE(vocabulary->keys.dtype == FLOE_STRING && vocabulary->values.dtype == FLOE_INT64 &&
                   vocabulary->keys.row_size == sizeof(floe_bytes) &&
                   vocabulary->values.row_size == sizeof(int64_t),
               "the vocabulary must map a string to an int64");
  bool gives_splits = floe_text_equal(attrs->output_row_partition_type, "row_splits");
  const floe_token_column columns[] = {
      FLOE_TOKEN_TEXTS, gives_splits ? FLOE_TOKEN_ROW_SPLITS : FLOE_TOKEN_ROW_LENGTHS,
      FLOE_TOKEN_BEGINS, FLOE_TOKEN_ENDS};
  floe_token_batch batch;
  FLOE_TRY(floe_tokenize_all(call, call->in[0], cut_word, &(wordpiece){attrs, vocabulary}, &batch));
  return floe_token_batch_give(call, &batch, columns);
}

static floe_status tokenize(floe_call *call) {
  return floe_call_read_table(call, 1, cut_words);
}

const floe_op floe_wordpiece_ops[] = {
    {"WordpieceTokenizeWithOffsets", floe_shape_vectors, tokenize, FLOE_OP_READS | FLOE_OP_ANY_RANK,
     fields},
    {0},
};
