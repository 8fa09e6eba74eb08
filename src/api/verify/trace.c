#include "api/verify/trace.h"

#include "api/verify/difference.h"
#include "api/verify/reach.h"
#include "ir/graph.h"
#include "tensor/deferred.h"

// The first result of a node, the first time that it ran. Nodes of several functions may have one
// name.
typedef struct recording {
  const floe_node *node;
  floe_tensor *result;
  struct recording *namesake;
} recording;

typedef struct {
  bool agrees;
  size_t turn; // In the order of the run.
} verdict;

static floe_tensor *comparable_result(const floe_kernel *kernel, floe_tensor **results) {
  floe_tensor *result = kernel->out_count ? results[0] : NULL;
  bool has_values =
      result && !floe_dtype_is(result->dtype, FLOE_KIND_HANDLE) && floe_tensor_is_loaded(result);
  return has_values && kernel->node->name ? result : NULL;
}

floe_status floe_trace_record(void *argument, const floe_kernel *kernel, floe_tensor **results) {
  floe_trace *trace = argument;
  floe_tensor *result = comparable_result(kernel, results);
  if (!result) {
    return FLOE_OK;
  }
  void **slot;
  FLOE_TRY(floe_map_slot(trace->arena, &trace->results, floe_bytes_of(kernel->node->name), &slot));
  for (const recording *earlier = *slot; earlier; earlier = earlier->namesake) {
    if (earlier->node == kernel->node) {
      return FLOE_OK;
    }
  }
  recording *added;
  FLOE_TRY(FLOE_NEW(trace->arena, added, 1));
  FLOE_TRY(floe_arena_own(trace->arena, floe_tensor_retain(result), floe_tensor_disown));
  *added = (recording){kernel->node, result, *slot};
  *slot = added;
  return FLOE_OK;
}

floe_status floe_trace_check(void *argument, const floe_kernel *kernel, floe_tensor **results) {
  floe_trace *trace = argument;
  const floe_tensor *result = comparable_result(kernel, results);
  const recording *partner =
      result ? floe_map_find(&trace->results, floe_bytes_of(kernel->node->name)) : NULL;
  if (!partner) {
    return FLOE_OK;
  }
  void **slot;
  FLOE_TRY(floe_map_slot_at(trace->arena, &trace->verdicts, kernel->node, &slot));
  if (*slot) {
    return FLOE_OK;
  }
  verdict *added;
  FLOE_TRY(FLOE_NEW(trace->arena, added, 1));
  added->turn = trace->verdict_count++;
  for (; partner && !added->agrees; partner = partner->namesake) {
    added->agrees =
        !floe_tensors_measure(partner->result, result, trace->tolerance, NULL).mismatches;
  }
  *slot = added;
  return FLOE_OK;
}

floe_status floe_trace_find_parting(floe_trace *trace, floe_node *output,
                                    const floe_node **parting) {
  floe_nodes pending = {0};
  floe_map seen = {0};
  size_t earliest = SIZE_MAX;
  *parting = output;
  FLOE_TRY(FLOE_PUSH(trace->arena, &pending, output));
  while (pending.count) {
    floe_node *node = pending.items[--pending.count];
    void **slot;
    FLOE_TRY(floe_map_slot_at(trace->arena, &seen, node, &slot));
    if (*slot) {
      continue;
    }
    *slot = node;
    FLOE_TRY(floe_map_slot_at(trace->arena, &trace->verdicts, node, &slot));
    const verdict *found = *slot;
    if (found && found->agrees) {
      continue;
    }
    if (found && found->turn < earliest) {
      earliest = found->turn;
      *parting = node;
    }
    for (int i = 0; i < node->input_count; i++) {
      FLOE_TRY(FLOE_PUSH(trace->arena, &pending, floe_node_input(node, i)->node));
    }
  }
  return FLOE_OK;
}
