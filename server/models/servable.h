// One version of a model, loaded: TensorFlow Serving calls that a servable. Each call holds a
// reference to one. The loader holds the first, and destroys it once no other is left.

#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "floe/proto.h"
#include "models/config.h"

typedef struct signature {
  const char *key;
  const char *method;
  floe_call_spec spec;
  floe_callable *callable; // NULL if floe cannot run it.
  rpc_error *error;        // Then, why not.
  floe_tensor_specs inputs;
  floe_tensor_specs outputs;
  // For inputs of other shapes than the declared ones. It is compiled when it is first needed.
  _Atomic(floe_callable *) any_shape_callable;
  atomic_bool is_quick;       // Its last run was short enough for the event loop.
  atomic_int batches_checked; // See calls/batch.c.
  atomic_bool mixes_rows;
} signature;

// The calls that wait for a worker. The scheduler's lock guards it.
typedef struct call_queue {
  TAILQ_HEAD(, call) calls;
  int64_t waiting;
  int64_t running;
  bool is_gathering;       // A worker is filling a batch from it.
  double seconds_per_call; // A moving average.
  TAILQ_ENTRY(servable) in_busy_list;
} call_queue;

typedef struct servable {
  char *name;
  int64_t version;
  char *path;
  atomic_int references;
  floe_session *session;
  signature *signatures;
  size_t signature_count;
  signature *default_signature; // May be NULL.
  floe_buffer signature_defs;   // A SignatureDefMap.
  bool changes_state;           // Some signature does.
  batching_config batching;
  call_queue queue;
  double warmup_seconds;
  int64_t warmup_records;
  struct model_metrics *metrics; // Found at its first call.
  struct servable *next_retired;
} servable;

// The fields of an entry of any protobuf map.
enum {
  ENTRY_KEY = FLOE_PROTO_BYTES(1),
  ENTRY_VALUE = FLOE_PROTO_BYTES(2)
};

#define DEFAULT_SIGNATURE "serving_default"
#define METHOD_PREDICT "tensorflow/serving/predict"
#define METHOD_CLASSIFY "tensorflow/serving/classify"
#define METHOD_REGRESS "tensorflow/serving/regress"

// Opens the version at `path`, and compiles its signatures. `batching` is for a version that brings
// no parameters of its own.
rpc_error *servable_load(const char *name, int64_t version, const char *path,
                         const batching_config *batching, servable **loaded);

void servable_destroy(servable *model);

static inline servable *servable_retain(servable *model) {
  model->references++;
  return model;
}

// Accepts NULL.
static inline void servable_release(servable *model) {
  if (model) {
    model->references--;
  }
}

// The default for an empty key. NULL if there is none.
signature *servable_find_signature(const servable *model, floe_bytes key);

// The path of a file in the version's assets.extra, which the caller frees; NULL if there is none.
char *servable_extra_asset(const servable *model, const char *name);
