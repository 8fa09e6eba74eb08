// The ops that read a checkpoint. They read the one that the model was loaded with, whichever path
// they are given, so that a graph cannot reach for other files.

#include "formats/checkpoint.h"
#include "ops/call.h"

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

static floe_status restore(floe_call *call) {
  const floe_environment *environment = call->context->environment;
  floe_checkpoint *checkpoint = environment->checkpoint;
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
  }
  return FLOE_OK;
}

const floe_op floe_restore_ops[] = {
    {"Restore", NULL, restore, FLOE_OP_OWN_RESULTS},
    {"RestoreSlice", NULL, restore, FLOE_OP_OWN_RESULTS},
    {"RestoreV2", NULL, restore, FLOE_OP_OWN_RESULTS},
    {0},
};
