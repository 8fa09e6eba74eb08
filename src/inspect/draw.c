// A graph's boxes in Graphviz's DOT language.

#include "analysis/callers.h"
#include "analysis/inputs_outputs.h"
#include "analysis/shapes.h"
#include "inspect/boxes.h"
#include "inspect/counts.h"
#include "inspect/inspector.h"
#include "ir/order.h"

#define LONGEST_LABEL 56
#define OPS_SHOWN 4

#define INPUT_COLOUR "#d5efd0"
#define OUTPUT_COLOUR "#fde7c4"
#define UNSUPPORTED_COLOUR "#f8c9c4"
#define LAYER_COLOUR "#d6e6f7"
#define PLAIN_COLOUR "#f2f2f2"

// In the order in which a box lists its ops. The first kind that it has gives it its colour.
typedef enum {
  UNSUPPORTED_OP,
  LAYER_OP,
  PLAIN_OP,
  OP_KIND_COUNT
} op_kind;

typedef struct {
  floe_arena *arena;
  floe_buffer *dot;
  bool has_shapes;
  floe_map edges;
  floe_box_table box_of;
} painter;

// Inside quotes, Graphviz gives meaning to '\\' and to entities.
static void append_label(floe_buffer *dot, floe_bytes text) {
  FLOE_SCOPED_BUFFER(printable);
  if (text.size > LONGEST_LABEL) {
    floe_buffer_append_text(dot, "...");
    text = floe_bytes_skip(text, text.size - LONGEST_LABEL);
  }
  floe_buffer_append_printable(&printable, text);
  dot->failed |= printable.failed;
  for (const char *letter = floe_buffer_text(&printable); *letter; letter++) {
    floe_buffer_append_text(dot, *letter == '"' || *letter == '\\' ? "\\" : "");
    floe_buffer_append_text(dot, *letter == '&' ? "&amp;" : (char[]){*letter, 0});
  }
}

// Without the scopes that calls add, nor the first `known` bytes.
static floe_bytes title_of(const floe_box *box, size_t known) {
  floe_bytes title = {box->nodes.items[0]->name, box->shared};
  title = floe_bytes_skip(title, known < title.size ? known : 0);
  const char *call = "PartitionedCall/";
  // A scope that ends in a call is named after the layer that makes the call.
  title.size -= floe_bytes_ends_with(title, "/");
  const char *slash = memrchr(title.data, '/', title.size);
  if (slash && floe_bytes_ends_with(title, "PartitionedCall")) {
    title.size = (size_t)(slash - title.data);
  }
  for (const char *found; (found = memmem(title.data, title.size, call, strlen(call)));) {
    title = floe_bytes_skip(title, (size_t)(found - title.data) + strlen(call));
  }
  return title;
}

// The whole scopes that a box's name has in common with its parent's.
static size_t scope_of_parent(const floe_box *box) {
  const char *name = box->nodes.items[0]->name;
  const char *slash = box->parent ? memrchr(name, '/', box->parent->shared) : NULL;
  return slash ? (size_t)(slash - name) + 1 : 0;
}

static void append_ops(floe_buffer *dot, const floe_op_tally *tally, size_t *shown) {
  for (size_t i = 0; i < tally->entries.count && *shown <= OPS_SHOWN; i++, ++*shown) {
    const floe_op_count *entry = tally->entries.items[i];
    floe_buffer_append_text(dot, *shown ? ", " : "");
    if (*shown == OPS_SHOWN) {
      floe_buffer_append_text(dot, "...");
      continue;
    }
    if (entry->count > 1) {
      floe_buffer_printf(dot, "%zu ", entry->count);
    }
    append_label(dot, floe_bytes_of(entry->op));
  }
}

static op_kind kind_of(const floe_node *node) {
  if (!floe_node_can_run(node)) {
    return UNSUPPORTED_OP;
  }
  return floe_node_is_layer(node) ? LAYER_OP : PLAIN_OP;
}

static bool is_loop(const floe_node *node) {
  return floe_node_call_form(node) == FLOE_CALLS_LOOP;
}

// What every loop has, and what says nothing about this one.
static bool is_plumbing(const floe_node *node) {
  return floe_node_is(node, "Const") || floe_node_is(node, "Identity") ||
         floe_node_is(node, "NoOp") || floe_node_is(node, "ReadVariableOp") ||
         floe_node_is(node, FLOE_ARGUMENT) || node == node->graph->returns ||
         floe_node_is_of_family(node, "TensorList");
}

// A loop stands for the ops of its body.
static floe_status tally_node(floe_arena *arena, const floe_node *node, floe_op_tally *tallies) {
  floe_graph *body = is_loop(node) ? floe_caller_body(node, 1) : NULL;
  if (!body) {
    return floe_op_tally_add(arena, &tallies[kind_of(node)], node);
  }
  floe_graphs graphs = {0};
  FLOE_TRY(FLOE_PUSH(arena, &graphs, body));
  FLOE_TRY(floe_graphs_add_owned(arena, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_EACH_NODE (inner, graphs.items[i]) {
      if (!is_plumbing(inner)) {
        FLOE_TRY(floe_op_tally_add(arena, &tallies[kind_of(inner)], inner));
      }
    }
  }
  return FLOE_OK;
}

// Whether the box holds a While, or both ends of a TF1 loop's way back.
static bool holds_loop(const painter *self, const floe_box *box) {
  for (size_t i = 0; i < box->nodes.count; i++) {
    const floe_node *node = box->nodes.items[i];
    if (is_loop(node)) {
      return true;
    }
    for (int k = 0; k < node->input_count; k++) {
      const floe_node *source = floe_node_input(node, k)->node;
      if (floe_node_is_next_iteration(source) && FLOE_AT(&self->box_of, source) == box) {
        return true;
      }
    }
  }
  return false;
}

static floe_status describe_contents(painter *self, const floe_box *box, const char **colour) {
  static const char *const colours[] = {UNSUPPORTED_COLOUR, LAYER_COLOUR, PLAIN_COLOUR};
  FLOE_SCOPED_ARENA(scratch);
  floe_op_tally tallies[OP_KIND_COUNT] = {0};
  size_t shown = 0;
  for (size_t i = 0; i < box->nodes.count; i++) {
    FLOE_TRY(tally_node(&scratch, box->nodes.items[i], tallies));
  }
  for (size_t kind = 0; kind < FLOE_COUNT(tallies); kind++) {
    floe_op_tally_sort(&tallies[kind]);
    if (!shown) {
      *colour = colours[kind];
    }
    append_ops(self->dot, &tallies[kind], &shown);
  }
  return FLOE_OK;
}

static floe_status draw_box(painter *self, const floe_box *box) {
  const floe_node *first = box->nodes.items[0];
  floe_bytes title = title_of(box, scope_of_parent(box));
  bool is_input_or_output = box->nodes.count == 1 && first->is_pinned && first->output_count;
  const char *colour = floe_node_is_placeholder(first) ? INPUT_COLOUR : OUTPUT_COLOUR;
  floe_buffer_printf(self->dot, "  n%zu [label=\"", box->number);
  // Most nodes are named after their op, which the next line gives.
  const char *slash = memrchr(title.data, '/', title.size);
  size_t leaf = slash ? (size_t)(slash - title.data) + 1 : 0;
  if (!is_input_or_output && box->nodes.count == 1 &&
      floe_bytes_is(floe_bytes_skip(title, leaf), floe_node_op(first))) {
    title.size = leaf - (leaf > 0);
  }
  append_label(self->dot, title);
  floe_buffer_append_text(self->dot, title.size ? "\\n" : "");
  if (is_input_or_output && (floe_node_is_placeholder(first) || floe_node_is(first, "Identity"))) {
    floe_buffer_append_text(self->dot, floe_dtype_name(first->outputs[0].dtype));
  } else {
    FLOE_TRY(describe_contents(self, box, &colour));
  }
  floe_buffer_printf(self->dot, "\", fillcolor=\"%s\"];\n", colour);
  if (holds_loop(self, box)) {
    floe_buffer_printf(self->dot, "  n%zu -> n%zu [label=\" loop\", penwidth=1.5];\n", box->number,
                       box->number);
  }
  return FLOE_OK;
}

static bool lies_in(const floe_box *box, const floe_box *scope) {
  while (box && box != scope) {
    box = box->parent;
  }
  return box == scope;
}

// Starts the frames from `open` down to `scope`. The outermost scope has none.
static void open_frames(floe_buffer *dot, const floe_box *open, const floe_box *scope) {
  if (scope != open && scope->parent) {
    open_frames(dot, open, scope->parent);
    floe_buffer_printf(dot, "  subgraph cluster_%zu { label=\"", scope->number);
    append_label(dot, title_of(scope, scope_of_parent(scope)));
    floe_buffer_append_text(dot, "\";\n");
  }
}

static floe_status draw_boxes(painter *self, floe_boxes boxes) {
  const floe_box *open = NULL;
  for (size_t i = 0; i < boxes.count; i++) {
    open_frames(self->dot, open, boxes.items[i]->parent);
    FLOE_TRY(draw_box(self, boxes.items[i]));
    const floe_box *next = i + 1 < boxes.count ? boxes.items[i + 1] : NULL;
    for (open = boxes.items[i]->parent; !lies_in(next, open); open = open->parent) {
      floe_buffer_append_text(self->dot, open->parent ? "  }\n" : "");
    }
  }
  return FLOE_OK;
}

static floe_status draw_edge(painter *self, const floe_value *value, const floe_box *to) {
  const floe_box *from = FLOE_AT(&self->box_of, value->node);
  const char *edge;
  if (!from || from == to) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_arena_printf(self->arena, &edge, "  n%zu -> n%zu", from->number, to->number));
  if (floe_map_find(&self->edges, floe_bytes_of(edge))) {
    return FLOE_OK;
  }
  floe_buffer_append_text(self->dot, edge);
  if (self->has_shapes && floe_value_shape(value)->rank > 0) {
    floe_buffer_printf(self->dot, " [label=\" %s\"]",
                       floe_shape_show(floe_value_shape(value)).text);
  }
  // An input that many read, such as a dropout's rate, must not pull them towards it.
  if (floe_node_is_placeholder(value->node) && !floe_value_has_one_use(value)) {
    floe_buffer_append_text(self->dot, " [weight=0]");
  }
  floe_buffer_append_text(self->dot, ";\n");
  return floe_map_put(self->arena, &self->edges, floe_bytes_of(edge), self);
}

static floe_status draw(painter *self, floe_inspector *inspector, const floe_options *options) {
  floe_boxes boxes;
  FLOE_TRY(floe_inspector_select(inspector, options));
  FLOE_TRY(floe_inspector_simplify(inspector));
  floe_status inference = floe_inspector_infer_shapes(inspector);
  self->has_shapes = !inference;
  FLOE_TRY(floe_status_forgive(inference));
  floe_graph *graph = inspector->unit->module->main;
  FLOE_TRY(floe_boxes_find(graph, inspector->view.all_nodes, inspector->view.depth, self->arena,
                           &boxes, &self->box_of));
  floe_buffer_append_text(
      self->dot,
      "digraph model {\n"
      "  graph [fontname=Helvetica, fontsize=11, newrank=true, ranksep=0.2, labeljust=l, "
      "color=gray70, "
      "style=rounded];\n"
      "  node [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\", color=gray50, "
      "height=0.3];\n"
      "  edge [fontname=Helvetica, fontsize=9, color=gray40, fontcolor=gray30, arrowsize=0.6];\n");
  FLOE_TRY(draw_boxes(self, boxes));
  FLOE_EACH_NODE (node, graph) {
    for (int i = 0; FLOE_AT(&self->box_of, node) && i < node->input_count; i++) {
      FLOE_TRY(draw_edge(self, floe_node_input(node, i), FLOE_AT(&self->box_of, node)));
    }
  }
  floe_buffer_append_text(self->dot, "}\n");
  return floe_buffer_status(self->dot);
}

floe_status floe_draw(const char *path, const floe_options *options, const floe_view *view,
                      char **dot) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_SCOPED_BUFFER(text);
  floe_options own = options ? *options : (floe_options){0};
  floe_graph_summary summary = {0};
  floe_inspector inspector = {.arena = &arena, &summary, view ? *view : (floe_view){0}};
  FLOE_REQUIRE(inspector.view.depth >= 0, "a picture cannot have the depth %d",
               inspector.view.depth);
  FLOE_TRY(floe_inspector_open(&inspector, path, &own, &arena));
  own.signature = own.signature ? own.signature : summary.main_signature;
  FLOE_TRY_IN(draw(&(painter){&arena, &text}, &inspector, &own), "'%s'", path);
  *dot = strdup(floe_buffer_text(&text));
  return *dot ? FLOE_OK : floe_no_memory();
}
