#include "compile/package.h"

#include "analysis/effects.h"
#include "base/listing.h"

floe_status floe_refuse_state(floe_compilation *compilation) {
  floe_graphs graphs;
  floe_effects effects;
  FLOE_SCOPED_LISTING(names);
  FLOE_TRY(floe_compilation_graphs_and_callees(compilation, &graphs));
  FLOE_TRY(floe_effects_find(graphs, &compilation->scratch, &effects));
  for (size_t i = 0; i < effects.classes.count; i++) {
    const floe_state_class *class = effects.classes.items[i];
    const floe_node *origin = class->origins.count ? class->origins.items[0] : NULL;
    bool is_variable = origin && floe_node_is_variable(origin);
    bool changes =
        origin && floe_node_is_table(origin) && !floe_table_is_fixed(origin) && class->writer;
    if (!is_variable && !changes) {
      continue;
    }
    const char *kind = is_variable ? "variable" : "table";
    if (class->writer) {
      floe_listing_add(&names, "%s '%s' (written by %s '%s')", kind, floe_resource_name(origin),
                       floe_node_op(class->writer), class->writer->name);
    } else {
      floe_listing_add(&names, "%s '%s'", kind, floe_resource_name(origin));
    }
  }
  if (!names.count) {
    return FLOE_OK;
  }
  return floe_advise(
      floe_fail(FLOE_UNSUPPORTED,
                "a GraphDef cannot hold state that may change from call to call: %s",
                floe_listing_finish(&names)),
      "name a folder as the output, for a SavedModel; or switch training off with {values}");
}

static bool is_used(const floe_function *function, const void *used_names) {
  return floe_map_find(used_names, floe_bytes_of(function->def.name)) != NULL;
}

floe_status floe_drop_unused_functions(floe_compilation *compilation) {
  floe_graphs graphs;
  floe_map used = {0};
  FLOE_TRY(floe_compilation_graphs_and_callees(compilation, &graphs));
  for (size_t i = 0; i < graphs.count; i++) {
    floe_function *function = graphs.items[i]->function;
    if (function) {
      FLOE_TRY(
          floe_map_put(&compilation->scratch, &used, floe_bytes_of(function->def.name), function));
    }
  }
  floe_module_filter_functions(compilation->module, is_used, &used);
  compilation->module->unknown_library_fields = (floe_bytes){0};
  return FLOE_OK;
}
