// An inspector describes one graph of a model, for floe_inspect and floe_draw. It opens the graph
// as freezing would, cuts it down to what the outputs need, and fills in a summary on the way.
//
// The steps below change the graph, so they are taken in their order. Any but the first two may be
// skipped.

#pragma once

#include "floe/inspect.h"
#include "session/unit.h"

typedef struct floe_inspector {
  floe_unit *unit;
  floe_arena *arena; // For the summary, which outlives the unit.
  floe_graph_summary *summary;
  floe_view view;
  FLOE_VECTOR(floe_obstacle) obstacles;
} floe_inspector;

// Loads the graph into a unit that `owner` owns, and notes its size, signatures and likely ends.
FLOE_MUST_USE floe_status floe_inspector_open(floe_inspector *inspector, const char *path,
                                              const floe_options *options, floe_arena *owner);

// Keeps what the outputs need, with calls inlined and all inputs and outputs pinned.
FLOE_MUST_USE floe_status floe_inspector_select(floe_inspector *inspector,
                                                const floe_options *options);

// Counts ops and weights.
FLOE_MUST_USE floe_status floe_inspector_count(floe_inspector *inspector);

// Removes identities, and the branches that defaults and --set decide. Weights become
// placeholders that are marked as fed.
FLOE_MUST_USE floe_status floe_inspector_simplify(floe_inspector *inspector);

FLOE_MUST_USE floe_status floe_inspector_find_obstacles(floe_inspector *inspector);

// Notes batch norms and dropouts that were left in training mode.
FLOE_MUST_USE floe_status floe_inspector_find_training(floe_inspector *inspector);

// Takes variables at the shapes that they declare, after which floe_value_shape answers, and the
// summary's outputs have their shapes. The graph is of no use for computing any more.
FLOE_MUST_USE floe_status floe_inspector_infer_shapes(floe_inspector *inspector);

// Freezes and plans the model anew in memory, unless an obstacle shows that this fails, and notes
// what goes wrong. Only this step loads state, and it does not use the inspector's unit.
FLOE_MUST_USE floe_status floe_inspector_dry_run(floe_inspector *inspector, const char *path,
                                                 const floe_options *options);

// Takes over `status`. An error that is the model's fault becomes an obstacle of this kind, and any
// other is returned.
FLOE_MUST_USE floe_status floe_inspector_note(floe_inspector *inspector, const char *kind,
                                              const char *subject, floe_status status);

// Whether floe has an op for the node, or needs none.
bool floe_node_can_run(const floe_node *node);
