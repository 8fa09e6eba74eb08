#include "kernels/machine.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
  const char *name;
  floe_isa needed;  // The processor has the level if it has these.
  floe_isa allowed; // Those of these that it has belong to the level.
} named_level;

#if defined(__x86_64__)

#include <cpuid.h>

static const named_level levels[] = {
    {"baseline", FLOE_ISA_BASELINE, FLOE_ISA_BASELINE},
    {"avx2", FLOE_ISA_AVX2, FLOE_ISA_AVX2 | FLOE_ISA_AVX_VNNI},
    {"avx512", FLOE_ISA_AVX512, ~(floe_isa)0},
};

// Clang's __builtin_cpu_supports does not know this feature before version 18.
static bool has_avx_vnni(void) {
  unsigned eax;
  unsigned unused;
  return __get_cpuid_count(7, 1, &eax, &unused, &unused, &unused) && (eax & bit_AVXVNNI);
}

static floe_isa detect(void) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
    return FLOE_ISA_BASELINE;
  }
  floe_isa isa = FLOE_ISA_AVX2;
  isa |= has_avx_vnni() ? FLOE_ISA_AVX_VNNI : 0;
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    isa |= FLOE_ISA_AVX512;
    isa |= __builtin_cpu_supports("avx512vnni") ? FLOE_ISA_AVX512_VNNI : 0;
    isa |= __builtin_cpu_supports("avx512bf16") ? FLOE_ISA_AVX512_BF16 : 0;
  }
  return isa;
}

#elif defined(__aarch64__)

#include <sys/auxv.h>

static const named_level levels[] = {
    {"baseline", FLOE_ISA_BASELINE, FLOE_ISA_BASELINE},
    {"neon", FLOE_ISA_BASELINE, FLOE_ISA_NEON_DOT},
};

static floe_isa detect(void) {
  return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? FLOE_ISA_NEON_DOT : FLOE_ISA_BASELINE;
}

#else

static const named_level levels[] = {{"baseline", FLOE_ISA_BASELINE, FLOE_ISA_BASELINE}};

static floe_isa detect(void) {
  return FLOE_ISA_BASELINE;
}

#endif

floe_isa floe_isa_best(void) {
  // The answer is kept, since asking the processor takes microseconds in a virtual machine.
  static const floe_isa unknown = ~(floe_isa)0;
  static _Atomic floe_isa best = ~(floe_isa)0;
  if (best == unknown) {
    best = detect();
  }
  return best;
}

static bool includes(floe_isa whole, floe_isa part) {
  return (whole & part) == part;
}

// Level `index` among those that the processor has, or NULL.
static const named_level *find_level(int index) {
  for (size_t i = 0; i < FLOE_COUNT(levels); i++) {
    if (includes(floe_isa_best(), levels[i].needed) && index-- == 0) {
      return &levels[i];
    }
  }
  return NULL;
}

int floe_isa_level_count(void) {
  int count = 0;
  while (find_level(count)) {
    count++;
  }
  return count;
}

floe_isa floe_isa_level(int level) {
  const named_level *found = find_level(level);
  assert(found);
  return found->allowed & floe_isa_best();
}

const char *floe_isa_name(floe_isa isa) {
  size_t i = 0;
  while (i + 1 < FLOE_COUNT(levels) && !includes(levels[i].allowed, isa)) {
    i++;
  }
  return levels[i].name;
}

floe_status floe_isa_choose(floe_isa *isa) {
  const char *name = getenv("FLOE_ISA");
  if (!name || !*name) {
    *isa = floe_isa_best();
    return FLOE_OK;
  }
  for (int i = 0; i < floe_isa_level_count(); i++) {
    if (floe_text_equal(name, find_level(i)->name)) {
      *isa = floe_isa_level(i);
      return FLOE_OK;
    }
  }
  return floe_fail(FLOE_INVALID,
                   "FLOE_ISA is '%.40s', which is no instruction set of this processor; unset it, "
                   "or choose from 'baseline' up to '%s'",
                   name, floe_isa_name(floe_isa_best()));
}
