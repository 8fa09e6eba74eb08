// Vectors of the instruction set that a *_tuned.c file is being compiled for. Only such files may
// include this; machine.h shows how portable code calls them.
//
// Arithmetic, comparisons and subscripts are those of GNU vector extensions. The compiler may fuse
// a multiply and an add in these files.

#pragma once

#include "kernels/machine.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

// The build defines FLOE_TUNED_AVX512, FLOE_TUNED_AVX2 or neither. FLOE_TUNED gives an external
// name the suffix of the instruction set.
#if defined(FLOE_TUNED_AVX512)
#define FLOE_TUNED(name) name##_avx512
#define FLOE_LANES 16
#define FLOE_REGISTERS 32
#elif defined(FLOE_TUNED_AVX2)
#define FLOE_TUNED(name) name##_avx2
#define FLOE_LANES 8
#define FLOE_REGISTERS 16
#elif defined(__aarch64__)
#define FLOE_TUNED(name) name##_baseline
#define FLOE_LANES 4
#define FLOE_REGISTERS 32
#else
#define FLOE_TUNED(name) name##_baseline
#define FLOE_LANES 4
#define FLOE_REGISTERS 16
#endif

// For a function whose constant arguments must reach its loops.
#define FLOE_INLINE static inline __attribute__((always_inline))

// Before a loop of at most 32 rounds, known once inlined, whose arrays should live in registers.
// Sanitizers would take minutes over the unrolled code.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define FLOE_UNROLL
#elif defined(__clang__)
#define FLOE_UNROLL _Pragma("clang loop unroll(full)")
#else
#define FLOE_UNROLL _Pragma("GCC unroll 32")
#endif

typedef float floe_floats __attribute__((vector_size(4 * FLOE_LANES)));
// Also what a comparison gives: -1 where it holds, else 0.
typedef int32_t floe_ints __attribute__((vector_size(4 * FLOE_LANES)));
typedef uint32_t floe_uints __attribute__((vector_size(4 * FLOE_LANES)));

FLOE_INLINE floe_floats floe_splat(float value) {
  return value - (floe_floats){0};
}

// 0, 1, 2 and so on.
FLOE_INLINE floe_ints floe_lane_numbers(void) {
  static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  floe_ints result;
  memcpy(&result, numbers, sizeof result);
  return result;
}

// Loads and stores need no alignment at all.
FLOE_INLINE floe_floats floe_load(const void *source) {
  typedef floe_floats unaligned __attribute__((aligned(1), may_alias));
  return *(const unaligned *)source;
}

FLOE_INLINE void floe_store(void *target, floe_floats value) {
  typedef floe_floats unaligned __attribute__((aligned(1), may_alias));
  *(unaligned *)target = value;
}

// Makes the compiler hold a loaded value, where it would load it anew for each use.
FLOE_INLINE floe_floats floe_in_register(floe_floats value) {
#if FLOE_LANES > 4
  __asm__("" : "+v"(value));
#endif
  return value;
}

// The first `count` lanes, for a count in [0, FLOE_LANES]; the others are 0, and their memory is
// not touched.
FLOE_INLINE floe_floats floe_load_part(const void *source, int64_t count) {
#if defined(FLOE_TUNED_AVX512)
  return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), source);
#elif defined(FLOE_TUNED_AVX2)
  return _mm256_maskload_ps(source, (__m256i)(floe_lane_numbers() < (int32_t)count));
#else
  if (count == FLOE_LANES) {
    return floe_load(source);
  }
  float lanes[FLOE_LANES - 1] = {0};
  for (int lane = 0; lane < FLOE_LANES - 1; lane++) {
    if (lane < count) {
      memcpy(&lanes[lane], (const char *)source + lane * sizeof(float), sizeof(float));
    }
  }
  return (floe_floats){lanes[0], lanes[1], lanes[2], 0};
#endif
}

FLOE_INLINE void floe_store_part(void *target, floe_floats value, int64_t count) {
#if defined(FLOE_TUNED_AVX512)
  _mm512_mask_storeu_ps(target, (__mmask16)((1U << count) - 1), value);
#else
  // AVX2 has a masked store, which is slower than this on AMD's processors.
  if (count == FLOE_LANES) {
    floe_store(target, value);
    return;
  }
  const floe_floats lanes = value;
  for (int size = FLOE_LANES / 2; size > 0; size /= 2) {
    if (count & size) {
      size_t done = (size_t)(count & -(2 * size)) * sizeof(float);
      memcpy((char *)target + done, (const char *)&lanes + done, size * sizeof(float));
    }
  }
#endif
}

// a * b + c, rounded once where the instruction set can.
FLOE_INLINE floe_floats floe_multiply_add(floe_floats a, floe_floats b, floe_floats c) {
#if defined(FLOE_TUNED_AVX512)
  return _mm512_fmadd_ps(a, b, c);
#elif defined(FLOE_TUNED_AVX2)
  return _mm256_fmadd_ps(a, b, c);
#elif defined(__aarch64__)
  return vfmaq_f32(c, a, b);
#else
  return a * b + c;
#endif
}

// `yes` in the lanes where the comparison `mask` held, else `no`.
FLOE_INLINE floe_floats floe_select(floe_ints mask, floe_floats yes, floe_floats no) {
  return (floe_floats)((mask & (floe_ints)yes) | (~mask & (floe_ints)no));
}

// a > b ? a : b. So a NaN in `b` is kept, and one in `a` is not.
FLOE_INLINE floe_floats floe_larger(floe_floats a, floe_floats b) {
#if defined(FLOE_TUNED_AVX512)
  return _mm512_max_ps(a, b);
#elif defined(FLOE_TUNED_AVX2)
  return _mm256_max_ps(a, b);
#elif defined(__x86_64__)
  return _mm_max_ps(a, b);
#else
  return floe_select(a > b, a, b);
#endif
}

// a < b ? a : b.
FLOE_INLINE floe_floats floe_smaller(floe_floats a, floe_floats b) {
#if defined(FLOE_TUNED_AVX512)
  return _mm512_min_ps(a, b);
#elif defined(FLOE_TUNED_AVX2)
  return _mm256_min_ps(a, b);
#elif defined(__x86_64__)
  return _mm_min_ps(a, b);
#else
  return floe_select(a < b, a, b);
#endif
}

FLOE_INLINE float floe_sum_lanes(floe_floats value) {
#if defined(FLOE_TUNED_AVX512)
  return _mm512_reduce_add_ps(value);
#elif defined(FLOE_TUNED_AVX2)
  __m128 half = _mm256_castps256_ps128(value) + _mm256_extractf128_ps(value, 1);
  return (half[0] + half[2]) + (half[1] + half[3]);
#else
  return (value[0] + value[2]) + (value[1] + value[3]);
#endif
}

// Transposes a square of FLOE_LANES rows in place, by interleaving its halves log2(FLOE_LANES)
// times.
FLOE_INLINE void floe_transpose_lanes(floe_floats rows[FLOE_LANES]) {
#if FLOE_LANES == 16
#define FLOE_ZIP(n)                                                                                \
  n, n + 16, n + 1, n + 17, n + 2, n + 18, n + 3, n + 19, n + 4, n + 20, n + 5, n + 21, n + 6,     \
      n + 22, n + 7, n + 23
#elif FLOE_LANES == 8
#define FLOE_ZIP(n) n, n + 8, n + 1, n + 9, n + 2, n + 10, n + 3, n + 11
#else
#define FLOE_ZIP(n) n, n + 4, n + 1, n + 5
#endif
  FLOE_UNROLL
  for (int round = 0; round < __builtin_ctz(FLOE_LANES); round++) {
    floe_floats mixed[FLOE_LANES];
    FLOE_UNROLL
    for (int i = 0; i < FLOE_LANES / 2; i++) {
      floe_floats a = rows[i];
      floe_floats b = rows[i + FLOE_LANES / 2];
      mixed[2 * i] = __builtin_shufflevector(a, b, FLOE_ZIP(0));
      mixed[2 * i + 1] = __builtin_shufflevector(a, b, FLOE_ZIP(FLOE_LANES / 2));
    }
    FLOE_UNROLL
    for (int i = 0; i < FLOE_LANES; i++) {
      rows[i] = mixed[i];
    }
  }
#undef FLOE_ZIP
}
