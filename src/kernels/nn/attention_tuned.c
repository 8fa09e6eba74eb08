// The masks on the scores of attention, and the softmax of narrow attention.

#include "kernels/nn/attention.h"

#include "kernels/gemm/format_tuned.h"

// So many rows go through each pass of a softmax together, which hides the latency of their sums.
#define ROWS 4

// The compiler makes vector loops of these.
FLOE_INLINE void apply(float *restrict scores, int64_t count, int operand, const void *mask,
                       int64_t step, float filler) {
  const float *numbers = mask;
  const uint8_t *truths = mask;
  for (int64_t i = 0; operand == FLOE_ATTENTION_BIAS && i < count; i++) {
    scores[i] += numbers[i * step];
  }
  for (int64_t i = 0; operand == FLOE_ATTENTION_KEEP && i < count; i++) {
    float score = scores[i];
    scores[i] = truths[i * step] ? score : filler;
  }
  for (int64_t i = 0; operand == FLOE_ATTENTION_FACTOR && i < count; i++) {
    scores[i] *= numbers[i * step];
  }
}

void FLOE_TUNED(floe_mask_scores)(float *scores, int64_t count, int operand, const void *mask,
                                  int64_t step, float filler) {
  if (step) {
    apply(scores, count, operand, mask, 1, filler);
  } else {
    apply(scores, count, operand, mask, 0, filler);
  }
}

// `length` is a whole number of vectors.
FLOE_INLINE void softmax_rows(int rows, floe_storage storage, float *words, int64_t word_stride,
                              float *scores, int64_t stride, int64_t length) {
  floe_floats largest[ROWS];
  floe_floats sums[ROWS] = {0};
  FLOE_UNROLL
  for (int row = 0; row < rows; row++) {
    largest[row] = floe_splat(-INFINITY);
    for (int64_t i = 0; i < length; i += FLOE_LANES) {
      largest[row] = floe_larger(floe_load(scores + row * stride + i), largest[row]);
    }
    largest[row] = floe_splat(floe_largest_lane(largest[row]));
  }
  for (int64_t i = 0; i < length; i += FLOE_LANES) {
    FLOE_UNROLL
    for (int row = 0; row < rows; row++) {
      float *at = scores + row * stride + i;
      floe_floats power = floe_rough_exp2((floe_load(at) - largest[row]) * (float)M_LOG2E);
      floe_store(at, power);
      sums[row] += power;
    }
  }
  FLOE_UNROLL
  for (int row = 0; row < rows; row++) {
    sums[row] = floe_splat(1 / floe_sum_lanes(sums[row]));
  }
  for (int64_t i = 0; i < length; i += FLOE_LANES) {
    FLOE_UNROLL
    for (int row = 0; row < rows; row++) {
      floe_floats share = floe_load(scores + row * stride + i) * sums[row];
      floe_store_as(storage, words + row * word_stride + i / 2, share, FLOE_LANES);
    }
  }
}

FLOE_INLINE void softmax(floe_storage storage, float *words, int64_t word_stride, float *scores,
                         int64_t stride, int64_t rows, int64_t length) {
  int64_t padded = floe_divide_up(length, FLOE_LANES) * FLOE_LANES;
  floe_ints is_inside = floe_lane_numbers() < (int32_t)(length + FLOE_LANES - padded);
  for (int64_t row = 0; length < padded && row < rows; row++) {
    float *last = scores + row * stride + padded - FLOE_LANES;
    floe_store(last, floe_select(is_inside, floe_load(last), floe_splat(-INFINITY)));
  }
  int64_t row = 0;
  for (; row + ROWS <= rows; row += ROWS) {
    softmax_rows(ROWS, storage, words + row * word_stride, word_stride, scores + row * stride,
                 stride, padded);
  }
  for (; row < rows; row++) {
    softmax_rows(1, storage, words + row * word_stride, word_stride, scores + row * stride, stride,
                 padded);
  }
}

void FLOE_TUNED(floe_rough_softmax)(float *words, int64_t word_stride, float *scores,
                                    int64_t stride, int64_t rows, int64_t length, floe_isa isa) {
  if (floe_storage_for(isa, FLOE_PRECISION_BFLOAT16) == FLOE_STORE_NATIVE_BFLOAT16) {
    softmax(FLOE_STORE_NATIVE_BFLOAT16, words, word_stride, scores, stride, rows, length);
  } else {
    softmax(FLOE_STORE_BFLOAT16, words, word_stride, scores, stride, rows, length);
  }
}
