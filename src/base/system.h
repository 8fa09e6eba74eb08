// How much of the machine the process may use, and its clock.

#pragma once

#include <stdint.h>

// Since some fixed time. It never goes back.
int64_t floe_nanoseconds(void);

// Those in its affinity mask, or fewer if its control group has a quota. At least 1.
int floe_usable_processors(void);

// About how many more bytes the process can fill before the system kills it.
int64_t floe_available_memory(void);

// What the process's control group and those above it allow: whole processors, rounded up, and
// bytes not yet used. INT64_MAX if they set no limit. `root` is the folder that holds proc/ and
// sys/, which is "" but for tests.
int64_t floe_processor_quota(const char *root);
int64_t floe_memory_quota(const char *root);
