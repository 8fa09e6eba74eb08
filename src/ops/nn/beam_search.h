// Beam search for CTC (connectionist temporal classification), as in speech and handwriting models.
//
// Such a model gives, for each time step, a probability for each label and for "blank", the last
// class. A path picks one class at each step. Merging its repeats and dropping its blanks gives a
// labelling. The search goes step by step, and keeps only the `width` likeliest labellings so far:
// the beams.

#pragma once

#include "base/arena.h"

// The logarithm of a labelling's probability: of all its paths, of those that end in a blank, and
// of those that end in its last label.
typedef struct floe_beam_score {
  double total;
  double blank;
  double label;
} floe_beam_score;

// A labelling: that of `parent`, and then `label`. The empty one has no parent.
typedef struct floe_beam {
  struct floe_beam *parent;
  struct floe_beam *children;
  struct floe_beam *sibling;
  int64_t label;
  floe_beam_score before;
  floe_beam_score now;
} floe_beam;

// The caller sets the first three members.
typedef struct floe_beam_search {
  floe_arena *arena;
  int64_t width;
  int64_t classes;
  FLOE_VECTOR(floe_beam *) beams; // Between steps, the likeliest first.
  FLOE_VECTOR(floe_beam *) heap;
  floe_beam **children; // Of one beam, by label.
} floe_beam_search;

FLOE_MUST_USE floe_status floe_beam_search_start(floe_beam_search *search);

// Takes in the logits of one step, and normalizes them in place.
FLOE_MUST_USE floe_status floe_beam_search_step(floe_beam_search *search, double *logits);
