// Decoders of logits of shape [steps, batch, classes], as a network trained with CTC emits them.
// For each path they give a sparse matrix of labels, and last, the scores of all paths.

#include "ops/array/region.h"
#include "ops/nn/beam_search.h"
#include "ops/nn/window.h"
#include "ops/sparse/coordinates.h"
#include "tensor/convert.h"

typedef struct {
  bool merge_repeated;
  int64_t blank_index;
  int64_t beam_width;
} decoder_attrs;

static const floe_attr_field fields[] = {FLOE_FIELD(decoder_attrs, merge_repeated),
                                         FLOE_FIELD(decoder_attrs, blank_index),
                                         FLOE_FIELD(decoder_attrs, beam_width),
                                         {0}};

typedef struct {
  FLOE_VECTOR(int64_t) indices;
  FLOE_VECTOR(int64_t) labels;
  int64_t longest;
} path;

typedef struct {
  floe_call *call;
  path *paths;
  int64_t sequence;
  int64_t steps;
  double *logits; // Of one step.
} decoding;

typedef struct {
  floe_status (*decode)(const decoding *job);
} decoder;

static int count_paths(const floe_call *call) {
  return call->out_count / 3;
}

static floe_status decoder_shape(floe_call *call) {
  int64_t blank = ((const decoder_attrs *)call->attrs)->blank_index;
  floe_shape logits;
  FLOE_TRY(floe_ranked_shape(call, 0, 3, &logits));
  FLOE_TRY_IN(floe_shape_merge(FLOE_SHAPE(logits.dims[1]), floe_call_shape(call, 1)),
              "'sequence_length'");
  FLOE_REQUIRE(logits.dims[0] != 0, "there are no time steps");
  FLOE_REQUIRE(logits.dims[2] < 0 || (blank >= -logits.dims[2] && blank < logits.dims[2]),
               "'blank_index' of %" PRId64 " is not among %" PRId64 " classes", blank,
               logits.dims[2]);
  for (int i = 0; i < count_paths(call); i++) {
    floe_sparse_result_shapes(call, i, count_paths(call), FLOE_UNKNOWN, 2);
  }
  call->shapes[call->out_count - 1] = *FLOE_SHAPE(logits.dims[1], count_paths(call));
  return FLOE_OK;
}

static void read_step(const decoding *job, int64_t step) {
  const floe_tensor *logits = job->call->in[0];
  const int64_t *dims = logits->shape.dims;
  floe_convert(FLOE_FLOAT64, job->logits, logits->dtype,
               floe_element(logits, (step * dims[1] + job->sequence) * dims[2]), dims[2]);
}

static floe_status emit(const decoding *job, int index, int64_t position, int64_t label) {
  floe_arena *scratch = floe_call_scratch(job->call);
  path *found = &job->paths[index];
  found->longest = FLOE_MAX(found->longest, position + 1);
  FLOE_TRY(FLOE_PUSH(scratch, &found->indices, job->sequence));
  FLOE_TRY(FLOE_PUSH(scratch, &found->indices, position));
  return FLOE_PUSH(scratch, &found->labels, label);
}

static void set_score(const decoding *job, int index, double score) {
  floe_tensor *scores = job->call->out[job->call->out_count - 1];
  floe_convert(scores->dtype, floe_element(scores, job->sequence * count_paths(job->call) + index),
               FLOE_FLOAT64, &score, 1);
}

static floe_status decode_greedily(const decoding *job) {
  const decoder_attrs *attrs = job->call->attrs;
  int64_t classes = job->call->in[0]->shape.dims[2];
  double cost = 0;
  for (int64_t step = 0, previous = -1, length = 0; step < job->steps; step++) {
    read_step(job, step);
    int64_t best = 0;
    for (int64_t i = 1; i < classes; i++) {
      best = job->logits[i] > job->logits[best] ? i : best;
    }
    cost -= job->logits[best];
    if (best != (attrs->blank_index + classes) % classes &&
        !(attrs->merge_repeated && best == previous)) {
      FLOE_TRY(emit(job, 0, length++, best));
    }
    previous = best;
  }
  set_score(job, 0, cost);
  return FLOE_OK;
}

static floe_status emit_beam(const decoding *job, int index, const floe_beam *beam,
                             floe_arena *arena) {
  bool merges = ((const decoder_attrs *)job->call->attrs)->merge_repeated;
  FLOE_VECTOR(int64_t) reversed = {0};
  set_score(job, index, beam->now.total);
  for (; beam->parent; beam = beam->parent) {
    bool is_dropped = merges && beam->label == beam->parent->label;
    if (!is_dropped) {
      FLOE_TRY(FLOE_PUSH(arena, &reversed, beam->label));
    }
  }
  for (size_t i = 0; i < reversed.count; i++) {
    FLOE_TRY(emit(job, index, (int64_t)i, reversed.items[reversed.count - 1 - i]));
  }
  return FLOE_OK;
}

static floe_status decode_with_beams(const decoding *job) {
  const floe_call *call = job->call;
  FLOE_SCOPED_ARENA(arena);
  floe_beam_search search = {&arena, ((const decoder_attrs *)call->attrs)->beam_width,
                             call->in[0]->shape.dims[2]};
  FLOE_REQUIRE(search.width <= FLOE_MAX_BEAM_WIDTH, "'beam_width' is past the limit of %d",
               FLOE_MAX_BEAM_WIDTH);
  FLOE_TRY(floe_beam_search_start(&search));
  for (int64_t step = 0; step < job->steps; step++) {
    FLOE_TRY(floe_environment_poll(call->context->environment));
    read_step(job, step);
    FLOE_TRY(floe_beam_search_step(&search, job->logits));
  }
  FLOE_REQUIRE(search.beams.count >= (size_t)count_paths(call),
               "sequence %" PRId64 " has only %zu paths", job->sequence, search.beams.count);
  for (int i = 0; i < count_paths(call); i++) {
    FLOE_TRY(emit_beam(job, i, search.beams.items[i], &arena));
  }
  return FLOE_OK;
}

static floe_status decode(floe_call *call) {
  const int64_t *dims = call->in[0]->shape.dims;
  int paths = count_paths(call);
  decoding job = {call};
  FLOE_TRY(FLOE_NEW(floe_call_scratch(call), job.paths, (size_t)paths));
  FLOE_TRY(FLOE_RESERVE(floe_call_scratch(call), job.logits, dims[1] ? (size_t)dims[2] : 0));
  for (; job.sequence < dims[1]; job.sequence++) {
    job.steps = floe_tensor_integer(call->in[1], job.sequence);
    FLOE_REQUIRE(job.steps <= dims[0],
                 "sequence %" PRId64 " is longer than the %" PRId64 " time steps", job.sequence,
                 dims[0]);
    FLOE_TRY(((const decoder *)call->kernel->op->variant)->decode(&job));
  }
  for (int i = 0; i < paths; i++) {
    const path *found = &job.paths[i];
    int64_t count = (int64_t)found->labels.count;
    FLOE_TRY(floe_result_integers(call, i, FLOE_SHAPE(count, 2), found->indices.items));
    FLOE_TRY(floe_result_integers(call, paths + i, FLOE_SHAPE(count), found->labels.items));
    floe_store_integers(call->out[2 * paths + i], (int64_t[]){dims[1], found->longest});
  }
  return FLOE_OK;
}

const floe_op floe_ctc_ops[] = {
    {"CTCGreedyDecoder", decoder_shape, decode, FLOE_OP_ANY_RANK, fields, NULL,
     &(const decoder){decode_greedily}},
    {"CTCBeamSearchDecoder", decoder_shape, decode, FLOE_OP_ANY_RANK, fields, NULL,
     &(const decoder){decode_with_beams}},
    {0},
};
