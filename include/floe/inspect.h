// What a model or a checkpoint holds. Large weights are not read, so their size costs no time.

#ifndef FLOE_INSPECT_H
#define FLOE_INSPECT_H

#include "floe/options.h"
#include "floe/tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct floe_op_count {
  const char *op;
  size_t count;
  bool can_run;
} floe_op_count;

typedef struct floe_weight {
  floe_tensor_spec tensor; // Its key is its name.
  uint64_t count;          // Of its elements; 0 if its shape is not known.
  uint64_t bytes;          // 0 for strings.
} floe_weight;

typedef struct floe_weights {
  const floe_weight *items;
  size_t count;
  uint64_t parameters; // All their elements, but strings.
  uint64_t bytes;
} floe_weights;

// Something that stands in the way of freezing or running.
typedef struct floe_obstacle {
  // "op", "state", "training", "table", "placeholder", "selection", "checkpoint", "asset" or
  // "invalid".
  const char *kind;
  const char *subject; // The name of that op, variable, node or file.
  const char *message; // What follows from it, and what to do.
} floe_obstacle;

// Ops, weights and obstacles are those that the signatures need, or else the outputs, with calls
// inlined.
typedef struct floe_graph_summary {
  const char *tags;  // With commas between them. NULL but in a SavedModel.
  size_t node_count; // In the file, outside its functions.
  size_t function_count;
  const floe_signature_summary *signatures;
  size_t signature_count;
  // Several signatures mostly repeat each other. If one is "serving_default", this is that key, and
  // only its ops are counted and drawn; else NULL.
  const char *main_signature;
  // Where there is no signature, or the options name outputs. Outputs that they do not name are
  // guessed, and the most likely is first.
  floe_tensor_specs inputs;
  floe_tensor_specs optional_inputs; // Placeholders with a default.
  floe_tensor_specs outputs;
  const floe_op_count *ops; // The most frequent is first.
  size_t op_count;
  floe_weights weights; // Variables and constants; the largest is first.
  const floe_obstacle *obstacles;
  size_t obstacle_count;
} floe_graph_summary;

typedef struct floe_inspection {
  const char *kind;       // "SavedModel", "MetaGraphDef", "GraphDef", "MLIR" or "checkpoint".
  const char *checkpoint; // Its prefix, or NULL.
  const floe_graph_summary *graphs;
  size_t graph_count;
  floe_weights tensors; // Of a checkpoint that was given alone, by name.
  const char *json;     // All of this.
} floe_inspection;

// All zeros means the defaults, and so does NULL.
typedef struct floe_view {
  bool all_nodes; // Also those that no output needs, such as training's.
  int depth;      // Levels of name scopes that a picture opens. With 0, as many as stay readable.
  const floe_option_name *option_names; // For the obstacles, as floe_status_reword takes them.
} floe_view;

// `path` is a model or a checkpoint. Without tags in the options, all graphs of a SavedModel are
// described. The caller frees the result with floe_inspection_free.
FLOE_API FLOE_MUST_USE floe_status floe_inspect(const char *path, const floe_options *options,
                                                const floe_view *view,
                                                floe_inspection **inspection);

// Accepts NULL.
FLOE_API void floe_inspection_free(floe_inspection *inspection);

// A picture of one graph in Graphviz's DOT language, with calls inlined, constants hidden and name
// scopes collapsed. The caller frees the text with free.
FLOE_API FLOE_MUST_USE floe_status floe_draw(const char *path, const floe_options *options,
                                             const floe_view *view, char **dot);

#ifdef __cplusplus
}
#endif

#endif
