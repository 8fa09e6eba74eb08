// Masks on the scores of attention. The compiler makes vector loops of these.

#include "kernels/nn/attention.h"

#include "kernels/simd.h"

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
