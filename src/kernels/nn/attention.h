// Scaled dot-product attention. A few rows of scores exist at a time, in the cache.
//
//   scores = keep ? query . key * scale + bias : filler
//   output = (softmax(scores) * factor) . value

#pragma once

#include "kernels/gemm/format.h"

// The axes of each operand.
enum {
  FLOE_ATTENTION_BATCH,
  FLOE_ATTENTION_HEAD,
  FLOE_ATTENTION_ROW,
  FLOE_ATTENTION_COLUMN,
  FLOE_ATTENTION_AXES
};

// The operands. Those from the bias on have the shape of the scores, and may be missing.
enum {
  FLOE_ATTENTION_QUERY,  // [batch, heads, queries, depth]
  FLOE_ATTENTION_KEY,    // [batch, heads, keys, depth]
  FLOE_ATTENTION_VALUE,  // [batch, heads, keys, width]
  FLOE_ATTENTION_OUTPUT, // [batch, heads, queries, width]
  FLOE_ATTENTION_BIAS,
  FLOE_ATTENTION_KEEP, // Of bool.
  FLOE_ATTENTION_FACTOR,
  FLOE_ATTENTION_OPERANDS
};

// Strides are in elements, and may be 0. That of the columns is 1, with two exceptions: the key's
// rows may be what is dense, and an optional operand may have 0.
typedef struct floe_attention_operand {
  void *data;
  int64_t strides[FLOE_ATTENTION_AXES];
} floe_attention_operand;

// Only `depth` may be 0.
typedef struct floe_attention {
  int64_t batch;
  int64_t heads;
  int64_t queries;
  int64_t keys;
  int64_t depth;
  int64_t width;
  float scale;
  float filler;
  floe_attention_operand operands[FLOE_ATTENTION_OPERANDS];
  bool allows_bfloat16; // As the operands of the two products. The softmax is in float32.
  // Float32 or, only where floe_attention_is_narrow, bfloat16.
  floe_format input_format; // Of the query, the key and the value.
  floe_format output_format;
} floe_attention;

// Whether the products will take bfloat16 operands.
bool floe_attention_is_narrow(floe_isa isa, const floe_attention *attention);

// Fails only for lack of scratch memory.
FLOE_MUST_USE floe_status floe_attention_run(const floe_machine *machine,
                                             const floe_attention *attention);

// For this folder: applies an optional operand to a row of scores. `step` is 0 or 1.
typedef void floe_mask_loop(float *scores, int64_t count, int operand, const void *mask,
                            int64_t step, float filler);
FLOE_DECLARE_TUNED(floe_mask_loop, floe_mask_scores);

// The softmax of each of `rows` rows of scores, to four digits, as bfloat16 in `words`. Each row
// has room for whole vectors in both arrays, whose strides count floats. The scores are
// overwritten.
typedef void floe_rough_softmax_loop(float *words, int64_t word_stride, float *scores,
                                     int64_t stride, int64_t rows, int64_t length, floe_isa isa);
FLOE_DECLARE_TUNED(floe_rough_softmax_loop, floe_rough_softmax);
