// Keeps the part of a model's initializers that floe cannot run and the graph needs: that which
// sets up the state of custom ops, or resources of a kind that floe lacks.
//
//   h = CreateModel; y = Predict(h, x)
//     =>   ...; g = CreateModel; l = LoadModel(g, asset); init = NoOp(^l)
//
// The variables that this part only reads are frozen, and TensorFlow's loader feeds it the paths of
// its assets as before. A GraphDef and a plan have no initializer, so there the pass fails.

#include "ir/order.h"
#include "ops/custom/custom.h"
#include "passes/pass.h"
#include "passes/simplify/prune.h"
#include "rewrite/initializer.h"
#include "rewrite/rewrite.h"
#include "rewrite/state.h"

typedef struct {
  floe_compilation *compilation;
  floe_arena *arena;
  floe_map resources; // Those that the graph names and floe cannot load.
  bool has_custom_ops;
} keeper;

// What is needed of one initializer, or of the restore op, in a graph of its own.
typedef struct {
  floe_compilation compilation;
  floe_node *root;
  floe_node **assets; // For each of the source's assets, the node that is fed its path, or NULL.
  const floe_node *foreign; // One node that floe cannot run. NULL if nothing is needed.
} slice;

// The loader runs a registered op only for its results. One that may keep state of its own counts
// here as an op that floe cannot run.
static bool is_impure_registered(const floe_node *node) {
  return floe_node_is_registered(node) && floe_node_has_side_effect(node);
}

static bool is_foreign(const floe_node *node) {
  return is_impure_registered(node) ||
         (!floe_op_of(node) && !floe_op_is_reserved(floe_bytes_of(floe_node_op(node))));
}

static bool is_custom(const floe_node *node) {
  return is_foreign(node) && !node->opcode->function && !floe_op_def_find(floe_node_op(node));
}

// A file need not declare its custom ops, but one with a shared name gives a handle.
static void type_custom_handle(floe_node *node) {
  if (!node->opcode->def && node->output_count == 1 && !node->outputs[0].dtype &&
      floe_node_attr_of(node, "shared_name", FLOE_ATTR_STRING)) {
    node->outputs[0].dtype = FLOE_RESOURCE;
  }
}

static floe_status find_foreign_state(keeper *self) {
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs_and_callees(self->compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_EACH_NODE (node, graphs.items[i]) {
      if (!is_foreign(node)) {
        continue;
      }
      self->has_custom_ops |= is_custom(node);
      type_custom_handle(node);
      if (floe_node_names_resource(node)) {
        FLOE_TRY(floe_resource_set_add(self->arena, &self->resources, node, &(bool){0}));
      }
    }
  }
  return FLOE_OK;
}

static bool is_needed(const floe_node *origin, const void *argument) {
  return floe_resource_set_has(&((const keeper *)argument)->resources, origin);
}

static floe_status copy_root(keeper *self, floe_node *root, slice *part) {
  const floe_state_source *state = &self->compilation->state;
  floe_copies copies;
  FLOE_TRY(floe_graph_copy_cone(state->graph, (floe_nodes){&root, 1}, part->compilation.graph,
                                self->arena, &copies));
  floe_node *copy = FLOE_AT(&copies, root);
  FLOE_TRY(floe_build_beside(copy, "done", &(floe_node_spec){"NoOp"}, &part->root));
  FLOE_TRY(floe_node_add_control(part->root, copy));
  part->root->is_pinned = true;
  FLOE_TRY(FLOE_NEW(self->arena, part->assets, state->serving.assets.count));
  for (size_t i = 0; i < state->serving.assets.count; i++) {
    floe_node *asset = floe_graph_find_named(state->graph, state->serving.assets.items[i].tensor);
    part->assets[i] = asset ? FLOE_AT(&copies, asset) : NULL;
    if (part->assets[i]) {
      part->assets[i]->is_fed = true;
    }
  }
  return FLOE_OK;
}

// Some custom ops keep their state under a name of their own, with no handle to follow.
static bool may_set_hidden_state(const floe_node *node) {
  bool may = is_custom(node) && floe_node_has_side_effect(node) && !floe_node_names_resource(node);
  for (int i = 0; i < node->input_count; i++) {
    may &= !floe_value_is_handle(floe_node_input(node, i));
  }
  return may;
}

static floe_status pin_hidden_state(const keeper *self, slice *part) {
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs(&part->compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_EACH_NODE (node, graphs.items[i]) {
      type_custom_handle(node);
    }
  }
  FLOE_EACH_NODE (node, part->compilation.graph) {
    node->is_pinned |= self->has_custom_ops && may_set_hidden_state(node);
  }
  return FLOE_OK;
}

static floe_status find_foreign_node(slice *part) {
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs(&part->compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_EACH_NODE (node, graphs.items[i]) {
      if (is_foreign(node) && (!part->foreign || !floe_node_names_resource(node))) {
        part->foreign = node;
      }
    }
  }
  return FLOE_OK;
}

static void free_scratch(void *compilation) {
  floe_arena_free(&((floe_compilation *)compilation)->scratch);
}

static floe_status cut_slice(keeper *self, floe_node *root, slice **made) {
  const floe_compilation *whole = self->compilation;
  FLOE_TRY(FLOE_NEW(self->arena, *made, 1));
  slice *part = *made;
  part->compilation = (floe_compilation){whole->module,         NULL,
                                         whole->target,         .context = whole->context,
                                         .state = whole->state, .model_size = whole->model_size};
  FLOE_TRY(floe_arena_own(self->arena, &part->compilation, free_scratch));
  FLOE_TRY(floe_graph_create(whole->module, &part->compilation.graph));
  FLOE_TRY(copy_root(self, root, part));
  FLOE_TRY(floe_run_pass(&part->compilation, "inline"));
  FLOE_TRY(floe_strip_annotations(&part->compilation));
  FLOE_TRY(pin_hidden_state(self, part));
  FLOE_TRY(floe_prune_to_state(&part->compilation, is_needed, self));
  return find_foreign_node(part);
}

static floe_status freeze_slice_in(const keeper *self, slice *part, floe_environment *environment) {
  FLOE_SCOPED_CONTEXT(context, environment);
  part->compilation.context = &context;
  FLOE_TRY(floe_run_pass(&part->compilation, "references-to-resources"));
  FLOE_TRY(floe_run_pass(&part->compilation, "freeze-variables"));
  FLOE_TRY(floe_run_pass(&part->compilation, "remove-identities"));
  return floe_prune_to_state(&part->compilation, is_needed, self);
}

// The slice's state is loaded apart from the graph's, which must not be initialized twice.
static floe_status freeze_slice(const keeper *self, slice *part) {
  floe_environment environment = *self->compilation->context->environment;
  FLOE_TRY(floe_resources_create(&environment.resources));
  floe_status status = freeze_slice_in(self, part, &environment);
  floe_resources_destroy(environment.resources);
  return status;
}

static floe_status declare_assets(const keeper *self, const slice *part,
                                  const floe_copies *copies) {
  floe_module *module = self->compilation->module;
  const floe_serving *source = &self->compilation->state.serving;
  for (size_t i = 0; i < source->assets.count; i++) {
    if (part->assets[i] && !part->assets[i]->is_erased) {
      floe_node *copy = FLOE_AT(copies, part->assets[i]);
      floe_asset asset = {.filename = source->assets.items[i].filename};
      copy->is_pinned = true;
      copy->is_fed = true;
      FLOE_TRY(floe_arena_printf(&module->arena, &asset.tensor, "%s:0", copy->name));
      FLOE_TRY(FLOE_PUSH(&module->arena, &module->serving.assets, asset));
    }
  }
  return FLOE_OK;
}

static floe_status adopt_slice(const keeper *self, const slice *part) {
  floe_nodes nodes;
  FLOE_TRY(floe_graph_order(part->compilation.graph, self->arena, &nodes));
  floe_copies copies;
  FLOE_TRY(FLOE_NODE_TABLE(self->arena, &copies, part->compilation.graph));
  FLOE_TRY(floe_nodes_copy(nodes, self->compilation->graph, &copies));
  for (size_t i = 0; i < nodes.count; i++) {
    floe_node_own_bodies(FLOE_AT(&copies, nodes.items[i]), nodes.items[i]->bodies);
  }
  FLOE_TRY(declare_assets(self, part, &copies));
  floe_node *root = FLOE_AT(&copies, part->root);
  return floe_initializer_prepend(self->compilation, (floe_nodes){&root, 1});
}

static floe_status keep_initializer(keeper *self, floe_node *root) {
  slice *part;
  FLOE_TRY(cut_slice(self, root, &part));
  if (!part->foreign) {
    return FLOE_OK;
  }
  if (self->compilation->target == FLOE_TARGET_RUNTIME) {
    return floe_fail(FLOE_UNSUPPORTED,
                     "the model's initializer sets the state of custom ops with %s '%s', which "
                     "floe does not run there",
                     floe_node_op(part->foreign), part->foreign->name);
  }
  if (self->compilation->target != FLOE_TARGET_SAVED_MODEL) {
    return floe_fail(FLOE_UNSUPPORTED,
                     "the model's initializer must run %s '%s', which floe cannot, and a GraphDef "
                     "has no initializer; write a SavedModel, by naming a folder as the output",
                     floe_node_op(part->foreign), part->foreign->name);
  }
  FLOE_TRY(freeze_slice(self, part));
  return adopt_slice(self, part);
}

// The checkpoint does not go along, so nothing that is kept may need it.
static floe_status refuse_restored_state(keeper *self) {
  const floe_state_source *state = &self->compilation->state;
  floe_node *restore;
  slice *part;
  if (!state->checkpoint || !state->serving.saver.restore_op) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_graph_node(state->graph, state->serving.saver.restore_op, &restore));
  FLOE_TRY(cut_slice(self, restore, &part));
  if (part->foreign) {
    return floe_fail(FLOE_UNSUPPORTED,
                     "the model's state is restored from its checkpoint by %s '%s', which floe "
                     "cannot run",
                     floe_node_op(part->foreign), part->foreign->name);
  }
  return FLOE_OK;
}

floe_status floe_keep_initializers(floe_compilation *compilation) {
  FLOE_SCOPED_ARENA(arena);
  keeper self = {compilation, &arena};
  FLOE_TRY(find_foreign_state(&self));
  if (!self.resources.used && !self.has_custom_ops) {
    return FLOE_OK;
  }
  FLOE_TRY(refuse_restored_state(&self));
  const floe_state_source *state = &compilation->state;
  const floe_names *names = &state->serving.initializers;
  floe_node *root = floe_graph_find(state->graph, floe_bytes_of(FLOE_TABLES_INITIALIZER));
  if (!names->count && root) {
    return keep_initializer(&self, root);
  }
  // Each is put before those that were kept already.
  for (size_t i = names->count; i-- > 0;) {
    FLOE_TRY(floe_graph_node(state->graph, names->items[i], &root));
    FLOE_TRY(keep_initializer(&self, root));
  }
  return FLOE_OK;
}
