// What the fuzz targets share. A program that uses this is linked so that large allocations fail,
// long runs are cancelled and every CRC matches: see fuzz/CMakeLists.txt.

#pragma once

#include "floe/floe.h"
#include "support/op_case.h"

typedef FLOE_VECTOR(floe_bytes) fuzz_inputs;

typedef struct fuzz_target {
  const char *name;
  // The status only says how far the input got. A finding ends the process.
  floe_status (*run)(floe_arena *arena, floe_bytes input);
  // Appends inputs that are made of the project's fixtures.
  void (*seed)(floe_arena *arena, fuzz_inputs *inputs);
  // Changes an input with knowledge of its form; or NULL. Where it fails, bytes are changed
  // blindly.
  floe_status (*mutate)(floe_arena *arena, uint64_t seed, floe_bytes *input);
} fuzz_target;

// Each ends with {0}.
extern const fuzz_target fuzz_file_targets[];
extern const fuzz_target fuzz_op_targets[];

// Target `index` of all there are, or NULL after the last.
const fuzz_target *fuzz_target_at(size_t index);

// Runs the target on one input, and returns whether floe accepted all of it.
bool fuzz_run(const fuzz_target *target, floe_bytes input);

// Options with one thread, under which a run that does not end is cancelled.
floe_options fuzz_options(void);

// The paths that match a pattern.
floe_names fuzz_glob(floe_arena *arena, const char *pattern);

// A copy of `contents` that stands for a file, and goes with `arena`.
FLOE_MUST_USE floe_status fuzz_map(floe_arena *arena, floe_bytes contents, floe_mapping **file);

// Imports a GraphDef with all its functions. The module goes with `arena`.
FLOE_MUST_USE floe_status fuzz_import(floe_arena *arena, floe_bytes graph, floe_module **module);

// The module as a GraphDef.
FLOE_MUST_USE floe_status fuzz_export(floe_arena *arena, const floe_module *module,
                                      floe_bytes *graph);

// Loads the model, and runs it twice on made-up inputs.
FLOE_MUST_USE floe_status fuzz_run_model(floe_arena *arena, const char *path,
                                         const floe_options *options);

// Reads every byte of a loaded tensor, so that a sanitizer sees any that is not there.
void fuzz_touch(const floe_tensor *tensor);

// Makes a constant the default of a placeholder with the same name, whose shape is `shape`.
FLOE_MUST_USE floe_status fuzz_make_input(floe_node *constant, const floe_shape *shape);

// Changes a few shapes, values, types, attributes, ops or edges of a GraphDef.
FLOE_MUST_USE floe_status fuzz_mutate_graph(floe_arena *arena, uint64_t seed, floe_bytes *graph);

// Changes a few values of the JSON document that an input starts with, and keeps what follows it.
FLOE_MUST_USE floe_status fuzz_mutate_json(floe_arena *arena, uint64_t seed, floe_bytes *input);
