// Replaces resource variables that nothing writes by their values. A handle's edges then carry the
// value, through Switch, Enter, If and While as before.
//
//   h = VarHandleOp; x = ReadVariableOp(h)   =>   h = Const; x = Identity(h)
//
// Needs: calls inlined, unobserved writes pruned. Keeps: each reader's name and control edges.

#include "passes/pass.h"
#include "rewrite/handle_edit.h"
#include "rewrite/rewrite.h"
#include "rewrite/state.h"

static floe_status gather_from_value(floe_node *node) {
  floe_value *params = floe_node_input(node, 0);
  floe_value *indices = floe_node_input(node, 1);
  floe_attr attrs[4] = {{"Tparams", floe_attr_type(params->dtype)},
                        {"Tindices", *floe_node_attr(node, "Tindices")}};
  if (floe_node_is(node, "ResourceGatherNd")) {
    return floe_node_become(
        node, &(floe_node_spec){"GatherNd", FLOE_INPUTS(params, indices), {attrs, 2}});
  }
  int32_t batch_dims = (int32_t)floe_node_int(node, "batch_dims", 0);
  FLOE_SCOPED_TENSOR(tensor);
  floe_value *axis;
  FLOE_TRY(floe_tensor_from(FLOE_INT32, FLOE_SCALAR, &batch_dims, &tensor));
  FLOE_TRY(floe_build_operand(node, "axis", tensor, &axis));
  attrs[2] = (floe_attr){"Taxis", floe_attr_type(FLOE_INT32)};
  attrs[3] = (floe_attr){"batch_dims", floe_attr_int(batch_dims)};
  floe_node_spec spec = {
      "GatherV2", FLOE_INPUTS(params, indices, axis), {attrs, batch_dims ? 4 : 3}};
  return floe_node_become(node, &spec);
}

static floe_status read_value(floe_node *node) {
  return floe_node_become_identity(node, floe_node_input(node, 0));
}

static floe_status measure_value(floe_node *node) {
  floe_value *value = floe_node_input(node, 0);
  floe_attrs attrs = FLOE_ATTRS({"T", floe_attr_type(value->dtype)},
                                {"out_type", floe_attr_type(node->outputs[0].dtype)});
  return floe_node_become(node, &(floe_node_spec){"Shape", FLOE_INPUTS(value), attrs});
}

static floe_status affirm(floe_node *node) {
  FLOE_SCOPED_TENSOR(yes);
  FLOE_TRY(floe_tensor_from(FLOE_BOOL, FLOE_SCALAR, &(bool){true}, &yes));
  FLOE_TRY(floe_node_wait_for_value(node, floe_node_input(node, 0)));
  return floe_node_become_constant(node, yes);
}

static floe_status do_nothing(floe_node *node) {
  FLOE_TRY(floe_node_wait_for_value(node, floe_node_input(node, 0)));
  return floe_node_become(node, &(floe_node_spec){"NoOp"});
}

typedef struct {
  const char *op;
  floe_status (*rewrite)(floe_node *node);
} reader;

static const reader readers[] = {
    {"ReadVariableOp", read_value},          {"ResourceGather", gather_from_value},
    {"ResourceGatherNd", gather_from_value}, {"VariableShape", measure_value},
    {"VarIsInitializedOp", affirm},          {"DisableCopyOnRead", do_nothing},
};

static const reader *reader_of(const floe_node *node) {
  for (size_t i = 0; i < FLOE_COUNT(readers); i++) {
    if (floe_node_is(node, readers[i].op)) {
      return &readers[i];
    }
  }
  return NULL;
}

static floe_status rewrite_reader(floe_use *use, floe_dtype old_type) {
  (void)old_type;
  const floe_attr_value *dtype = floe_node_attr_of(use->user, "dtype", FLOE_ATTR_TYPE);
  FLOE_REQUIRE(!dtype || dtype->dtype == use->value->dtype, "it reads %s from a variable of %s",
               floe_dtype_name(dtype->dtype), floe_dtype_name(use->value->dtype));
  return reader_of(use->user)->rewrite(use->user);
}

static bool can_freeze(const floe_state_class *class) {
  bool can = floe_class_is_private(class) && !class->writer;
  for (size_t i = 0; can && i < class->origins.count; i++) {
    const floe_node *origin = class->origins.items[i];
    const floe_attr_value *dtype = floe_node_attr_of(origin, "dtype", FLOE_ATTR_TYPE);
    can = floe_node_is(origin, "VarHandleOp") && dtype && floe_dtype_size(dtype->dtype) &&
          floe_attr_equal(dtype, floe_node_attr(class->origins.items[0], "dtype"));
  }
  for (size_t i = 0; can && i < class->values.count; i++) {
    FLOE_EACH_USE (use, class->values.items[i]) {
      can &= floe_use_access(use) == FLOE_ACCESS_PASSES ||
             (reader_of(use->user) && use == use->user->inputs);
    }
  }
  return can;
}

static bool is_read(const floe_state_class *class) {
  bool has_reader = false;
  for (size_t i = 0; i < class->values.count; i++) {
    FLOE_EACH_USE (use, class->values.items[i]) {
      has_reader |= floe_use_access(use) != FLOE_ACCESS_PASSES;
    }
  }
  return has_reader;
}

// A handle that is only passed on, to mark a branch say, needs no value.
static floe_status become_nothing(floe_node *origin) {
  FLOE_SCOPED_TENSOR(empty);
  FLOE_TRY(floe_tensor_new(origin->outputs[0].dtype, FLOE_SHAPE(0), &empty));
  return floe_node_become_constant(origin, empty);
}

static bool is_kept(const floe_compilation *compilation, const floe_state_class *class) {
  for (const char *const *name = compilation->kept_variables; name && *name; name++) {
    for (size_t i = 0; i < class->origins.count; i++) {
      if (floe_text_equal(*name, floe_resource_name(class->origins.items[i]))) {
        return true;
      }
    }
  }
  return false;
}

static floe_status become_value(const floe_compilation *compilation, floe_node *origin) {
  FLOE_SCOPED_TENSOR(value);
  FLOE_TRY(floe_state_value(compilation->context->environment->resources, origin, &value));
  if (!value && !compilation->state.checkpoint) {
    return floe_advise(floe_fail(FLOE_NOT_FOUND,
                                 "variable '%s' has no value: there is no checkpoint",
                                 floe_resource_name(origin)),
                       "name one with {checkpoint}");
  }
  if (!value) {
    return floe_fail(
        FLOE_NOT_FOUND,
        "variable '%s' has no value: neither the model's restore op nor its initializer sets it",
        floe_resource_name(origin));
  }
  floe_shape declared = floe_variable_shape(origin);
  FLOE_REQUIRE(
      value->dtype == origin->outputs[0].dtype && floe_shape_compatible(&declared, &value->shape),
      "variable '%s' is %s %s, but is loaded as %s %s; is this the model's own checkpoint?",
      floe_resource_name(origin), floe_dtype_name(origin->outputs[0].dtype),
      floe_shape_show(&declared).text, floe_dtype_name(value->dtype),
      floe_shape_show(&value->shape).text);
  return floe_node_become_constant(origin, value);
}

// Sets `variable` to the one that `origin` names, or NULL if no such variable exists yet.
static floe_status find_variable(const floe_compilation *compilation, const floe_node *origin,
                                 floe_variable **variable) {
  FLOE_SCOPED_TENSOR(handle);
  FLOE_TRY(
      floe_resources_obtain(compilation->context->environment->resources, origin, NULL, &handle));
  bool is_variable = handle && handle->object->class == &floe_variable_class;
  *variable = is_variable ? (floe_variable *)handle->object : NULL;
  return FLOE_OK;
}

static floe_status has_declared_value(const floe_compilation *compilation, const floe_node *origin,
                                      bool *has_one) {
  FLOE_SCOPED_TENSOR(value);
  FLOE_TRY(floe_state_value(compilation->context->environment->resources, origin, &value));
  floe_shape declared = floe_variable_shape(origin);
  *has_one = value && floe_shape_compatible(&declared, &value->shape);
  return FLOE_OK;
}

// In a plan, a variable stays if the caller may yet set it, or if other plans keep changing it. A
// whole module may hold variables that are never given a value, and that no signature reads.
static floe_status must_stay(const floe_compilation *compilation, const floe_state_class *class,
                             bool *stays) {
  *stays = false;
  for (size_t i = 0; i < class->origins.count; i++) {
    floe_variable *variable;
    FLOE_TRY(find_variable(compilation, class->origins.items[i], &variable));
    if (compilation->target == FLOE_TARGET_RUNTIME) {
      bool is_set = true;
      if (compilation->caller_sets_state) {
        FLOE_TRY(has_declared_value(compilation, class->origins.items[i], &is_set));
      }
      *stays |= !is_set || (variable && variable->folding.is_volatile);
    } else if (compilation->target == FLOE_TARGET_MODULE) {
      *stays |= !(variable && variable->value) && compilation->state.checkpoint;
    }
  }
  return FLOE_OK;
}

static floe_status fold_variable(floe_compilation *compilation, floe_node *origin) {
  floe_variable *variable;
  FLOE_TRY(find_variable(compilation, origin, &variable));
  FLOE_TRY(become_value(compilation, origin));
  return FLOE_PUSH(&compilation->module->arena, &compilation->folded_variables, variable);
}

floe_status floe_freeze_variables(floe_compilation *compilation) {
  floe_graphs graphs;
  floe_effects effects;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  FLOE_TRY(floe_effects_find(graphs, &compilation->scratch, &effects));
  bool has_frozen = false;
  for (size_t i = 0; i < effects.classes.count; i++) {
    const floe_state_class *class = effects.classes.items[i];
    if (!can_freeze(class) || is_kept(compilation, class)) {
      continue;
    }
    bool stays;
    FLOE_TRY(floe_state_load(compilation));
    FLOE_TRY(must_stay(compilation, class, &stays));
    if (stays) {
      continue;
    }
    floe_dtype dtype = floe_node_attr(class->origins.items[0], "dtype")->dtype;
    bool needs_value = is_read(class);
    FLOE_TRY(floe_class_retype(class, dtype, rewrite_reader));
    for (size_t k = 0; k < class->origins.count; k++) {
      floe_node *origin = class->origins.items[k];
      if (needs_value) {
        FLOE_TRY(fold_variable(compilation, origin));
      } else {
        FLOE_TRY(become_nothing(origin));
      }
    }
    has_frozen = true;
  }
  return has_frozen ? floe_retype_owners(graphs) : FLOE_OK;
}
