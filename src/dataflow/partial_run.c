// Runs a step in parts. Each part is an ordinary step. It is fed all that earlier parts were fed,
// and all that their ops with effects gave, so that only pure ops ever run again.

#include <stdlib.h>

#include "analysis/effects.h"
#include "dataflow/session.h"
#include "ir/order.h"
#include "ops/control/branch.h"
#include "tensor/deferred.h"

typedef FLOE_VECTOR(floe_dataflow_port) port_list;
typedef FLOE_VECTOR(floe_dataflow_op *) op_list;

struct floe_partial_run {
  floe_dataflow_session *session;
  floe_arena arena;
  port_list unfed;                   // What later parts may still feed,
  port_list unfetched;               // and fetch.
  port_list known;                   // What was fed or kept,
  FLOE_VECTOR(floe_tensor *) values; // with the value of each.
  op_list finished;                  // The ops with effects that have run.
};

// One part, with what it fetches and runs beyond what the caller asked for.
typedef struct {
  floe_arena *scratch;
  port_list fetches;
  op_list targets;
  op_list effects; // The ops with effects that it runs.
} extended_part;

static floe_status append_ports(floe_arena *arena, port_list *list, floe_dataflow_ports ports) {
  for (size_t i = 0; i < ports.count; i++) {
    FLOE_TRY(FLOE_PUSH(arena, list, ports.items[i]));
  }
  return FLOE_OK;
}

static floe_status start(floe_partial_run *run, const floe_dataflow_step *whole) {
  FLOE_REQUIRE(whole->fetches.count + whole->targets.count, "there is nothing to fetch or to run");
  FLOE_TRY(append_ports(&run->arena, &run->unfed, whole->feeds));
  return append_ports(&run->arena, &run->unfetched, whole->fetches);
}

floe_status floe_partial_run_create(floe_dataflow_session *session, const floe_dataflow_step *whole,
                                    floe_partial_run **run) {
  floe_partial_run *made = calloc(1, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  made->session = session;
  floe_status status = start(made, whole);
  if (status) {
    floe_partial_run_destroy(made);
    return status;
  }
  *run = made;
  return FLOE_OK;
}

void floe_partial_run_destroy(floe_partial_run *run) {
  if (run) {
    floe_arena_free(&run->arena);
    free(run);
  }
}

// Its place in the list, or FLOE_UNKNOWN.
static int64_t find_port(port_list list, floe_dataflow_port port) {
  for (size_t i = 0; i < list.count; i++) {
    if (floe_dataflow_port_equal(list.items[i], port)) {
      return (int64_t)i;
    }
  }
  return FLOE_UNKNOWN;
}

static bool has_op(op_list list, const floe_dataflow_op *op) {
  for (size_t i = 0; i < list.count; i++) {
    if (list.items[i] == op) {
      return true;
    }
  }
  return false;
}

static floe_status check_allowed(port_list allowed, floe_dataflow_ports ports, const char *verb) {
  for (size_t i = 0; i < ports.count; i++) {
    floe_dataflow_port port = ports.items[i];
    FLOE_REQUIRE(port.op, "an op is NULL");
    FLOE_REQUIRE(find_port(allowed, port) >= 0,
                 "'%s:%d' was %s already, or was not named when the partial run was set up",
                 port.op->node->name, port.index, verb);
  }
  return FLOE_OK;
}

static void take_ports(port_list *list, floe_dataflow_ports ports) {
  for (size_t i = 0; i < ports.count; i++) {
    int64_t place = find_port(*list, ports.items[i]);
    if (place >= 0) {
      list->items[place] = list->items[--list->count];
    }
  }
}

// The caller's tensor may be lent, so it is copied as an attribute's is.
static floe_status remember(floe_partial_run *run, floe_dataflow_port port, floe_tensor *tensor) {
  floe_attr_value copy;
  FLOE_TRY(
      floe_attr_copy(&run->arena, &(floe_attr_value){FLOE_ATTR_TENSOR, .tensor = tensor}, &copy));
  FLOE_TRY(FLOE_PUSH(&run->arena, &run->values, copy.tensor));
  return FLOE_PUSH(&run->arena, &run->known, port);
}

static floe_dataflow_port port_of(const floe_partial_run *run, const floe_value *value) {
  return (floe_dataflow_port){floe_dataflow_op_of(run->session->graph, value->node), value->index};
}

static bool is_settled(const floe_use *edge, const void *argument) {
  const floe_partial_run *run = argument;
  floe_dataflow_port port = port_of(run, edge->value);
  if (port.index == FLOE_CONTROL) {
    return has_op(run->finished, port.op) ||
           find_port(run->known, (floe_dataflow_port){port.op}) >= 0;
  }
  return find_port(run->known, port) >= 0;
}

// A node that only hands on a handle may run again, and must: a handle cannot be kept.
static bool has_effect(const floe_node *node) {
  bool gives_handle = node->output_count == 1 && node->outputs[0].dtype == FLOE_RESOURCE;
  return !floe_node_is_pure(node) && !floe_node_names_resource(node) && !gives_handle &&
         !floe_node_flow_role(node) && !floe_node_is_of_family(node, "Placeholder");
}

static floe_status keep_results(const floe_partial_run *run, const floe_node *node,
                                extended_part *part) {
  FLOE_TRY(FLOE_PUSH(part->scratch, &part->effects, port_of(run, &node->control).op));
  for (int i = 0; i < node->output_count; i++) {
    const floe_value *value = &node->outputs[i];
    if (!floe_dtype_size(floe_dtype_base(value->dtype)) && value->uses) {
      return floe_node_blame(node, floe_fail(FLOE_UNSUPPORTED, "a partial run cannot keep its %s",
                                             floe_dtype_name(value->dtype)));
    }
    if (floe_dtype_size(floe_dtype_base(value->dtype))) {
      FLOE_TRY(FLOE_PUSH(part->scratch, &part->fetches, port_of(run, value)));
    }
  }
  return FLOE_OK;
}

static floe_status find_roots(const floe_partial_run *run, const floe_dataflow_step *step,
                              extended_part *part, floe_nodes *roots) {
  const floe_dataflow *graph = run->session->graph;
  for (size_t i = 0; i < step->fetches.count; i++) {
    floe_value *value;
    FLOE_TRY(floe_dataflow_value(graph, step->fetches.items[i], &value));
    if (!is_settled(&(floe_use){value}, run)) {
      FLOE_TRY(FLOE_PUSH(part->scratch, roots, value->node));
    }
  }
  for (size_t i = 0; i < step->targets.count; i++) {
    floe_node *node;
    FLOE_TRY(floe_dataflow_node(graph, step->targets.items[i], &node));
    if (!is_settled(&(floe_use){&node->control}, run)) {
      FLOE_TRY(FLOE_PUSH(part->scratch, roots, node));
      FLOE_TRY(FLOE_PUSH(part->scratch, &part->targets, step->targets.items[i]));
    }
  }
  return FLOE_OK;
}

static floe_status extend(const floe_partial_run *run, const floe_dataflow_step *step,
                          extended_part *part) {
  floe_dataflow *graph = run->session->graph;
  FLOE_SCOPED_LOCK(&graph->lock);
  floe_nodes cone = {0};
  bool has_v1_control_flow = false;
  FLOE_TRY(append_ports(part->scratch, &part->fetches, step->fetches));
  FLOE_TRY(find_roots(run, step, part, &cone));
  FLOE_TRY(floe_graph_cone(graph->module->main, cone, is_settled, run, part->scratch, &cone));
  for (size_t i = 0; i < cone.count; i++) {
    const floe_node *node = cone.items[i];
    has_v1_control_flow |= floe_node_flow_role(node) != FLOE_FLOW_NONE;
    for (int k = 0; k < node->output_count; k++) {
      FLOE_REQUIRE(find_port(run->unfed, port_of(run, &node->outputs[k])) < 0,
                   "this part needs '%s:%d', which is yet to be fed", node->name, k);
    }
    if (has_effect(node)) {
      FLOE_TRY(keep_results(run, node, part));
    }
  }
  if (has_v1_control_flow && part->effects.count) {
    return floe_fail(FLOE_UNSUPPORTED,
                     "a partial run cannot have both ops with effects and Switch or Enter nodes");
  }
  return FLOE_OK;
}

static floe_status record_part(floe_partial_run *run, const floe_dataflow_step *step,
                               const extended_part *part, floe_tensor *const *results,
                               floe_tensor **outputs) {
  for (size_t i = step->fetches.count; i < part->fetches.count; i++) {
    if (find_port(run->known, part->fetches.items[i]) < 0) {
      FLOE_TRY(remember(run, part->fetches.items[i], results[i]));
    }
  }
  for (size_t i = 0; i < part->effects.count; i++) {
    FLOE_TRY(FLOE_PUSH(&run->arena, &run->finished, part->effects.items[i]));
  }
  for (size_t i = 0; i < step->fetches.count; i++) {
    outputs[i] = floe_tensor_retain(results[i]);
  }
  return FLOE_OK;
}

static floe_status run_part(floe_partial_run *run, const floe_dataflow_step *step,
                            floe_arena *scratch, floe_tensor **outputs) {
  extended_part part = {scratch};
  floe_tensor **results;
  FLOE_TRY(extend(run, step, &part));
  if (!part.fetches.count && !part.targets.count) {
    return FLOE_OK;
  }
  floe_dataflow_step whole = {{run->known.items, run->known.count},
                              {part.fetches.items, part.fetches.count},
                              {part.targets.items, part.targets.count}};
  floe_dataflow_ops finished = {run->finished.items, run->finished.count};
  FLOE_TRY(FLOE_NEW(scratch, results, part.fetches.count));
  FLOE_TRY(
      floe_dataflow_session_resume(run->session, &whole, finished, run->values.items, results));
  floe_status status = record_part(run, step, &part, results, outputs);
  for (size_t i = 0; i < part.fetches.count; i++) {
    floe_tensor_release(results[i]);
  }
  return status;
}

floe_status floe_partial_run_continue(floe_partial_run *run, const floe_dataflow_step *part,
                                      floe_tensor *const *inputs, floe_tensor **outputs) {
  FLOE_SCOPED_ARENA(scratch);
  for (size_t i = 0; i < part->fetches.count; i++) {
    outputs[i] = NULL;
  }
  FLOE_TRY(check_allowed(run->unfed, part->feeds, "fed"));
  FLOE_TRY(check_allowed(run->unfetched, part->fetches, "fetched"));
  for (size_t i = 0; i < part->feeds.count; i++) {
    FLOE_TRY(remember(run, part->feeds.items[i], inputs[i]));
  }
  take_ports(&run->unfed, part->feeds);
  FLOE_TRY(run_part(run, part, &scratch, outputs));
  take_ports(&run->unfetched, part->fetches);
  return FLOE_OK;
}
