// Working on a model one pass at a time.

#ifndef FLOE_UNIT_H
#define FLOE_UNIT_H

#include <stdio.h>

#include "floe/options.h"

#ifdef __cplusplus
extern "C" {
#endif

// A whole model in memory, with nothing left out. One thread at a time may use a unit.
typedef struct floe_unit floe_unit;

// Reads and checks all of the model. Passes keep the options' outputs under their names, and take
// their inputs as unknown values. Without outputs, they keep every node that nothing uses.
FLOE_API FLOE_MUST_USE floe_status floe_unit_load(const char *path, const floe_options *options,
                                                  floe_unit **unit);

// Accepts NULL.
FLOE_API void floe_unit_destroy(floe_unit *unit);

// The name and a one-line summary of pass `index`, or NULL after the last.
FLOE_API const char *floe_pass_name(size_t index);
FLOE_API const char *floe_pass_summary(size_t index);

FLOE_API FLOE_MUST_USE floe_status floe_unit_run_pass(floe_unit *unit, const char *name);

// In floe's text form.
FLOE_API FLOE_MUST_USE floe_status floe_unit_print(floe_unit *unit, FILE *file);

// The name of `output` says which form to write. Of the options, only `force` and `graph_only`
// count.
FLOE_API FLOE_MUST_USE floe_status floe_unit_save(floe_unit *unit, const char *output,
                                                  const floe_options *options);

#ifdef __cplusplus
}
#endif

#endif
