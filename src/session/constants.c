#include "session/constants.h"

#include "tensor/deferred.h"

// A smaller constant is not worth the search.
#define LEAST_BYTES 4096
// How many bytes from its middle a constant is found by. Edges are often zeros.
#define SAMPLE 256

// The node's tensor, if it is a large constant that was computed; else NULL.
static floe_tensor *computed_constant(const floe_node *node) {
  floe_tensor *tensor = node->output_count ? floe_value_constant(node->outputs) : NULL;
  bool is_candidate = tensor && !floe_tensor_deferred_source(tensor) &&
                      tensor->dtype != FLOE_STRING && floe_tensor_size(tensor) >= LEAST_BYTES;
  return is_candidate ? tensor : NULL;
}

static floe_bytes sample_of(const floe_tensor *tensor) {
  return (floe_bytes){(const char *)tensor->data + floe_tensor_size(tensor) / 2, SAMPLE};
}

floe_status floe_share_constants(floe_compilation *compilation, const floe_module *other) {
  FLOE_SCOPED_ARENA(scratch);
  floe_map by_sample = {0};
  for (const floe_graph *graph = other->graphs; graph; graph = graph->older) {
    FLOE_EACH_NODE (node, graph) {
      floe_tensor *theirs = computed_constant(node);
      if (theirs) {
        FLOE_TRY(floe_map_put(&scratch, &by_sample, sample_of(theirs), theirs));
      }
    }
  }
  for (floe_graph *graph = compilation->module->graphs; graph; graph = graph->older) {
    FLOE_EACH_NODE (node, graph) {
      floe_tensor *ours = computed_constant(node);
      floe_tensor *theirs = ours ? floe_map_find(&by_sample, sample_of(ours)) : NULL;
      if (theirs && theirs != ours && floe_tensor_equal(ours, theirs)) {
        FLOE_TRY(floe_node_become_constant(node, theirs));
      }
    }
  }
  return FLOE_OK;
}
