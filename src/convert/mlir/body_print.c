// Prints nodes, one to a line.

#include "convert/mlir/body.h"
#include "convert/mlir/message.h"
#include "convert/mlir/type.h"

static const floe_mlir_field node_fields[] = {
    {"floe.op", &floe_mlir_name, offsetof(floe_mlir_node_attrs, op)},
    {"floe.defaulted", &floe_mlir_names, offsetof(floe_mlir_node_attrs, defaulted)},
    {"_mlir_fulltype", &floe_mlir_full_type, offsetof(floe_mlir_node_attrs, details.full_type)},
    {"floe.other_fields", &floe_mlir_wire, offsetof(floe_mlir_node_attrs, details.unknown_fields)},
    {0},
};

const floe_mlir_record floe_mlir_node_record = {node_fields, "",
                                                offsetof(floe_mlir_node_attrs, attrs), true};

// An opaque node has one result in the text, from which get_result takes the real ones.
static bool is_opaque(const floe_node *node) {
  return node->ports || floe_graph_is_generic(node->graph);
}

// The first result that needs a get_result: an argument is its own first.
static int first_port(const floe_node *node) {
  return floe_node_is(node, FLOE_ARGUMENT);
}

static void print_operand(floe_mlir_printer *printer, const floe_value *value) {
  const floe_node *node = value->node;
  floe_mlir_print_value_name(printer, node->name);
  if (value->index == FLOE_CONTROL) {
    floe_mlir_print_text(printer, FLOE_MLIR_CONTROL_SUFFIX);
  } else if (node->ports ? value->index >= first_port(node) : node->output_count > 1) {
    floe_mlir_print_text(printer, node->ports ? "$r" : "#");
    floe_mlir_print_integer(printer, value->index);
  }
}

static void print_control_name(floe_mlir_printer *printer, const floe_node *returns, int index) {
  floe_names names = returns->graph->function->control_outputs;
  bool are_named = names.count == (size_t)returns->control_count;
  floe_mlir_print_text(printer, " {tfg.name = ");
  floe_mlir_print_string(
      printer,
      floe_bytes_of(are_named ? names.items[index] : floe_node_control(returns, index)->name));
  floe_mlir_print_text(printer, "}");
}

static void print_edges(floe_mlir_printer *printer, const floe_node *node) {
  for (int i = 0; i < node->input_count; i++) {
    floe_mlir_print_text(printer, i ? ", " : "(");
    print_operand(printer, floe_node_input(node, i));
  }
  floe_mlir_print_text(printer, node->input_count ? ")" : "");
  for (int i = 0; i < node->control_count; i++) {
    floe_mlir_print_text(printer, i ? ", " : " [");
    print_operand(printer, node->controls[i].value);
    if (node == node->graph->returns) {
      print_control_name(printer, node, i);
    }
  }
  floe_mlir_print_text(printer, node->control_count ? "]" : "");
}

static void print_types(floe_mlir_printer *printer, const floe_node *node, int result_count) {
  if (node->input_count == 0 && result_count == 0) {
    return;
  }
  floe_mlir_print_text(printer, result_count ? " : (" : " : ");
  for (int i = 0; i < node->input_count; i++) {
    const floe_value *value = floe_node_input(node, i);
    floe_mlir_print_comma(printer, (size_t)i);
    floe_mlir_print_value_type(printer, is_opaque(value->node) ? FLOE_NO_TYPE : value->dtype);
  }
  for (int i = 0; i < result_count; i++) {
    floe_mlir_print_text(printer, i ? ", " : ") -> (");
    floe_mlir_print_value_type(printer, is_opaque(node) ? FLOE_NO_TYPE : node->outputs[i].dtype);
  }
  floe_mlir_print_text(printer, result_count ? ")" : "");
}

// A function may have any name, and a node that calls it has that for its op.
static bool print_op(floe_mlir_printer *printer, const char *op) {
  static const char *const taken[] = {"condition", "func",   "get_result",
                                      "graph",     "return", "yield"};
  bool is_free = floe_mlir_is_bare(op);
  for (size_t i = 0; is_free && i < FLOE_COUNT(taken); i++) {
    is_free = !floe_text_equal(taken[i], op);
  }
  // MLIR has keywords of its own in lower case, and takes what comes before a dot for a dialect.
  if (is_free && (*op >= 'a' || strchr(op, '.'))) {
    floe_mlir_print_text(printer, FLOE_MLIR_DIALECT);
  }
  floe_mlir_print_text(printer, is_free ? op : "Op");
  return is_free;
}

static void print_clause(floe_mlir_printer *printer, const char *opening, const char *text) {
  floe_mlir_print_text(printer, opening);
  floe_mlir_print_string(printer, floe_bytes_of(text));
  floe_mlir_print_text(printer, ")");
}

// TensorFlow strips this attribute from a SavedModel, yet its parser insists on it.
static floe_status add_default(floe_arena *arena, const floe_node *node,
                               floe_mlir_node_attrs *shown) {
  static const char name[] = "parallel_iterations";
  bool is_loop = floe_node_is(node, "While") || floe_node_is(node, "StatelessWhile");
  if (!is_loop || floe_attrs_find(node->attrs, name)) {
    return FLOE_OK;
  }
  FLOE_TRY(FLOE_NEW(arena, shown->attrs.items, node->attrs.count + 1));
  floe_copy(shown->attrs.items, node->attrs.items, node->attrs.count * sizeof(floe_attr));
  shown->attrs.items[shown->attrs.count++] = (floe_attr){name, *floe_node_attr(node, name)};
  return FLOE_PUSH(arena, &shown->defaulted, name);
}

static floe_status print_node(floe_mlir_printer *printer, const floe_node *node) {
  int result_count = is_opaque(node) ? 1 : node->output_count;
  floe_mlir_print_line(printer);
  if (result_count) {
    floe_mlir_print_value_name(printer, node->name);
    if (result_count > 1) {
      floe_mlir_print_text(printer, ":");
      floe_mlir_print_integer(printer, result_count);
    }
    floe_mlir_print_text(printer, ", ");
  }
  print_operand(printer, &node->control);
  floe_mlir_print_text(printer, " = ");
  FLOE_SCOPED_ARENA(scratch);
  floe_mlir_node_attrs shown = {.attrs = node->attrs};
  FLOE_TRY(add_default(&scratch, node, &shown));
  if (!print_op(printer, floe_node_op(node))) {
    shown.op = floe_node_op(node);
  }
  if (node->details) {
    shown.details = *node->details;
  }
  print_edges(printer, node);
  if (node->device && *node->device) {
    print_clause(printer, " device(", node->device);
  }
  print_clause(printer, " name(", node->name);
  FLOE_TRY_AT(node, floe_mlir_print_optional(printer, " ", &floe_mlir_node_record, &shown));
  print_types(printer, node, result_count);
  return FLOE_OK;
}

static void print_ports(floe_mlir_printer *printer, const floe_node *node) {
  for (int i = first_port(node); i < node->output_count; i++) {
    floe_mlir_print_line(printer);
    print_operand(printer, &node->outputs[i]);
    floe_mlir_print_text(printer, " = get_result(");
    floe_mlir_print_value_name(printer, node->name);
    floe_mlir_print_text(printer, ") ");
    floe_mlir_print_string(printer, floe_bytes_of(node->ports[i].output));
    floe_mlir_print_text(printer, " : ");
    floe_mlir_print_integer(printer, node->ports[i].index);
  }
}

floe_status floe_mlir_print_body(floe_mlir_printer *printer, const floe_graph *graph) {
  floe_mlir_print_text(printer, " {");
  printer->indent++;
  FLOE_EACH_NODE (node, graph) {
    if (node != graph->returns && !floe_node_is(node, FLOE_ARGUMENT)) {
      FLOE_TRY(print_node(printer, node));
    }
    if (node->ports) {
      print_ports(printer, node);
    }
    FLOE_TRY(floe_mlir_flush(printer, FLOE_CHUNK));
  }
  if (graph->returns) {
    floe_mlir_print_line(printer);
    floe_mlir_print_text(printer, "return");
    print_edges(printer, graph->returns);
    print_types(printer, graph->returns, 0);
  }
  printer->indent--;
  floe_mlir_print_line(printer);
  floe_mlir_print_text(printer, "}");
  return FLOE_OK;
}
