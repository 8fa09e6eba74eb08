// The packed weights of a session.
//
// Kernels are fastest on weights that were packed: rearranged into the order in which they are
// read. A packed copy is as large as the weights, so all nodes and plans of a session that pack the
// same weights in the same way share one copy, which lasts as long as any of them does.
//
// Packing costs about as much as one call. So weights are read where they lie the first time, and a
// model that runs once never holds a packed copy.

#pragma once

#include "ops/call.h"

// A floe_object. Any number of threads may use it.
typedef struct floe_weight_cache floe_weight_cache;

FLOE_MUST_USE floe_status floe_weight_cache_create(floe_weight_cache **cache);

typedef enum floe_weight_layout {
  FLOE_LAYOUT_MATRIX,
  FLOE_LAYOUT_TRANSPOSED_MATRIX,
  FLOE_LAYOUT_FILTER,
  FLOE_LAYOUT_EXACT_FILTER, // Without a Winograd transform.
  FLOE_LAYOUT_INVERTED_RESIDUAL,
} floe_weight_layout;

#define FLOE_MAX_PACKED_TENSORS 3

// All that decides what a packed copy holds.
typedef struct floe_packing {
  floe_tensor *tensors[FLOE_MAX_PACKED_TENSORS]; // Any may be NULL.
  floe_weight_layout layout;
  int64_t division; // The rows of a matrix, the groups of a filter, or the precision of a block's
                    // expansion.
  floe_dtype precision; // Of the packed elements.
} floe_packing;

// One entry of the cache. It starts without a packed copy.
typedef struct floe_cached_weights floe_cached_weights;

// A member of an op's attrs, in which a node keeps its entry from its first call on.
typedef _Atomic(floe_cached_weights *) floe_weights_slot;

// For the op's `prepare`. The entry is given up when the kernel goes.
FLOE_MUST_USE floe_status floe_weights_slot_prepare(floe_kernel *kernel, floe_weights_slot *slot);

// The node's entry for `packing`, whose tensors must be constants of the graph. NULL where the call
// is to go without: in constant folding, and if the node packed its weights in another way before.
FLOE_MUST_USE floe_status floe_weights_find(const floe_call *call, floe_weights_slot *slot,
                                            const floe_packing *packing,
                                            floe_cached_weights **entry);

// Of the next three, the two that only ask accept NULL for the entry.

// Whether the caller is to pack the weights now. That is true once: on their second use, or on a
// first with so many `rows` that packing pays at once. Other threads go on unpacked meanwhile.
bool floe_weights_claim_packing(floe_cached_weights *entry, int64_t rows);

// Hands the packed copy over to the entry, which calls `release` on it in the end.
void floe_weights_publish(floe_cached_weights *entry, void *packed, void (*release)(void *));

// The packed copy, or NULL while there is none.
const void *floe_weights_packed(const floe_cached_weights *entry);

// Reading unpacked weights without loading them. `borrow` gives the elements where they lie in the
// model's file, perhaps misaligned. What is computed from them counts only once `give_back` has
// verified their checksum, which is quick while they are still in the processor's cache.
FLOE_MUST_USE floe_status floe_weights_borrow(const floe_tensor *weights, floe_arena *scratch,
                                              const void **elements);
FLOE_MUST_USE floe_status floe_weights_give_back(const floe_tensor *weights);
