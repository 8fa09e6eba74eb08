// Making a graph, and adding one op to it.

#include "dataflow/dataflow.h"

#include "dataflow/draft.h"
#include "dataflow/signatures.h"
#include "ir/complete.h"
#include "ir/verify.h"
#include "rewrite/rewrite.h"

static void destroy_graph(floe_object *object) {
  floe_dataflow *graph = (floe_dataflow *)object;
  floe_module_destroy(graph->module);
  pthread_mutex_destroy(&graph->lock);
}

static const floe_class graph_class = {"graph", destroy_graph};

floe_status floe_dataflow_create(floe_dataflow **graph) {
  floe_dataflow *made = floe_object_new(&graph_class, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  pthread_mutex_init(&made->lock, NULL);
  floe_status status = floe_module_create(&made->module);
  if (status) {
    floe_dataflow_release(made);
    return status;
  }
  made->module->producer = made->oldest_producer = FLOE_GRAPH_DEF_VERSION;
  made->facts.arena = &made->module->arena;
  *graph = made;
  return FLOE_OK;
}

void floe_dataflow_release(floe_dataflow *graph) {
  floe_object_release(graph);
}

floe_dataflow_op *floe_dataflow_find(floe_dataflow *graph, const char *name) {
  FLOE_SCOPED_LOCK(&graph->lock);
  const floe_node *node = floe_graph_find(graph->module->main, floe_bytes_of(name));
  return node ? floe_dataflow_op_of(graph, node) : NULL;
}

floe_dataflow_op *floe_dataflow_next(floe_dataflow *graph, size_t *position) {
  FLOE_SCOPED_LOCK(&graph->lock);
  while (*position < (size_t)graph->ops.count) {
    floe_dataflow_op *op = graph->ops.items[(*position)++];
    if (op) {
      return op;
    }
  }
  return NULL;
}

floe_status floe_dataflow_node(const floe_dataflow *graph, const floe_dataflow_op *op,
                               floe_node **node) {
  FLOE_REQUIRE(op, "an op is NULL");
  FLOE_REQUIRE(op->graph == graph, "op '%s' belongs to another graph", op->node->name);
  *node = op->node;
  return FLOE_OK;
}

floe_status floe_dataflow_value(const floe_dataflow *graph, floe_dataflow_port port,
                                floe_value **value) {
  floe_node *node = NULL;
  FLOE_TRY(floe_dataflow_node(graph, port.op, &node));
  if (port.index < 0 || port.index >= node->output_count) {
    return floe_fail(FLOE_OUT_OF_RANGE, "op '%s' (%s) has %d results, so none at %d", node->name,
                     floe_node_op(node), node->output_count, port.index);
  }
  *value = &node->outputs[port.index];
  return FLOE_OK;
}

// Whatever is wrong with an op that is being built is an invalid argument for TensorFlow.
static floe_status as_invalid(floe_status status, floe_code code) {
  if (floe_status_code(status) != code) {
    return status;
  }
  floe_status invalid = floe_fail(FLOE_INVALID, "%s", floe_status_message(status));
  floe_status_free(status);
  return invalid;
}

floe_status floe_dataflow_operand(const floe_dataflow *graph, floe_dataflow_port port,
                                  floe_value **value) {
  return as_invalid(floe_dataflow_value(graph, port, value), FLOE_OUT_OF_RANGE);
}

floe_status floe_dataflow_enroll(floe_dataflow *graph, floe_node *node) {
  floe_arena *arena = &graph->module->arena;
  const floe_op_def *def = node->opcode->def;
  for (size_t i = 0; i < def->attr_count; i++) {
    const floe_attr_def *attr = &def->attrs[i];
    if (attr->default_value && !floe_attrs_find(node->attrs, attr->name)) {
      FLOE_TRY(floe_node_set_attr(node, attr->name, *attr->default_value));
    }
  }
  floe_dataflow_op *op;
  FLOE_TRY(FLOE_NEW(arena, op, 1));
  FLOE_TRY(FLOE_TABLE_EXTEND(arena, &graph->ops, node));
  *op = (floe_dataflow_op){graph, node};
  FLOE_AT(&graph->ops, node) = op;
  return FLOE_OK;
}

void floe_dataflow_roll_back(floe_dataflow *graph, int first_id) {
  floe_graph *nodes = graph->module->main;
  while (nodes->last && nodes->last->id >= first_id) {
    if (FLOE_COVERS(&graph->ops, nodes->last)) {
      FLOE_AT(&graph->ops, nodes->last) = NULL;
    }
    floe_node_erase(nodes->last);
  }
}

static floe_status connect_arguments(floe_dataflow *graph, const floe_draft *draft,
                                     floe_node *node) {
  FLOE_SCOPED_ARENA(scratch);
  floe_arg_defs args = node->opcode->def->inputs;
  floe_values operands = {0};
  FLOE_REQUIRE(draft->arguments.count == args.count, "it is given %zu arguments, and takes %zu",
               draft->arguments.count, args.count);
  for (size_t i = 0; i < args.count; i++) {
    const floe_arg_def *arg = &args.items[i];
    floe_draft_argument given = draft->arguments.items[i];
    bool takes_list = arg->number_attr || arg->type_list_attr;
    FLOE_REQUIRE(given.is_list == takes_list, "'%s' takes %s", arg->name,
                 takes_list ? "a list" : "a single tensor");
    size_t first = operands.count;
    for (size_t k = 0; k < given.ports.count; k++) {
      floe_value *value;
      FLOE_TRY(floe_dataflow_operand(graph, given.ports.items[k], &value));
      FLOE_TRY(FLOE_PUSH(&scratch, &operands, value));
    }
    if (takes_list) {
      floe_value **list = given.ports.count ? operands.items + first : NULL;
      FLOE_TRY(floe_node_note_list(node, arg, (floe_values){list, given.ports.count}));
    }
  }
  FLOE_REQUIRE(operands.count <= FLOE_MAX_ARITY, "it has more than %d inputs", FLOE_MAX_ARITY);
  return floe_node_set_inputs(node, operands.items, (int)operands.count);
}

static floe_status check_constant(const floe_node *node) {
  const floe_tensor *value = node->output_count ? floe_value_constant(node->outputs) : NULL;
  FLOE_REQUIRE(!floe_node_is(node, "Const") || (value && value->dtype == node->outputs[0].dtype),
               "its value is not of its type");
  return FLOE_OK;
}

static floe_status fill_node(floe_dataflow *graph, const floe_draft *draft, floe_node *node) {
  FLOE_TRY(floe_draft_apply(draft, node));
  FLOE_TRY(connect_arguments(graph, draft, node));
  for (size_t i = 0; i < draft->controls.count; i++) {
    floe_node *awaited = NULL;
    FLOE_TRY(floe_dataflow_node(graph, draft->controls.items[i], &awaited));
    FLOE_TRY(floe_node_add_control(node, awaited));
  }
  FLOE_TRY(floe_node_unique_controls(node));
  FLOE_TRY(floe_node_complete(node));
  return check_constant(node);
}

static floe_status add_op(floe_dataflow *graph, const floe_draft *draft, const char *name,
                          const char *device, floe_dataflow_op **op) {
  floe_module *module = graph->module;
  floe_opcode *opcode;
  floe_node *node = NULL;
  FLOE_REQUIRE(!floe_graph_find(module->main, floe_bytes_of(name)),
               "the graph has an op named '%s' already", name);
  FLOE_TRY(as_invalid(floe_module_known_opcode(module, draft->op, &opcode), FLOE_NOT_FOUND));
  FLOE_TRY(floe_arena_text(&module->arena, floe_bytes_of(name), &name));
  FLOE_TRY(floe_graph_add(module->main, name, opcode, &node));
  if (device) {
    FLOE_TRY(floe_arena_text(&module->arena, floe_bytes_of(device), &node->device));
  }
  FLOE_TRY_AT(node, fill_node(graph, draft, node));
  FLOE_TRY(floe_node_verify(node));
  FLOE_TRY(floe_dataflow_enroll(graph, node));
  FLOE_TRY(floe_dataflow_infer(graph, node));
  *op = floe_dataflow_op_of(graph, node);
  return FLOE_OK;
}

floe_status floe_dataflow_add(floe_dataflow *graph, const floe_draft *draft, const char *name,
                              const char *device, floe_dataflow_op **op) {
  FLOE_SCOPED_LOCK(&graph->lock);
  int first_id = graph->module->main->id_limit;
  floe_status status = add_op(graph, draft, name, device, op);
  if (status) {
    floe_dataflow_roll_back(graph, first_id);
  }
  return status;
}
