// The layers of a block (see kernels/conv/inverted_residual.h).

#pragma once

#include "kernels/conv/inverted_residual.h"
#include "ops/fused/layer.h"

// A floe_object, which releases its layers.
typedef struct floe_block_layers {
  floe_object object;
  floe_layer *stages[FLOE_STAGE_COUNT]; // The first may be NULL.
  // Both NULL, or what turns the mean of each channel into its gate, which is then multiplied by
  // `gate_factor`.
  floe_layer *gates[2];
  float gate_factor;
  floe_packing_turn turn;
  _Atomic(floe_packed_inverted_residual *) packed;
} floe_block_layers;

// All zero. NULL if memory is short.
floe_block_layers *floe_block_layers_new(void);

// As floe_layer_describe.
FLOE_MUST_USE floe_status floe_block_layers_describe(const floe_block_layers *layers,
                                                     floe_shape *shape,
                                                     floe_inverted_residual *block);

// As floe_inverted_residual_run, whose weights and gates this fills in.
FLOE_MUST_USE floe_status floe_block_layers_run(floe_block_layers *layers,
                                                const floe_machine *machine,
                                                floe_inverted_residual *block);
