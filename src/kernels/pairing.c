#include "kernels/pairing.h"

#include <stdlib.h>

typedef struct {
  floe_packed *packed;
  atomic_bool is_usable;
} scaling;

// AMD's do from Zen 3 on, which is also when they gained VPCLMULQDQ.
static bool has_separate_adders(void) {
#ifdef __x86_64__
  return __builtin_cpu_is("amd") && __builtin_cpu_supports("vpclmulqdq");
#else
  return false;
#endif
}

bool floe_pairing_pays(const floe_panels *layout, int64_t length) {
  // Each row is first measured and copied, which enough columns must pay for.
  return layout->isa != FLOE_ISA_BASELINE && layout->groups == 1 && length >= 48 &&
         layout->columns >= 64 && floe_dim_multiply(length, layout->columns) >= 16384 &&
         has_separate_adders();
}

static void scale_panels(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  scaling *self = argument;
  const floe_panels *layout = &self->packed->layout;
  for (int64_t index = begin; index < end; index++) {
    floe_panel panel = floe_panel_at(layout, index);
    if (!FLOE_PICK_TUNED(layout->isa, floe_prepare_pairs)->weights(self->packed, &panel)) {
      self->is_usable = false;
    }
  }
}

floe_status floe_pair(const floe_machine *machine, floe_packed *packed, int64_t length) {
  const floe_panels *layout = &packed->layout;
  int64_t columns = floe_whole_vectors(layout->isa, layout->columns);
  int64_t depth = layout->depth + floe_isa_lanes(layout->isa);
  floe_pairing *pairing = calloc(1, sizeof *pairing + 2 * (columns + depth) * sizeof(float));
  if (!pairing) {
    return floe_no_memory();
  }
  packed->pairing = pairing;
  pairing->column_scales = pairing->storage;
  pairing->column_terms = pairing->column_scales + columns;
  pairing->signs = pairing->column_terms + columns;
  pairing->importance = pairing->signs + depth;
  for (int64_t start = 0; start < layout->depth; start += length) {
    for (int64_t k = start; k + FLOE_PAIRING_STEP <= start + length; k += FLOE_PAIRING_STEP) {
      pairing->signs[k] = -1;
      pairing->signs[k + FLOE_PAIRING_STEP / 2] = 1;
    }
  }
  scaling self = {packed, true};
  floe_parallel(machine->threads, floe_panels_per_group(layout), 1, scale_panels, &self);
  pairing->is_usable = self.is_usable;
  return FLOE_OK;
}
