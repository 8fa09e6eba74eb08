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

// Each needs those before it. The baseline is SSE2 on x86-64, and NEON on AArch64.
typedef enum floe_isa {
  FLOE_ISA_BASELINE,
  FLOE_ISA_AVX2,
  FLOE_ISA_AVX512,
} floe_isa;

typedef struct floe_machine {
  floe_isa isa;
  floe_threads *threads; // May be NULL.
  floe_arena *scratch;   // Kernels reserve from it, and their caller rewinds it.
} floe_machine;

// The widest instruction set that the processor has.
floe_isa floe_isa_best(void);

// The one that the environment variable FLOE_ISA names, else the best. Fails on an unknown name,
// and on one that the processor lacks.
FLOE_MUST_USE floe_status floe_isa_choose(floe_isa *isa);

// "avx512", "avx2", "baseline" or "neon".
const char *floe_isa_name(floe_isa isa);

// FLOE_PICK_TUNED gives a pointer to the variant of `name` for `isa`.
#ifdef __x86_64__
#define FLOE_DECLARE_TUNED(type, name) extern type name##_baseline, name##_avx2, name##_avx512
#define FLOE_PICK_TUNED(isa, name)                                                                 \
  ((isa) == FLOE_ISA_AVX512 ? &name##_avx512                                                       \
   : (isa) == FLOE_ISA_AVX2 ? &name##_avx2                                                         \
                            : &name##_baseline)
#else
#define FLOE_DECLARE_TUNED(type, name) extern type name##_baseline
#define FLOE_PICK_TUNED(isa, name) ((void)(isa), &name##_baseline)
#endif
