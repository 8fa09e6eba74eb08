#include "convert/keras/model.h"

// Keras calls one use of a layer in a functional model a node.
typedef struct {
  enum {
    UNSEEN,
    WAITING,
    LOWERED
  } progress;
  floe_terms results;
} node;

typedef struct {
  keras_layer *layer;
  const json_t *calls; // Its "inbound_nodes".
  node *nodes;
  size_t node_count;
  // In Keras 2, references to a nested model count its own graph as call 0.
  bool counts_from_one;
} member;

// One use of a functional model.
typedef struct keras_scope {
  keras_layer *model;
  floe_map members; // By name.
} keras_scope;

static bool is_sequential(const keras_layer *layer) {
  return floe_text_equal(layer->class_name, "Sequential");
}

static bool is_input(const keras_layer *layer) {
  return floe_text_equal(layer->class_name, "InputLayer");
}

// Until Keras 2.2, a sequential model's config was the bare list.
static const json_t *layer_entries(const keras_layer *model) {
  return json_is_array(model->config) ? model->config : json_object_get(model->config, "layers");
}

static void declare_model(keras_layer *self) {
  floe_keras_add_children(self, "layers", layer_entries(self));
}

// Lowers a call, and names each result after the layer so that users can ask for it.
static floe_terms lower_named(keras_layer *layer, keras_call *call) {
  floe_builder *builder = layer->builder;
  floe_keras_lower(layer, call);
  for (size_t i = 0; !builder->status && !is_input(layer) && i < call->results.count; i++) {
    floe_term *result = call->results.items[i];
    const char *name = floe_keras_node_name(builder, builder->scope, layer->name);
    floe_term *named = floe_builder_node(builder, name, "Identity", (floe_attrs){0}, &result, 1);
    if (!builder->status) {
      named->shape = result->shape;
      named->fact = result->fact;
      named->mask = result->mask;
    }
    call->results.items[i] = named;
  }
  return builder->status ? (floe_terms){0} : call->results;
}

static floe_term *return_all(keras_layer *self, floe_terms results) {
  for (size_t i = 1; i < results.count; i++) {
    floe_keras_add_result(self, results.items[i]);
  }
  return results.count ? results.items[0] : KERAS_INVALID(self, "it has no outputs");
}

static floe_term *lower_sequential(keras_layer *self, floe_term *x) {
  (void)x;
  floe_terms values = self->call->inputs;
  for (size_t i = 0; i < self->children.count; i++) {
    values = lower_named(self->children.items[i].layer, &(keras_call){values});
  }
  return return_all(self, values);
}

static keras_references references_in(keras_layer *self, const json_t *json) {
  keras_references references = {0};
  floe_builder *builder = self->builder;
  floe_builder_check(builder, floe_keras_list_references(builder->arena, json, &references));
  builder->steps += references.count;
  return references;
}

// Keras 2 has a call's keywords at the end of each reference in its first argument.
static const json_t *legacy_keywords(const json_t *json) {
  if (json_is_string(json_array_get(json, 0))) {
    return json_array_get(json, 3);
  }
  if (json_object_size(json)) {
    return legacy_keywords(json_object_iter_value(json_object_iter((json_t *)json)));
  }
  return json_array_size(json) ? legacy_keywords(json_array_get(json, 0)) : NULL;
}

static keras_call read_call(keras_scope *scope, const json_t *json) {
  keras_call call = {.scope = scope};
  if (json_is_array(json_object_get(json, "args")) && floe_keras_is_3(scope->model)) {
    call.arguments = json_object_get(json, "args");
    call.keywords = json_object_get(json, "kwargs");
    call.first = json_array_get(call.arguments, 0);
  } else {
    call.first = json;
    call.keywords = legacy_keywords(json);
  }
  return call;
}

static keras_references references_of_call(keras_scope *scope, const json_t *json) {
  keras_call call = read_call(scope, json);
  floe_builder *builder = scope->model->builder;
  keras_references references =
      references_in(scope->model, call.arguments ? call.arguments : call.first);
  floe_builder_check(builder,
                     floe_keras_list_references(builder->arena, call.keywords, &references));
  return references;
}

static member *find_member(keras_scope *scope, const char *name) {
  member *found = floe_map_find(&scope->members, floe_bytes_of(name));
  if (!found) {
    KERAS_INVALID(scope->model, "the model refers to a layer '%s' that it lacks", name);
  }
  return found;
}

// NULL on failure.
static node *find_node(keras_scope *scope, const keras_reference *reference) {
  member *owner = find_member(scope, reference->layer);
  if (!owner) {
    return NULL;
  }
  uint64_t index = (uint64_t)(reference->call - owner->counts_from_one);
  if (index >= owner->node_count) {
    KERAS_INVALID(scope->model, "the model refers to a call of '%s' that it lacks",
                  reference->layer);
    return NULL;
  }
  return &owner->nodes[index];
}

static floe_term *resolve(keras_scope *scope, const keras_reference *reference) {
  const node *source = find_node(scope, reference);
  if (!source || (uint64_t)reference->result >= source->results.count) {
    return KERAS_INVALID(scope->model, "the model refers to an output of '%s' that it lacks",
                         reference->layer);
  }
  return source->results.items[reference->result];
}

floe_term *floe_keras_resolve(keras_layer *self, const keras_reference *reference) {
  if (!self->call || !self->call->scope) {
    return KERAS_INVALID(self, "it refers to a tensor outside a functional model");
  }
  return resolve(self->call->scope, reference);
}

static floe_status list_members(keras_scope *scope) {
  keras_layer *model = scope->model;
  floe_arena *arena = model->builder->arena;
  const json_t *entries = layer_entries(model);
  for (size_t i = 0; i < json_array_size(entries); i++) {
    member *added;
    FLOE_TRY(FLOE_NEW(arena, added, 1));
    added->layer = model->children.items[i].layer;
    added->calls = json_object_get(json_array_get(entries, i), "inbound_nodes");
    added->node_count = is_input(added->layer) ? 1 : json_array_size(added->calls);
    added->counts_from_one =
        !floe_keras_is_3(model) && (added->layer->kind->traits & KERAS_IS_MODEL);
    model->builder->steps += 1 + added->node_count;
    FLOE_TRY(FLOE_NEW(arena, added->nodes, added->node_count));
    FLOE_TRY(floe_map_put(arena, &scope->members, floe_bytes_of(added->layer->name), added));
  }
  return FLOE_OK;
}

static void note_first_calls(keras_scope *scope, keras_references references) {
  for (size_t i = 0; i < references.count; i++) {
    member *owner = floe_map_find(&scope->members, floe_bytes_of(references.items[i].layer));
    if (owner && references.items[i].call == 0) {
      owner->counts_from_one = false;
    }
  }
}

// A sequential model that was built by its first call has no graph of its own to count. The entries
// do not say so, but then something refers to its call 0.
static void find_numbering(keras_scope *scope, keras_references outputs) {
  const json_t *entries = layer_entries(scope->model);
  note_first_calls(scope, outputs);
  for (size_t i = 0; i < json_array_size(entries); i++) {
    const json_t *calls = json_object_get(json_array_get(entries, i), "inbound_nodes");
    for (size_t k = 0; k < json_array_size(calls); k++) {
      note_first_calls(scope, references_of_call(scope, json_array_get(calls, k)));
    }
  }
}

static void bind_inputs(keras_scope *scope, floe_terms inputs) {
  keras_layer *model = scope->model;
  keras_references places = references_in(model, json_object_get(model->config, "input_layers"));
  if (places.count != inputs.count) {
    KERAS_INVALID(model, "it takes %zu inputs, and is given %zu", places.count, inputs.count);
  }
  for (size_t i = 0; !model->builder->status && i < inputs.count; i++) {
    member *owner = find_member(scope, places.items[i].layer);
    if (owner && is_input(owner->layer)) {
      floe_terms results = lower_named(owner->layer, &(keras_call){{&inputs.items[i], 1}});
      owner->nodes[0] = (node){LOWERED, results};
    }
  }
}

static floe_terms lower_node(keras_scope *scope, keras_layer *layer, const json_t *json,
                             keras_references operands) {
  keras_call call = read_call(scope, json);
  if (!call.first) {
    layer->call = &call;
    call.first = floe_keras_setting(layer, "inputs|query|sequences|x|x1|images");
    layer->call = NULL;
  }
  // An operation's first argument may be a constant.
  keras_references inputs = references_in(layer, call.first);
  inputs = inputs.count || !layer->is_operation ? inputs : operands;
  for (size_t i = 0; i < inputs.count; i++) {
    floe_term *input = resolve(scope, &inputs.items[i]);
    FLOE_BUILDER_PUSH(layer->builder, &call.inputs, input);
  }
  return lower_named(layer, &call);
}

// Lowers the calls that `pending` refers to, each after those that it needs.
static void lower_nodes(keras_scope *scope, keras_references pending) {
  floe_builder *builder = scope->model->builder;
  while (pending.count && floe_builder_step(builder)) {
    keras_reference top = pending.items[pending.count - 1];
    node *current = find_node(scope, &top);
    if (!current || current->progress == LOWERED) {
      pending.count--;
      continue;
    }
    member *owner = find_member(scope, top.layer);
    const json_t *json = json_array_get(owner->calls, (size_t)(current - owner->nodes));
    if (!json) {
      KERAS_INVALID(scope->model, "'%s' is not among the model's inputs", top.layer);
      return;
    }
    keras_references operands = references_of_call(scope, json);
    if (current->progress == WAITING) {
      *current = (node){LOWERED, lower_node(scope, owner->layer, json, operands)};
      continue;
    }
    current->progress = WAITING;
    for (size_t i = operands.count; i-- > 0;) {
      const node *source = find_node(scope, &operands.items[i]);
      if (source && source->progress == WAITING) {
        KERAS_INVALID(scope->model, "layer '%s' depends on its own output", top.layer);
      }
      FLOE_BUILDER_PUSH(builder, &pending, operands.items[i]);
    }
  }
}

// Keras 3 counts a nested functional model's calls from 1 here, and nowhere else.
static void renumber_outputs(keras_scope *scope, keras_references outputs) {
  for (size_t i = 0; i < outputs.count; i++) {
    const member *owner = find_member(scope, outputs.items[i].layer);
    bool is_functional =
        owner && (owner->layer->kind->traits & KERAS_IS_MODEL) && !is_sequential(owner->layer);
    if (is_functional && outputs.items[i].call > 0) {
      outputs.items[i].call--;
    }
  }
}

static floe_term *lower_functional(keras_layer *self, floe_term *x) {
  (void)x;
  floe_builder *builder = self->builder;
  keras_scope scope = {self};
  keras_references outputs = references_in(self, json_object_get(self->config, "output_layers"));
  if (!floe_builder_check(builder, list_members(&scope))) {
    return &builder->failed;
  }
  if (floe_keras_is_3(self)) {
    renumber_outputs(&scope, outputs);
  } else {
    find_numbering(&scope, outputs);
  }
  bind_inputs(&scope, self->call->inputs);
  keras_references pending = {0};
  for (size_t i = outputs.count; i-- > 0;) {
    FLOE_BUILDER_PUSH(builder, &pending, outputs.items[i]);
  }
  lower_nodes(&scope, pending);
  floe_terms results = {0};
  for (size_t i = 0; i < outputs.count; i++) {
    floe_term *result = resolve(&scope, &outputs.items[i]);
    FLOE_BUILDER_PUSH(builder, &results, result);
  }
  return return_all(self, results);
}

floe_shape floe_keras_input_shape(keras_layer *layer) {
  const json_t *dims = floe_keras_setting(layer, "batch_shape|batch_input_shape|build_input_shape");
  if (!dims && is_sequential(layer)) {
    dims = json_object_get(json_object_get(layer->entry, "build_config"), "input_shape");
  }
  floe_shape shape = {json_is_array(dims) ? 0 : FLOE_UNKNOWN};
  for (size_t i = 0; i < json_array_size(dims); i++) {
    const json_t *dim = json_array_get(dims, i);
    int64_t size = json_is_integer(dim) ? FLOE_MAX(json_integer_value(dim), -1) : FLOE_UNKNOWN;
    floe_builder_check(layer->builder, floe_shape_append(&shape, size));
  }
  return shape;
}

// A model converts what it is given to its inputs' types, and adds or drops a last axis of size 1.
static floe_term *lower_input(keras_layer *self, floe_term *x) {
  floe_shape shape = floe_keras_input_shape(self);
  floe_term *mask = x->mask;
  int rank = x->shape.rank;
  if (floe_keras_flag(self, "ragged", false)) {
    return KERAS_UNSUPPORTED(self, "it takes a ragged tensor");
  }
  if (shape.rank == rank + 1 && shape.dims[rank] == 1) {
    x = floe_term_expand(x, -1);
  } else if (rank && shape.rank == rank - 1 && x->shape.dims[rank - 1] == 1) {
    x = floe_term_squeeze(x, -1);
  }
  return floe_term_masked(floe_term_cast(x, floe_keras_type(self, "dtype", x->dtype)), mask);
}

static keras_ends ends_of_functional(keras_layer *model, const char *key) {
  keras_references references = references_in(model, json_object_get(model->config, key));
  keras_scope scope = {model};
  keras_ends ends = {0};
  floe_builder_check(model->builder, list_members(&scope));
  for (size_t i = 0; !model->builder->status && i < references.count; i++) {
    const keras_reference *reference = &references.items[i];
    const member *owner = find_member(&scope, reference->layer);
    if (owner) {
      const char *name = reference->key ? reference->key : reference->layer;
      FLOE_BUILDER_PUSH(model->builder, &ends, (keras_end){name, owner->layer});
    }
  }
  return ends;
}

keras_ends floe_keras_model_inputs(keras_layer *model) {
  if (!is_sequential(model)) {
    return ends_of_functional(model, "input_layers");
  }
  keras_layer *first = model->children.items[0].layer;
  keras_end input = {first->name, first};
  keras_ends ends = {0};
  if (!is_input(first)) {
    input.name = floe_builder_printf(model->builder, "%s_input", first->name);
  }
  if (first->kind->traits & KERAS_IS_MODEL) {
    keras_ends inner = floe_keras_model_inputs(first);
    input.layer = inner.count ? inner.items[0].layer : first;
  }
  if (floe_keras_input_shape(input.layer).rank < 0) {
    input.layer = model;
  }
  FLOE_BUILDER_PUSH(model->builder, &ends, input);
  return ends;
}

keras_ends floe_keras_model_outputs(keras_layer *model) {
  if (!is_sequential(model)) {
    return ends_of_functional(model, "output_layers");
  }
  keras_ends ends = {0};
  keras_layer *last = model->children.items[model->children.count - 1].layer;
  FLOE_BUILDER_PUSH(model->builder, &ends, (keras_end){last->name, last});
  return ends;
}

#define CONTAINER (KERAS_KEEPS_TYPES | KERAS_SETS_MASK | KERAS_MANY_INPUTS | KERAS_IGNORES_SETTINGS)

const keras_kind floe_keras_model_kinds[] = {
    {"Sequential", lower_sequential, CONTAINER | KERAS_IS_MODEL, declare_model},
    {"Functional|Model", lower_functional, CONTAINER | KERAS_IS_MODEL, declare_model},
    {"Pipeline", lower_sequential, CONTAINER, declare_model},
    {"InputLayer", lower_input, KERAS_KEEPS_TYPES | KERAS_KEEPS_MASK | KERAS_IGNORES_SETTINGS},
    {0},
};
