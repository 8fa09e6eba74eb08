// A signature's inputs or outputs as the public API describes them.

#pragma once

#include "compile/interface.h"

// The dense tensors that the signature takes and gives, with all their text in `arena`. An output
// that is only run is none.
FLOE_MUST_USE floe_status floe_specs_describe(floe_module *module, const floe_signature *signature,
                                              floe_arena *arena, floe_tensor_specs *inputs,
                                              floe_tensor_specs *outputs);

floe_shape floe_spec_shape(const floe_tensor_spec *spec);

// Copies the dimensions into `arena`.
FLOE_MUST_USE floe_status floe_spec_set_shape(floe_arena *arena, floe_tensor_spec *spec,
                                              const floe_shape *shape);

FLOE_MUST_USE floe_status floe_specs_copy(floe_arena *arena, floe_tensor_specs specs,
                                          floe_tensor_specs *copy);

// Their keys, which are borrowed, in a list that ends with NULL. `is_left_out` may be NULL.
FLOE_MUST_USE floe_status floe_specs_keys(floe_arena *arena, floe_tensor_specs specs,
                                          const bool *is_left_out, const char *const **keys);

// Appends "the inputs are 'x' (float32 [1,2]), ...", where `side` is "input" or "output".
void floe_specs_list(floe_tensor_specs specs, const char *side, floe_buffer *list);

// As floe_callable_find_input.
FLOE_MUST_USE floe_status floe_specs_find(floe_tensor_specs specs, const char *side,
                                          const char *key, size_t *index);
