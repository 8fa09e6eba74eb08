#include "ops/tokenizers/tokens.h"

#include "ops/array/region.h"

// Less text than this is not worth another thread.
#define BYTES_PER_PART 2048

// Neighbouring strings that one thread tokenizes.
typedef struct floe_batch_part {
  _Alignas(64) floe_tokens tokens;
  int64_t first_row;
  int64_t end_row;
  floe_arena memory; // For the tokens. The first part uses the call's scratch arena instead.
  floe_status status;
} part;

typedef struct {
  const floe_bytes *strings;
  floe_tokenizer *tokenize;
  const void *model;
  floe_token_batch *batch;
} batch_job;

floe_status floe_tokens_prefix_last(floe_tokens *tokens, floe_bytes prefix) {
  floe_bytes *text = &tokens->items[tokens->count - 1].text;
  char *joined;
  FLOE_TRY(FLOE_NEW(tokens->arena, joined, prefix.size + text->size));
  floe_copy(joined, prefix.data, prefix.size);
  floe_copy(joined + prefix.size, text->data, text->size);
  *text = (floe_bytes){joined, prefix.size + text->size};
  return FLOE_OK;
}

// Leaves the number of each row's tokens in the row split after it.
static floe_status tokenize_part(const batch_job *job, part *self) {
  char memory[16384];
  __attribute__((cleanup(floe_arena_free))) floe_arena scratch =
      floe_arena_over(memory, sizeof memory);
  scratch.room = self->tokens.arena->room;
  floe_arena mark = scratch;
  for (int64_t row = self->first_row; row < self->end_row; row++) {
    size_t before = self->tokens.count;
    FLOE_TRY(job->tokenize(job->model, job->strings[row], &scratch, &self->tokens));
    job->batch->row_splits[row + 1] = (int64_t)(self->tokens.count - before);
    floe_arena_rewind(&scratch, &mark);
  }
  return FLOE_OK;
}

static void tokenize_parts(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const batch_job *job = argument;
  for (int64_t i = begin; i < end; i++) {
    job->batch->parts[i].status = tokenize_part(job, &job->batch->parts[i]);
  }
}

static void free_arena(void *arena) {
  floe_arena_free(arena);
}

// Gives the parts about equally many bytes.
static floe_status plan_parts(floe_call *call, const floe_bytes *strings, floe_token_batch *batch) {
  floe_arena *scratch = floe_call_scratch(call);
  int64_t bytes = 0;
  for (int64_t row = 0; row < batch->rows; row++) {
    if (strings[row].size > FLOE_MAX_TOKENIZED_BYTES) {
      return floe_fail(FLOE_LIMIT, "a string of %zu bytes is past the limit of %d for tokenizing",
                       strings[row].size, FLOE_MAX_TOKENIZED_BYTES);
    }
    bytes += (int64_t)strings[row].size;
  }
  bool is_bounded = floe_context_is_bounded(call->context);
  int threads = is_bounded ? 1 : floe_threads_count(floe_call_machine(call)->threads);
  batch->part_count = (int)FLOE_MIN(threads, 1 + bytes / BYTES_PER_PART);
  FLOE_TRY(FLOE_RESERVE(scratch, batch->parts, (size_t)batch->part_count));
  int64_t row = 0;
  int64_t bytes_taken = 0;
  for (int i = 0; i < batch->part_count; i++) {
    part *next = &batch->parts[i];
    *next = (part){{i ? &next->memory : scratch}, .first_row = row};
    bool is_last = i + 1 == batch->part_count;
    while (row < batch->rows && (is_last || bytes_taken < bytes / batch->part_count * (i + 1))) {
      bytes_taken += (int64_t)strings[row++].size;
    }
    next->end_row = row;
    FLOE_TRY(floe_arena_own(scratch, &next->memory, free_arena));
  }
  return FLOE_OK;
}

floe_status floe_tokenize_all(floe_call *call, const floe_tensor *strings, floe_tokenizer *tokenize,
                              const void *model, floe_token_batch *batch) {
  *batch = (floe_token_batch){.rows = strings->count};
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), batch->row_splits, (size_t)batch->rows + 1));
  FLOE_TRY(plan_parts(call, strings->data, batch));
  batch_job job = {strings->data, tokenize, model, batch};
  floe_parallel(floe_call_machine(call)->threads, batch->part_count, 1, tokenize_parts, &job);
  floe_status first_failure = FLOE_OK;
  for (int i = 0; i < batch->part_count; i++) {
    if (first_failure) {
      floe_status_free(batch->parts[i].status);
    } else {
      first_failure = batch->parts[i].status;
    }
  }
  for (int64_t row = 0; row < batch->rows; row++) {
    batch->row_splits[row + 1] += batch->row_splits[row];
  }
  return first_failure;
}

static void store_column(const floe_tokens *tokens, floe_token_column column, floe_tensor *result,
                         size_t start) {
  for (size_t i = 0; i < tokens->count; i++) {
    const floe_token *token = &tokens->items[i];
    int32_t offset = column == FLOE_TOKEN_BEGINS ? token->begin : token->end;
    int32_t number = column == FLOE_TOKEN_IDS ? token->id : offset;
    if (column == FLOE_TOKEN_TEXTS) {
      ((floe_bytes *)result->data)[start + i] = token->text;
    } else if (result->dtype == FLOE_INT64) {
      ((int64_t *)result->data)[start + i] = number;
    } else {
      ((int32_t *)result->data)[start + i] = number;
    }
  }
}

static floe_status give_column(floe_call *call, int result, const floe_token_batch *batch,
                               floe_token_column column) {
  if (column == FLOE_TOKEN_ROW_SPLITS) {
    return floe_result_integers(call, result, FLOE_SHAPE(batch->rows + 1), batch->row_splits);
  }
  if (column == FLOE_TOKEN_ROW_LENGTHS) {
    int64_t *lengths;
    FLOE_TRY(FLOE_NEW(floe_call_scratch(call), lengths, (size_t)batch->rows));
    for (int64_t row = 0; row < batch->rows; row++) {
      lengths[row] = batch->row_splits[row + 1] - batch->row_splits[row];
    }
    return floe_result_integers(call, result, FLOE_SHAPE(batch->rows), lengths);
  }
  FLOE_TRY(floe_call_allocate(call, result, FLOE_SHAPE(batch->row_splits[batch->rows])));
  for (const part *each = batch->parts; each < batch->parts + batch->part_count; each++) {
    size_t start = (size_t)batch->row_splits[each->first_row];
    store_column(&each->tokens, column, call->out[result], start);
  }
  return FLOE_OK;
}

floe_status floe_token_batch_give(floe_call *call, const floe_token_batch *batch,
                                  const floe_token_column *columns) {
  for (int i = 0; i < call->out_count; i++) {
    if (floe_call_wants(call, i)) {
      FLOE_TRY(give_column(call, i, batch, columns[i]));
    }
  }
  return FLOE_OK;
}

floe_status floe_shape_vectors(floe_call *call) {
  for (int i = 0; i < call->out_count; i++) {
    call->shapes[i] = *FLOE_SHAPE(FLOE_UNKNOWN);
  }
  return FLOE_OK;
}
