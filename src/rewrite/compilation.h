// A compilation is a module on its way through the passes: the graph that they work on, what the
// result is for, and what they need to evaluate ops and to load state.

#pragma once

#include "analysis/callers.h"
#include "ir/build.h"
#include "kernels/gemm/format.h"
#include "ops/context.h"

// What a compilation is for, which sets how far passes may go.
typedef enum floe_target {
  FLOE_TARGET_MODULE,      // floe opt: every function of the library counts, called or not.
  FLOE_TARGET_GRAPH,       // A frozen GraphDef, which has no initializer and no state.
  FLOE_TARGET_SAVED_MODEL, // A frozen SavedModel.
  FLOE_TARGET_RUNTIME,     // floe's own plan, where size matters less than speed.
} floe_target;

static inline bool floe_target_is_frozen(floe_target target) {
  return target == FLOE_TARGET_GRAPH || target == FLOE_TARGET_SAVED_MODEL;
}

typedef struct floe_compilation floe_compilation;

// Puts the state that the compilation's graph names, and that `resources` lacks, into them. It runs
// the restore op, and then the initializers if `initializes`.
typedef floe_status floe_state_loader(floe_compilation *compilation, floe_resources *resources,
                                      bool initializes);

// How to load a model's state: the source graph, and what its MetaGraphDef says.
typedef struct floe_state_source {
  floe_graph *graph;
  floe_serving serving;
  const char *checkpoint; // A prefix, or NULL.
  floe_state_loader
      *load;     // Loading takes passes, so they reach it through this. NULL for no state.
  uint64_t seed; // Unless it is 0, the initializers' unseeded random ops draw from it.
} floe_state_source;

typedef struct floe_pass floe_pass;

struct floe_compilation {
  floe_module *module;
  floe_graph *graph; // Its pinned nodes are what must be kept.
  floe_target target;
  bool keeps_sinks; // No outputs were named, so every node that nothing uses counts as one.
  bool is_exact;    // No scale or shift is folded into weights, and no filter is transformed.
  floe_precision precision;           // How far down layers may go.
  const struct floe_samples *samples; // To calibrate with, or NULL.
  floe_dtype weights_type;  // What large weights are stored as, or FLOE_NO_TYPE for as they are.
  bool keeps_narrow_floats; // A mixed-precision model rounds after each op, as in TensorFlow.
  bool shares_state;        // Other plans use the same variables and tables, so every write counts.
  bool caller_sets_state;   // It runs the ops that set variables and read files, whenever it likes.
  bool keeps_variables;     // None becomes a constant.
  const char *const *kept_variables; // Nor do those of these names, which end with NULL.
  // For evaluating. Its environment's resources hold the model's state once that is loaded.
  floe_context *context;
  floe_state_source state;
  bool has_state;
  floe_variables folded_variables; // Those that became constants, in the module's arena.
  floe_arena scratch;              // Rewound after each pass.
  bool has_shapes;                 // In the scratch arena.
  uint64_t checkpoint_size;        // Of its files.
  unsigned properties;             // Bits of floe_property: what passes have established so far.
  uint64_t pruned_at;              // The module's `edits` after the last `prune`.
  floe_graphs graphs;              // A cache for floe_compilation_graphs, in the module's arena.
  uint64_t graphs_version;         // The module's `ownership_edits` when that was filled.
  uint64_t model_size;             // Of its file.
  size_t fold_growth;              // What folds have spent so far.
  double fold_work;
  // If this is given, fold-scales does not read large weights to see whether they can take a scale.
  // One that cannot makes reading them fail and sets this, and the caller starts anew without it.
  atomic_bool *has_unfit_weights;
  // Called after each pass. May be NULL.
  floe_status (*observe)(const floe_compilation *compilation, const floe_pass *pass,
                         void *argument);
  void *observer;
};

// A limit on a total, raised in proportion to the size of the model's files.
static inline size_t floe_allowance(const floe_compilation *compilation, int64_t limit) {
  return (size_t)limit +
         FLOE_ALLOWANCE_PER_BYTE * (compilation->model_size + compilation->checkpoint_size);
}

// The graphs that a pass works on, callers first, in the scratch arena: the compilation's own, the
// bodies that nodes own and, for FLOE_TARGET_MODULE, all functions that are not generic.
FLOE_MUST_USE floe_status floe_compilation_graphs(floe_compilation *compilation,
                                                  floe_graphs *graphs);

// Those, and the bodies of all other functions that they refer to, however indirectly.
FLOE_MUST_USE floe_status floe_compilation_graphs_and_callees(floe_compilation *compilation,
                                                              floe_graphs *graphs);

// Calls `visit` on each of those graphs, or on each of their nodes in an order that runs. Nodes
// that were erased before their turn are skipped, and so are new ones.
typedef floe_status floe_graph_visitor(floe_compilation *compilation, floe_graph *graph);
typedef floe_status floe_node_visitor(floe_compilation *compilation, floe_node *node);
FLOE_MUST_USE floe_status floe_each_graph(floe_compilation *compilation, floe_graph_visitor *visit);
FLOE_MUST_USE floe_status floe_each_node(floe_compilation *compilation, floe_node_visitor *visit);
