// Resolves the names in a body, and fills in the attributes that a node without types left out.

#include "convert/graph_def/node_import.h"
#include "convert/mlir/body.h"
#include "convert/mlir/statements.h"
#include "ir/verify.h"

typedef FLOE_VECTOR(floe_port) port_list;

static const char *place_of(const floe_mlir_use *use) {
  return use->name.data - 1;
}

static floe_status find_binding(const floe_mlir_body *body, const floe_mlir_use *use,
                                bool is_control, const floe_mlir_binding **binding) {
  floe_bytes name = use->name;
  bool has_suffix = floe_bytes_ends_with(name, FLOE_MLIR_CONTROL_SUFFIX);
  *binding = floe_map_find(&body->bindings, name);
  if (!*binding && has_suffix) {
    name.size -= strlen(FLOE_MLIR_CONTROL_SUFFIX);
    *binding = floe_map_find(&body->bindings, name);
    FLOE_MLIR_REQUIRE(body->reader, place_of(use), !*binding || is_control,
                      "the control token %%%.*s belongs in square brackets", FLOE_SHOW(use->name));
  }
  FLOE_MLIR_REQUIRE(body->reader, place_of(use), *binding, "%%%.*s is not defined",
                    FLOE_SHOW(use->name));
  return FLOE_OK;
}

static floe_status link_ports(floe_mlir_body *body) {
  floe_mlir_reader *reader = body->reader;
  port_list *ports;
  FLOE_TRY(FLOE_NEW(body->arena, ports, (size_t)body->graph->id_limit));
  for (size_t i = 0; i < body->get_results.count; i++) {
    const floe_mlir_get_result *taken = &body->get_results.items[i];
    const floe_mlir_binding *source;
    FLOE_TRY(find_binding(body, &taken->source, false, &source));
    floe_node *node = source->node;
    FLOE_MLIR_REQUIRE(
        reader, place_of(&taken->source),
        !source->is_port &&
            (body->is_generic || (!node->opcode->def && !floe_node_is(node, FLOE_ARGUMENT))),
        "get_result takes a node of a generic function or of an unknown op");
    port_list *list = &ports[node->id];
    if (list->count == 0 && floe_node_is(node, FLOE_ARGUMENT)) {
      FLOE_TRY(FLOE_PUSH(reader->arena, list, (floe_port){"", FLOE_UNKNOWN}));
    }
    *taken->binding = (floe_mlir_binding){node, (int)list->count, true};
    FLOE_TRY(FLOE_PUSH(reader->arena, list, taken->port));
  }
  FLOE_EACH_NODE (node, body->graph) {
    if (ports[node->id].count) {
      node->ports = ports[node->id].items;
      FLOE_TRY(floe_node_resize_outputs(node, (int)ports[node->id].count));
    }
  }
  return FLOE_OK;
}

// FLOE_NO_TYPE while the source has no results yet.
static floe_dtype operand_type(const floe_mlir_body *body, const floe_mlir_use *use) {
  const floe_mlir_binding *source = floe_map_find(&body->bindings, use->name);
  int index = source ? source->first + use->index : 0;
  return source && index < source->node->output_count
             ? floe_dtype_base(source->node->outputs[index].dtype)
             : FLOE_NO_TYPE;
}

// Sets an attribute that is left out, unless its default is right.
static floe_status imply(floe_node *node, const char *name, floe_attr_value value) {
  const floe_attr_value *present = floe_node_attr(node, name);
  bool is_settled =
      present && (floe_attrs_find(node->attrs, name) || floe_attr_equal(present, &value));
  return is_settled ? FLOE_OK : floe_node_set_attr(node, name, value);
}

static const char *count_attr(const floe_arg_def *arg) {
  return arg->number_attr ? arg->number_attr : arg->type_list_attr;
}

static bool lacks_count(const floe_node *node, const floe_arg_def *arg) {
  return count_attr(arg) && !floe_attrs_find(node->attrs, count_attr(arg));
}

// Lists whose lengths are left out share the operands that remain.
static floe_status find_list_length(const floe_mlir_statement *statement, int *length) {
  const floe_node *node = statement->node;
  const floe_op_def *def = node->opcode->def;
  int64_t remaining = statement->input_count;
  int lists = 0;
  for (size_t i = 0; i < def->inputs.count; i++) {
    int count = 0;
    bool is_open = lacks_count(node, &def->inputs.items[i]);
    if (!is_open) {
      FLOE_TRY(floe_arg_count(def, &def->inputs.items[i], node->attrs, &count));
    }
    remaining -= count;
    lists += is_open;
  }
  *length = (int)(FLOE_MAX(remaining, 0) / FLOE_MAX(lists, 1));
  return FLOE_OK;
}

static floe_status imply_list(const floe_mlir_body *body, floe_node *node, const floe_arg_def *arg,
                              const floe_mlir_use *uses, int count) {
  if (arg->number_attr) {
    return imply(node, arg->number_attr, floe_attr_int(count));
  }
  floe_attr_value *types;
  FLOE_TRY(FLOE_NEW(body->reader->arena, types, (size_t)count));
  for (int i = 0; i < count; i++) {
    types[i] = floe_attr_type(operand_type(body, &uses[i]));
    FLOE_REQUIRE(types[i].dtype, "attribute '%s' is missing", arg->type_list_attr);
  }
  return imply(node, arg->type_list_attr, floe_attr_list(types, (size_t)count));
}

static floe_status imply_from_operands(const floe_mlir_body *body,
                                       const floe_mlir_statement *statement) {
  floe_node *node = statement->node;
  const floe_op_def *def = node->opcode->def;
  int length;
  FLOE_TRY(find_list_length(statement, &length));
  for (int i = 0, first = 0, count = 0; (size_t)i < def->inputs.count; i++, first += count) {
    const floe_arg_def *arg = &def->inputs.items[i];
    if (lacks_count(node, arg) && first + length <= statement->input_count) {
      FLOE_TRY(imply_list(body, node, arg, statement->uses + first, length));
    }
    FLOE_TRY(floe_arg_count(def, arg, node->attrs, &count));
    if (first + count > statement->input_count) {
      break;
    }
    floe_dtype dtype = FLOE_NO_TYPE;
    for (int j = first; arg->type_attr && !dtype && j < first + count; j++) {
      dtype = operand_type(body, &statement->uses[j]);
    }
    if (dtype) {
      FLOE_TRY(imply(node, arg->type_attr, floe_attr_type(dtype)));
    }
  }
  return FLOE_OK;
}

static floe_status imply_attrs(const floe_mlir_body *body, const floe_mlir_statement *statement) {
  floe_node *node = statement->node;
  const floe_attr_value *value = floe_node_attr_of(node, "value", FLOE_ATTR_TENSOR);
  if (value && floe_node_is(node, "Const")) {
    return imply(node, "dtype", floe_attr_type(value->tensor->dtype));
  }
  // What floe prints has no types where there are neither operands nor results, and lacks nothing.
  return statement->input_count ? imply_from_operands(body, statement) : FLOE_OK;
}

static bool may_be(floe_dtype claimed, floe_dtype actual) {
  return !claimed || !actual || floe_dtype_base(claimed) == floe_dtype_base(actual);
}

static floe_status check_claims(const floe_mlir_statement *statement) {
  const floe_node *node = statement->node;
  FLOE_REQUIRE(statement->result_count == node->output_count, "it has %d results, not %d",
               node->output_count, statement->result_count);
  for (int i = 0; i < node->output_count; i++) {
    FLOE_REQUIRE(may_be(statement->result_types[i], node->outputs[i].dtype),
                 "result %d is %s, not %s", i, floe_dtype_name(node->outputs[i].dtype),
                 floe_dtype_name(statement->result_types[i]));
  }
  return FLOE_OK;
}

static floe_status make_results(const floe_mlir_body *body, const floe_mlir_statement *statement) {
  floe_node *node = statement->node;
  if (body->is_generic || node->ports || node == body->graph->returns) {
    return FLOE_OK;
  }
  if (!node->opcode->def) {
    FLOE_TRY(floe_import_count_results(&body->reader->importer, statement->result_count));
    return floe_node_resize_outputs(node, statement->result_count);
  }
  if (!statement->result_types) {
    FLOE_TRY(imply_attrs(body, statement));
  }
  FLOE_TRY(floe_node_retype(node));
  FLOE_TRY(floe_import_count_results(&body->reader->importer, node->output_count));
  return statement->result_types ? check_claims(statement) : FLOE_OK;
}

static floe_status find_value(const floe_mlir_body *body, const floe_mlir_use *use,
                              floe_value **value) {
  floe_mlir_reader *reader = body->reader;
  const floe_mlir_binding *source;
  FLOE_TRY(find_binding(body, use, false, &source));
  floe_node *node = source->node;
  bool is_opaque = node->ports || body->is_generic;
  FLOE_MLIR_REQUIRE(reader, place_of(use),
                    !is_opaque ||
                        (!use->index && (source->is_port || floe_node_is(node, FLOE_ARGUMENT))),
                    "the results of node '%s' are taken with get_result", node->name);
  int index = source->first + use->index;
  FLOE_MLIR_REQUIRE(reader, place_of(use), index < node->output_count,
                    "node '%s' (%s) has only %d results", node->name, floe_node_op(node),
                    node->output_count);
  *value = &node->outputs[index];
  FLOE_MLIR_REQUIRE(reader, place_of(use), may_be(use->dtype, (*value)->dtype),
                    "%%%.*s is %s, not %s", FLOE_SHOW(use->name), floe_dtype_name((*value)->dtype),
                    floe_dtype_name(use->dtype));
  return FLOE_OK;
}

static floe_status link_edges(const floe_mlir_body *body, const floe_mlir_statement *statement) {
  floe_node *node = statement->node;
  FLOE_TRY(floe_node_set_inputs(node, NULL, statement->input_count));
  for (int i = 0; i < statement->input_count; i++) {
    floe_value *value;
    FLOE_TRY(find_value(body, &statement->uses[i], &value));
    floe_use_set(&node->inputs[i], value);
  }
  for (int i = 0; i < statement->control_count; i++) {
    const floe_mlir_binding *source;
    FLOE_TRY(find_binding(body, &statement->uses[statement->input_count + i], true, &source));
    FLOE_TRY(floe_node_add_control(node, source->node));
  }
  FLOE_MLIR_TRY(body->reader, statement->place, floe_node_verify(node));
  return FLOE_OK;
}

// One without a name is called after its node.
static floe_status name_control_outputs(const floe_mlir_body *body) {
  floe_names names = body->graph->function->control_outputs;
  floe_map seen = {0};
  for (size_t i = 0; i < names.count; i++) {
    names.items[i] = names.items[i] ?: floe_node_control(body->graph->returns, (int)i)->name;
    floe_bytes name = floe_bytes_of(names.items[i]);
    FLOE_REQUIRE(!floe_map_find(&seen, name), "two control outputs are named '%s'", name.data);
    FLOE_TRY(floe_map_put(body->arena, &seen, name, &seen));
  }
  return FLOE_OK;
}

// A misspelt operand would otherwise show as an attribute that nothing implies.
static floe_status explain(const floe_mlir_body *body, const floe_mlir_statement *statement,
                           floe_status failure) {
  for (int i = 0; i < statement->input_count; i++) {
    const floe_mlir_binding *source;
    floe_status cause = find_binding(body, &statement->uses[i], false, &source);
    if (cause) {
      floe_status_free(failure);
      return cause;
    }
  }
  return floe_scanner_locate(&body->reader->text, statement->place,
                             floe_node_blame(statement->node, failure));
}

floe_status floe_mlir_link(floe_mlir_body *body) {
  const floe_mlir_statement *statements = body->statements.items;
  size_t count = body->statements.count;
  if (body->get_results.count) {
    FLOE_TRY(link_ports(body));
  }
  for (size_t i = 0; i < count; i++) {
    floe_status status = make_results(body, &statements[i]);
    if (status) {
      return explain(body, &statements[i], status);
    }
  }
  for (size_t i = 0; i < count; i++) {
    FLOE_TRY(link_edges(body, &statements[i]));
  }
  if (body->graph->function) {
    FLOE_MLIR_TRY(body->reader, statements[count - 1].place, name_control_outputs(body));
  }
  return FLOE_OK;
}
