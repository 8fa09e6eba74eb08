// floe: freezes, optimizes, inspects and runs TensorFlow models.

#ifndef FLOE_FLOE_H
#define FLOE_FLOE_H

#include "floe/checkpoint.h"
#include "floe/freeze.h"
#include "floe/model.h"
#include "floe/op.h"
#include "floe/profile.h"
#include "floe/unit.h"

#ifdef __cplusplus
extern "C" {
#endif

// Such as "0.1.0".
FLOE_API const char *floe_version(void);

// Prints text that came from a model, such as a key, with its control characters spelt out.
FLOE_API void floe_print_text(FILE *file, const char *text);

#ifdef __cplusplus
}
#endif

#endif
