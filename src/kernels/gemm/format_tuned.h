// Loading and storing vectors of floats in the formats of format.h, for *_tuned.c files.

#pragma once

#include "kernels/gemm/format.h"
#include "kernels/vector_math.h"

typedef uint16_t floe_halves __attribute__((vector_size(2 * FLOE_LANES)));
typedef uint8_t floe_octets __attribute__((vector_size(FLOE_LANES)));

// The first `count` lanes, and 0 in the others. Bytes come as the numbers 0 to 255.
FLOE_INLINE floe_floats floe_load_as(floe_precision precision, const void *source, int64_t count) {
  bool is_whole = __builtin_constant_p(count) && count == FLOE_LANES;
  if (precision == FLOE_PRECISION_FLOAT32) {
    return is_whole ? floe_load(source) : floe_load_part(source, count);
  }
  floe_uints words;
#if defined(FLOE_TUNED_AVX512)
  __mmask16 mask = (__mmask16)((1U << count) - 1);
  if (precision == FLOE_PRECISION_BFLOAT16) {
    words = (floe_uints)_mm512_cvtepu16_epi32(is_whole ? _mm256_loadu_si256(source)
                                                       : _mm256_maskz_loadu_epi16(mask, source));
  } else {
    words = (floe_uints)_mm512_cvtepu8_epi32(is_whole ? _mm_loadu_si128(source)
                                                      : _mm_maskz_loadu_epi8(mask, source));
  }
#else
  floe_halves halves = {0};
  floe_octets octets = {0};
  if (precision == FLOE_PRECISION_BFLOAT16) {
    memcpy(&halves, source, 2 * FLOE_MIN((size_t)count, FLOE_LANES));
    words = __builtin_convertvector(halves, floe_uints);
  } else {
    memcpy(&octets, source, FLOE_MIN((size_t)count, FLOE_LANES));
#if defined(FLOE_TUNED_AVX2)
    words = (floe_uints)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)octets));
#else
    words = __builtin_convertvector(octets, floe_uints);
#endif
  }
#endif
  if (precision == FLOE_PRECISION_BFLOAT16) {
    return (floe_floats)(words << 16);
  }
  return __builtin_convertvector((floe_ints)words, floe_floats);
}

// The bits of the nearest bfloat16, in the upper half of each lane. Ties go to even, and NaN stays.
FLOE_INLINE floe_uints floe_round_to_bfloat16(floe_floats x) {
  floe_uints bits = (floe_uints)x;
  floe_uints rounded = bits + 0x7FFF + (bits >> 16 & 1);
  // NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself.
  return (floe_uints)floe_select(x != x, floe_splat(NAN), (floe_floats)rounded) & 0xFFFF0000;
}

// A way to store a vector: one for each precision, and a quicker one where there is an instruction.
typedef enum floe_storage {
  FLOE_STORE_FLOAT32 = FLOE_PRECISION_FLOAT32,
  FLOE_STORE_BFLOAT16 = FLOE_PRECISION_BFLOAT16,
  FLOE_STORE_INT8 = FLOE_PRECISION_INT8,
  FLOE_STORE_NATIVE_BFLOAT16,
} floe_storage;

FLOE_INLINE floe_storage floe_storage_for(floe_isa isa, floe_precision precision) {
  bool is_native = precision == FLOE_PRECISION_BFLOAT16 && (isa & FLOE_ISA_AVX512_BF16);
  return is_native ? FLOE_STORE_NATIVE_BFLOAT16 : (floe_storage)precision;
}

FLOE_INLINE floe_precision floe_storage_precision(floe_storage storage) {
  return storage == FLOE_STORE_NATIVE_BFLOAT16 ? FLOE_PRECISION_BFLOAT16 : (floe_precision)storage;
}

FLOE_INLINE int64_t floe_storage_size(floe_storage storage) {
  return 4 >> floe_storage_precision(storage);
}

// The first `count` lanes. Those for bytes must be between 0 and 255.
FLOE_INLINE void floe_store_as(floe_storage storage, void *target, floe_floats x, int64_t count) {
  bool is_whole = __builtin_constant_p(count) && count == FLOE_LANES;
  if (storage == FLOE_STORE_FLOAT32 && is_whole) {
    floe_store(target, x);
  } else if (storage == FLOE_STORE_FLOAT32) {
    floe_store_part(target, x, count);
  } else if (storage == FLOE_STORE_INT8) {
    floe_uints words = (floe_uints)(x + FLOE_ROUNDER);
#if defined(FLOE_TUNED_AVX512)
    __m128i octets = _mm512_cvtepi32_epi8((__m512i)words);
    if (!is_whole) {
      _mm_mask_storeu_epi8(target, (__mmask16)((1U << count) - 1), octets);
      return;
    }
#elif defined(FLOE_TUNED_AVX2)
    __m256i lowest = _mm256_shuffle_epi8((__m256i)words, _mm256_set1_epi32(0x0C080400));
    __m128i octets =
        _mm_unpacklo_epi32(_mm256_castsi256_si128(lowest), _mm256_extracti128_si256(lowest, 1));
#else
    floe_octets octets = __builtin_convertvector(words, floe_octets);
#endif
    memcpy(target, &octets, FLOE_MIN((size_t)count, FLOE_LANES));
  } else {
    floe_halves halves = __builtin_convertvector(floe_round_to_bfloat16(x) >> 16, floe_halves);
#if defined(FLOE_TUNED_AVX512)
    if (storage == FLOE_STORE_NATIVE_BFLOAT16) {
      __asm__("vcvtneps2bf16 %1, %0" : "=v"(halves) : "v"(x));
    }
    if (!is_whole) {
      _mm256_mask_storeu_epi16(target, (__mmask16)((1U << count) - 1), (__m256i)halves);
      return;
    }
#endif
    memcpy(target, &halves, 2 * FLOE_MIN((size_t)count, FLOE_LANES));
  }
}

// What turns real numbers into those that floe_store_as takes.
typedef struct floe_encoder {
  float inverse_scale;
  float zero_point;
} floe_encoder;

FLOE_INLINE floe_encoder floe_encoder_for(floe_storage storage, floe_format format) {
  return (floe_encoder){storage == FLOE_STORE_INT8 ? 1 / format.scale : 1,
                        (float)format.zero_point};
}

FLOE_INLINE floe_floats floe_encode(floe_storage storage, floe_encoder encoder, floe_floats x) {
  return storage == FLOE_STORE_INT8
             ? floe_clamp(x * encoder.inverse_scale + encoder.zero_point, 0, 255)
             : x;
}

// Runs `CALL(precision, storage)` with both as constants.
#define FLOE_SWITCH_STORAGE(CALL, precision, storage)                                              \
  if ((storage) == FLOE_STORE_FLOAT32) {                                                           \
    CALL(precision, FLOE_STORE_FLOAT32);                                                           \
  } else if ((storage) == FLOE_STORE_INT8) {                                                       \
    CALL(precision, FLOE_STORE_INT8);                                                              \
  } else if (FLOE_LANES == 16 && (storage) == FLOE_STORE_NATIVE_BFLOAT16) {                        \
    CALL(precision, FLOE_STORE_NATIVE_BFLOAT16);                                                   \
  } else {                                                                                         \
    CALL(precision, FLOE_STORE_BFLOAT16);                                                          \
  }
#define FLOE_SWITCH_FORMATS(CALL, precision, storage)                                              \
  if ((precision) == FLOE_PRECISION_FLOAT32) {                                                     \
    FLOE_SWITCH_STORAGE(CALL, FLOE_PRECISION_FLOAT32, storage)                                     \
  } else if ((precision) == FLOE_PRECISION_BFLOAT16) {                                             \
    FLOE_SWITCH_STORAGE(CALL, FLOE_PRECISION_BFLOAT16, storage)                                    \
  } else {                                                                                         \
    FLOE_SWITCH_STORAGE(CALL, FLOE_PRECISION_INT8, storage)                                        \
  }

FLOE_INLINE float floe_largest_lane(floe_floats x) {
#if defined(FLOE_TUNED_AVX512)
  return _mm512_reduce_max_ps(x);
#else
  float largest = x[0];
  for (int lane = 1; lane < FLOE_LANES; lane++) {
    largest = FLOE_MAX(largest, x[lane]);
  }
  return largest;
#endif
}
