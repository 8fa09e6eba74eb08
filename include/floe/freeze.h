// Freezing a model.

#ifndef FLOE_FREEZE_H
#define FLOE_FREEZE_H

#include "floe/options.h"
#include "floe/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct floe_report {
  // Of the default signature, with the names that they have in the output.
  floe_tensor_specs inputs;
  floe_tensor_specs outputs;
  size_t signature_count;
  size_t nodes_before; // In the source's graph and the functions that were needed.
  size_t nodes_after;
  uint64_t bytes_before; // With the checkpoint.
  uint64_t bytes_after;
  const char *json; // All of this, and every signature.
  // With the option `weights`, the largest difference between the source's outputs and the
  // result's, for `feeds` or for made-up inputs. Negative without it, or if floe cannot run the
  // model.
  double largest_error;
} floe_report;

// Writes to `output` the smallest self-contained model that computes what `path` does. `report` may
// be NULL; the caller frees a report with floe_report_free.
FLOE_API FLOE_MUST_USE floe_status floe_freeze(const char *path, const char *output,
                                               const floe_options *options, floe_report **report);

// Accepts NULL.
FLOE_API void floe_report_free(floe_report *report);

#ifdef __cplusplus
}
#endif

#endif
