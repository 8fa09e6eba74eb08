#include "convert/graph_def/export.h"

#include "convert/graph_def/attr_export.h"
#include "convert/graph_def/function_export.h"
#include "convert/graph_def/node_export.h"

static floe_status export_library(const floe_module *module, floe_rope *rope) {
  if (!module->functions.count && !module->gradients.count &&
      !module->unknown_library_fields.size) {
    return FLOE_OK;
  }
  floe_wire_mark whole = floe_wire_begin(rope, FLOE_PB_GRAPH_DEF_LIBRARY);
  for (size_t i = 0; i < module->functions.count; i++) {
    FLOE_TRY(floe_export_function(rope, FLOE_PB_FUNCTION_DEF_LIBRARY_FUNCTION,
                                  module->functions.items[i]));
  }
  for (size_t i = 0; i < module->gradients.count; i++) {
    const floe_gradient *gradient = &module->gradients.items[i];
    floe_wire_mark pair = floe_wire_begin(rope, FLOE_PB_FUNCTION_DEF_LIBRARY_GRADIENT);
    floe_export_text(rope, FLOE_PB_GRADIENT_DEF_FUNCTION_NAME, gradient->function);
    floe_export_text(rope, FLOE_PB_GRADIENT_DEF_GRADIENT_FUNC, gradient->gradient);
    floe_wire_end(rope, pair);
  }
  floe_wire_put_raw(rope, module->unknown_library_fields);
  floe_wire_end(rope, whole);
  return FLOE_OK;
}

// Always there, so that not even an empty graph makes an empty file.
static void export_versions(const floe_module *module, floe_rope *rope) {
  floe_wire_mark whole = floe_wire_begin(rope, FLOE_PB_GRAPH_DEF_VERSIONS);
  floe_export_number(rope, FLOE_PB_VERSION_DEF_PRODUCER, module->producer);
  floe_export_number(rope, FLOE_PB_VERSION_DEF_MIN_CONSUMER, module->min_consumer);
  for (size_t i = 0; i < module->bad_consumers.count; i++) {
    floe_wire_put_varint(rope, FLOE_PB_VERSION_DEF_BAD_CONSUMERS, module->bad_consumers.items[i]);
  }
  floe_wire_end(rope, whole);
}

floe_status floe_export_finish(const floe_rope *rope) {
  FLOE_TRY(floe_rope_status(rope));
  if (floe_rope_size(rope) > FLOE_MAX_MESSAGE_BYTES) {
    return floe_fail(FLOE_LIMIT,
                     "the graph takes %zu bytes, past protobuf's limit of 2 GiB; freeze it to a "
                     "SavedModel, which keeps large weights beside the graph",
                     floe_rope_size(rope));
  }
  return FLOE_OK;
}

floe_status floe_export_graph_def(const floe_module *module, const floe_export_options *options,
                                  floe_rope *rope) {
  FLOE_TRY(floe_export_nodes(rope, FLOE_PB_GRAPH_DEF_NODE, module->main, options->topological));
  FLOE_TRY(export_library(module, rope));
  export_versions(module, rope);
  floe_wire_put_raw(rope, module->unknown_graph_fields);
  return floe_export_finish(rope);
}
