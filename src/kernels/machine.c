#include "kernels/machine.h"

#include <stdlib.h>

floe_isa floe_isa_best(void) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    bool is_wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                   __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return is_wide ? FLOE_ISA_AVX512 : FLOE_ISA_AVX2;
  }
#endif
  return FLOE_ISA_BASELINE;
}

const char *floe_isa_name(floe_isa isa) {
#ifdef __aarch64__
  static const char *const names[] = {"neon", "avx2", "avx512"};
#else
  static const char *const names[] = {"baseline", "avx2", "avx512"};
#endif
  return names[isa];
}

floe_status floe_isa_choose(floe_isa *isa) {
  const char *name = getenv("FLOE_ISA");
  floe_isa best = floe_isa_best();
  if (!name || !*name) {
    *isa = best;
    return FLOE_OK;
  }
  for (floe_isa each = FLOE_ISA_BASELINE; each <= best; each++) {
    if (floe_text_equal(name, floe_isa_name(each)) || floe_text_equal(name, "baseline")) {
      *isa = each;
      return FLOE_OK;
    }
  }
  return floe_fail(FLOE_INVALID,
                   "FLOE_ISA is '%.40s', which is no instruction set of this processor; unset it, "
                   "or choose from 'baseline' up to '%s'",
                   name, floe_isa_name(best));
}
