// WordPiece in linear time, after Song and others, "Fast WordPiece Tokenization" (2021).
//
// The model holds the vocabulary as a trie. Where the next byte leads nowhere, the current node
// says which pieces the bytes so far stand for (its "failure pops"), and at which node to go on
// with those that are left over (its "failure link"). So no byte is read twice.

#include <utf8proc.h>

#include "ops/sparse/coordinates.h"
#include "ops/text/encoding.h"
#include "ops/tokenizers/double_array.h"
#include "ops/tokenizers/flat_table.h"
#include "ops/tokenizers/tokens.h"

// The fields of the model, in their order.
enum {
  TRIE,
  FAILURES,
  POPS,
  SUFFIX_ROOT,
  MAX_WORD_BYTES,
  SUFFIX_MARK,
  UNKNOWN_TEXT,
  UNKNOWN_ID,
  PIECES_OF_MARK,
  PUNCTUATION_END,
  SPLITS_WORDS,
  CAN_DETOKENIZE,
  VOCABULARY,
  SUFFIX_FLAGS,
};

#define NO_NODE UINT32_MAX
// A piece is one number: whether it is a suffix, its id, and in the lowest 8 bits its size less 1.
#define IS_SUFFIX (UINT32_C(1) << 30)

typedef struct {
  floe_double_array trie;
  floe_bytes failures; // For each node, its link, and then its pops as (first << 8 | count - 1).
  floe_bytes pops;
  uint32_t suffix_root;     // The node of the suffix mark.
  uint32_t punctuation_end; // Where the link of a punctuation mark leads.
  int64_t max_word_bytes;
  floe_bytes suffix_mark;
  floe_bytes pieces_of_mark; // For a word that is nothing but that mark.
  floe_token unknown;
  bool splits_words; // A string is a text, to be cut at spaces and punctuation, and not one word.
  bool gives_texts;
} wordpiece_model;

// A word that is being cut.
typedef struct {
  const wordpiece_model *model;
  floe_bytes text;
  floe_tokens *tokens;
  size_t first_token;
  size_t begin;
  size_t done; // Where the pieces so far end.
  uint32_t node;
} word;

static int32_t id_of(uint32_t piece) {
  return (int32_t)((piece & (IS_SUFFIX - 1)) >> 8);
}

static floe_status add_piece(word *self, uint32_t piece) {
  const wordpiece_model *model = self->model;
  bool is_first = self->done == self->begin;
  // A word may itself start with the mark, and so with a suffix.
  size_t size = (piece & 0xff) + 1 + (is_first && piece >= IS_SUFFIX ? model->suffix_mark.size : 0);
  // This also ends the cycles that a damaged model's links may have.
  FLOE_REQUIRE(size <= self->text.size - self->done, "the tokenizer's model is malformed");
  floe_token token = {{self->text.data + self->done, size},
                      id_of(piece),
                      (int32_t)self->done,
                      (int32_t)(self->done + size)};
  if (token.id == model->unknown.id) {
    token.text = model->unknown.text;
  }
  self->done += size;
  FLOE_TRY(floe_tokens_add(self->tokens, token));
  if (model->gives_texts && !is_first) {
    FLOE_TRY(floe_tokens_prefix_last(self->tokens, model->suffix_mark));
  }
  return FLOE_OK;
}

// Replaces the word's pieces by one unknown token.
static floe_status give_up(word *self, size_t end) {
  floe_token token = self->model->unknown;
  token.begin = (int32_t)self->begin;
  token.end = (int32_t)end;
  self->tokens->count = self->first_token;
  return floe_tokens_add(self->tokens, token);
}

// Adds the node's pops and follows its link, if it has one.
static floe_status follow_link(word *self, bool *has_link) {
  const wordpiece_model *model = self->model;
  size_t node = self->node;
  FLOE_REQUIRE(node < model->failures.size / 8, "the tokenizer's model is malformed");
  uint32_t link = floe_flat_word(model->failures, 2 * node);
  uint32_t piece;
  bool ends_piece = floe_double_array_value(model->trie, self->node, &piece);
  *has_link = ends_piece || link != NO_NODE;
  if (!*has_link) {
    return FLOE_OK;
  }
  self->node = link;
  if (ends_piece) {
    return add_piece(self, piece);
  }
  uint32_t pops = floe_flat_word(model->failures, 2 * node + 1);
  size_t end = (pops >> 8) + (pops & 0xff) + 1;
  FLOE_REQUIRE(end <= model->pops.size / 4, "the tokenizer's model is malformed");
  for (size_t i = pops >> 8; i < end; i++) {
    FLOE_TRY(add_piece(self, floe_flat_word(model->pops, i)));
  }
  return FLOE_OK;
}

// Moves on by `bytes`, if they can continue the word.
static inline floe_status consume(word *self, floe_bytes bytes, bool *can) {
  *can = true;
  while (*can && !floe_double_array_walk(self->model->trie, &self->node, bytes)) {
    FLOE_TRY(follow_link(self, can));
  }
  return FLOE_OK;
}

static floe_status add_pieces_of_mark(word *self, size_t end) {
  floe_bytes pieces = self->model->pieces_of_mark;
  if (pieces.size == 4 && id_of(floe_flat_word(pieces, 0)) == self->model->unknown.id) {
    return give_up(self, end);
  }
  for (size_t i = 0; i < pieces.size / 4; i++) {
    FLOE_TRY(add_piece(self, floe_flat_word(pieces, i)));
  }
  return FLOE_OK;
}

// Turns the bytes that the current node stands for into pieces.
static floe_status finish(word *self, size_t end) {
  const wordpiece_model *model = self->model;
  if (self->node == FLOE_TRIE_ROOT) {
    return FLOE_OK;
  }
  if (self->node == model->suffix_root && self->tokens->count == self->first_token) {
    return add_pieces_of_mark(self, end);
  }
  while (self->node != model->suffix_root && self->node != model->punctuation_end) {
    bool has_link;
    FLOE_TRY(follow_link(self, &has_link));
    if (!has_link) {
      return give_up(self, end);
    }
  }
  return FLOE_OK;
}

static floe_status cut_word(const void *model, floe_bytes text, floe_arena *scratch,
                            floe_tokens *tokens) {
  (void)scratch;
  word self = {model, text, tokens, tokens->count};
  bool is_known = !text.size || (int64_t)text.size <= self.model->max_word_bytes;
  for (size_t i = 0; is_known && i < text.size; i++) {
    FLOE_TRY(consume(&self, (floe_bytes){text.data + i, 1}, &is_known));
  }
  return is_known ? finish(&self, text.size) : give_up(&self, text.size);
}

// BERT makes a word of each punctuation mark, ASCII symbol and Chinese character.
static bool stands_alone(int32_t point) {
  static const int32_t ranges[][2] = {{'!', '/'},        {':', '@'},         {'[', '`'},
                                      {'{', '~'},        {0x3400, 0x4dbf},   {0x4e00, 0x9fff},
                                      {0xf900, 0xfaff},  {0x20000, 0x2a6df}, {0x2a700, 0x2ceaf},
                                      {0x2f800, 0x2fa1f}};
  for (size_t i = 0; i < FLOE_COUNT(ranges) && point >= ranges[i][0]; i++) {
    if (point <= ranges[i][1]) {
      return true;
    }
  }
  if (point < 0x80) {
    return false;
  }
  utf8proc_category_t category = utf8proc_category(point);
  return category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO;
}

typedef struct {
  int32_t point;
  floe_bytes bytes;
} character;

static inline character character_at(floe_bytes text, size_t offset) {
  floe_bytes rest = floe_bytes_skip(text, offset);
  int32_t point = floe_take_utf8(&rest);
  return (character){point, {text.data + offset, text.size - offset - rest.size}};
}

static size_t end_of_word(floe_bytes text, size_t offset) {
  while (offset < text.size) {
    character next = character_at(text, offset);
    if (floe_is_white_space(next.point) || stands_alone(next.point)) {
      break;
    }
    offset += next.bytes.size;
  }
  return offset;
}

// Cuts the word at `*offset`, and moves past it. Words are found on the way: the trie has no path
// across the end of one, so only where it stops is there any need to ask what a character is.
static floe_status cut_next_word(word *self, size_t *offset) {
  floe_bytes text = self->text;
  size_t end = *offset;
  int32_t last_point = ' ';
  character next = {0};
  while (end < text.size) {
    next = character_at(text, end);
    bool continues = (int64_t)(end + next.bytes.size - self->begin) <= self->model->max_word_bytes;
    if (continues) {
      FLOE_TRY(consume(self, next.bytes, &continues));
    }
    if (!continues) {
      break;
    }
    last_point = next.point;
    end += next.bytes.size;
  }
  *offset = end;
  if (end == text.size) {
    return finish(self, end);
  }
  if (floe_is_white_space(next.point)) {
    *offset += next.bytes.size;
    return finish(self, end);
  }
  if (end > self->begin && (stands_alone(next.point) || stands_alone(last_point))) {
    return finish(self, end);
  }
  *offset += next.bytes.size;
  if (!stands_alone(next.point)) {
    *offset = end_of_word(text, *offset);
  }
  return give_up(self, *offset);
}

static floe_status cut_text(const void *model, floe_bytes text, floe_arena *scratch,
                            floe_tokens *tokens) {
  (void)scratch;
  for (size_t offset = 0; offset < text.size;) {
    word next = {model, text, tokens, tokens->count, offset, offset};
    FLOE_TRY(cut_next_word(&next, &offset));
  }
  return FLOE_OK;
}

static floe_flat_table open_model(const floe_tensor *bytes) {
  return floe_flat_table_open((floe_bytes){bytes->data, (size_t)bytes->count});
}

static floe_status tokenize(floe_call *call) {
  static const floe_token_column columns[] = {
      FLOE_TOKEN_TEXTS, FLOE_TOKEN_IDS, FLOE_TOKEN_ROW_SPLITS, FLOE_TOKEN_BEGINS, FLOE_TOKEN_ENDS};
  floe_flat_table table = open_model(call->in[1]);
  wordpiece_model model = {
      .trie = {floe_flat_vector(&table, TRIE, 4)},
      .failures = floe_flat_vector(&table, FAILURES, 8),
      .pops = floe_flat_vector(&table, POPS, 4),
      .suffix_root = floe_flat_scalar(&table, SUFFIX_ROOT, 4),
      .punctuation_end = floe_flat_scalar(&table, PUNCTUATION_END, 4),
      .max_word_bytes = (int32_t)floe_flat_scalar(&table, MAX_WORD_BYTES, 4),
      .suffix_mark = floe_flat_vector(&table, SUFFIX_MARK, 1),
      .pieces_of_mark = floe_flat_vector(&table, PIECES_OF_MARK, 4),
      .unknown = {floe_flat_vector(&table, UNKNOWN_TEXT, 1),
                  (int32_t)floe_flat_scalar(&table, UNKNOWN_ID, 4)},
      .splits_words = floe_flat_scalar(&table, SPLITS_WORDS, 1),
      .gives_texts = floe_call_wants(call, 0),
  };
  FLOE_TRY(floe_flat_table_status(&table));
  floe_token_batch batch;
  floe_tokenizer *cut = model.splits_words ? cut_text : cut_word;
  FLOE_TRY(floe_tokenize_all(call, call->in[0], cut, &model, &batch));
  return floe_token_batch_give(call, &batch, columns);
}

typedef struct {
  floe_flat_table table;
  floe_bytes vocabulary; // Without their marks.
  floe_bytes suffix_flags;
  floe_bytes suffix_mark;
  floe_ints splits;
} joiner;

static floe_status join_row(floe_call *call, int64_t row, void *state, floe_buffer *text) {
  joiner *self = state;
  size_t size = FLOE_MIN(self->vocabulary.size / 4, self->suffix_flags.size);
  for (int64_t i = self->splits.items[row]; i < self->splits.items[row + 1]; i++) {
    int32_t id = ((const int32_t *)call->in[0]->data)[i];
    FLOE_REQUIRE(id >= 0 && (size_t)id < size, "there is no piece with the id %d", id);
    bool is_first = i == self->splits.items[row];
    bool is_suffix = self->suffix_flags.data[id];
    if (is_first && is_suffix) {
      floe_buffer_append(text, self->suffix_mark.data, self->suffix_mark.size);
    } else if (!is_first && !is_suffix) {
      floe_buffer_append_char(text, ' ');
    }
    floe_bytes piece = floe_flat_string_at(&self->table, self->vocabulary, (size_t)id);
    floe_buffer_append(text, piece.data, piece.size);
  }
  return floe_flat_table_status(&self->table);
}

static floe_status detokenize(floe_call *call) {
  joiner self = {open_model(call->in[2])};
  self.vocabulary = floe_flat_vector(&self.table, VOCABULARY, 4);
  self.suffix_flags = floe_flat_vector(&self.table, SUFFIX_FLAGS, 1);
  self.suffix_mark = floe_flat_vector(&self.table, SUFFIX_MARK, 1);
  bool can_detokenize = floe_flat_scalar(&self.table, CAN_DETOKENIZE, 1);
  FLOE_TRY(floe_flat_table_status(&self.table));
  FLOE_REQUIRE(can_detokenize, "the tokenizer was made without 'support_detokenization'");
  FLOE_TRY(floe_read_splits(call, 1, call->in[0]->count, &self.splits));
  FLOE_TRY(floe_call_allocate(call, 0, FLOE_SHAPE(self.splits.count - 1)));
  return floe_text_fill(call, join_row, &self);
}

const floe_op floe_fast_wordpiece_ops[] = {
    {"FastWordpieceTokenizeWithOffsets", floe_shape_vectors, tokenize, FLOE_OP_ANY_RANK},
    {"TFText>FastWordpieceDetokenize", floe_shape_vectors, detokenize, FLOE_OP_ANY_RANK},
    {0},
};
