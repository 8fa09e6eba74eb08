// Discrete Fourier transforms of any length, in n log n steps and in double precision.

#pragma once

#include "kernels/machine.h"
#include "tensor/dtype.h"

// The tables for one length. They never change, so any number of threads may use them at once.
typedef struct floe_fft floe_fft;

// `length` is at least 1. A real transform goes from real numbers to the first length / 2 + 1
// values of their spectrum, and its inverse goes back.
FLOE_MUST_USE floe_status floe_fft_create(int64_t length, bool is_real, floe_fft **fft);

// Accepts NULL. Takes a void pointer so that floe_arena_own can call it.
void floe_fft_free(void *fft);

int64_t floe_fft_length(const floe_fft *fft);

// Transforms along the middle axis of [outer, length, inner]. Each type is a real or a complex one
// of either precision, as the transform needs. The inverse divides by the length.
typedef struct floe_fft_pass {
  const floe_fft *fft;
  bool is_inverse;
  int64_t outer;
  int64_t inner;
  int64_t source_length; // What is too long is cut, and what is too short is padded with zeros.
  floe_dtype source_type;
  const void *source;
  floe_dtype target_type;
  void *target;
} floe_fft_pass;

FLOE_MUST_USE floe_status floe_fft_run(const floe_machine *machine, const floe_fft_pass *pass);
