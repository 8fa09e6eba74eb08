// Where a model's time goes.

#ifndef FLOE_PROFILE_H
#define FLOE_PROFILE_H

#include "floe/model.h"

#ifdef __cplusplus
extern "C" {
#endif

// What one node, or all nodes of one op, cost in an average run. A loop or a call is charged only
// for what is not charged to the nodes inside it.
typedef struct floe_cost {
  const char *op;     // A name that starts with "_Floe" stands for several ops that were fused.
  const char *node;   // Empty for an op's sum, as `shapes` is.
  const char *shapes; // Of the first call, as "[1,8] [8,4] -> [1,4]".
  double seconds;
  double calls;
  double flops;          // A multiply-add is two, and an op that mostly moves data has none.
  const char *precision; // Of a node that multiplies in "bfloat16" or "int8"; else empty.
} floe_cost;

typedef struct floe_costs {
  const floe_cost *items; // The slowest is first.
  size_t count;
} floe_costs;

typedef struct floe_profile {
  floe_costs ops;
  floe_costs nodes;
  double seconds; // Their sum. Reading the clock slows very small ops, so a plain run takes less.
} floe_profile;

// Runs the model `runs` times on `inputs`, and times each node. Other runs, even at the same time,
// are not slowed. The caller destroys the profile, which does not refer to the model.
FLOE_API FLOE_MUST_USE floe_status floe_model_profile(floe_model *model, floe_tensor *const *inputs,
                                                      int runs, floe_profile **profile);

// Accepts NULL.
FLOE_API void floe_profile_destroy(floe_profile *profile);

#ifdef __cplusplus
}
#endif

#endif
