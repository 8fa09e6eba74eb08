// floe: freezes, optimizes, inspects and runs TensorFlow models.

#ifndef FLOE_FLOE_H
#define FLOE_FLOE_H

#include "floe/checkpoint.h"
#include "floe/compare.h"
#include "floe/dataflow.h"
#include "floe/dataflow_session.h"
#include "floe/eager.h"
#include "floe/freeze.h"
#include "floe/inspect.h"
#include "floe/json.h"
#include "floe/model.h"
#include "floe/op.h"
#include "floe/output.h"
#include "floe/profile.h"
#include "floe/proto.h"
#include "floe/runtime.h"
#include "floe/score.h"
#include "floe/session.h"
#include "floe/unit.h"

#ifdef __cplusplus
extern "C" {
#endif

// Such as "0.2.0".
FLOE_API const char *floe_version(void);

// Prints text that came from a model, such as a key, with its control characters spelt out.
FLOE_API void floe_print_text(FILE *file, const char *text);

// The one of `names`, which end with NULL, that `wanted` is most likely a misspelling of; or NULL.
FLOE_API const char *floe_nearest_name(const char *wanted, const char *const *names);

#ifdef __cplusplus
}
#endif

#endif
