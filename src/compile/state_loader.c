#include "compile/state_loader.h"

#include <stdlib.h>

#include "formats/checkpoint.h"
#include "passes/simplify/prune.h"
#include "rewrite/rewrite.h"
#include "rewrite/state.h"
#include "runtime/plan.h"

#define PART "/part_"

typedef struct {
  floe_compilation *compilation;
  floe_arena *arena;
  floe_environment environment; // With resources of its own.
  floe_nodes wanted; // One node for each resource that the compilation's graph names, and lacks.
  floe_map wanted_keys;
} loader;

static floe_status want(loader *self, floe_resources *loaded, floe_node *origin) {
  FLOE_SCOPED_TENSOR(handle);
  FLOE_TRY(floe_resources_obtain(loaded, origin, NULL, &handle));
  if (handle) {
    return FLOE_OK;
  }
  bool is_first;
  FLOE_TRY(floe_resource_set_add(self->arena, &self->wanted_keys, origin, &is_first));
  return is_first ? FLOE_PUSH(self->arena, &self->wanted, origin) : FLOE_OK;
}

static floe_status find_wanted(loader *self, floe_resources *loaded) {
  floe_graphs graphs;
  FLOE_TRY(floe_compilation_graphs_and_callees(self->compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    FLOE_EACH_NODE (node, graphs.items[i]) {
      // A kind of resource that floe lacks is left to `keep-initializers`.
      if (floe_node_names_resource(node) && floe_op_of(node)) {
        FLOE_TRY(want(self, loaded, node));
      }
    }
  }
  return FLOE_OK;
}

static bool is_wanted(const floe_node *origin, const void *argument) {
  return floe_resource_set_has(&((const loader *)argument)->wanted_keys, origin);
}

static floe_status bind_text(const floe_graph *source, const floe_copies *copies,
                             const char *tensor, const char *text) {
  const floe_node *node = floe_graph_find_named(source, tensor);
  floe_node *copy = node ? FLOE_AT(copies, node) : NULL;
  if (!copy || copy->is_pinned || node->output_count != 1 ||
      node->outputs[0].dtype != FLOE_STRING) {
    return FLOE_OK;
  }
  FLOE_SCOPED_TENSOR(value);
  floe_bytes bytes = floe_bytes_of(text);
  FLOE_TRY(floe_tensor_from(FLOE_STRING, FLOE_SCALAR, &bytes, &value));
  return floe_node_become_constant(copy, value);
}

floe_status floe_state_bind_assets(const floe_compilation *compilation, const floe_copies *copies) {
  const floe_state_source *state = &compilation->state;
  const char *folder = compilation->context->environment->assets;
  FLOE_SCOPED_ARENA(scratch);
  for (size_t i = 0; i < state->serving.assets.count; i++) {
    const floe_asset *asset = &state->serving.assets.items[i];
    const char *path;
    FLOE_TRY(floe_path_join(&scratch, folder ? folder : ".", asset->filename, &path));
    FLOE_TRY(bind_text(state->graph, copies, asset->tensor, path));
  }
  return FLOE_OK;
}

// Copies what the `roots` of the source graph need. Each root then becomes a pinned NoOp that waits
// for its copy, which leaves the copy itself free to go.
static floe_status copy_roots(loader *self, floe_nodes roots, floe_graph *graph) {
  const floe_state_source *state = &self->compilation->state;
  floe_copies copies;
  FLOE_TRY(floe_graph_copy_cone(state->graph, roots, graph, self->arena, &copies));
  FLOE_TRY(floe_state_bind_assets(self->compilation, &copies));
  if (state->checkpoint && state->serving.saver.filename_tensor) {
    FLOE_TRY(
        bind_text(state->graph, &copies, state->serving.saver.filename_tensor, state->checkpoint));
  }
  for (size_t i = 0; i < roots.count; i++) {
    floe_node *copy = FLOE_AT(&copies, roots.items[i]);
    FLOE_TRY(floe_build_beside(copy, "done", &(floe_node_spec){"NoOp"}, &roots.items[i]));
    FLOE_TRY(floe_node_add_control(roots.items[i], copy));
    roots.items[i]->is_pinned = true;
  }
  return FLOE_OK;
}

static floe_status seed_random_ops(floe_graph *graph, uint64_t seed) {
  FLOE_EACH_NODE (node, graph) {
    bool is_seeded = floe_node_int(node, "seed", 0) || floe_node_int(node, "seed2", 0);
    if (floe_node_has_trait(node, FLOE_OP_RANDOM) && !is_seeded) {
      uint64_t own = floe_hash(node->name, strlen(node->name), seed);
      FLOE_TRY(floe_node_set_attr(node, "seed", floe_attr_int((int64_t)own)));
    }
  }
  return FLOE_OK;
}

static floe_status run_root(floe_context *context, floe_node *root) {
  floe_plan *plan;
  FLOE_TRY(floe_plan_create(&(floe_plan_request){root->graph, .targets = {&root, 1}}, &plan));
  floe_status status = floe_plan_run(plan, context, NULL, NULL);
  floe_plan_destroy(plan);
  return status;
}

static floe_status run_roots(loader *self, floe_nodes roots, size_t count, floe_graph *graph) {
  FLOE_SCOPED_CONTEXT(context, &self->environment);
  floe_compilation loading = {graph->module, graph, FLOE_TARGET_RUNTIME, .context = &context};
  FLOE_TRY(copy_roots(self, roots, graph));
  floe_status status = floe_inline(&loading);
  status = status ? status : floe_prune_to_state(&loading, is_wanted, self);
  floe_arena_free(&loading.scratch);
  FLOE_TRY(status);
  if (self->compilation->state.seed) {
    FLOE_TRY(seed_random_ops(graph, self->compilation->state.seed));
  }
  context.steps_left = FLOE_MAX_LOAD_STEPS;
  floe_context_bound(&context, floe_allowance(self->compilation, FLOE_MAX_LOAD_BYTES),
                     (double)floe_allowance(self->compilation, FLOE_MAX_LOAD_WORK));
  for (size_t i = 0; i < count; i++) {
    FLOE_TRY(run_root(&context, roots.items[i]));
  }
  return FLOE_OK;
}

static int64_t part_length(const loader *self, floe_bytes whole, int64_t index, int axis) {
  FLOE_SCOPED_BUFFER(name);
  floe_buffer_printf(&name, "%.*s" PART "%" PRId64, (int)whole.size, whole.data, index);
  const floe_node *part = floe_graph_find(self->compilation->state.graph, floe_buffer_bytes(&name));
  floe_shape shape = part && floe_node_is_variable(part) ? floe_variable_shape(part) : *FLOE_SCALAR;
  return axis < shape.rank ? shape.dims[axis] : FLOE_UNKNOWN;
}

// A partitioner cuts one axis, and the first parts are longer by one if it does not divide.
static int64_t part_start(const loader *self, floe_bytes whole, int64_t index, int axis,
                          int64_t length) {
  int64_t longer = 0;
  for (int64_t end = index; longer < end;) {
    int64_t middle = (longer + end) / 2;
    bool is_longer = part_length(self, whole, middle, axis) > length;
    longer = is_longer ? middle + 1 : longer;
    end = is_longer ? end : middle;
  }
  return floe_dim_add(floe_dim_multiply(index, length), longer);
}

// A checkpoint has the variable "w/part_2" as a slice of "w". Leaves any other `name` alone.
static floe_status locate_part(const loader *self, const floe_shape *declared, floe_bytes *name,
                               floe_buffer *slice) {
  floe_checkpoint *checkpoint = self->environment.checkpoint;
  const char *suffix = strrchr(name->data, '/');
  if (!suffix || !floe_bytes_starts_with(floe_bytes_of(suffix), PART)) {
    return FLOE_OK;
  }
  floe_bytes whole = {name->data, (size_t)(suffix - name->data)};
  int64_t index = strtoll(suffix + strlen(PART), NULL, 10);
  if (index < 0 || index > INT32_MAX || !floe_checkpoint_has(checkpoint, whole)) {
    return FLOE_OK;
  }
  floe_checkpoint_entry entry;
  FLOE_TRY(floe_checkpoint_describe_key(checkpoint, whole, &entry));
  FLOE_REQUIRE(floe_shape_is_known(declared) && declared->rank == entry.shape.rank,
               "its shape %s is not that of a part of %s", floe_shape_show(declared).text,
               floe_shape_show(&entry.shape).text);
  for (int axis = 0; axis < declared->rank; axis++) {
    floe_buffer_printf(slice, "%" PRId64 " ", entry.shape.dims[axis]);
  }
  for (int axis = 0; axis < declared->rank; axis++) {
    int64_t length = declared->dims[axis];
    bool is_cut = length != entry.shape.dims[axis];
    floe_buffer_printf(slice, "%s%" PRId64 ",%" PRId64, axis ? ":" : "",
                       is_cut ? part_start(self, whole, index, axis, length) : 0, length);
  }
  *name = whole;
  return floe_buffer_status(slice);
}

static floe_status restore_by_name(const loader *self, const floe_node *node) {
  floe_checkpoint *checkpoint = self->environment.checkpoint;
  FLOE_SCOPED_BUFFER(key);
  FLOE_SCOPED_BUFFER(slice);
  FLOE_SCOPED_TENSOR(value);
  FLOE_SCOPED_TENSOR(handle);
  floe_bytes name = floe_bytes_of(floe_resource_name(node));
  floe_shape declared = floe_variable_shape(node);
  floe_buffer_printf(&key, "%s:0", name.data);
  if (!floe_checkpoint_has(checkpoint, name)) {
    FLOE_TRY(locate_part(self, &declared, &name, &slice));
    name =
        floe_checkpoint_has(checkpoint, floe_buffer_bytes(&key)) ? floe_buffer_bytes(&key) : name;
  }
  FLOE_TRY(floe_checkpoint_read(checkpoint, name, floe_buffer_bytes(&slice), &value));
  FLOE_REQUIRE(floe_shape_compatible(&declared, &value->shape),
               "it has shape %s, but the checkpoint's has %s", floe_shape_show(&declared).text,
               floe_shape_show(&value->shape).text);
  FLOE_TRY(floe_resources_obtain(self->environment.resources, node, floe_variable_make, &handle));
  return floe_variable_assign((floe_variable *)handle->object, value);
}

// A bare GraphDef has no SaverDef and no list of initializers, but Python gives those nodes fixed
// names.
static floe_status find_root(const loader *self, const char *named, const char *customary,
                             floe_nodes *roots) {
  const floe_graph *graph = self->compilation->state.graph;
  floe_node *root = named ? NULL : floe_graph_find(graph, floe_bytes_of(customary));
  if (named) {
    FLOE_TRY(floe_graph_node(graph, named, &root));
  }
  return root ? FLOE_PUSH(self->arena, roots, root) : FLOE_OK;
}

static floe_status open_checkpoint(loader *self, floe_nodes *roots) {
  const floe_state_source *state = &self->compilation->state;
  if (!self->environment.checkpoint) {
    FLOE_TRY(floe_checkpoint_open(state->checkpoint, &self->environment.checkpoint));
    FLOE_TRY(floe_arena_own(self->arena, self->environment.checkpoint, floe_object_release));
  }
  FLOE_TRY(find_root(self, state->serving.saver.restore_op, "save/restore_all", roots));
  // A model with an object graph names no variable in its checkpoint, and may have none there.
  bool is_by_name = !roots->count && !state->serving.object_graph.size;
  for (size_t i = 0; is_by_name && i < self->wanted.count; i++) {
    const floe_node *node = self->wanted.items[i];
    if (floe_node_is_variable(node)) {
      FLOE_TRY_AT(node, restore_by_name(self, node));
    }
  }
  return FLOE_OK;
}

static bool was_there(const floe_function *function, const void *argument) {
  const floe_graph *graph = function->owner ? function->owner->graph : NULL;
  while (graph && graph != argument && floe_graph_owner(graph)) {
    graph = floe_graph_owner(graph)->graph;
  }
  return graph != argument;
}

// The initializers may also have set other resources on the way. Those may be in use already, with
// values that runs have changed, so only the wanted ones are handed over.
static floe_status hand_over(const loader *self, floe_resources *resources) {
  for (size_t i = 0; i < self->wanted.count; i++) {
    const floe_node *origin = self->wanted.items[i];
    FLOE_SCOPED_TENSOR(handle);
    FLOE_TRY(floe_resources_obtain(self->environment.resources, origin, NULL, &handle));
    if (handle) {
      FLOE_TRY(floe_resources_put(floe_resources_root(resources), origin, handle));
    }
  }
  return FLOE_OK;
}

floe_status floe_run_loading_ops(floe_compilation *compilation, floe_resources *resources,
                                 bool initializes) {
  const floe_state_source *state = &compilation->state;
  FLOE_SCOPED_ARENA(arena);
  loader self = {compilation, &arena, *compilation->context->environment};
  floe_nodes roots = {0};
  FLOE_TRY(find_wanted(&self, resources));
  if (!self.wanted.count) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_resources_create(&self.environment.resources));
  FLOE_TRY(floe_arena_own(&arena, self.environment.resources, floe_resources_disown));
  if (state->checkpoint) {
    FLOE_TRY(open_checkpoint(&self, &roots));
  }
  size_t restores = roots.count;
  const floe_names *initializers = &state->serving.initializers;
  for (size_t i = 0; i < FLOE_MAX(initializers->count, 1); i++) {
    const char *name = initializers->count ? initializers->items[i] : NULL;
    FLOE_TRY(find_root(&self, name, FLOE_TABLES_INITIALIZER, &roots));
  }
  floe_graph *graph;
  FLOE_TRY(floe_graph_create(compilation->module, &graph));
  floe_status status = run_roots(&self, roots, initializes ? roots.count : restores, graph);
  floe_module_filter_functions(compilation->module, was_there, graph);
  floe_graph_clear(graph);
  FLOE_TRY(status);
  return hand_over(&self, resources);
}
