#include "ops/fused/block.h"

static void destroy_layers(floe_object *object) {
  floe_block_layers *self = (floe_block_layers *)object;
  for (int i = 0; i < FLOE_STAGE_COUNT; i++) {
    floe_object_release(self->stages[i]);
  }
  floe_object_release(self->gates[0]);
  floe_object_release(self->gates[1]);
  floe_packed_inverted_residual_free(self->packed);
}

static const floe_class layers_class = {"block", destroy_layers};

floe_block_layers *floe_block_layers_new(void) {
  return floe_object_new(&layers_class, sizeof(floe_block_layers));
}

floe_status floe_block_layers_describe(const floe_block_layers *layers, floe_shape *shape,
                                       floe_inverted_residual *block) {
  *block = (floe_inverted_residual){.first_stage = !layers->stages[0]};
  for (int i = block->first_stage; i < FLOE_STAGE_COUNT; i++) {
    FLOE_TRY(floe_layer_describe(layers->stages[i], shape, &block->stages[i]));
  }
  return FLOE_OK;
}

static floe_status excite(const void *argument, const floe_machine *machine, float *values) {
  const floe_block_layers *self = argument;
  floe_epilogue first = floe_layer_epilogue(self->gates[0]);
  floe_epilogue second = floe_layer_epilogue(self->gates[1]);
  float *hidden;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, hidden, self->gates[0]->channels));
  FLOE_TRY(floe_layer_multiply(self->gates[0], machine, &first, 1, values, hidden));
  FLOE_TRY(floe_layer_multiply(self->gates[1], machine, &second, 1, hidden, values));
  for (int64_t i = 0; i < self->gates[1]->channels; i++) {
    values[i] *= self->gate_factor;
  }
  return FLOE_OK;
}

static floe_status run_unpacked(floe_block_layers *self, const floe_machine *machine,
                                floe_inverted_residual *block) {
  for (int i = block->first_stage; i < FLOE_STAGE_COUNT; i++) {
    FLOE_TRY(floe_layer_weights_borrow(self->stages[i]->weights, machine->scratch,
                                       &block->stages[i].filter));
  }
  const floe_conv *last = &block->stages[FLOE_STAGE_PROJECT];
  floe_packed_inverted_residual *packed = NULL;
  floe_status status = FLOE_OK;
  if (floe_packing_is_due(&self->turn, last->batch * last->height.output * last->width.output)) {
    status = floe_inverted_residual_pack(machine, block, &packed);
  }
  block->packed = packed;
  status = status ? status : floe_inverted_residual_run(machine, block);
  for (int i = block->first_stage; !status && i < FLOE_STAGE_COUNT; i++) {
    status = floe_layer_weights_give_back(self->stages[i]->weights);
  }
  if (status) {
    floe_packed_inverted_residual_free(packed);
  } else if (packed) {
    self->packed = packed;
  }
  return status;
}

floe_status floe_block_layers_run(floe_block_layers *layers, const floe_machine *machine,
                                  floe_inverted_residual *block) {
  block->excite = layers->gates[0] ? excite : NULL;
  block->exciter = layers;
  block->packed = layers->packed;
  return block->packed ? floe_inverted_residual_run(machine, block)
                       : run_unpacked(layers, machine, block);
}
