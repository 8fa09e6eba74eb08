#include "ops/fused/weight_cache.h"

#include <assert.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "tensor/widened.h"

// With this many rows, packing pays within one call.
#define MANY_ROWS 2048

struct floe_weight_cache {
  floe_object object;
  pthread_mutex_t lock; // For the tree, and for the count of users of each entry.
  void *entries;        // A tree of <search.h>.
};

// Compared as bytes. Two plans may hold different tensors for the same weights, so a tensor counts
// by where its elements come from.
typedef struct {
  const void *origins[FLOE_MAX_PACKED_TENSORS];
  int64_t dims[FLOE_MAX_PACKED_TENSORS][FLOE_MAX_RANK];
  int64_t layout;
  int64_t division;
  int64_t precision;
} weights_key;

struct floe_cached_weights {
  weights_key key;
  floe_weight_cache *cache; // Retained. NULL for an entry that only one node uses.
  int users;
  floe_tensor *tensors[FLOE_MAX_PACKED_TENSORS]; // Retained, so that no origin is reused.
  atomic_bool was_used;
  atomic_bool is_claimed;
  _Atomic(void *) packed;
  void (*release_packed)(void *packed);
};

static void destroy_cache(floe_object *object) {
  floe_weight_cache *cache = (floe_weight_cache *)object;
  assert(!cache->entries);
  pthread_mutex_destroy(&cache->lock);
}

static const floe_class cache_class = {"weight cache", destroy_cache};

floe_status floe_weight_cache_create(floe_weight_cache **cache) {
  *cache = floe_object_new(&cache_class, sizeof **cache);
  if (!*cache) {
    return floe_no_memory();
  }
  pthread_mutex_init(&(*cache)->lock, NULL);
  return FLOE_OK;
}

static int compare_entries(const void *a, const void *b) {
  return memcmp(&((const floe_cached_weights *)a)->key, &((const floe_cached_weights *)b)->key,
                sizeof(weights_key));
}

static const void *origin_of(const floe_tensor *tensor) {
  const floe_tensor *narrow = floe_tensor_widened_from(tensor);
  const floe_tensor *stored = narrow ? narrow : tensor;
  const void *source = floe_tensor_deferred_source(stored);
  return source ? source : stored->data;
}

// With one user, and in no cache yet. NULL if memory is short.
static floe_cached_weights *new_entry(const floe_packing *packing) {
  floe_cached_weights *entry = calloc(1, sizeof *entry);
  if (!entry) {
    return NULL;
  }
  entry->users = 1;
  entry->key.layout = packing->layout;
  entry->key.division = packing->division;
  entry->key.precision = packing->precision;
  for (int i = 0; i < FLOE_MAX_PACKED_TENSORS; i++) {
    floe_tensor *tensor = packing->tensors[i];
    if (tensor) {
      entry->tensors[i] = floe_tensor_retain(tensor);
      entry->key.origins[i] = origin_of(tensor);
      floe_copy(entry->key.dims[i], tensor->shape.dims,
                (size_t)tensor->shape.rank * sizeof(int64_t));
    }
  }
  return entry;
}

static void destroy_entry(floe_cached_weights *entry) {
  if (entry->packed) {
    entry->release_packed(entry->packed);
  }
  for (int i = 0; i < FLOE_MAX_PACKED_TENSORS; i++) {
    floe_tensor_release(entry->tensors[i]);
  }
  floe_object_release(entry->cache);
  free(entry);
}

// Puts a new entry into the cache, or replaces it by the equal one that is there.
static floe_status share_entry(floe_weight_cache *cache, floe_cached_weights **entry) {
  floe_cached_weights *own = *entry;
  pthread_mutex_lock(&cache->lock);
  floe_cached_weights *const *found = tsearch(own, &cache->entries, compare_entries);
  *entry = found ? *found : NULL;
  if (*entry == own) {
    own->cache = floe_object_retain(cache);
  } else if (*entry) {
    (*entry)->users++;
  }
  pthread_mutex_unlock(&cache->lock);
  if (*entry != own) {
    destroy_entry(own);
  }
  return *entry ? FLOE_OK : floe_no_memory();
}

static void release_entry(floe_cached_weights *entry) {
  floe_weight_cache *cache = entry->cache;
  bool is_last = true;
  if (cache) {
    pthread_mutex_lock(&cache->lock);
    is_last = --entry->users == 0;
    if (is_last) {
      tdelete(entry, &cache->entries, compare_entries);
    }
    pthread_mutex_unlock(&cache->lock);
  }
  if (is_last) {
    destroy_entry(entry);
  }
}

static void clear_slot(void *slot) {
  floe_cached_weights *entry = atomic_load((floe_weights_slot *)slot);
  if (entry) {
    release_entry(entry);
  }
}

floe_status floe_weights_slot_prepare(floe_kernel *kernel, floe_weights_slot *slot) {
  return floe_arena_own(kernel->arena, (void *)slot, clear_slot);
}

static floe_status fill_slot(floe_weight_cache *cache, floe_weights_slot *slot,
                             const floe_packing *packing) {
  floe_cached_weights *entry = new_entry(packing);
  if (!entry) {
    return floe_no_memory();
  }
  if (cache) {
    FLOE_TRY(share_entry(cache, &entry));
  }
  // Another thread may be running the same node for the first time.
  floe_cached_weights *empty = NULL;
  if (!atomic_compare_exchange_strong(slot, &empty, entry)) {
    release_entry(entry);
  }
  return FLOE_OK;
}

floe_status floe_weights_find(const floe_call *call, floe_weights_slot *slot,
                              const floe_packing *packing, floe_cached_weights **entry) {
  *entry = NULL;
  if (floe_context_is_bounded(call->context)) {
    return FLOE_OK;
  }
  if (!atomic_load_explicit(slot, memory_order_acquire)) {
    FLOE_TRY(fill_slot(call->context->environment->weight_cache, slot, packing));
  }
  floe_cached_weights *found = atomic_load_explicit(slot, memory_order_acquire);
  // The groups of a convolution follow from its input, so they alone can change between calls.
  *entry = found->key.division == packing->division ? found : NULL;
  return FLOE_OK;
}

bool floe_weights_claim_packing(floe_cached_weights *entry, int64_t rows) {
  if (!entry || atomic_load_explicit(&entry->is_claimed, memory_order_relaxed)) {
    return false;
  }
  bool pays = atomic_exchange(&entry->was_used, true) || rows >= MANY_ROWS;
  return pays && !atomic_exchange(&entry->is_claimed, true);
}

void floe_weights_publish(floe_cached_weights *entry, void *packed, void (*release)(void *)) {
  assert(entry->is_claimed && !entry->packed);
  entry->release_packed = release;
  atomic_store_explicit(&entry->packed, packed, memory_order_release);
}

const void *floe_weights_packed(const floe_cached_weights *entry) {
  return entry ? atomic_load_explicit(&entry->packed, memory_order_acquire) : NULL;
}

floe_status floe_weights_borrow(const floe_tensor *weights, floe_arena *scratch,
                                const void **elements) {
  if (floe_tensor_is_loaded(weights)) {
    *elements = weights->data;
    return FLOE_OK;
  }
  floe_source *source = floe_tensor_deferred_source(weights);
  if (source->view) {
    *elements = source->view;
    return FLOE_OK;
  }
  char *copy;
  FLOE_TRY(FLOE_RESERVE(scratch, copy, source->size));
  *elements = copy;
  return floe_source_read(source, copy);
}

floe_status floe_weights_give_back(const floe_tensor *weights) {
  floe_source *source = floe_tensor_deferred_source(weights);
  bool was_verified = floe_tensor_is_loaded(weights) || !source->view;
  return was_verified ? FLOE_OK : floe_source_read(source, NULL);
}
