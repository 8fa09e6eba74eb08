// Blocks of memory for arenas and tensors.

#pragma once

#include <stdbool.h>
#include <stddef.h>

// What the widest vector load wants.
#define FLOE_ALIGNMENT 64

// Whether there is memory for a block of this size. Linux would grant one that it cannot back, and
// kill the process that fills it. Small blocks pass without a look.
bool floe_memory_suffices(size_t size);

// Uninitialized and aligned to FLOE_ALIGNMENT, or NULL. Freed with free. Large blocks ask for huge
// pages, since touching fresh memory 4 KiB at a time costs more than most work done on it.
void *floe_allocate(size_t size);

// Has the C library pass on what was freed. By itself it does so only for the largest blocks.
void floe_return_memory_to_system(void);
