// A signature's inputs or outputs as the public API describes them.

#pragma once

#include "passes/interface.h"

// The dense tensors that the signature takes and gives, with all their text in `arena`. An output
// that is only run is none.
FLOE_MUST_USE floe_status floe_specs_describe(floe_module *module, const floe_signature *signature,
                                              floe_arena *arena, floe_tensor_specs *inputs,
                                              floe_tensor_specs *outputs);

floe_shape floe_spec_shape(const floe_tensor_spec *spec);

// Copies the dimensions into `arena`.
FLOE_MUST_USE floe_status floe_spec_set_shape(floe_arena *arena, floe_tensor_spec *spec,
                                              const floe_shape *shape);
