// Copies what the chosen signatures need out of the source graph.
//
// Signatures share their copies, except those downstream of a tensor that one of them feeds and
// another may compute.

#include <ctype.h>

#include "analysis/inputs_outputs.h"
#include "compile/declared_shapes.h"
#include "compile/input_node.h"
#include "compile/interface.h"
#include "compile/state_loader.h"
#include "formats/literal.h"
#include "formats/tensor_proto.h"
#include "ir/order.h"
#include "rewrite/rewrite.h"
#include "tensor/deferred.h"

// A value of the source graph, and the node that stands for it in the new one.
typedef struct {
  floe_value *value; // A control token, for an output that is only run.
  floe_node *node;
  floe_endpoint *endpoint;   // NULL for a value that was set.
  floe_value *default_value; // Of an input, in the source graph, where it is to be copied.
} binding;

typedef FLOE_VECTOR(binding) bindings;

typedef struct {
  bindings inputs;
  bindings outputs;
} signature_bindings;

typedef struct {
  floe_module *module;
  floe_graph *source;
  floe_graph *graph;
  floe_arena *arena;
  const floe_selection *selection;
  const floe_signature *keyed;
  floe_copies copies;
  bindings constants;
  signature_bindings *signatures;
  floe_map cuts; // Of the signature at hand, by the address of the value.
} extractor;

// A node's name is [A-Za-z0-9.][A-Za-z0-9_./>-]*. So "x:0" gives "x", and "x:2" gives "x_2".
static floe_status name_for_key(floe_module *module, const char *key, const char **name) {
  int index;
  floe_bytes bare = floe_split_tensor_name(floe_bytes_of(key), &index);
  bare = index ? floe_bytes_of(key) : bare;
  bool starts_well =
      bare.size && (isalnum((unsigned char)key[0]) || key[0] == '.') && !(key[0] & 0x80);
  FLOE_TRY(floe_arena_printf(&module->arena, name, "%s%.*s", starts_well ? "" : "x", (int)bare.size,
                             key));
  for (char *letter = (char *)*name; *letter; letter++) {
    bool is_valid = !(*letter & 0x80) && (isalnum(*letter) || strchr("_./>-", *letter));
    *letter = is_valid ? *letter : '_';
  }
  return FLOE_OK;
}

// NULL unless a dense one of the endpoints has this key.
static const char *tensor_of_key(floe_endpoints endpoints, const char *key) {
  for (size_t i = 0; i < endpoints.count; i++) {
    if (endpoints.items[i].tensor && floe_text_equal(endpoints.items[i].key, key)) {
      return endpoints.items[i].tensor;
    }
  }
  return NULL;
}

// A shape or a value for some inputs.
typedef struct {
  floe_values values; // Of the source graph.
  const char *text;
} setting;

static floe_status add_named_value(extractor *self, const char *name, floe_values *values) {
  floe_value *value;
  FLOE_TRY(floe_graph_value(self->source, name, &value));
  return FLOE_PUSH(self->arena, values, value);
}

// Splits "NAME=TEXT", where NAME is a tensor, or the key of an input in any number of signatures.
static floe_status parse_setting(extractor *self, const char *typed, setting *parsed) {
  const char *equals = strchr(typed, '=');
  FLOE_REQUIRE(equals, "it needs the form NAME=VALUE");
  const char *name;
  FLOE_TRY(floe_arena_text(self->arena, (floe_bytes){typed, (size_t)(equals - typed)}, &name));
  *parsed = (setting){.text = equals + 1};
  const floe_serving *serving = &self->module->serving;
  for (size_t i = 0; i < serving->signatures.count; i++) {
    const char *tensor = tensor_of_key(serving->signatures.items[i].inputs, name);
    if (tensor) {
      FLOE_TRY(add_named_value(self, tensor, &parsed->values));
    }
  }
  if (parsed->values.count) {
    return FLOE_OK;
  }
  const char *tensor = tensor_of_key(self->keyed->inputs, name);
  return add_named_value(self, tensor ? tensor : name, &parsed->values);
}

typedef floe_status setting_applier(extractor *self, floe_value *value, const char *text);

static floe_status apply_setting(extractor *self, const char *typed, setting_applier *apply) {
  setting parsed;
  floe_status status = parse_setting(self, typed, &parsed);
  for (size_t i = 0; !status && i < parsed.values.count; i++) {
    status = apply(self, parsed.values.items[i], parsed.text);
  }
  return self->selection->skips_unfit_settings ? floe_status_forgive(status) : status;
}

static bool has_tensor(floe_endpoints endpoints, const char *tensor) {
  for (size_t i = 0; i < endpoints.count; i++) {
    if (endpoints.items[i].tensor && floe_tensor_names_match(endpoints.items[i].tensor, tensor)) {
      return true;
    }
  }
  return false;
}

static bool is_named_input(const extractor *self, const char *tensor) {
  return self->selection->inputs &&
         has_tensor(self->module->serving.signatures.items->inputs, tensor);
}

// One number fills an input whose shape is known.
static floe_status set_value(extractor *self, floe_value *value, const char *text) {
  const char *name;
  FLOE_TRY(floe_value_key(self->arena, value, &name));
  // A value that was meant for another call gives way to one that is fed.
  if (self->selection->skips_unfit_settings && is_named_input(self, name)) {
    return FLOE_OK;
  }
  binding set = {value};
  FLOE_SCOPED_TENSOR(typed);
  FLOE_SCOPED_TENSOR(filled);
  FLOE_TRY(floe_literal_parse(text, floe_dtype_base(value->dtype), &typed));
  floe_shape shape = floe_declared_shape(value);
  if (typed->shape.rank == 0 && shape.rank > 0 && floe_shape_is_known(&shape)) {
    FLOE_TRY(floe_tensor_repeat(typed, &shape, &filled));
  } else {
    FLOE_TRY(floe_shape_merge(&shape, &typed->shape));
  }
  FLOE_TRY(floe_build_constant(self->graph, value->node->name, filled ? filled : typed, &set.node));
  return FLOE_PUSH(self->arena, &self->constants, set);
}

static const binding *find_binding(bindings list, const floe_value *value) {
  for (size_t i = 0; i < list.count; i++) {
    if (list.items[i].value == value) {
      return &list.items[i];
    }
  }
  return NULL;
}

// Where inputs are named, those of the signature that are not take their defaults.
static floe_status set_unnamed_default(extractor *self, const floe_endpoint *input) {
  if (!input->default_value.size || is_named_input(self, input->tensor)) {
    return FLOE_OK;
  }
  binding set = {0};
  FLOE_SCOPED_TENSOR(tensor);
  FLOE_TRY(floe_graph_value(self->source, input->tensor, &set.value));
  FLOE_TRY(floe_tensor_proto_read(NULL, input->default_value, &tensor));
  if (find_binding(self->constants, set.value) || tensor->dtype != set.value->dtype) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_build_constant(self->graph, set.value->node->name, tensor, &set.node));
  return FLOE_PUSH(self->arena, &self->constants, set);
}

static floe_status set_values(extractor *self) {
  const floe_selection *selection = self->selection;
  for (const char *const *typed = selection->values; typed && *typed; typed++) {
    FLOE_TRY_IN(apply_setting(self, *typed, set_value), "the value '%s'", *typed);
  }
  for (size_t i = 0; selection->inputs && i < self->keyed->inputs.count; i++) {
    const floe_endpoint *input = &self->keyed->inputs.items[i];
    FLOE_TRY_IN(set_unnamed_default(self, input), "the default of input '%s'", input->key);
  }
  return FLOE_OK;
}

static floe_status drop_set_inputs(const extractor *self, floe_endpoints *inputs) {
  size_t kept = 0;
  for (size_t i = 0; i < inputs->count; i++) {
    floe_value *value = NULL;
    const char *tensor = inputs->items[i].tensor;
    if (tensor) {
      FLOE_TRY(floe_graph_value(self->source, tensor, &value));
    }
    inputs->items[kept] = inputs->items[i];
    kept += !find_binding(self->constants, value);
  }
  inputs->count = kept;
  return FLOE_OK;
}

// An unknown op's result has no type, but a known op that reads it says what it must be.
static floe_status type_of_input(extractor *self, binding input, floe_dtype *dtype) {
  *dtype = input.value->dtype ? input.value->dtype : input.endpoint->dtype;
  FLOE_EACH_USE (use, input.value) {
    const floe_op_def *def = use->user->opcode->def;
    if (!*dtype && def) {
      floe_dtype *types;
      FLOE_TRY(FLOE_NEW(self->arena, types, (size_t)use->user->input_count));
      FLOE_TRY(floe_args_expand(def, def->inputs, use->user->attrs, types, &(int){0}));
      *dtype = types[floe_use_index(use)];
    }
  }
  *dtype = floe_dtype_base(*dtype);
  FLOE_REQUIRE(*dtype, "nothing says what type '%s' has", input.endpoint->tensor);
  return FLOE_OK;
}

static floe_status build_placeholder(extractor *self, binding *input) {
  floe_shape shape = floe_declared_shape(input->value);
  floe_shape recorded = floe_attr_as_shape(&input->endpoint->shape);
  // A file's signature, which also states a type, may say scalar where it means nothing.
  bool is_recorded = recorded.rank > 0 || !input->endpoint->dtype;
  if (shape.rank < 0 && is_recorded && !floe_node_is_placeholder(input->value->node)) {
    shape = recorded;
  }
  if (self->selection->ignores_declared_shapes) {
    shape = *FLOE_ANY_SHAPE;
    input->endpoint->shape.kind = FLOE_ATTR_NONE;
  }
  const char *name;
  floe_dtype dtype;
  FLOE_TRY(type_of_input(self, *input, &dtype));
  FLOE_TRY(name_for_key(self->module, input->endpoint->key, &name));
  return floe_input_build(self->graph, name, dtype, &shape, &input->node);
}

// The node of another signature's input that can serve for this one too, or NULL. It cannot where
// the two might have different defaults.
static floe_node *find_shared_input(const extractor *self, const binding *input) {
  const floe_node *source = input->value->node;
  if (floe_node_has_default(source) && !floe_constant_default(source)) {
    return NULL;
  }
  for (size_t i = 0; i < self->module->serving.signatures.count; i++) {
    const binding *earlier = find_binding(self->signatures[i].inputs, input->value);
    if (earlier &&
        floe_bytes_equal(earlier->endpoint->default_value, input->endpoint->default_value)) {
      return earlier->node;
    }
  }
  return NULL;
}

// A plain placeholder is an input wherever it is needed. Any other input is a cut, which holds for
// its own signature alone.
static bool is_cut(const extractor *self, const binding *input) {
  return FLOE_AT(&self->copies, input->value->node) != input->node;
}

static floe_status bind_input(extractor *self, size_t signature, floe_endpoint *endpoint) {
  binding input = {.endpoint = endpoint};
  FLOE_TRY(floe_graph_value(self->source, endpoint->tensor, &input.value));
  floe_node *source = input.value->node;
  bool is_plain = floe_node_is_placeholder(source) && !endpoint->default_value.size;
  input.node = is_plain ? FLOE_AT(&self->copies, source) : find_shared_input(self, &input);
  if (!input.node) {
    FLOE_TRY(build_placeholder(self, &input));
    if (endpoint->default_value.size) {
      // In the graph, it also reaches the loaders and the forms that know of no such thing.
      FLOE_TRY(floe_input_read_default(input.node, endpoint->default_value));
    }
  }
  if (is_plain) {
    FLOE_AT(&self->copies, source) = input.node;
  }
  return FLOE_PUSH(self->arena, &self->signatures[signature].inputs, input);
}

// The node only holds the name until the graph is copied.
static floe_status bind_output(extractor *self, size_t signature, floe_endpoint *endpoint) {
  binding output = {.endpoint = endpoint};
  floe_node *source;
  const char *name;
  FLOE_TRY(floe_graph_node(self->source, endpoint->tensor, &source));
  output.value = &source->control;
  bool is_target = endpoint->is_named_by_tensor && floe_key_is_target(endpoint->key);
  if (!is_target && (source->output_count || !source->opcode->def)) {
    FLOE_TRY(floe_graph_value(self->source, endpoint->tensor, &output.value));
  }
  // A placeholder that is an output will be found as an input too, so it must get its name first.
  bool is_free_input = floe_node_is_placeholder(source) && !FLOE_AT(&self->copies, source) &&
                       !source->control_count && !find_binding(self->constants, output.value);
  if (is_free_input) {
    FLOE_TRY(floe_nodes_copy((floe_nodes){&source, 1}, self->graph, &self->copies));
  }
  FLOE_TRY(name_for_key(self->module, is_target ? endpoint->tensor : endpoint->key, &name));
  FLOE_TRY(floe_build(self->graph, name, &(floe_node_spec){"NoOp"}, &output.node));
  output.node->is_pinned = true;
  return FLOE_PUSH(self->arena, &self->signatures[signature].outputs, output);
}

// Where keys clash, the default signature's nodes get the plain names, so it goes first.
static floe_status bind_side(extractor *self, bool is_input) {
  floe_serving *serving = &self->module->serving;
  size_t first = 0;
  for (size_t i = 0; i < serving->signatures.count; i++) {
    first = floe_text_equal(serving->signatures.items[i].key, FLOE_DEFAULT_SIGNATURE) ? i : first;
  }
  for (size_t turn = 0; turn < serving->signatures.count; turn++) {
    size_t i = (first + turn) % serving->signatures.count;
    floe_signature *signature = &serving->signatures.items[i];
    floe_dense_endpoints dense = {0};
    if (is_input) {
      FLOE_TRY(drop_set_inputs(self, &signature->inputs));
    }
    FLOE_TRY(floe_endpoints_flatten(self->module, is_input ? signature->inputs : signature->outputs,
                                    self->arena, &dense));
    for (size_t k = 0; k < dense.count; k++) {
      FLOE_TRY_IN((is_input ? bind_input : bind_output)(self, i, dense.items[k]), "%s '%s'",
                  is_input ? "input" : "output", dense.items[k]->key);
    }
  }
  return FLOE_OK;
}

static floe_bytes cut_key(floe_value *const *value) {
  return (floe_bytes){(const char *)value, sizeof *value};
}

static const binding *cut_at(const extractor *self, floe_value *value) {
  return self->cuts.used ? floe_map_find(&self->cuts, cut_key(&value)) : NULL;
}

// Nothing waits for a node whose result is fed: it may well be one that cannot run.
static bool leaves_cut(const floe_use *edge, const void *argument) {
  floe_node *source = edge->value->node;
  if (cut_at(argument, edge->value)) {
    return true;
  }
  for (int i = 0; edge->value->index == FLOE_CONTROL && i < source->output_count; i++) {
    if (cut_at(argument, &source->outputs[i])) {
      return i == 0 || floe_node_reads_pipeline(source);
    }
  }
  return false;
}

static bool needs_no_copy(const floe_use *edge, const void *argument) {
  const extractor *self = argument;
  return FLOE_AT(&self->copies, edge->value->node) || leaves_cut(edge, argument);
}

static floe_value *copy_of(const extractor *self, floe_value *value) {
  const binding *cut = cut_at(self, value);
  return cut ? cut->node->outputs : &FLOE_AT(&self->copies, value->node)->outputs[value->index];
}

static floe_status add_cuts(extractor *self, bindings list) {
  for (size_t i = 0; i < list.count; i++) {
    binding *cut = &list.items[i];
    if (is_cut(self, cut)) {
      FLOE_TRY(floe_map_put(self->arena, &self->cuts, cut_key(&cut->value), cut));
    }
  }
  return FLOE_OK;
}

static floe_status forget_users(extractor *self, const floe_value *value, floe_nodes *forgotten) {
  FLOE_EACH_USE (use, value) {
    if (FLOE_AT(&self->copies, use->user)) {
      FLOE_TRY(FLOE_PUSH(self->arena, forgotten, use->user));
    }
    FLOE_AT(&self->copies, use->user) = NULL;
  }
  return FLOE_OK;
}

static floe_status forget_downstream(extractor *self, bindings inputs) {
  floe_nodes forgotten = {0};
  for (size_t i = 0; i < inputs.count; i++) {
    if (is_cut(self, &inputs.items[i])) {
      FLOE_TRY(forget_users(self, inputs.items[i].value, &forgotten));
    }
  }
  while (forgotten.count) {
    const floe_node *node = forgotten.items[--forgotten.count];
    for (int i = FLOE_CONTROL; i < node->output_count; i++) {
      FLOE_TRY(forget_users(self, i < 0 ? &node->control : &node->outputs[i], &forgotten));
    }
  }
  return FLOE_OK;
}

static floe_status connect_output(const extractor *self, binding *output) {
  const binding *cut = cut_at(self, output->value);
  floe_node *copy = cut ? cut->node : FLOE_AT(&self->copies, output->value->node);
  if (output->value->index == FLOE_CONTROL) {
    // A node whose result is fed has no copy, and need not run.
    return copy ? floe_node_add_control(output->node, copy) : FLOE_OK;
  }
  floe_value *value = &copy->outputs[cut ? 0 : output->value->index];
  value->dtype = value->dtype ? value->dtype : output->endpoint->dtype;
  if (value->dtype) {
    output->value = NULL;
    return floe_node_become_identity(output->node, value);
  }
  // An Identity must state its type, so an unknown op is the output itself.
  const char *name = output->node->name;
  floe_node_erase(output->node);
  output->node = copy;
  output->value = value;
  if (!copy->is_pinned && !value->index) {
    FLOE_TRY(floe_node_rename(copy, name));
  }
  copy->is_pinned = true;
  return FLOE_OK;
}

// A default is kept if the signature's inputs are all the data that it needs. One that reads an
// iterator, say, was meant for training.
static floe_status find_default(extractor *self, bindings inputs, binding *input) {
  floe_node *source = input->value->node;
  if (!floe_node_has_default(source) || floe_node_has_default(input->node)) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(scratch);
  floe_nodes cone = {0};
  if (!floe_constant_default(source)) {
    FLOE_TRY(
        floe_graph_cone(self->source, (floe_nodes){&source, 1}, leaves_cut, self, &scratch, &cone));
  }
  for (size_t i = 0; i < cone.count; i++) {
    const floe_node *node = cone.items[i];
    bool is_unfed = floe_node_is_placeholder(node) && !find_binding(inputs, node->outputs);
    if (is_unfed || floe_node_reads_pipeline(node)) {
      return FLOE_OK;
    }
  }
  input->default_value = floe_node_input(source, 0);
  return FLOE_OK;
}

static floe_status add_root(extractor *self, floe_value *value, floe_nodes *roots) {
  if (!value || needs_no_copy(&(floe_use){value}, self)) {
    return FLOE_OK;
  }
  return FLOE_PUSH(self->arena, roots, value->node);
}

// A finished node is cut at its control token, and nothing takes its place.
static floe_status cut_finished_nodes(extractor *self) {
  for (const char *const *name = self->selection->finished; name && *name; name++) {
    floe_node *node;
    binding *cut;
    FLOE_TRY(floe_graph_node(self->source, *name, &node));
    FLOE_TRY(FLOE_NEW(self->arena, cut, 1));
    cut->value = &node->control;
    FLOE_TRY(floe_map_put(self->arena, &self->cuts, cut_key(&cut->value), cut));
  }
  return FLOE_OK;
}

static floe_status copy_signature(extractor *self, signature_bindings *signature) {
  floe_nodes roots = {0};
  floe_nodes cone;
  self->cuts = (floe_map){0};
  FLOE_TRY(cut_finished_nodes(self));
  FLOE_TRY(add_cuts(self, self->constants));
  FLOE_TRY(add_cuts(self, signature->inputs));
  for (size_t i = 0; i < signature->outputs.count; i++) {
    FLOE_TRY(add_root(self, signature->outputs.items[i].value, &roots));
  }
  for (size_t i = 0; i < signature->inputs.count; i++) {
    FLOE_TRY(find_default(self, signature->inputs, &signature->inputs.items[i]));
    FLOE_TRY(add_root(self, signature->inputs.items[i].default_value, &roots));
  }
  FLOE_TRY(floe_graph_cone(self->source, roots, needs_no_copy, self, self->arena, &cone));
  FLOE_TRY(floe_nodes_copy(cone, self->graph, &self->copies));
  for (size_t i = 0; self->cuts.used && i < cone.count; i++) {
    for (int k = 0; k < cone.items[i]->input_count; k++) {
      const binding *cut = cut_at(self, floe_node_input(cone.items[i], k));
      if (cut) {
        floe_use_set(&FLOE_AT(&self->copies, cone.items[i])->inputs[k], cut->node->outputs);
      }
    }
  }
  for (size_t i = 0; i < signature->inputs.count; i++) {
    const binding *input = &signature->inputs.items[i];
    if (input->default_value) {
      FLOE_TRY(floe_input_set_default(input->node, copy_of(self, input->default_value)));
    }
  }
  for (size_t i = 0; i < signature->outputs.count; i++) {
    FLOE_TRY(connect_output(self, &signature->outputs.items[i]));
  }
  return FLOE_OK;
}

// The shape must agree with one that `source` declares. It replaces one that was only inferred,
// since what that was inferred from is cut off.
static floe_status narrow_input(floe_node *input, const floe_value *source,
                                const floe_shape *wanted) {
  floe_shape shape =
      floe_node_brings_data(source->node) ? floe_placeholder_shape(input) : *FLOE_ANY_SHAPE;
  FLOE_TRY(floe_shape_merge(&shape, wanted));
  return floe_input_set_shape(input, &shape);
}

static floe_status fix_shape(extractor *self, floe_value *value, const char *text) {
  floe_shape shape;
  FLOE_TRY(floe_literal_shape(text, &shape));
  bool is_bound = false;
  for (size_t i = 0; i < self->module->serving.signatures.count; i++) {
    const binding *bound = find_binding(self->signatures[i].inputs, value);
    if (bound) {
      is_bound = true;
      bound->endpoint->shape.kind = FLOE_ATTR_NONE;
      FLOE_TRY(narrow_input(bound->node, value, &shape));
    }
  }
  if (is_bound) {
    return FLOE_OK;
  }
  floe_node *input =
      floe_node_is_placeholder(value->node) ? FLOE_AT(&self->copies, value->node) : NULL;
  FLOE_REQUIRE(input && floe_node_is_placeholder(input), "that is no input");
  return narrow_input(input, value, &shape);
}

static floe_status point_endpoints(floe_module *module, bindings list, bool is_input) {
  for (size_t i = 0; i < list.count; i++) {
    const binding *bound = &list.items[i];
    int index = is_input || !bound->value ? 0 : bound->value->index;
    bound->endpoint->tensor = bound->node->name;
    if (!floe_node_has_default(bound->node)) {
      bound->endpoint->default_value = (floe_bytes){0};
    }
    if (index != FLOE_CONTROL) {
      FLOE_TRY(floe_arena_printf(&module->arena, &bound->endpoint->tensor, "%s:%d",
                                 bound->node->name, index));
      bound->endpoint->dtype = bound->node->outputs[index].dtype;
    }
  }
  return FLOE_OK;
}

static floe_status extract(extractor *self, floe_compilation *compilation) {
  size_t count = self->module->serving.signatures.count;
  FLOE_TRY(FLOE_NEW(self->arena, self->signatures, count));
  FLOE_TRY(set_values(self));
  FLOE_TRY(bind_side(self, true));
  FLOE_TRY(bind_side(self, false));
  for (size_t i = 0; i < count; i++) {
    if (i) {
      FLOE_TRY(forget_downstream(self, self->signatures[i - 1].inputs));
    }
    if (i) {
      FLOE_TRY(forget_downstream(self, self->signatures[i].inputs));
    }
    FLOE_TRY(copy_signature(self, &self->signatures[i]));
    if (self->source == compilation->state.graph) {
      FLOE_TRY(floe_state_bind_assets(compilation, &self->copies));
    }
  }
  for (const char *const *typed = self->selection->shapes; typed && *typed; typed++) {
    FLOE_TRY_IN(apply_setting(self, *typed, fix_shape), "the shape '%s'", *typed);
  }
  for (size_t i = 0; i < count; i++) {
    FLOE_TRY(point_endpoints(self->module, self->signatures[i].inputs, true));
    FLOE_TRY(point_endpoints(self->module, self->signatures[i].outputs, false));
  }
  return FLOE_OK;
}

// An input that was named, and declares no shape, gets the one that TensorFlow would hold it to.
static floe_status shape_cuts(floe_compilation *compilation, floe_arena *arena) {
  floe_module *module = compilation->module;
  floe_dense_endpoints cuts = {0};
  floe_values values = {0};
  for (size_t i = 0; i < module->serving.signatures.count; i++) {
    floe_endpoints inputs = module->serving.signatures.items[i].inputs;
    for (size_t k = 0; k < inputs.count; k++) {
      floe_endpoint *input = &inputs.items[k];
      floe_value *value = NULL;
      if (input->form == FLOE_FORM_DENSE && !input->dtype) {
        FLOE_TRY(floe_status_forgive(floe_graph_value(module->main, input->tensor, &value)));
      }
      if (value && !floe_node_brings_data(value->node)) {
        FLOE_TRY(FLOE_PUSH(arena, &cuts, input));
        FLOE_TRY(FLOE_PUSH(arena, &values, value));
      }
    }
  }
  if (!cuts.count) {
    return FLOE_OK;
  }
  floe_shape *shapes;
  FLOE_TRY(FLOE_NEW(arena, shapes, cuts.count));
  FLOE_TRY(floe_find_declared_shapes(compilation, values, shapes));
  for (size_t i = 0; i < cuts.count; i++) {
    FLOE_TRY(floe_attr_shape(&module->arena, &shapes[i], &cuts.items[i]->shape));
  }
  return FLOE_OK;
}

floe_status floe_extract_signatures(floe_compilation *compilation, const floe_selection *selection,
                                    const floe_interface *interface) {
  FLOE_SCOPED_ARENA(arena);
  floe_module *module = compilation->module;
  extractor self = {module, module->main, .arena = &arena, .selection = selection,
                    .keyed = &interface->keyed};
  FLOE_TRY(floe_graph_create(module, &self.graph));
  FLOE_TRY(shape_cuts(compilation, &arena));
  FLOE_TRY(FLOE_NODE_TABLE(&arena, &self.copies, self.source));
  FLOE_TRY(extract(&self, compilation));
  module->main = compilation->graph = self.graph;
  floe_serving serving = {true, module->serving.tags};
  serving.signatures = module->serving.signatures;
  module->serving = serving;
  module->unknown_graph_fields = (floe_bytes){0};
  return FLOE_OK;
}
