// Writing a file as floe writes its own: whole or not at all.

#ifndef FLOE_OUTPUT_H
#define FLOE_OUTPUT_H

#include "floe/dtype.h"
#include "floe/options.h"

#ifdef __cplusplus
extern "C" {
#endif

// Refuses what floe_file_write would, and writes nothing.
FLOE_API FLOE_MUST_USE floe_status floe_file_check(const char *path, bool force);

// An existing file is refused without `force`.
FLOE_API FLOE_MUST_USE floe_status floe_file_write(const char *path, floe_bytes contents,
                                                   bool force);

#ifdef __cplusplus
}
#endif

#endif
