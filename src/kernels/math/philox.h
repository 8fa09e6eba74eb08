// The generator Philox 4x32-10 (Salmon and others, 2011), and TensorFlow's distributions on it.

#pragma once

#include "platform/threads.h"
#include "tensor/tensor.h"

// Each value of the counter gives a block of four 32-bit words.
typedef struct floe_philox {
  uint64_t key;
  uint64_t counter[2]; // The low half first.
  uint32_t words[4];
  int words_left;
} floe_philox;

static inline void floe_philox_skip(floe_philox *generator, uint64_t blocks) {
  generator->counter[0] += blocks;
  generator->counter[1] += generator->counter[0] < blocks;
}

uint32_t floe_philox_word(floe_philox *generator);

// Uniform in [0, 1). Takes two words.
double floe_philox_double(floe_philox *generator);

// Two normal numbers, of single or of double precision.
void floe_philox_normals(floe_philox *generator, bool is_double, double pair[2]);

// The generator for the two seeds of a stateless op.
floe_philox floe_philox_scramble(uint64_t first_seed, uint64_t second_seed);

typedef enum floe_distribution {
  FLOE_UNIFORM, // Floats in [0, 1), or integers.
  FLOE_NORMAL,
  FLOE_TRUNCATED_NORMAL,
} floe_distribution;

typedef struct floe_sampling {
  floe_philox generator;
  floe_distribution distribution;
  uint64_t lowest; // Of integers.
  uint64_t range;  // Of integers, or 0 for all.
} floe_sampling;

// Fills a tensor of floats, or of integers of 32 or 64 bits.
void floe_sample(const floe_sampling *sampling, floe_threads *threads, floe_tensor *result);
