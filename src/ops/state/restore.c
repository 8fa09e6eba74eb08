// The ops that read a checkpoint. Unless the caller fed their path (see fed_path.h), they read the
// one that the model was loaded with, so that a graph cannot reach for other files.

#include "formats/checkpoint.h"
#include "ops/state/fed_path.h"

enum {
  PREFIX,
  KEYS,
  SLICES // Restore has none.
};

static floe_status check_counts(const floe_call *call) {
  for (int operand = KEYS; operand < call->in_count; operand++) {
    int64_t count = call->in[operand]->count;
    FLOE_REQUIRE(count == call->out_count, "it has %" PRId64 " %s for %d results", count,
                 operand == KEYS ? "keys" : "slices", call->out_count);
  }
  return FLOE_OK;
}

static floe_bytes string_at(const floe_call *call, int operand, int index) {
  return operand < call->in_count ? ((const floe_bytes *)call->in[operand]->data)[index]
                                  : (floe_bytes){0};
}

// Gives NULL if the path was not fed.
static floe_status open_fed_checkpoint(floe_call *call, floe_checkpoint **checkpoint) {
  const char *prefix = NULL;
  *checkpoint = NULL;
  if (call->in[PREFIX]->count == 1) {
    FLOE_TRY(floe_find_fed_path(call, string_at(call, PREFIX, 0), true, &prefix));
  }
  if (!prefix) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_checkpoint_open(prefix, checkpoint));
  return floe_arena_own(floe_call_scratch(call), *checkpoint, floe_object_release);
}

static floe_status restore(floe_call *call) {
  const floe_environment *environment = call->context->environment;
  floe_checkpoint *fed;
  FLOE_TRY(open_fed_checkpoint(call, &fed));
  floe_checkpoint *checkpoint = fed ? fed : environment->checkpoint;
  FLOE_TRY(check_counts(call));
  for (int i = 0; i < call->out_count; i++) {
    if (!floe_call_wants(call, i)) {
      continue;
    }
    floe_bytes key = string_at(call, KEYS, i);
    if (!checkpoint) {
      return floe_advise(
          floe_fail(FLOE_NOT_FOUND, "there is no checkpoint to read '%.*s' from", FLOE_SHOW(key)),
          "name one with {checkpoint}");
    }
    FLOE_TRY(floe_environment_poll(environment));
    FLOE_TRY(floe_checkpoint_read(checkpoint, key, string_at(call, SLICES, i), &call->out[i]));
    FLOE_REQUIRE(call->out[i]->dtype == call->out_types[i],
                 "'%.*s' is %s in the checkpoint '%s', but the model expects %s", FLOE_SHOW(key),
                 floe_dtype_name(call->out[i]->dtype), floe_checkpoint_prefix(checkpoint),
                 floe_dtype_name(call->out_types[i]));
    if (fed) {
      FLOE_TRY(floe_tensor_load(call->out[i])); // The file may change after this run.
    }
  }
  return FLOE_OK;
}

const floe_op floe_restore_ops[] = {
    {"Restore", NULL, restore, FLOE_OP_OWN_RESULTS},
    {"RestoreSlice", NULL, restore, FLOE_OP_OWN_RESULTS},
    {"RestoreV2", NULL, restore, FLOE_OP_OWN_RESULTS},
    {0},
};
