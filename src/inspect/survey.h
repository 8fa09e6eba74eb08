// One graph of a model, cut down to what its outputs need. The steps below are taken in their
// order.

#pragma once

#include "floe/inspect.h"
#include "session/unit.h"

typedef struct floe_survey {
  floe_unit *unit;
  floe_arena *arena; // For the summary, which outlives the unit.
  floe_graph_summary *summary;
  floe_view view;
  FLOE_VECTOR(floe_obstacle) obstacles;
} floe_survey;

// Loads the graph into a unit that `owner` owns, and notes its size, signatures and likely ends.
FLOE_MUST_USE floe_status floe_survey_open(floe_survey *survey, const char *path,
                                           const floe_options *options, floe_arena *owner);

// Keeps what the outputs need, with calls inlined and all inputs and outputs pinned.
FLOE_MUST_USE floe_status floe_survey_narrow(floe_survey *survey, const floe_options *options);

// Counts ops and weights.
FLOE_MUST_USE floe_status floe_survey_count(floe_survey *survey);

// Removes identities, and the branches that defaults and --set decide. Weights become
// placeholders that are marked as fed.
FLOE_MUST_USE floe_status floe_survey_simplify(floe_survey *survey);

FLOE_MUST_USE floe_status floe_survey_find_obstacles(floe_survey *survey);

// Notes batch norms and dropouts that were left in training mode.
FLOE_MUST_USE floe_status floe_survey_find_training(floe_survey *survey);

// Takes variables at the shapes that they declare, after which floe_value_shape answers, and the
// summary's outputs have their shapes. The graph is of no use for computing any more.
FLOE_MUST_USE floe_status floe_survey_infer_shapes(floe_survey *survey);

// Freezes and plans the model anew in memory, unless an obstacle shows that this fails, and notes
// what goes wrong. Only this step loads state, and it does not use the survey's unit.
FLOE_MUST_USE floe_status floe_survey_rehearse(floe_survey *survey, const char *path,
                                               const floe_options *options);

// Takes over `status`. An error that is the model's fault becomes an obstacle of this kind, and any
// other is returned.
FLOE_MUST_USE floe_status floe_survey_note(floe_survey *survey, const char *kind,
                                           const char *subject, floe_status status);

// Whether floe has an op for the node, or needs none.
bool floe_node_can_run(const floe_node *node);
