// How much of the machine the process may use.

#pragma once

#include <stdint.h>

// Those in its affinity mask, or fewer if its control group has a quota. At least 1.
int floe_usable_processors(void);

// The smallest quota, in whole processors rounded up, of the control group `group` ("/a/b") and of
// those above it, in the hierarchy mounted at `root`. INT_MAX if there is none.
int floe_processor_quota(const char *root, const char *group);

// About how many more bytes the process can fill before the system kills it.
int64_t floe_available_memory(void);
