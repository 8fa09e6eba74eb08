// Prints what a model or a checkpoint holds.

#include <string.h>

#include "format.h"
#include "picture.h"
#include "terminal.h"

// JSON has all of them.
#define WEIGHTS_SHOWN 5
#define ENDS_SHOWN 20
#define OBSTACLES_SHOWN 20
#define LINE_WIDTH 80
#define TYPE_WIDTH 26

static const char *plural(uint64_t count) {
  return count == 1 ? "" : "s";
}

static void print_heading(const char *title) {
  putchar('\n');
  print_styled(stdout, STYLE_BOLD, title);
}

static size_t at_most(size_t count, size_t limit) {
  return count < limit ? count : limit;
}

static void print_remainder(size_t count, size_t shown) {
  if (count > shown) {
    printf("  ... and %s more\n", show_count(count - shown).text);
  }
}

static void print_ends(const char *label, floe_tensor_specs specs) {
  print_specs(stdout, label, (floe_tensor_specs){specs.items, at_most(specs.count, ENDS_SHOWN)});
  print_remainder(specs.count, ENDS_SHOWN);
}

static void print_interface(const floe_graph_summary *graph, bool is_guessed) {
  for (size_t i = 0; i < graph->signature_count; i++) {
    const floe_signature_summary *signature = &graph->signatures[i];
    print_heading("Signature ");
    print_styled(stdout, STYLE_BOLD, signature->key);
    fputs(*signature->method ? "  " : "", stdout);
    print_styled(stdout, STYLE_FAINT, signature->method);
    putchar('\n');
    print_specs(stdout, "  input   ", signature->inputs);
    print_specs(stdout, "  output  ", signature->outputs);
  }
  if (graph->outputs.count) {
    print_heading(is_guessed ? "Likely inputs and outputs" : "Inputs and outputs");
    putchar('\n');
    print_ends("  input   ", graph->inputs);
    print_ends("  option  ", graph->optional_inputs);
    print_ends("  output  ", graph->outputs);
  }
}

static void print_ops(const floe_graph_summary *graph, bool all_nodes) {
  uint64_t total = 0;
  for (size_t i = 0; i < graph->op_count; i++) {
    total += graph->ops[i].count;
  }
  print_heading("Ops");
  printf("  %s node%s%s%s, with calls inlined", show_count(total).text, plural(total),
         all_nodes ? "" : " behind ",
         all_nodes               ? ""
         : graph->main_signature ? graph->main_signature
                                 : "the outputs");
  size_t column = LINE_WIDTH;
  for (size_t i = 0; i < graph->op_count; i++) {
    const floe_op_count *op = &graph->ops[i];
    number_text count = show_count(op->count);
    size_t width = strlen(count.text) + strlen(op->op) + strlen("   ");
    bool wraps = column + width > LINE_WIDTH;
    printf("%s%s%s ", i ? "," : "", wraps ? "\n  " : " ", count.text);
    print_styled(stdout, op->can_run ? STYLE_PLAIN : STYLE_RED, op->op);
    column = (wraps ? 2 : column) + width;
  }
  putchar('\n');
}

static void print_weights(const char *title, floe_weights weights, size_t shown) {
  print_heading(title);
  printf("  %s parameter%s in %s tensor%s, %s\n", show_count(weights.parameters).text,
         plural(weights.parameters), show_count(weights.count).text, plural(weights.count),
         show_size(weights.bytes).text);
  for (size_t i = 0; i < at_most(weights.count, shown); i++) {
    const floe_weight *weight = &weights.items[i];
    printf("  %8s  ", weight->tensor.dtype == FLOE_STRING ? "" : show_size(weight->bytes).text);
    int width = print_type(stdout, &weight->tensor);
    printf("%*s", width < TYPE_WIDTH ? TYPE_WIDTH - width : 1, "");
    floe_print_text(stdout, weight->tensor.name);
    putchar('\n');
  }
  print_remainder(weights.count, shown);
}

static void print_obstacles(const floe_graph_summary *graph) {
  if (!graph->obstacle_count) {
    putchar('\n');
    print_styled(stdout, STYLE_GREEN, "Nothing found in the way of freezing or running.");
    putchar('\n');
    return;
  }
  print_heading("In the way");
  putchar('\n');
  for (size_t i = 0; i < at_most(graph->obstacle_count, OBSTACLES_SHOWN); i++) {
    fputs("  ", stdout);
    print_styled(stdout, STYLE_YELLOW, graph->obstacles[i].kind);
    fputs(": ", stdout);
    floe_print_text(stdout, graph->obstacles[i].message);
    putchar('\n');
  }
  print_remainder(graph->obstacle_count, OBSTACLES_SHOWN);
}

static void print_graph(const floe_graph_summary *graph, const cli_arguments *arguments) {
  print_heading("Graph");
  if (graph->tags) {
    print_styled(stdout, STYLE_BOLD, " tagged '");
    print_styled(stdout, STYLE_BOLD, graph->tags);
    print_styled(stdout, STYLE_BOLD, "'");
  }
  printf("  %s node%s, %s function%s\n", show_count(graph->node_count).text,
         plural(graph->node_count), show_count(graph->function_count).text,
         plural(graph->function_count));
  print_interface(graph, !arguments->options.outputs);
  if (graph->op_count) {
    print_ops(graph, arguments->view.all_nodes);
    print_weights("Weights", graph->weights, arguments->view.all_nodes ? SIZE_MAX : WEIGHTS_SHOWN);
  }
  print_obstacles(graph);
}

static void print_inspection(const floe_inspection *inspection, const cli_arguments *arguments) {
  if (inspection->graph_count) {
    printf("%s ", inspection->kind);
    floe_print_text(stdout, arguments->operands[0]);
    putchar('\n');
  }
  if (inspection->checkpoint) {
    fputs("Checkpoint ", stdout);
    floe_print_text(stdout, inspection->checkpoint);
    putchar('\n');
  }
  for (size_t i = 0; i < inspection->graph_count; i++) {
    print_graph(&inspection->graphs[i], arguments);
  }
  if (!inspection->graph_count) {
    print_weights("Tensors", inspection->tensors, SIZE_MAX);
  }
}

int run_show(const cli_arguments *arguments) {
  if (arguments->view.depth && !arguments->output) {
    return fail_usage("show", "--depth is for a picture; name one with -o");
  }
  int result = arguments->output ? write_picture(arguments) : EXIT_DONE;
  if (result != EXIT_DONE || (arguments->output && !arguments->json)) {
    return result;
  }
  floe_inspection *inspection;
  start_progress(arguments, "reading");
  floe_status status = end_progress(
      floe_inspect(arguments->operands[0], &arguments->options, &arguments->view, &inspection));
  if (status) {
    return conclude(status);
  }
  if (arguments->json) {
    puts(inspection->json);
  } else {
    print_inspection(inspection, arguments);
  }
  floe_inspection_free(inspection);
  return EXIT_DONE;
}
