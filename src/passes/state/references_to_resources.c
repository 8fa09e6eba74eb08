// Turns reference variables that nothing writes into resource variables.
//
//   v = VariableV2; x = Identity(v)   =>   v = VarHandleOp; x = ReadVariableOp(v)
//
// readonly-references-to-resources is TensorFlow's pass: it takes every VariableV2 or fails, and
// then changes nothing. references-to-resources takes those that it can, whatever reads them, and
// through RefSwitch and RefEnter too.
//
// Keeps: container, device, type and shape; each reader's name and control edges. Two variables
// never come to share a handle.

#include "passes/pass.h"
#include "rewrite/handle_edit.h"
#include "rewrite/state.h"

typedef struct {
  floe_node *node;
  const char *wish; // For its shared_name.
} candidate;

typedef struct {
  floe_compilation *compilation;
  floe_graphs graphs;
  floe_effects effects;
  FLOE_VECTOR(candidate) candidates;
  floe_map holders; // From container and name to the name that the variable with them had.
} converter;

// The holder of names that resource variables have already.
static const char resource_variable[] = "";

static floe_status find_holder(converter *self, const floe_node *variable, const char *name,
                               void ***slot) {
  const char *key = name;
  floe_arena *arena = &self->compilation->scratch;
  const char *container = floe_node_text(variable, "container", "");
  if (*container) {
    FLOE_TRY(floe_arena_printf(arena, &key, "%s\n%s", name, container));
  }
  return floe_map_slot(arena, &self->holders, floe_bytes_of(key), slot);
}

static floe_status reserve_names(converter *self, const char *op) {
  for (size_t i = 0; i < self->graphs.count; i++) {
    FLOE_EACH_NODE (node, self->graphs.items[i]) {
      if (floe_node_is(node, op)) {
        void **slot;
        const char *name = floe_resource_name(node);
        FLOE_TRY(find_holder(self, node, name, &slot));
        *slot =
            *slot ? *slot : (void *)(floe_node_is(node, "VarHandleOp") ? resource_variable : name);
      }
    }
  }
  return FLOE_OK;
}

// The wish, else the variable's own name, else that with a number after it.
static floe_status claim_name(converter *self, candidate variable, const char **name) {
  const char *own = floe_resource_name(variable.node);
  const floe_node *namesake = floe_graph_find(variable.node->graph, floe_bytes_of(variable.wish));
  bool is_anothers = namesake && namesake != variable.node && floe_node_is_variable(namesake);
  *name = is_anothers ? own : variable.wish;
  for (int attempt = 0;; attempt++) {
    void **slot;
    FLOE_TRY(find_holder(self, variable.node, *name, &slot));
    if (!*slot || (*slot != resource_variable && floe_text_equal(*slot, own))) {
      *slot = (void *)own;
      return FLOE_OK;
    }
    *name = own;
    if (attempt) {
      FLOE_TRY(floe_arena_printf(&self->compilation->module->arena, name, "%s_%d", own, attempt));
    }
  }
}

static floe_status read_handle(floe_use *use, floe_dtype old_type) {
  floe_node *user = use->user;
  floe_value *handle = use->value;
  if (floe_node_is(user, "IsVariableInitialized")) {
    return floe_node_become(user, &(floe_node_spec){"VarIsInitializedOp", FLOE_INPUTS(handle)});
  }
  floe_attr_value dtype = floe_attr_type(floe_dtype_base(old_type));
  floe_node_spec spec = {"ReadVariableOp", FLOE_INPUTS(handle), FLOE_ATTRS({"dtype", dtype})};
  if (floe_node_is(user, "Identity")) {
    return floe_node_become(user, &spec);
  }
  floe_node *read;
  FLOE_TRY(floe_build_beside(handle->node, "read", &spec, &read));
  floe_use_set(use, read->outputs);
  return FLOE_OK;
}

// State that is loaded already follows the variable to its new name.
static floe_status become_handle(converter *self, candidate variable) {
  floe_node *node = variable.node;
  floe_resources *resources = self->compilation->context->environment->resources;
  FLOE_SCOPED_TENSOR(handle);
  if (self->compilation->has_state) {
    FLOE_TRY(floe_resources_obtain(resources, node, floe_variable_make, &handle));
  }
  const char *name;
  floe_attr_value shape;
  floe_shape declared = floe_variable_shape(node);
  FLOE_TRY(claim_name(self, variable, &name));
  FLOE_TRY(floe_attr_shape(&node->graph->module->arena, &declared, &shape));
  floe_attrs attrs =
      FLOE_ATTRS({"container", floe_attr_string(floe_node_text(node, "container", ""))},
                 {"dtype", *floe_node_attr(node, "dtype")}, {"shape", shape},
                 {"shared_name", floe_attr_string(name)});
  FLOE_TRY(floe_node_become(node, &(floe_node_spec){"VarHandleOp", .attrs = attrs}));
  return handle ? floe_resources_put(resources, node, handle) : FLOE_OK;
}

static floe_status convert(converter *self) {
  // A signature's copy of a variable gets its state from the source, where it is still a reference.
  bool is_copy = self->compilation->target != FLOE_TARGET_MODULE;
  if (is_copy) {
    FLOE_TRY(floe_state_load(self->compilation));
  }
  FLOE_TRY(reserve_names(self, "VarHandleOp"));
  FLOE_TRY(reserve_names(self, "VariableV2"));
  FLOE_TRY(reserve_names(self, "Variable"));
  for (size_t i = 0; i < self->candidates.count; i++) {
    floe_state_class *class =
        floe_effects_class(&self->effects, self->candidates.items[i].node->outputs);
    // A class with several variables is retyped for the first.
    if (floe_dtype_is_reference(class->values.items[0]->dtype)) {
      FLOE_TRY(floe_class_retype(class, FLOE_RESOURCE, read_handle));
    }
    FLOE_TRY(become_handle(self, self->candidates.items[i]));
  }
  return FLOE_OK;
}

static floe_status start(converter *self) {
  FLOE_TRY(floe_compilation_graphs(self->compilation, &self->graphs));
  return floe_effects_find(self->graphs, &self->compilation->scratch, &self->effects);
}

floe_status floe_references_to_resources(floe_compilation *compilation) {
  converter self = {compilation};
  FLOE_TRY(start(&self));
  for (size_t i = 0; i < self.effects.classes.count; i++) {
    const floe_state_class *class = self.effects.classes.items[i];
    bool converts = floe_class_is_private(class) && !class->writer;
    for (size_t k = 0; k < class->origins.count; k++) {
      const floe_node *origin = class->origins.items[k];
      converts &= floe_node_is_variable(origin) && origin->outputs[0].dtype != FLOE_RESOURCE;
    }
    for (size_t k = 0; converts && k < class->origins.count; k++) {
      floe_node *origin = class->origins.items[k];
      FLOE_TRY(FLOE_PUSH(&compilation->scratch, &self.candidates,
                         (candidate){origin, floe_resource_name(origin)}));
    }
  }
  return self.candidates.count ? convert(&self) : FLOE_OK;
}

static floe_status located_name(const floe_attr_value *classes, const char **name) {
  FLOE_REQUIRE(classes, "it has neither a 'shared_name' nor a '_class' to name it, and its first "
                        "reader has no '_class' either");
  *name = NULL;
  for (size_t i = 0; classes->kind == FLOE_ATTR_LIST && i < classes->list.count; i++) {
    const floe_attr_value *item = &classes->list.items[i];
    if (item->kind == FLOE_ATTR_STRING && floe_bytes_starts_with(item->string, FLOE_LOCATION) &&
        item->string.size > strlen(FLOE_LOCATION)) {
      FLOE_REQUIRE(!*name, "'_class' names two locations, '%s' and '%s', where one is needed",
                   *name, item->string.data + strlen(FLOE_LOCATION));
      *name = item->string.data + strlen(FLOE_LOCATION);
    }
  }
  FLOE_REQUIRE(*name, "'_class' names no location (\"" FLOE_LOCATION "name\")");
  return FLOE_OK;
}

static floe_status admit(converter *self, floe_node *variable) {
  const floe_node *first_reader = NULL;
  FLOE_EACH_USE (use, variable->outputs) {
    FLOE_REQUIRE(floe_node_is(use->user, "Identity"),
                 "all its users must be Identity nodes, but '%s' is %s", use->user->name,
                 floe_node_op(use->user));
    first_reader = !first_reader || use->user->id < first_reader->id ? use->user : first_reader;
  }
  FLOE_REQUIRE(!variable->is_pinned && !variable->is_fed,
               "it is itself an input or an output, where a handle cannot stand for it");
  candidate admitted = {variable, floe_node_text(variable, "shared_name", "")};
  if (!*admitted.wish) {
    const floe_attr_value *classes = floe_node_attr(variable, "_class");
    FLOE_TRY(
        located_name(classes ? classes : floe_node_attr(first_reader, "_class"), &admitted.wish));
  }
  return FLOE_PUSH(&self->compilation->scratch, &self->candidates, admitted);
}

// One that is only waited for stays as a NoOp.
static floe_status erase_variable(floe_node *variable) {
  if (variable->control.uses) {
    return floe_node_become(variable, &(floe_node_spec){"NoOp"});
  }
  floe_node_erase(variable);
  return FLOE_OK;
}

floe_status floe_readonly_references_to_resources(floe_compilation *compilation) {
  converter self = {compilation};
  floe_nodes unused = {0};
  FLOE_TRY(floe_compilation_graphs(compilation, &self.graphs));
  for (size_t i = 0; i < self.graphs.count; i++) {
    FLOE_EACH_NODE (node, self.graphs.items[i]) {
      if (floe_node_is(node, "VariableV2") && node->outputs[0].uses) {
        FLOE_TRY_AT(node, admit(&self, node));
      } else if (floe_node_is(node, "VariableV2") && !node->is_pinned) {
        FLOE_TRY(FLOE_PUSH(&compilation->scratch, &unused, node));
      }
    }
  }
  for (size_t i = 0; i < unused.count; i++) {
    FLOE_TRY(erase_variable(unused.items[i]));
  }
  FLOE_TRY(start(&self));
  return convert(&self);
}
