// A box is opened by the next word of its nodes' names. Words end at '_' as well as at '/', since
// Keras spells its hierarchy flat, as in "conv2_block1_1_relu". Nodes with the same word share a
// box only if no path between them leaves it, so "dense_1" and "dense_2" stay apart if a "dropout"
// lies between them, and grouping never makes a cycle.

#include "inspect/boxes.h"

#include "analysis/inputs_outputs.h"
#include "ir/order.h"
#include "ops/op.h"

// Scopes are opened while a picture has fewer boxes than the first, or stays within the second.
#define FEWEST_BOXES 4
#define READABLE_BOXES 56
// Past this Graphviz takes minutes, so neighbours are joined whatever their names.
#define MOST_BOXES 400
#define MOST_LEVELS 32

typedef struct {
  floe_arena *arena;
  floe_box_table *box_of;
  size_t *stages; // By node id: how often a path to the node changes words, at most.
  size_t box_count;
} grouper;

static bool ends_word(const char *name, size_t at) {
  return !name[at] || name[at] == '/' || name[at] == '_' || (at && name[at - 1] == '/');
}

// A '/' is a word of its own, which tells "dense/MatMul" from "dense_1/MatMul".
static floe_bytes word_at(const char *name, size_t start) {
  size_t end = start + (name[start] != '\0');
  while (!ends_word(name, end)) {
    end++;
  }
  return (floe_bytes){name + start, end - start};
}

static size_t shared_words(floe_nodes nodes) {
  const char *first = nodes.items[0]->name;
  size_t shared = strlen(first);
  for (size_t i = 1; i < nodes.count; i++) {
    const char *name = nodes.items[i]->name;
    size_t length = 0;
    while (length < shared && name[length] == first[length]) {
      length++;
    }
    while (length && !(ends_word(name, length) && ends_word(first, length))) {
      length--;
    }
    shared = length;
  }
  return shared;
}

static floe_status add_box(grouper *self, floe_boxes *boxes, floe_box **box) {
  FLOE_TRY(FLOE_NEW(self->arena, *box, 1));
  (*box)->number = self->box_count++;
  return FLOE_PUSH(self->arena, boxes, *box);
}

static size_t find_stage(const grouper *self, const floe_box *box, const floe_node *node,
                         bool is_again) {
  floe_bytes word = word_at(node->name, box->shared);
  size_t stage = 0;
  for (int i = 0; i < node->input_count; i++) {
    const floe_node *source = floe_node_input(node, i)->node;
    if (FLOE_AT(self->box_of, source) == box) {
      bool changes = !floe_bytes_equal(word, word_at(source->name, box->shared));
      bool counts = !floe_node_is_next_iteration(source) || (is_again && !changes);
      stage = counts ? FLOE_MAX(stage, self->stages[source->id] + changes) : stage;
    }
  }
  return stage;
}

// Moves a node that could run early, such as the arithmetic on a dropout's rate, to the stage of
// the nodes of its own scope that read it, so that it joins their box.
static void delay(grouper *self, const floe_box *box, const floe_node *node) {
  floe_bytes word = word_at(node->name, box->shared);
  size_t own = SIZE_MAX;
  size_t other = SIZE_MAX;
  for (int i = 0; i < node->output_count; i++) {
    FLOE_EACH_USE (use, &node->outputs[i]) {
      if (FLOE_AT(self->box_of, use->user) == box) {
        size_t *first =
            floe_bytes_equal(word, word_at(use->user->name, box->shared)) ? &own : &other;
        *first = FLOE_MIN(*first, self->stages[use->user->id]);
      }
    }
  }
  if (own < other && !floe_node_is_next_iteration(node)) {
    self->stages[node->id] = own;
  }
}

// Whether the box is a real name scope, unlike "mul" and "mul_1", which are only named alike.
static bool is_scope(const floe_box *box) {
  bool has_slash = false;
  for (size_t i = 0; !has_slash && i < box->nodes.count; i++) {
    has_slash = strchr(box->nodes.items[i]->name + box->shared - (box->shared > 0), '/') != NULL;
  }
  return has_slash;
}

static floe_status open_box(grouper *self, floe_box *box, floe_boxes *parts) {
  FLOE_SCOPED_ARENA(scratch);
  floe_map by_key = {0};
  size_t first = parts->count;
  // The second round keeps the start of a TF1 loop with its end.
  for (int round = 0; round < 2; round++) {
    for (size_t i = 0; i < box->nodes.count; i++) {
      self->stages[box->nodes.items[i]->id] = find_stage(self, box, box->nodes.items[i], round > 0);
    }
  }
  for (size_t i = box->nodes.count; i--;) {
    delay(self, box, box->nodes.items[i]);
  }
  for (size_t i = 0; i < box->nodes.count; i++) {
    floe_node *node = box->nodes.items[i];
    floe_bytes word = word_at(node->name, box->shared);
    const char *key;
    FLOE_TRY(
        floe_arena_printf(&scratch, &key, "%zu %.*s", self->stages[node->id], FLOE_SHOW(word)));
    floe_box *part = floe_map_find(&by_key, floe_bytes_of(key));
    if (!part) {
      FLOE_TRY(add_box(self, parts, &part));
      FLOE_TRY(floe_map_put(&scratch, &by_key, floe_bytes_of(key), part));
    }
    FLOE_TRY(FLOE_PUSH(self->arena, &part->nodes, node));
  }
  bool is_parent = parts->count - first > 1 && (!box->parent || is_scope(box));
  for (size_t i = first; i < parts->count; i++) {
    parts->items[i]->shared = shared_words(parts->items[i]->nodes);
    parts->items[i]->parent = is_parent ? box : box->parent;
  }
  return FLOE_OK;
}

static void assign_nodes(const grouper *self, floe_boxes boxes) {
  for (size_t i = 0; i < boxes.count; i++) {
    for (size_t k = 0; k < boxes.items[i]->nodes.count; k++) {
      FLOE_AT(self->box_of, boxes.items[i]->nodes.items[k]) = boxes.items[i];
    }
  }
}

static floe_status cut_into_runs(grouper *self, floe_nodes nodes, size_t length,
                                 floe_boxes *boxes) {
  for (size_t start = 0; start < nodes.count; start += length) {
    floe_box *box;
    FLOE_TRY(add_box(self, boxes, &box));
    box->nodes = (floe_nodes){nodes.items + start, FLOE_MIN(length, nodes.count - start)};
    box->shared = shared_words(box->nodes);
  }
  assign_nodes(self, *boxes);
  return FLOE_OK;
}

static floe_status open_levels(grouper *self, floe_nodes nodes, int depth, floe_boxes *boxes) {
  FLOE_TRY(cut_into_runs(self, nodes, nodes.count, boxes));
  for (int level = 0; level < (depth ? depth : MOST_LEVELS); level++) {
    floe_boxes parts = {0};
    for (size_t i = 0; i < boxes->count; i++) {
      FLOE_TRY(open_box(self, boxes->items[i], &parts));
    }
    bool shows_little = boxes->count < FEWEST_BOXES;
    if (!depth && shows_little && parts.count > MOST_BOXES) {
      *boxes = (floe_boxes){0};
      return cut_into_runs(self, nodes, nodes.count / READABLE_BOXES + 1, boxes);
    }
    if (parts.count == boxes->count || (!depth && !shows_little && parts.count > READABLE_BOXES)) {
      break;
    }
    *boxes = parts;
    assign_nodes(self, parts);
  }
  return FLOE_OK;
}

static bool reads_only_shapes(const floe_node *node) {
  return floe_node_has_trait(node, FLOE_OP_READS_SHAPES) || floe_node_is(node, "ZerosLike") ||
         floe_node_is(node, "OnesLike");
}

// Keras runs a recurrent cell once before its loop, only to learn the shape of the result.
static floe_status hide_what_gives_only_shapes(floe_graph *graph, floe_arena *arena,
                                               floe_node_flags *is_shown) {
  floe_node_flags is_read;
  floe_nodes pending = {0};
  FLOE_TRY(FLOE_NODE_TABLE(arena, &is_read, graph));
  FLOE_EACH_NODE (node, graph) {
    if (node->is_pinned) {
      FLOE_AT(&is_read, node) = true;
      FLOE_TRY(FLOE_PUSH(arena, &pending, node));
    }
  }
  while (pending.count) {
    const floe_node *node = pending.items[--pending.count];
    for (int i = reads_only_shapes(node) ? node->input_count : 0; i < floe_node_edge_count(node);
         i++) {
      floe_node *source = floe_node_edge(node, i)->value->node;
      if (!FLOE_AT(&is_read, source)) {
        FLOE_AT(&is_read, source) = true;
        FLOE_TRY(FLOE_PUSH(arena, &pending, source));
      }
    }
  }
  FLOE_EACH_NODE (node, graph) {
    FLOE_AT(is_shown, node) &= FLOE_AT(&is_read, node);
  }
  return FLOE_OK;
}

static floe_status show_readers(const floe_value *value, floe_arena *arena,
                                floe_node_flags *is_shown, floe_nodes *pending) {
  FLOE_EACH_USE (use, value) {
    if (!FLOE_AT(is_shown, use->user) && !reads_only_shapes(use->user)) {
      FLOE_AT(is_shown, use->user) = true;
      FLOE_TRY(FLOE_PUSH(arena, pending, use->user));
    }
  }
  return FLOE_OK;
}

static floe_status mark_shown(floe_graph *graph, bool all_nodes, floe_arena *arena,
                              floe_node_flags *is_shown) {
  floe_nodes pending = {0};
  FLOE_TRY(FLOE_NODE_TABLE(arena, is_shown, graph));
  FLOE_EACH_NODE (node, graph) {
    FLOE_AT(is_shown, node) = all_nodes ? !floe_node_is(node, "Const") : node->is_pinned;
    if (FLOE_AT(is_shown, node)) {
      FLOE_TRY(FLOE_PUSH(arena, &pending, node));
    }
  }
  while (pending.count) {
    const floe_node *node = pending.items[--pending.count];
    for (int i = 0; i < node->output_count; i++) {
      FLOE_TRY(show_readers(&node->outputs[i], arena, is_shown, &pending));
    }
  }
  return all_nodes ? FLOE_OK : hide_what_gives_only_shapes(graph, arena, is_shown);
}

floe_status floe_boxes_find(floe_graph *graph, bool all_nodes, int depth, floe_arena *arena,
                            floe_boxes *boxes, floe_box_table *box_of) {
  grouper self = {arena, box_of};
  floe_node_flags is_shown;
  floe_nodes order;
  floe_nodes inputs_and_outputs = {0};
  floe_nodes inner = {0};
  FLOE_TRY(floe_graph_order(graph, arena, &order));
  FLOE_TRY(FLOE_NEW(arena, self.stages, (size_t)graph->id_limit));
  FLOE_TRY(FLOE_NODE_TABLE(arena, box_of, graph));
  FLOE_TRY(mark_shown(graph, all_nodes, arena, &is_shown));
  for (size_t i = 0; i < order.count; i++) {
    floe_node *node = order.items[i];
    bool is_input_or_output = node->is_pinned && (!all_nodes || floe_node_is_placeholder(node));
    floe_nodes *list = is_input_or_output ? &inputs_and_outputs : &inner;
    if (FLOE_AT(&is_shown, node)) {
      FLOE_TRY(FLOE_PUSH(arena, list, node));
    }
  }
  *boxes = (floe_boxes){0};
  FLOE_TRY(open_levels(&self, inner, depth, boxes));
  return cut_into_runs(&self, inputs_and_outputs, 1, boxes);
}
