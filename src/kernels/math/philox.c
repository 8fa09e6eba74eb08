#include "kernels/math/philox.h"

#include <math.h>

#include "tensor/convert.h"

#define GROUPS_PER_THREAD 512
// The blocks that are set aside for each element of a distribution that rejects samples.
#define BLOCKS_PER_REJECTION 64

static inline void refill(floe_philox *generator) {
  uint32_t a = (uint32_t)generator->counter[0];
  uint32_t b = (uint32_t)(generator->counter[0] >> 32);
  uint32_t c = (uint32_t)generator->counter[1];
  uint32_t d = (uint32_t)(generator->counter[1] >> 32);
#pragma GCC unroll 10
  for (uint32_t round = 0; round < 10; round++) {
    uint64_t first = a * UINT64_C(0xd2511f53);
    uint64_t second = c * UINT64_C(0xcd9e8d57);
    a = (uint32_t)(second >> 32) ^ b ^ ((uint32_t)generator->key + round * 0x9e3779b9);
    b = (uint32_t)second;
    c = (uint32_t)(first >> 32) ^ d ^ ((uint32_t)(generator->key >> 32) + round * 0xbb67ae85);
    d = (uint32_t)first;
  }
  memcpy(generator->words, (uint32_t[]){a, b, c, d}, sizeof generator->words);
  generator->words_left = 4;
  floe_philox_skip(generator, 1);
}

uint32_t floe_philox_word(floe_philox *generator) {
  if (!generator->words_left) {
    refill(generator);
  }
  return generator->words[4 - generator->words_left--];
}

static uint64_t next_pair(floe_philox *generator) {
  uint64_t low = floe_philox_word(generator);
  return low | (uint64_t)floe_philox_word(generator) << 32;
}

// Uniform in [0, 1), from the lowest bits of a word.
static float next_fraction(floe_philox *generator, int bits) {
  return (float)(floe_philox_word(generator) & ((1U << bits) - 1)) / (float)(1 << bits);
}

double floe_philox_double(floe_philox *generator) {
  uint64_t high = floe_philox_word(generator) & 0xfffff;
  return (double)(int64_t)(high << 32 | floe_philox_word(generator)) * 0x1p-52;
}

floe_philox floe_philox_scramble(uint64_t first_seed, uint64_t second_seed) {
  floe_philox mixer = {UINT64_C(0x02461e293ec8f720), {first_seed, second_seed}};
  uint64_t key = next_pair(&mixer);
  return (floe_philox){key, {0, next_pair(&mixer)}};
}

// Box and Muller's transform.
void floe_philox_normals(floe_philox *generator, bool is_double, double pair[2]) {
  if (is_double) {
    double radius = sqrt(-2 * log(fmax(floe_philox_double(generator), 1e-7)));
    double angle = 2 * M_PI * floe_philox_double(generator);
    pair[0] = sin(angle) * radius;
    pair[1] = cos(angle) * radius;
  } else {
    float radius = sqrtf(-2 * logf(fmaxf(next_fraction(generator, 23), 1e-7F)));
    float angle = (float)(2 * M_PI * next_fraction(generator, 23));
    pair[0] = sinf(angle) * radius;
    pair[1] = cosf(angle) * radius;
  }
}

// A group is the elements that one block is enough for, if none is rejected.
typedef struct {
  const floe_sampling *sampling;
  floe_tensor *result;
  int group_size;
} sampling_job;

static inline void store_real(const floe_tensor *result, int64_t index, double value) {
  if (result->dtype == FLOE_FLOAT32) {
    ((float *)result->data)[index] = (float)value;
  } else if (result->dtype == FLOE_FLOAT64) {
    ((double *)result->data)[index] = value;
  } else {
    ((uint16_t *)result->data)[index] = result->dtype == FLOE_FLOAT16
                                            ? floe_float_to_float16((float)value)
                                            : floe_float_to_bfloat16((float)value);
  }
}

static void sample_normal(const sampling_job *job, int64_t group) {
  bool truncates = job->sampling->distribution == FLOE_TRUNCATED_NORMAL;
  floe_philox generator = job->sampling->generator;
  int64_t index = group * job->group_size;
  int64_t end = FLOE_MIN(index + job->group_size, job->result->count);
  floe_philox_skip(&generator, (uint64_t)(truncates ? index * BLOCKS_PER_REJECTION : group));
  while (index < end) {
    double pair[2];
    floe_philox_normals(&generator, job->result->dtype == FLOE_FLOAT64, pair);
    for (int i = 0; i < 2 && index < end; i++) {
      if (!truncates || fabs(pair[i]) < 2) {
        store_real(job->result, index++, pair[i]);
      }
    }
  }
}

static void sample_uniform(const sampling_job *job, int64_t begin, int64_t end) {
  floe_sampling sampling = *job->sampling;
  floe_philox *generator = &sampling.generator;
  const floe_tensor *result = job->result;
  floe_philox_skip(generator, (uint64_t)begin);
  for (int64_t i = begin * job->group_size; i < FLOE_MIN(end * job->group_size, result->count);
       i++) {
    if (result->dtype == FLOE_FLOAT32) {
      store_real(result, i, next_fraction(generator, 23));
    } else if (result->dtype == FLOE_FLOAT64) {
      store_real(result, i, floe_philox_double(generator));
    } else if (result->dtype == FLOE_FLOAT16 || result->dtype == FLOE_BFLOAT16) {
      store_real(result, i, next_fraction(generator, result->dtype == FLOE_FLOAT16 ? 10 : 7));
    } else {
      uint64_t bits = job->group_size == 2 ? next_pair(generator) : floe_philox_word(generator);
      bits = sampling.lowest + (sampling.range ? bits % sampling.range : bits);
      if (job->group_size == 2) {
        ((uint64_t *)result->data)[i] = bits;
      } else {
        ((uint32_t *)result->data)[i] = (uint32_t)bits;
      }
    }
  }
}

static void sample_groups(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const sampling_job *job = argument;
  if (job->sampling->distribution == FLOE_UNIFORM) {
    sample_uniform(job, begin, end);
    return;
  }
  for (int64_t group = begin; group < end; group++) {
    sample_normal(job, group);
  }
}

void floe_sample(const floe_sampling *sampling, floe_threads *threads, floe_tensor *result) {
  sampling_job job = {sampling, result, floe_dtype_size(result->dtype) == 8 ? 2 : 4};
  floe_parallel(threads, floe_divide_up(result->count, job.group_size), GROUPS_PER_THREAD,
                sample_groups, &job);
}
