// How many processors this process may use.

#pragma once

// Those in its affinity mask, or fewer if its control group has a quota. At least 1.
int floe_usable_processors(void);

// The smallest quota, in whole processors rounded up, of the control group `group` ("/a/b") and of
// those above it, in the hierarchy mounted at `root`. INT_MAX if there is none.
int floe_processor_quota(const char *root, const char *group);
