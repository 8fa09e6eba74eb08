// The ops of SentencePiece. One makes a resource of the model in its attribute, which the others
// take as operand 0.

#include "ops/tokenizers/sentencepiece.h"

#include "ops/sparse/coordinates.h"
#include "ops/text/encoding.h"

typedef struct {
  floe_bytes model;
  bool return_nbest;
  floe_handle_cache handle;
} sentencepiece_attrs;

static const floe_attr_field fields[] = {
    FLOE_FIELD(sentencepiece_attrs, model), FLOE_FIELD(sentencepiece_attrs, return_nbest), {0}};

static floe_status prepare_model(floe_kernel *kernel) {
  return floe_prepare_handle_cache(kernel, &((sentencepiece_attrs *)kernel->attrs)->handle);
}

// Nothing changes a model, so every call may have the same one, and its name does not matter.
static floe_status give_model(floe_call *call) {
  sentencepiece_attrs *attrs = call->attrs;
  if (!attrs->handle) {
    floe_sentencepiece *model;
    FLOE_TRY(floe_sentencepiece_read(attrs->model, &model));
    FLOE_TRY(floe_call_handle(call, 0, model));
    if (atomic_compare_exchange_strong(&attrs->handle, &(floe_tensor *){NULL}, call->out[0])) {
      floe_tensor_retain(call->out[0]);
    }
    return FLOE_OK;
  }
  floe_call_forward(call, 0, attrs->handle);
  return FLOE_OK;
}

static floe_status find_model(floe_call *call, const floe_sentencepiece **model) {
  return floe_call_object(call, 0, &floe_sentencepiece_class, model);
}

// A model, and what is done with the pieces of each string.
typedef struct {
  const floe_sentencepiece *model;
  int32_t start_id; // Or FLOE_NO_PIECE, as the next.
  int32_t end_id;
  bool reverses;
  bool gives_texts;
} options;

static floe_status read_flag(floe_call *call, int operand, bool *flag) {
  FLOE_REQUIRE(call->in[operand]->count == 1, "'add_bos', 'add_eos' and 'reverse' must be scalars");
  *flag = *(const bool *)call->in[operand]->data;
  return FLOE_OK;
}

static floe_status find_marker(const floe_sentencepiece *model, bool is_wanted, floe_bytes text,
                               int32_t *id) {
  *id = is_wanted ? floe_sentencepiece_id(model, text) : FLOE_NO_PIECE;
  FLOE_REQUIRE(*id != model->unknown_id, "the model has no piece '%.*s' to add", FLOE_SHOW(text));
  return FLOE_OK;
}

// The last three operands say whether to add a start, to add an end, and to reverse.
static floe_status read_options(floe_call *call, options *self) {
  bool adds_start;
  bool adds_end;
  FLOE_TRY(find_model(call, &self->model));
  FLOE_TRY(read_flag(call, call->in_count - 3, &adds_start));
  FLOE_TRY(read_flag(call, call->in_count - 2, &adds_end));
  FLOE_TRY(read_flag(call, call->in_count - 1, &self->reverses));
  FLOE_TRY(find_marker(self->model, adds_start, self->model->start_piece, &self->start_id));
  return find_marker(self->model, adds_end, self->model->end_piece, &self->end_id);
}

static floe_status add_by_id(const floe_sentencepiece *model, int32_t id, int32_t begin,
                             int32_t end, floe_tokens *tokens) {
  if (id == FLOE_NO_PIECE) {
    return FLOE_OK;
  }
  return floe_tokens_add(tokens, (floe_token){model->pieces.items[id].text, id, begin, end});
}

// Adds bytes [begin, end) of the normalized text, for which the model has no piece.
static floe_status add_unknown(const options *self, const floe_normalized *text, size_t begin,
                               size_t end, floe_tokens *tokens) {
  const floe_sentencepiece *model = self->model;
  int32_t first = text->origins[begin];
  if (model->falls_back_on_bytes) {
    for (size_t i = begin; i < end; i++) {
      int32_t id = model->byte_ids[(uint8_t)text->bytes[i]];
      FLOE_TRY(add_by_id(model, id, first, i + 1 < end ? first : text->origins[end], tokens));
    }
    return FLOE_OK;
  }
  floe_token token = {
      {text->bytes + begin, end - begin}, model->unknown_id, first, text->origins[end]};
  if (self->gives_texts) {
    FLOE_TRY(floe_arena_text(tokens->arena, token.text, &token.text.data));
  }
  return floe_tokens_add(tokens, token);
}

static floe_status add_matches(const options *self, const floe_normalized *text,
                               floe_piece_matches matches, floe_tokens *tokens) {
  const floe_sentencepiece *model = self->model;
  size_t begin = 0;
  for (size_t i = 0; i < matches.count; i++) {
    floe_piece_match match = matches.items[i];
    bool next_is_unknown = i + 1 < matches.count && matches.items[i + 1].id == model->unknown_id;
    if (match.id != model->unknown_id) {
      FLOE_TRY(add_by_id(model, match.id, text->origins[begin], text->origins[match.end], tokens));
    } else if (next_is_unknown && !model->falls_back_on_bytes) {
      continue; // Unknown neighbours become one token.
    } else {
      FLOE_TRY(add_unknown(self, text, begin, match.end, tokens));
    }
    begin = match.end;
  }
  return FLOE_OK;
}

static floe_status tokenize_text(const void *argument, floe_bytes text, floe_arena *scratch,
                                 floe_tokens *tokens) {
  const options *self = argument;
  floe_normalized normalized;
  floe_piece_matches matches;
  FLOE_TRY(floe_piece_normalize(&self->model->normalizer, text, scratch, &normalized));
  FLOE_TRY(floe_sentencepiece_cut(self->model, (floe_bytes){normalized.bytes, normalized.size},
                                  scratch, &matches));
  size_t first = tokens->count;
  FLOE_TRY(add_by_id(self->model, self->start_id, 0, 0, tokens));
  FLOE_TRY(add_matches(self, &normalized, matches, tokens));
  FLOE_TRY(add_by_id(self->model, self->end_id, 0, 0, tokens));
  for (size_t end = tokens->count; self->reverses && first + 1 < end; first++, end--) {
    floe_token swapped = tokens->items[first];
    tokens->items[first] = tokens->items[end - 1];
    tokens->items[end - 1] = swapped;
  }
  return FLOE_OK;
}

static floe_status refuse_sampling(const floe_call *call) {
  bool samples = ((const sentencepiece_attrs *)call->attrs)->return_nbest;
  for (int64_t i = 0; i < call->in[2]->count; i++) {
    int64_t size = floe_tensor_integer(call->in[2], i);
    samples |= size != 0 && size != 1;
  }
  if (samples) {
    return floe_fail(FLOE_UNSUPPORTED, "floe gives only the best way to cut a text, so "
                                       "'nbest_size' must be 0 or 1, and 'return_nbest' false");
  }
  return FLOE_OK;
}

static floe_status tokenize(floe_call *call) {
  options self = {.gives_texts = call->out_types[0] == FLOE_STRING};
  const floe_token_column columns[] = {self.gives_texts ? FLOE_TOKEN_TEXTS : FLOE_TOKEN_IDS,
                                       FLOE_TOKEN_ROW_SPLITS, FLOE_TOKEN_BEGINS, FLOE_TOKEN_ENDS};
  FLOE_TRY(refuse_sampling(call));
  FLOE_TRY(read_options(call, &self));
  floe_token_batch batch;
  FLOE_TRY(floe_tokenize_all(call, call->in[1], tokenize_text, &self, &batch));
  return floe_token_batch_give(call, &batch, columns);
}

static floe_status piece_of(const floe_sentencepiece *model, int32_t id, const floe_piece **piece) {
  FLOE_REQUIRE(id >= 0 && (size_t)id < model->pieces.count, "there is no piece with the id %d", id);
  *piece = &model->pieces.items[id];
  return FLOE_OK;
}

typedef struct {
  options options;
  floe_ints splits;
  floe_buffer bytes; // Of the latest pieces that stand for bytes.
} joiner;

static void flush_bytes(floe_buffer *bytes, floe_buffer *text) {
  text->failed |= bytes->failed;
  for (floe_bytes rest = floe_buffer_bytes(bytes); rest.size;) {
    floe_bytes after = rest;
    int32_t point = floe_take_utf8(&after);
    floe_put_utf8(point == FLOE_MALFORMED ? FLOE_REPLACEMENT_CHARACTER : point, text);
    rest = point == FLOE_MALFORMED ? floe_bytes_skip(rest, 1) : after;
  }
  bytes->size = 0;
}

// `spelling` is how the caller gave the piece, which for an unknown one may be any text.
static void append_piece(joiner *self, const floe_piece *piece, floe_bytes spelling,
                         floe_buffer *text) {
  const floe_sentencepiece *model = self->options.model;
  const size_t symbol_size = strlen(FLOE_SPACE_SYMBOL);
  if (piece->kind == FLOE_PIECE_BYTE) {
    floe_buffer_append_char(&self->bytes, (char)piece->byte);
    return;
  }
  flush_bytes(&self->bytes, text);
  if (piece->kind == FLOE_PIECE_UNKNOWN) {
    floe_bytes shown = floe_bytes_equal(spelling, piece->text) ? model->unknown_surface : spelling;
    floe_buffer_append(text, shown.data, shown.size);
    return;
  }
  bool drops_space =
      !text->size && (model->normalizer.adds_space || model->normalizer.removes_extra_spaces);
  if (drops_space && floe_bytes_starts_with(spelling, FLOE_SPACE_SYMBOL)) {
    spelling = floe_bytes_skip(spelling, symbol_size);
  }
  while (piece->kind != FLOE_PIECE_CONTROL && spelling.size) {
    bool is_space = floe_bytes_starts_with(spelling, FLOE_SPACE_SYMBOL);
    floe_buffer_append_char(text, is_space ? ' ' : spelling.data[0]);
    spelling = floe_bytes_skip(spelling, is_space ? symbol_size : 1);
  }
}

static floe_status denormalize(floe_call *call, const floe_sentencepiece *model,
                               floe_buffer *text) {
  floe_normalized result;
  FLOE_TRY(floe_piece_normalize(&model->denormalizer, floe_buffer_bytes(text),
                                floe_call_scratch(call), &result));
  text->size = 0;
  floe_buffer_append(text, result.bytes, result.size);
  return FLOE_OK;
}

// The start and the end that may be added are control pieces, which have no text.
static floe_status join_row(floe_call *call, int64_t row, void *state, floe_buffer *text) {
  joiner *self = state;
  const floe_sentencepiece *model = self->options.model;
  int64_t first = self->splits.items[row];
  int64_t count = self->splits.items[row + 1] - first;
  bool has_texts = call->in[1]->dtype == FLOE_STRING;
  for (int64_t i = 0; i < count; i++) {
    int64_t index = first + (self->options.reverses ? count - 1 - i : i);
    int32_t id = has_texts ? floe_sentencepiece_id(model, floe_call_strings(call, 1)[index])
                           : (int32_t)floe_tensor_integer(call->in[1], index);
    const floe_piece *piece;
    FLOE_TRY(piece_of(model, id, &piece));
    append_piece(self, piece, has_texts ? floe_call_strings(call, 1)[index] : piece->text, text);
  }
  flush_bytes(&self->bytes, text);
  return model->denormalizer.rules.units.data ? denormalize(call, model, text) : FLOE_OK;
}

static floe_status detokenize(floe_call *call) {
  joiner self = {0};
  FLOE_TRY(read_options(call, &self.options));
  FLOE_TRY(floe_read_splits(call, 2, call->in[1]->count, &self.splits));
  FLOE_TRY(floe_call_allocate(call, 0, FLOE_SHAPE(self.splits.count - 1)));
  floe_status status = floe_text_fill(call, join_row, &self);
  floe_buffer_free(&self.bytes);
  return status;
}

static floe_status count_pieces(floe_call *call) {
  const floe_sentencepiece *model;
  FLOE_TRY(find_model(call, &model));
  *(int32_t *)call->out[0]->data = (int32_t)model->pieces.count;
  return FLOE_OK;
}

static floe_status shape_of_second(floe_call *call) {
  call->shapes[0] = *floe_call_shape(call, 1);
  return FLOE_OK;
}

static floe_status ids_to_texts(floe_call *call) {
  const floe_sentencepiece *model;
  FLOE_TRY(find_model(call, &model));
  for (int64_t i = 0; i < call->in[1]->count; i++) {
    const floe_piece *piece;
    FLOE_TRY(piece_of(model, ((const int32_t *)call->in[1]->data)[i], &piece));
    ((floe_bytes *)call->out[0]->data)[i] = piece->text;
  }
  return FLOE_OK;
}

static floe_status texts_to_ids(floe_call *call) {
  const floe_sentencepiece *model;
  FLOE_TRY(find_model(call, &model));
  for (int64_t i = 0; i < call->in[1]->count; i++) {
    ((int32_t *)call->out[0]->data)[i] =
        floe_sentencepiece_id(model, floe_call_strings(call, 1)[i]);
  }
  return FLOE_OK;
}

#define READS (FLOE_OP_READS | FLOE_OP_ANY_RANK)

const floe_op floe_sentencepiece_ops[] = {
    {"SentencepieceOp", floe_shape_scalars, give_model,
     FLOE_OP_OWN_RESULTS | FLOE_OP_MAKES_RESOURCE, fields, prepare_model},
    {"SentencepieceTokenizeOp", floe_shape_vectors, tokenize, READS, fields},
    {"SentencepieceTokenizeWithOffsetsOp", floe_shape_vectors, tokenize, READS, fields},
    {"SentencepieceDetokenizeOp", floe_shape_vectors, detokenize, READS},
    {"SentencepieceVocabSizeOp", floe_shape_scalars, count_pieces, READS},
    {"SentencepieceIdToStringOp", shape_of_second, ids_to_texts, READS},
    {"SentencepieceStringToIdOp", shape_of_second, texts_to_ids, READS},
    {0},
};
