// Holding a model against another, or against outputs that are known to be right.

#ifndef FLOE_COMPARE_H
#define FLOE_COMPARE_H

#include "floe/model.h"

#ifdef __cplusplus
extern "C" {
#endif

// As floe_model_feed, but an input that is not fed stays NULL.
FLOE_API FLOE_MUST_USE floe_status floe_model_read_feeds(const floe_model *model,
                                                         const char *const *feeds,
                                                         floe_tensor **inputs);

// Reads a tensor for each output from a .npz file, by key. On success the caller owns them.
FLOE_API FLOE_MUST_USE floe_status floe_model_read_expected(const floe_model *model,
                                                            const char *path,
                                                            floe_tensor **outputs);

// As floe_model_compare, against a borrowed tensor for each output. No input is made up or resized,
// and no node is named. For a model with state or random ops, only its next run counts.
FLOE_API FLOE_MUST_USE floe_status floe_model_expect(floe_model *model, floe_tensor *const *inputs,
                                                     floe_tensor *const *expected, double tolerance,
                                                     floe_difference *differences);

#ifdef __cplusplus
}
#endif

#endif
