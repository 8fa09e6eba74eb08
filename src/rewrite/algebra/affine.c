#include "rewrite/algebra/affine.h"

#include <float.h>
#include <math.h>

#include "tensor/deferred.h"

#define MAX_SCALE 0x1p40

// A float32 sum keeps next to nothing of a term that is this many times smaller than the other.
#define ABSORBING_RATIO 0x1p20

// Beside a shift of this size, no input below 1e18 makes a flushed weight count. Trained networks
// have such weights in the channels that they have switched off.
#define DOMINANT_SHIFT 0x1p-40

// Checks are put off only for weights above this size, whose scales are within this range, and
// whose first elements are not all round.
#define ALWAYS_READ_BYTES ((size_t)16 << 10)
#define USUAL_SCALE_RANGE 0x1p16
#define SAMPLED_ELEMENTS 64

floe_status floe_affine_create(floe_arena *arena, int64_t count, floe_affine *affine) {
  *affine = (floe_affine){count};
  FLOE_TRY(FLOE_NEW(arena, affine->scale, (size_t)count));
  FLOE_TRY(FLOE_NEW(arena, affine->shift, (size_t)count));
  for (int64_t i = 0; i < count; i++) {
    affine->scale[i] = 1;
  }
  return FLOE_OK;
}

static bool has_other_than(const double *items, int64_t count, double usual) {
  for (int64_t i = 0; i < count; i++) {
    if (items[i] != usual) {
      return true;
    }
  }
  return false;
}

bool floe_affine_scales(const floe_affine *affine) {
  return has_other_than(affine->scale, affine->count, 1);
}

bool floe_affine_shifts(const floe_affine *affine) {
  return has_other_than(affine->shift, affine->count, 0);
}

// A whole number or a simple fraction, as people write them and training does not. Sums of such
// numbers are exact, and a model may rely on that.
static bool is_round(double number) {
  return rint(number * 256) == number * 256;
}

static bool scales_exactly(double scale) {
  return scale == 0 || fabs(frexp(scale, &(int){0})) == 0.5;
}

// The shift of `whole` after the step's scale, and after all of the step. They are rounded as the
// ops round them, so a product of zero gives just what it gave before.
static float scaled_shift(const floe_affine *whole, const floe_affine *step, int64_t channel) {
  return (float)(whole->shift[channel] * step->scale[channel]);
}

static float merged_shift(const floe_affine *whole, const floe_affine *step, int64_t channel) {
  return (float)(scaled_shift(whole, step, channel) + step->shift[channel]);
}

// False for a NaN, too.
static bool stays_in_range(const floe_affine *whole, const floe_affine *step) {
  bool stays = true;
  for (int64_t i = 0; stays && i < whole->count; i++) {
    stays = fabs(whole->scale[i] * step->scale[i]) < MAX_SCALE &&
            fabs(whole->shift[i]) <= FLOE_MAX_MOVED_SHIFT &&
            fabsf(scaled_shift(whole, step, i)) <= FLOE_MAX_MOVED_SHIFT &&
            isfinite(merged_shift(whole, step, i));
  }
  return stays;
}

// Whether the step's shift is an epsilon, as in (1 - p) + 1e-9, or cancels the shift before it, as
// in (p + 1) - 1. Among many trained channels some always come close to that by chance, so the
// largest are compared, and a single channel counts only if it would lose the shift altogether.
static bool loses_shift(const floe_affine *whole, const floe_affine *step) {
  double largest_before = 0;
  double largest_added = 0;
  double largest_merged = 0;
  for (int64_t i = 0; i < whole->count; i++) {
    double before = fabsf(scaled_shift(whole, step, i));
    double added = fabs(step->shift[i]);
    if (added == 0) {
      continue;
    }
    if (added * ABSORBING_RATIO < before) {
      return true;
    }
    largest_before = fmax(largest_before, before);
    largest_added = fmax(largest_added, added);
    largest_merged = fmax(largest_merged, fabsf(merged_shift(whole, step, i)));
  }
  return fmin(largest_added, largest_merged) * FLOE_EPSILON_RATIO < largest_before;
}

bool floe_affine_append(floe_affine *whole, const floe_affine *step) {
  if (!stays_in_range(whole, step) || (!step->is_batch_norm && loses_shift(whole, step))) {
    return false;
  }
  for (int64_t i = 0; i < whole->count; i++) {
    whole->shift[i] = merged_shift(whole, step, i);
    whole->scale[i] *= step->scale[i];
    if (!step->is_batch_norm && !whole->rounds) {
      whole->rounds = !scales_exactly(step->scale[i]) || !is_round(step->shift[i]);
    }
  }
  whole->steps++;
  return true;
}

// What is learned from reading weights.
typedef struct {
  floe_sink sink;
  float least; // Of the magnitudes that are normal numbers.
  float largest;
  bool are_round;
} survey;

static floe_status survey_chunk(floe_sink *sink, const void *data, size_t size) {
  survey *self = (survey *)sink;
  for (size_t offset = 0; offset < size; offset += sizeof(float)) {
    float weight;
    memcpy(&weight, (const char *)data + offset, sizeof weight);
    if (isnormal(weight)) {
      self->least = FLOE_MIN(self->least, fabsf(weight));
      self->largest = FLOE_MAX(self->largest, fabsf(weight));
      self->are_round = self->are_round && is_round(weight);
    }
  }
  return FLOE_OK;
}

static survey start_survey(void) {
  return (survey){{survey_chunk}, FLT_MAX, 0, true};
}

static bool may_be_round(const floe_tensor *weights) {
  const void *elements =
      floe_tensor_is_loaded(weights) ? weights->data : floe_tensor_deferred_source(weights)->view;
  survey sample = start_survey();
  if (elements) {
    size_t size = FLOE_MIN(floe_tensor_size(weights), SAMPLED_ELEMENTS * sizeof(float));
    floe_status_free(survey_chunk(&sample.sink, elements, size));
  }
  return sample.are_round;
}

// The extremes of the scales that could overflow a weight, or flush one that counts.
static void measure_scales(const floe_affine *whole, double *least, double *largest) {
  *least = 1;
  *largest = 1;
  for (int64_t i = 0; i < whole->count; i++) {
    double scale = fabs(whole->scale[i]);
    *largest = FLOE_MAX(*largest, scale);
    if (scale > 0 && fabs(whole->shift[i]) < DOMINANT_SHIFT) {
      *least = FLOE_MIN(*least, scale);
    }
  }
}

bool floe_affine_suits_weights(const floe_affine *whole, const floe_tensor *weights,
                               floe_scaling_checks *put_off) {
  if (whole->steps == 1 && !floe_affine_scales(whole)) {
    return true;
  }
  double least_scale;
  double largest_scale;
  measure_scales(whole, &least_scale, &largest_scale);
  bool has_usual_scales =
      least_scale >= 1 / USUAL_SCALE_RANGE && largest_scale <= USUAL_SCALE_RANGE;
  if (put_off && has_usual_scales && floe_tensor_size(weights) > ALWAYS_READ_BYTES &&
      !(whole->rounds && may_be_round(weights))) {
    put_off->overflow = largest_scale > 1;
    put_off->underflow = least_scale < 1;
    return true;
  }
  survey found = start_survey();
  floe_status damage = floe_tensor_stream(weights, &found.sink);
  if (damage) {
    // Damaged weights fail where they are used.
    floe_status_free(damage);
    return false;
  }
  bool overflows = found.largest * largest_scale > FLT_MAX;
  bool flushes = least_scale < FLT_MIN || found.least * least_scale < FLT_MIN;
  return !overflows && !flushes && !(whole->rounds && found.are_round);
}
