#include "ir/verify.h"

#include "ir/order.h"

// Most nodes have no more operands than this, and are checked without allocating.
#define FEW 16

// A reference may stand for its value, but not the other way round.
static bool accepts(floe_dtype wanted, floe_dtype given) {
  return wanted == given || wanted == floe_dtype_base(given) || !wanted || !given;
}

static floe_status check_list_minimums(const floe_node *node, floe_arg_defs args) {
  const floe_op_def *def = node->opcode->def;
  for (size_t i = 0; i < args.count; i++) {
    const floe_arg_def *arg = &args.items[i];
    const char *name = arg->number_attr ? arg->number_attr : arg->type_list_attr;
    const floe_attr_def *attr = name ? floe_op_def_attr(def, name) : NULL;
    if (attr && attr->has_minimum) {
      int count;
      FLOE_TRY(floe_arg_count(def, arg, node->attrs, &count));
      FLOE_REQUIRE(count >= attr->minimum,
                   "attribute '%s' asks for %d tensors, below its minimum of %" PRId64, name, count,
                   attr->minimum);
    }
  }
  return FLOE_OK;
}

static const char *reference_mark(floe_dtype dtype) {
  return floe_dtype_is_reference(dtype) ? "a reference to " : "";
}

static floe_status check_operand_types(const floe_node *node, const floe_op_def *def,
                                       floe_arg_defs args, floe_dtype *types, const char *noun) {
  int count;
  FLOE_TRY(floe_args_expand(def, args, node->attrs, types, &count));
  for (int i = 0; i < count; i++) {
    const floe_value *value = floe_node_input(node, i);
    FLOE_REQUIRE(value, "%s %d is not connected", noun, i);
    FLOE_REQUIRE(!floe_dtype_is_reference(types[i]) || !floe_node_is(value->node, "Const"),
                 "%s %d must be a reference to a variable, but '%s' is a constant. TensorFlow 1's "
                 "freezer breaks a graph so if it still updates variables, as a batch norm does in "
                 "training; freeze from the checkpoint's .meta file or the SavedModel instead",
                 noun, i, value->node->name);
    FLOE_REQUIRE(accepts(types[i], value->dtype), "%s %d must be %s%s, but '%s' gives %s%s", noun,
                 i, reference_mark(types[i]), floe_dtype_name(floe_dtype_base(types[i])),
                 value->node->name, reference_mark(value->dtype),
                 floe_dtype_name(floe_dtype_base(value->dtype)));
  }
  return FLOE_OK;
}

static floe_status check_operands(const floe_node *node, const floe_op_def *def, floe_arg_defs args,
                                  const char *noun) {
  int count;
  FLOE_TRY(floe_args_expand(def, args, node->attrs, NULL, &count));
  FLOE_REQUIRE(count == node->input_count, "it has %d %ss, but its signature asks for %d",
               node->input_count, noun, count);
  if (count <= FEW) {
    floe_dtype few[FEW];
    return check_operand_types(node, def, args, few, noun);
  }
  FLOE_SCOPED_ARENA(scratch);
  floe_dtype *many;
  FLOE_TRY(FLOE_NEW(&scratch, many, (size_t)count));
  return check_operand_types(node, def, args, many, noun);
}

floe_status floe_node_verify(const floe_node *node) {
  const floe_op_def *def = node->opcode->def;
  if (floe_graph_is_generic(node->graph)) {
    return FLOE_OK;
  }
  if (node == node->graph->returns) {
    def = &node->graph->function->def;
    FLOE_TRY_AT(node, check_operands(node, def, def->outputs, "result"));
  } else if (def) {
    FLOE_TRY_AT(node, check_operands(node, def, def->inputs, "input"));
    FLOE_TRY_AT(node, check_list_minimums(node, def->inputs));
    FLOE_TRY_AT(node, check_list_minimums(node, def->outputs));
  }
  return FLOE_OK;
}

static floe_status check_results(const floe_node *node, floe_arena *scratch) {
  const floe_op_def *def = node->opcode->def;
  if (!def || floe_graph_is_generic(node->graph)) {
    return FLOE_OK;
  }
  int count;
  floe_dtype *types;
  FLOE_TRY(floe_args_expand(def, def->outputs, node->attrs, NULL, &count));
  FLOE_REQUIRE(count == node->output_count, "it has %d results, but its signature gives %d",
               node->output_count, count);
  FLOE_TRY(FLOE_NEW(scratch, types, (size_t)count));
  FLOE_TRY(floe_args_expand(def, def->outputs, node->attrs, types, &count));
  for (int i = 0; i < count; i++) {
    FLOE_REQUIRE(types[i] == node->outputs[i].dtype, "result %d has another type than %s", i,
                 floe_dtype_name(types[i]));
  }
  return FLOE_OK;
}

static floe_status check_uses(const floe_node *node, const floe_value *value, int index) {
  FLOE_REQUIRE(value->node == node && value->index == index, "result %d is misplaced", index);
  floe_use *const *place = &value->uses;
  for (const floe_use *use = value->uses; use; place = &use->next, use = use->next) {
    FLOE_REQUIRE(use->value == value && use->previous == place,
                 "the use list of result %d is broken", index);
    FLOE_REQUIRE(!use->user->is_erased && use->user->graph == node->graph,
                 "it is used by '%s', which is not in its graph", use->user->name);
  }
  return FLOE_OK;
}

static floe_status check_edge(const floe_node *node, int index) {
  const floe_use *use = floe_node_edge(node, index);
  FLOE_REQUIRE(use->value, "edge %d is not connected", index);
  FLOE_REQUIRE(use->user == node && *use->previous == use, "edge %d is in no use list", index);
  const floe_node *source = use->value->node;
  FLOE_REQUIRE(!source->is_erased && source->graph == node->graph,
               "it reads '%s', which is not in its graph", source->name);
  int result = use->value->index;
  bool is_there = index < node->input_count ? result >= 0 && result < source->output_count &&
                                                  use->value == &source->outputs[result]
                                            : use->value == &source->control;
  FLOE_REQUIRE(is_there, "edge %d reads a result that '%s' does not have", index, source->name);
  return FLOE_OK;
}

// SymbolicGradient may name an op where a function is asked for.
static floe_status check_callees(const floe_module *module, const floe_attr_value *value) {
  for (size_t i = 0; value->kind == FLOE_ATTR_LIST && i < value->list.count; i++) {
    FLOE_TRY(check_callees(module, &value->list.items[i]));
  }
  const char *name = value->kind == FLOE_ATTR_FUNCTION ? value->function->name : "";
  FLOE_REQUIRE(!*name || floe_module_find_function(module, name) || floe_op_def_find(name),
               "the library has no function '%s'", name);
  return FLOE_OK;
}

static floe_status check_node(const floe_node *node, floe_arena *scratch) {
  const floe_graph *graph = node->graph;
  FLOE_REQUIRE(!*node->name || floe_graph_find(graph, floe_bytes_of(node->name)) == node,
               "its graph does not know it by that name");
  for (int i = 0; i < floe_node_edge_count(node); i++) {
    FLOE_TRY(check_edge(node, i));
  }
  FLOE_TRY(check_uses(node, &node->control, FLOE_CONTROL));
  for (int i = 0; i < node->output_count; i++) {
    FLOE_TRY(check_uses(node, &node->outputs[i], i));
  }
  // Attributes that start with '_' are notes, and may name a function that was left behind.
  for (size_t i = 0; !floe_graph_is_generic(graph) && i < node->attrs.count; i++) {
    const floe_attr *attr = &node->attrs.items[i];
    if (attr->name[0] != '_') {
      FLOE_TRY(check_callees(graph->module, &attr->value));
    }
  }
  return check_results(node, scratch);
}

static floe_status check_graph(const floe_graph *graph) {
  FLOE_SCOPED_ARENA(scratch);
  size_t count = 0;
  for (const floe_node *node = graph->first; node; node = node->next, count++) {
    FLOE_REQUIRE(!node->is_erased && node->graph == graph && node->id < graph->id_limit,
                 "node '%s' is listed in a graph that it is not in", node->name);
    floe_arena mark = scratch;
    FLOE_TRY_AT(node, check_node(node, &scratch));
    FLOE_TRY(floe_node_verify(node));
    floe_arena_rewind(&scratch, &mark);
  }
  FLOE_REQUIRE(count == graph->node_count, "a graph lists %zu of its %zu nodes", count,
               graph->node_count);
  floe_nodes order;
  return floe_graph_is_generic(graph) ? FLOE_OK : floe_graph_order(graph, &scratch, &order);
}

static floe_status check_signature(const floe_function *function) {
  const floe_graph *body = function->body;
  const floe_op_def *def = &function->def;
  FLOE_REQUIRE(body->function == function, "its body belongs to another");
  FLOE_REQUIRE(body->returns && !body->returns->is_erased, "it does not return");
  FLOE_REQUIRE((size_t)body->returns->input_count == def->outputs.count,
               "it returns %d results, but its signature has %zu", body->returns->input_count,
               def->outputs.count);
  FLOE_REQUIRE(body->arguments.count == def->inputs.count,
               "it has %zu arguments, but its signature has %zu", body->arguments.count,
               def->inputs.count);
  for (size_t i = 0; i < def->inputs.count; i++) {
    const floe_node *argument = body->arguments.items[i];
    FLOE_REQUIRE(!argument->is_erased && floe_node_is(argument, FLOE_ARGUMENT) &&
                     argument->output_count > 0,
                 "argument '%s' is gone", argument->name);
    FLOE_REQUIRE(accepts(def->inputs.items[i].type, argument->outputs[0].dtype),
                 "argument '%s' has another type than its signature says", argument->name);
  }
  return FLOE_OK;
}

floe_status floe_module_verify(floe_module *module) {
  FLOE_TRY(check_graph(module->main));
  for (size_t i = 0; i < module->functions.count; i++) {
    const floe_function *function = module->functions.items[i];
    if (function->body) {
      FLOE_TRY_IN(check_signature(function), "function '%s'", function->def.name);
      FLOE_TRY(check_graph(function->body));
    }
  }
  return FLOE_OK;
}
