#include "dataflow/session.h"

#include <stdlib.h>

#include "convert/graph_def/op_def_import.h"
#include "dataflow/messages.h"
#include "session/assets.h"
#include "session/callable.h"
#include "session/specs.h"

// Most steps have no more fetches than this, and are run without allocating.
#define FEW_FETCHES 16

// A floe_object, so that one that is evicted finishes its runs.
typedef struct floe_compiled_step {
  floe_object object;
  floe_arena arena;
  floe_dataflow_step step;
  bool takes_any_shape;
  floe_callable *callable;
  size_t *output_of; // For each fetch, its place among the callable's outputs, which all differ.
  struct floe_compiled_step *next;
} compiled_step;

static void destroy_step(floe_object *object) {
  compiled_step *self = (compiled_step *)object;
  floe_callable_release(self->callable);
  floe_arena_free(&self->arena);
}

static const floe_class step_class = {"step", destroy_step};

void floe_dataflow_session_destroy(floe_dataflow_session *session) {
  if (!session) {
    return;
  }
  while (session->steps) {
    compiled_step *step = session->steps;
    session->steps = step->next;
    floe_object_release(step);
  }
  floe_session_release(session->session);
  floe_dataflow_release(session->graph);
  pthread_mutex_destroy(&session->lock);
  free(session);
}

// A SavedModel declares the custom ops that it uses.
static floe_status declare_ops(floe_dataflow *graph, floe_bytes meta_graph) {
  floe_bytes info = floe_wire_first(meta_graph, FLOE_PB_META_GRAPH_DEF_META_INFO_DEF);
  floe_importer importer = {.module = graph->module};
  return floe_import_declare_ops(
      &importer, floe_wire_first(info, FLOE_PB_META_GRAPH_DEF_META_INFO_DEF_STRIPPED_OP_LIST));
}

// Moves what the unit has read into the graph, whose module then takes the place of the unit's.
static floe_status lend_graph(floe_dataflow *graph, floe_unit *unit) {
  FLOE_SCOPED_LOCK(&graph->lock);
  floe_compilation *compilation = &unit->compilation;
  floe_module *own = unit->module;
  FLOE_TRY(declare_ops(graph, unit->files.meta_graph));
  unit->borrows_module = true;
  unit->module = compilation->module = graph->module;
  compilation->graph = compilation->state.graph = graph->module->main;
  compilation->state.serving.signatures.count = 0;
  compilation->state.serving.signatures.capacity = 0;
  compilation->target = FLOE_TARGET_RUNTIME;
  compilation->caller_sets_state = true;
  compilation->model_size += graph->imported_size;
  if (!own->main->node_count) {
    floe_module_destroy(own);
    return FLOE_OK;
  }
  return floe_dataflow_absorb(graph, own,
                              &(floe_dataflow_import_options){.allows_lost_colocation = true});
}

// Takes over the unit.
static floe_status start_session(floe_dataflow *graph, floe_unit *unit,
                                 floe_dataflow_session **session) {
  floe_dataflow_session *made = calloc(1, sizeof *made);
  if (!made) {
    floe_unit_destroy(unit);
    return floe_no_memory();
  }
  pthread_mutex_init(&made->lock, NULL);
  made->graph = floe_object_retain(graph);
  floe_status status = floe_session_adopt(unit, &made->session);
  status = status ? status : lend_graph(graph, unit);
  if (status) {
    floe_dataflow_session_destroy(made);
    return status;
  }
  made->session->graph_lock = &graph->lock;
  *session = made;
  return FLOE_OK;
}

floe_status floe_dataflow_session_create(floe_dataflow *graph, const floe_options *options,
                                         floe_dataflow_session **session) {
  floe_unit *unit;
  FLOE_TRY(floe_unit_create_empty(options ? options : &(floe_options){0}, &unit));
  return start_session(graph, unit, session);
}

static floe_status check_saved_model(floe_unit *unit, const char *path) {
  if (unit->files.kind != FLOE_MODEL_SAVED_MODEL || !unit->module->main->node_count) {
    return floe_fail(FLOE_NOT_FOUND, "'%s' holds no SavedModel with a graph", path);
  }
  return floe_unit_keep_assets(unit);
}

floe_status floe_dataflow_session_load(floe_dataflow *graph, const char *path,
                                       const floe_options *options, floe_dataflow_session **session,
                                       floe_bytes *meta_graph) {
  options = options ? options : &(floe_options){0};
  floe_unit *unit;
  // As a whole module, it keeps the devices and the recorded shapes, which a caller may ask for.
  FLOE_TRY(floe_unit_read(&(floe_model_origin){path}, options, FLOE_TARGET_MODULE,
                          options->map ? FLOE_FILE_MAP : FLOE_FILE_COPY, &unit));
  floe_status status = check_saved_model(unit, path);
  if (status) {
    floe_unit_destroy(unit);
    return status;
  }
  *meta_graph = unit->files.meta_graph;
  return start_session(graph, unit, session);
}

static floe_status name_port(const floe_dataflow *graph, floe_arena *arena, floe_dataflow_port port,
                             const char **name) {
  floe_value *value;
  FLOE_TRY(floe_dataflow_value(graph, port, &value));
  return floe_arena_printf(arena, name, "%s:%d", value->node->name, value->index);
}

// The outputs of a callable, each of which is named once.
typedef struct {
  floe_names names;
  floe_map places; // By name.
} output_list;

static floe_status add_output(floe_arena *arena, output_list *list, const char *name,
                              size_t *place) {
  const size_t *earlier = floe_map_find(&list->places, floe_bytes_of(name));
  *place = earlier ? *earlier : list->names.count;
  if (earlier) {
    return FLOE_OK;
  }
  FLOE_TRY(FLOE_PUSH(arena, &list->names, name));
  return floe_map_put(arena, &list->places, floe_bytes_of(name), place);
}

static floe_status name_outputs(const floe_dataflow *graph, compiled_step *self,
                                const char *const **names) {
  const floe_dataflow_step *step = &self->step;
  output_list list = {0};
  const char *name;
  FLOE_REQUIRE(step->fetches.count + step->targets.count, "there is nothing to fetch or to run");
  FLOE_TRY(FLOE_NEW(&self->arena, self->output_of, step->fetches.count + step->targets.count));
  for (size_t i = 0; i < step->fetches.count; i++) {
    FLOE_TRY(name_port(graph, &self->arena, step->fetches.items[i], &name));
    FLOE_TRY(add_output(&self->arena, &list, name, &self->output_of[i]));
  }
  for (size_t i = 0; i < step->targets.count; i++) {
    floe_node *node;
    FLOE_TRY(floe_dataflow_node(graph, step->targets.items[i], &node));
    FLOE_TRY(floe_arena_printf(&self->arena, &name, FLOE_TARGET_PREFIX "%s", node->name));
    FLOE_TRY(add_output(&self->arena, &list, name, &self->output_of[step->fetches.count + i]));
  }
  FLOE_TRY(FLOE_PUSH(&self->arena, &list.names, NULL));
  *names = list.names.items;
  return FLOE_OK;
}

static floe_status copy_items(floe_arena *arena, const void *items, size_t size, void *target) {
  char *copy;
  FLOE_TRY(FLOE_RESERVE(arena, copy, size));
  floe_copy(copy, items, size);
  memcpy(target, &copy, sizeof copy);
  return FLOE_OK;
}

static floe_status fill_step(floe_dataflow_session *session, floe_dataflow_ops finished,
                             compiled_step *self) {
  floe_arena *arena = &self->arena;
  floe_dataflow_step *step = &self->step;
  size_t port_size = sizeof(floe_dataflow_port);
  FLOE_TRY(copy_items(arena, step->feeds.items, step->feeds.count * port_size, &step->feeds.items));
  FLOE_TRY(copy_items(arena, step->fetches.items, step->fetches.count * port_size,
                      &step->fetches.items));
  FLOE_TRY(copy_items(arena, step->targets.items, step->targets.count * sizeof(floe_dataflow_op *),
                      &step->targets.items));
  const char **inputs;
  const char **done;
  FLOE_TRY(FLOE_NEW(arena, inputs, step->feeds.count + 1));
  FLOE_TRY(FLOE_NEW(arena, done, finished.count + 1));
  for (size_t i = 0; i < step->feeds.count; i++) {
    FLOE_TRY(name_port(session->graph, arena, step->feeds.items[i], &inputs[i]));
  }
  for (size_t i = 0; i < finished.count; i++) {
    done[i] = finished.items[i]->node->name;
  }
  floe_selection selection = {
      .inputs = inputs, .finished = done, .ignores_declared_shapes = self->takes_any_shape};
  FLOE_TRY(name_outputs(session->graph, self, &selection.outputs));
  return floe_callable_obtain(session->session, &selection, &self->callable);
}

static floe_status compile_step(floe_dataflow_session *session, const floe_dataflow_step *step,
                                floe_dataflow_ops finished, bool takes_any_shape,
                                compiled_step **compiled) {
  compiled_step *made = floe_object_new(&step_class, sizeof *made);
  if (!made) {
    return floe_no_memory();
  }
  made->step = *step;
  made->takes_any_shape = takes_any_shape;
  floe_status status = fill_step(session, finished, made);
  if (status) {
    floe_object_release(made);
    return status;
  }
  *compiled = made;
  return FLOE_OK;
}

static bool same_ports(floe_dataflow_ports a, floe_dataflow_ports b) {
  bool are_same = a.count == b.count;
  for (size_t i = 0; are_same && i < a.count; i++) {
    are_same = floe_dataflow_port_equal(a.items[i], b.items[i]);
  }
  return are_same;
}

static bool same_step(const floe_dataflow_step *a, const floe_dataflow_step *b) {
  bool are_same = same_ports(a->feeds, b->feeds) && same_ports(a->fetches, b->fetches) &&
                  a->targets.count == b->targets.count;
  for (size_t i = 0; are_same && i < a->targets.count; i++) {
    are_same = a->targets.items[i] == b->targets.items[i];
  }
  return are_same;
}

// Moves the step to the front of the list, and retains it for the caller. NULL if it is not there.
static compiled_step *find_cached(floe_dataflow_session *session, const floe_dataflow_step *step,
                                  bool takes_any_shape) {
  FLOE_SCOPED_LOCK(&session->lock);
  for (compiled_step **place = &session->steps; *place; place = &(*place)->next) {
    compiled_step *found = *place;
    if (found->takes_any_shape == takes_any_shape && same_step(&found->step, step)) {
      *place = found->next;
      found->next = session->steps;
      session->steps = found;
      return floe_object_retain(found);
    }
  }
  return NULL;
}

static void add_to_cache(floe_dataflow_session *session, compiled_step *step) {
  FLOE_SCOPED_LOCK(&session->lock);
  step->next = session->steps;
  session->steps = floe_object_retain(step);
  compiled_step **place = &session->steps;
  for (int kept = 0; *place && kept < FLOE_MAX_CACHED_CALLABLES; kept++) {
    place = &(*place)->next;
  }
  floe_object_release(*place);
  *place = NULL;
}

static floe_status obtain_step(floe_dataflow_session *session, const floe_dataflow_step *step,
                               bool takes_any_shape, compiled_step **compiled) {
  *compiled = find_cached(session, step, takes_any_shape);
  if (!*compiled) {
    FLOE_TRY(compile_step(session, step, (floe_dataflow_ops){0}, takes_any_shape, compiled));
    add_to_cache(session, *compiled);
  }
  return FLOE_OK;
}

static floe_status check_types(const compiled_step *self, floe_tensor *const *inputs) {
  floe_tensor_specs specs = self->callable->inputs;
  for (size_t i = 0; i < specs.count; i++) {
    FLOE_REQUIRE(inputs[i], "the tensor for '%s' is NULL", specs.items[i].key);
    FLOE_REQUIRE(inputs[i]->dtype == specs.items[i].dtype, "'%s' takes %s, and is fed %s",
                 specs.items[i].key, floe_dtype_name(specs.items[i].dtype),
                 floe_dtype_name(inputs[i]->dtype));
  }
  return FLOE_OK;
}

static bool fits_declared_shapes(const compiled_step *self, floe_tensor *const *inputs) {
  floe_tensor_specs specs = self->callable->inputs;
  for (size_t i = 0; i < specs.count; i++) {
    floe_shape declared = floe_spec_shape(&specs.items[i]);
    if (inputs[i] && !floe_shape_compatible(&declared, &inputs[i]->shape)) {
      return false;
    }
  }
  return true;
}

static floe_status run_step(const compiled_step *self, const floe_run_options *options,
                            floe_tensor *const *inputs, floe_tensor **outputs) {
  FLOE_SCOPED_ARENA(scratch);
  size_t count = self->callable->outputs.count;
  floe_tensor *few[FEW_FETCHES];
  floe_tensor **results = few;
  if (count > FEW_FETCHES) {
    FLOE_TRY(FLOE_NEW(&scratch, results, count));
  }
  FLOE_TRY(check_types(self, inputs));
  FLOE_TRY(
      floe_callable_run(self->callable, options, inputs, self->step.feeds.count, results, count));
  for (size_t i = 0; i < self->step.fetches.count; i++) {
    outputs[i] = floe_tensor_retain(results[self->output_of[i]]);
  }
  for (size_t i = 0; i < count; i++) {
    floe_tensor_release(results[i]);
  }
  return FLOE_OK;
}

// TensorFlow does not hold a feed to its placeholder's shape, and programs rely on that, to feed a
// batch to a graph that was exported for one row. Such a step is compiled again, for any shape.
floe_status floe_dataflow_session_run(floe_dataflow_session *session,
                                      const floe_dataflow_step *step,
                                      const floe_run_options *options, floe_tensor *const *inputs,
                                      floe_tensor **outputs) {
  for (size_t i = 0; i < step->fetches.count; i++) {
    outputs[i] = NULL;
  }
  compiled_step *compiled;
  FLOE_TRY(obtain_step(session, step, false, &compiled));
  if (!fits_declared_shapes(compiled, inputs)) {
    floe_object_release(compiled);
    FLOE_TRY(obtain_step(session, step, true, &compiled));
  }
  floe_status status = run_step(compiled, options, inputs, outputs);
  floe_object_release(compiled);
  return status;
}

floe_status floe_dataflow_session_resume(floe_dataflow_session *session,
                                         const floe_dataflow_step *step, floe_dataflow_ops finished,
                                         floe_tensor *const *inputs, floe_tensor **outputs) {
  compiled_step *compiled;
  FLOE_TRY(compile_step(session, step, finished, true, &compiled));
  floe_status status = run_step(compiled, NULL, inputs, outputs);
  floe_object_release(compiled);
  return status;
}
