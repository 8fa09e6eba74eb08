// Blocks of memory for arenas and tensors.

#pragma once

#include <stddef.h>

// What the widest vector load wants.
#define FLOE_ALIGNMENT 64

// Uninitialized and aligned to FLOE_ALIGNMENT, or NULL. Freed with free. Large blocks ask for huge
// pages, since touching fresh memory 4 KiB at a time costs more than most work done on it.
void *floe_allocate(size_t size);
