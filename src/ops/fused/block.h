// The layers of a block (see kernels/block.h).

#pragma once

#include "kernels/block.h"
#include "ops/fused/layer.h"

// A floe_object, which releases its layers.
typedef struct floe_block_layers {
  floe_object object;
  floe_layer *stages[FLOE_BLOCK_STAGES]; // The first may be NULL.
  // Both NULL, or what turns the mean of each channel into its gate, which is then multiplied by
  // `gate_factor`.
  floe_layer *gates[2];
  float gate_factor;
  floe_packing_turn turn;
  _Atomic(floe_packed_block *) packed;
} floe_block_layers;

// All zero. NULL if memory is short.
floe_block_layers *floe_block_layers_new(void);

// As floe_layer_describe.
FLOE_MUST_USE floe_status floe_block_layers_describe(const floe_block_layers *layers,
                                                     floe_shape *shape, floe_block *block);

// As floe_block_run, whose weights and gates this fills in.
FLOE_MUST_USE floe_status floe_block_layers_run(floe_block_layers *layers,
                                                const floe_machine *machine, floe_block *block);
