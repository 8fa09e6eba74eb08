// What a kernel runs on: an instruction set, threads and scratch memory.
//
// Each *_tuned.c file is compiled once per instruction set (see simd.h). To reach one from
// portable code:
//
//   a shared header:   typedef void floe_scale_loop(float *values, int64_t count);
//                      FLOE_DECLARE_TUNED(floe_scale_loop, floe_scale);
//   scale_tuned.c:     void FLOE_TUNED(floe_scale)(float *values, int64_t count) { ... }
//   the caller:        FLOE_PICK_TUNED(machine->isa, floe_scale)(values, count);
//
// The type may also be a constant struct of functions, or an array of them.

#pragma once

#include "base/arena.h"
#include "platform/threads.h"

// The instructions that kernels may use, as a set of the bits below. The empty set is the baseline,
// which is SSE2 on x86-64 and NEON on AArch64.
typedef uint32_t floe_isa;

enum {
  FLOE_ISA_BASELINE = 0,
  // These two widen the vectors, and so choose among the builds of a *_tuned.c file.
  FLOE_ISA_AVX2 = 1 << 0,   // With FMA.
  FLOE_ISA_AVX512 = 1 << 1, // F, BW, DQ and VL. Never without AVX2.
  // These add dot products of narrow types.
  FLOE_ISA_AVX_VNNI = 1 << 2,
  FLOE_ISA_AVX512_VNNI = 1 << 3,
  FLOE_ISA_AVX512_BF16 = 1 << 4,
  FLOE_ISA_NEON_DOT = 1 << 5,
};

typedef struct floe_machine {
  floe_isa isa;
  floe_threads *threads; // May be NULL.
  floe_arena *scratch;   // Kernels reserve from it, and their caller rewinds it.
} floe_machine;

// All that the processor has.
floe_isa floe_isa_best(void);

// A level is a set that has a name, such as "avx2". The processor has levels 0 to one less than
// their count. The first is the baseline, each takes in those before it, and the last is the best.
int floe_isa_level_count(void);
floe_isa floe_isa_level(int level);

// The level that the environment variable FLOE_ISA names, else the best. Fails on an unknown name,
// and on a level that the processor lacks.
FLOE_MUST_USE floe_status floe_isa_choose(floe_isa *isa);

// The name of the lowest level that has all of `isa`: "baseline", "avx2", "avx512" or "neon".
const char *floe_isa_name(floe_isa isa);

// The floats in a vector.
static inline int64_t floe_isa_lanes(floe_isa isa) {
  if (isa & FLOE_ISA_AVX512) {
    return 16;
  }
  return isa & FLOE_ISA_AVX2 ? 8 : 4;
}

// FLOE_PICK_TUNED gives a pointer to the variant of `name` for `isa`.
#ifdef __x86_64__
#define FLOE_DECLARE_TUNED(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define FLOE_PICK_TUNED(isa, name)                                                                 \
  ((isa)&FLOE_ISA_AVX512 ? &name##_avx512 : (isa)&FLOE_ISA_AVX2 ? &name##_avx2 : &name##_baseline)
#else
#define FLOE_DECLARE_TUNED(type, name) extern type name##_baseline
#define FLOE_PICK_TUNED(isa, name) ((void)(isa), &name##_baseline)
#endif
