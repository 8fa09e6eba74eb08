// The cases that tools/make_op_cases.py recorded: small graphs with TensorFlow's answers.

#pragma once

#include "ir/module.h"
#include "platform/mapping.h"

typedef FLOE_VECTOR(floe_tensor *) case_tensors;

typedef struct op_case {
  const char *label; // "family:line".
  floe_mapping *file;
  floe_bytes graph;   // A GraphDef, in the file.
  case_tensors feeds; // Feed n goes to the placeholder "in<n>".
  floe_names fetches;
  floe_names targets;
  floe_names initializers;
  case_tensors expected; // For each fetch of each run.
  size_t runs;
  float tolerance; // Negative where the case sets none.
  bool is_refused;
  const char *refusal; // Its cause, once read_refusals has set it.
  bool is_stateful;
  bool is_single_op; // The graph is its placeholders and one node, "op".
} op_case;

typedef FLOE_VECTOR(op_case) op_cases;

// Appends the cases of a file, which belong to `arena`.
FLOE_MUST_USE floe_status read_op_cases(floe_arena *arena, const char *path, op_cases *cases);

// Fails, and says how, unless `actual` has the type, the shape and nearly the values of `expected`.
FLOE_MUST_USE floe_status compare_with_expected(floe_tensor *actual, floe_tensor *expected,
                                                float tolerance);
