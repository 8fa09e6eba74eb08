// Puts the loaded entries of each lookup table into the graph. In a SavedModel the initializer
// imports them. A GraphDef has none, so there the table fills itself on first use:
//
//   empty = Equal(LookupTableSizeV2(table), 0); kept, filling = Switch(table, empty)
//   import = LookupTableImportV2(filling, keys, values)
//   table' = Merge(kept, Identity(filling, ^import))
//
// Tables with handles of the old kind, string references, get resource handles on the way.

#include "ops/op.h"
#include "passes/pass.h"
#include "rewrite/handle_edit.h"
#include "rewrite/initializer.h"
#include "rewrite/state.h"
#include "runtime/evaluate.h"

typedef struct {
  floe_tensor *tensors[2]; // The keys and the values, or NULL if the table is empty.
  floe_attr types[2];
} entries;

static floe_status add_version(floe_node *node) {
  const char *op;
  FLOE_TRY(floe_arena_printf(&node->graph->module->arena, &op, "%sV2", floe_node_op(node)));
  FLOE_REQUIRE(floe_op_def_find(op), "it has no form for a table with a resource handle");
  return floe_node_set_op(node, op);
}

static floe_status upgrade_user(floe_use *use, floe_dtype old_type) {
  (void)old_type;
  return add_version(use->user);
}

static floe_status export_entries(floe_compilation *compilation, floe_node *table, entries *found) {
  FLOE_SCOPED_TENSOR(handle);
  const floe_attr_value *key = floe_node_attr_of(table, "key_dtype", FLOE_ATTR_TYPE);
  const floe_attr_value *value = floe_node_attr_of(table, "value_dtype", FLOE_ATTR_TYPE);
  FLOE_REQUIRE(key && value, "its key or value type is missing");
  *found = (entries){.types = {{"Tin", *key}, {"Tout", *value}}};
  FLOE_TRY(
      floe_resources_obtain(compilation->context->environment->resources, table, NULL, &handle));
  if (!handle) {
    return FLOE_OK;
  }
  floe_node *export;
  floe_node_spec spec = {
      "LookupTableExportV2", FLOE_INPUTS(table->outputs),
      FLOE_ATTRS({"Tkeys", *key}, {"Tvalues", *value}, {FLOE_ONLY_ENTRIES, floe_attr_bool(true)})};
  FLOE_TRY(floe_build_beside(table, "export", &spec, &export));
  export->is_pinned = true;
  floe_tensor *tensors[2];
  FLOE_TRY(floe_evaluate(export, compilation->context, &handle, tensors));
  floe_node_erase(export);
  floe_status status = floe_arena_own(&compilation->scratch, tensors[0], floe_tensor_disown);
  if (status) {
    floe_tensor_release(tensors[1]);
    return status;
  }
  FLOE_TRY(floe_arena_own(&compilation->scratch, tensors[1], floe_tensor_disown));
  floe_copy(found->tensors, tensors, tensors[0]->count ? sizeof tensors : 0);
  return FLOE_OK;
}

static floe_status build_import(floe_node *table, floe_value *handle, entries *found,
                                floe_node **import) {
  floe_node *keys;
  floe_node *values;
  FLOE_TRY(floe_build_constant_beside(table, "keys", found->tensors[0], &keys));
  FLOE_TRY(floe_build_constant_beside(table, "values", found->tensors[1], &values));
  // A dense table imports only whole arrays of buckets, and not from constants.
  bool is_dense = table->input_count > 0;
  floe_node_spec spec = {is_dense ? "LookupTableInsertV2" : "LookupTableImportV2",
                         FLOE_INPUTS(handle, keys->outputs, values->outputs),
                         {found->types, 2}};
  return floe_build_beside(table, "import", &spec, import);
}

static floe_status build_is_empty(floe_node *table, floe_node **is_empty) {
  FLOE_SCOPED_TENSOR(tensor);
  floe_node *zero;
  floe_node *size;
  FLOE_TRY(floe_tensor_from(FLOE_INT64, FLOE_SCALAR, &(int64_t){0}, &tensor));
  FLOE_TRY(floe_build_constant_beside(table, "zero", tensor, &zero));
  floe_node_spec measure = {"LookupTableSizeV2", FLOE_INPUTS(table->outputs)};
  FLOE_TRY(floe_build_beside(table, "size", &measure, &size));
  floe_node_spec compare = {"Equal", FLOE_INPUTS(size->outputs, zero->outputs),
                            FLOE_ATTRS({"T", floe_attr_type(FLOE_INT64)})};
  return floe_build_beside(table, "is_empty", &compare, is_empty);
}

static floe_status fill_on_first_use(floe_node *table, entries *found) {
  floe_attr_value resource = floe_attr_type(FLOE_RESOURCE);
  floe_node *merge;
  floe_node *is_empty;
  floe_node *branch;
  floe_node *import;
  floe_node *filled;
  floe_node_spec join = {"Merge", .attrs = FLOE_ATTRS({"N", floe_attr_int(2)}, {"T", resource})};
  FLOE_TRY(floe_build_beside(table, "ready", &join, &merge));
  floe_value_replace(table->outputs, merge->outputs);
  FLOE_TRY(build_is_empty(table, &is_empty));
  floe_node_spec split = {"Switch", FLOE_INPUTS(table->outputs, is_empty->outputs),
                          FLOE_ATTRS({"T", resource})};
  FLOE_TRY(floe_build_beside(table, "branch", &split, &branch));
  FLOE_TRY(build_import(table, &branch->outputs[1], found, &import));
  floe_node_spec pass = {"Identity", FLOE_INPUTS(&branch->outputs[1]), split.attrs};
  FLOE_TRY(floe_build_beside(table, "filled", &pass, &filled));
  FLOE_TRY(floe_node_add_control(filled, import));
  return floe_node_set_inputs(merge, (floe_value *[]){branch->outputs, filled->outputs}, 2);
}

typedef struct {
  floe_compilation *compilation;
  floe_map imported;
  floe_nodes imports;
} embedder;

static floe_status embed(embedder *self, const floe_state_class *class, floe_node *table) {
  floe_compilation *compilation = self->compilation;
  entries found;
  FLOE_TRY(export_entries(compilation, table, &found));
  if (!found.tensors[0]) {
    FLOE_REQUIRE(class->writer || !floe_table_is_fixed(table),
                 "nothing fills this table: the model has no initializer for it");
    return FLOE_OK;
  }
  if (compilation->target == FLOE_TARGET_GRAPH) {
    return fill_on_first_use(table, &found);
  }
  bool is_first;
  floe_node *import;
  FLOE_TRY(floe_resource_set_add(&compilation->scratch, &self->imported, table, &is_first));
  if (!is_first) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_build_namesake(compilation, table, &table));
  FLOE_TRY(build_import(table, table->outputs, &found, &import));
  return FLOE_PUSH(&compilation->scratch, &self->imports, import);
}

static floe_status embed_class(embedder *self, const floe_state_class *class) {
  bool holds_tables = class->origins.count > 0;
  for (size_t i = 0; i < class->origins.count; i++) {
    holds_tables &= floe_node_is_table(class->origins.items[i]);
  }
  if (!holds_tables) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_state_load(self->compilation));
  bool is_old = floe_dtype_is_reference(class->values.items[0]->dtype);
  if (is_old) {
    FLOE_TRY(floe_class_retype(class, FLOE_RESOURCE, upgrade_user));
  }
  for (size_t i = 0; i < class->origins.count; i++) {
    floe_node *table = class->origins.items[i];
    if (is_old) {
      FLOE_TRY_AT(table, add_version(table));
    }
    FLOE_TRY_AT(table, embed(self, class, table));
  }
  return FLOE_OK;
}

floe_status floe_embed_tables(floe_compilation *compilation) {
  embedder self = {compilation};
  floe_graphs graphs;
  floe_effects effects;
  FLOE_TRY(floe_compilation_graphs(compilation, &graphs));
  FLOE_TRY(floe_effects_find(graphs, &compilation->scratch, &effects));
  for (size_t i = 0; i < effects.classes.count; i++) {
    FLOE_TRY(embed_class(&self, effects.classes.items[i]));
  }
  return self.imports.count ? floe_initializer_prepend(compilation, self.imports) : FLOE_OK;
}
