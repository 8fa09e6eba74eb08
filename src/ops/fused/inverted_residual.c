// _FloeInvertedResidual: the block that mobile networks are made of.
//
//   wide = depthwise(expand(x))
//   gate = excite(squeeze(mean of each channel of wide)) * gate_factor
//   result = project(wide * gate), with a residual before its activation
//
// Each of the five is a layer (layer.h). The expansion and the gate may be missing. One kernel runs
// the three convolutions a few rows at a time, so the wide images are never in memory as a whole.

#include "kernels/conv/inverted_residual.h"
#include "ir/fused_ops.h"
#include "ops/fused/tail.h"

typedef struct {
  int64_t has_expand;
  int64_t has_gate;
  floe_layer stages[FLOE_STAGE_COUNT];
  floe_layer squeeze;
  floe_layer excite;
  float gate_factor;
  floe_layer_tail tail;
  floe_weights_slot slot; // The filters of the stages are packed together.
} block_attrs;

static const floe_attr_field block_fields[] = {
    FLOE_FIELD(block_attrs, has_expand),
    FLOE_LAYER_FIELDS("expand_", block_attrs, stages[FLOE_STAGE_EXPAND]),
    FLOE_LAYER_WINDOW_FIELDS("expand_", block_attrs, stages[FLOE_STAGE_EXPAND]),
    FLOE_NAMED_FIELD("expand_exact", BOOL, block_attrs, stages[FLOE_STAGE_EXPAND].exact),
    FLOE_LAYER_FIELDS("depthwise_", block_attrs, stages[FLOE_STAGE_DEPTHWISE]),
    FLOE_LAYER_WINDOW_FIELDS("depthwise_", block_attrs, stages[FLOE_STAGE_DEPTHWISE]),
    FLOE_FIELD(block_attrs, has_gate),
    FLOE_LAYER_FIELDS("squeeze_", block_attrs, squeeze),
    FLOE_NAMED_FIELD("squeeze_transpose_weights", BOOL, block_attrs, squeeze.transpose_weights),
    FLOE_LAYER_FIELDS("excite_", block_attrs, excite),
    FLOE_NAMED_FIELD("excite_transpose_weights", BOOL, block_attrs, excite.transpose_weights),
    FLOE_FIELD(block_attrs, gate_factor),
    FLOE_LAYER_FIELDS("project_", block_attrs, stages[FLOE_STAGE_PROJECT]),
    FLOE_PRECISION_FIELD("expand_", block_attrs, stages[FLOE_STAGE_EXPAND]),
    FLOE_RANGE_FIELDS("input_", block_attrs, stages[FLOE_STAGE_EXPAND].input),
    FLOE_PRECISION_FIELD("project_", block_attrs, stages[FLOE_STAGE_PROJECT]),
    FLOE_RANGE_FIELDS("project_input_", block_attrs, stages[FLOE_STAGE_PROJECT].input),
    FLOE_RESIDUAL_FIELDS(block_attrs),
    {0},
};

// That of operand 0, with or without an expansion.
static floe_range_attrs input_range(const block_attrs *attrs) {
  return attrs->stages[FLOE_STAGE_EXPAND].input;
}

static bool has_vectors(const floe_layer *layer) {
  return layer->has_scale || layer->has_bias;
}

static floe_status prepare_block(floe_kernel *kernel) {
  block_attrs *attrs = kernel->attrs;
  floe_layer *stages = attrs->stages;
  FLOE_REQUIRE(attrs->has_expand || !has_vectors(&stages[FLOE_STAGE_EXPAND]),
               "it has a scale or a bias for an expansion that it lacks");
  FLOE_REQUIRE(attrs->has_gate || !(has_vectors(&attrs->squeeze) || has_vectors(&attrs->excite)),
               "it has a scale or a bias for a gate that it lacks");
  stages[FLOE_STAGE_DEPTHWISE].depthwise = true;
  stages[FLOE_STAGE_PROJECT].window.padding = "VALID";
  FLOE_TRY(floe_tail_prepare(kernel, &attrs->tail, input_range(attrs)));

  int operand = 1;
  if (attrs->has_expand) {
    FLOE_TRY(floe_layer_prepare_convolution(kernel, &stages[FLOE_STAGE_EXPAND], &operand));
  }
  FLOE_TRY(floe_layer_prepare_convolution(kernel, &stages[FLOE_STAGE_DEPTHWISE], &operand));
  if (attrs->has_gate) {
    FLOE_TRY(floe_layer_prepare(kernel, &attrs->squeeze, &operand));
    FLOE_TRY(floe_layer_prepare(kernel, &attrs->excite, &operand));
  }
  FLOE_TRY(floe_layer_prepare_convolution(kernel, &stages[FLOE_STAGE_PROJECT], &operand));
  if (stages[FLOE_STAGE_PROJECT].operands.precision != FLOE_PRECISION_FLOAT32) {
    // The gate's layers have one row, and take as long as reading their weights does.
    attrs->squeeze.operands = attrs->excite.operands = (floe_format){FLOE_PRECISION_BFLOAT16};
  }
  return floe_weights_slot_prepare(kernel, &attrs->slot);
}

static floe_tensor *weights_of(const floe_call *call, const floe_layer *layer) {
  return call->in[layer->weights];
}

// What the kernel demands of a stage beyond being a convolution.
static bool fits_stage(int stage, const floe_conv *conv, const floe_shape *filter) {
  if (stage == FLOE_STAGE_DEPTHWISE) {
    return floe_dim_compatible(filter->dims[3], 1);
  }
  bool has_one_group = floe_dim_compatible(conv->input_channels, filter->dims[2]);
  bool is_pointwise = floe_dim_compatible(floe_shape_span(filter, 0, 2), 1);
  return has_one_group && (stage == FLOE_STAGE_EXPAND || is_pointwise);
}

// The weights of the gate's layers count as matrices, whatever their shapes.
static floe_status check_gate(const floe_call *call, int64_t channels) {
  const block_attrs *attrs = call->attrs;
  int64_t count = weights_of(call, &attrs->squeeze)->count;
  if (count < 0 || channels < 0) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(count > 0 && count % channels == 0 &&
                   floe_dim_compatible(weights_of(call, &attrs->excite)->count, count),
               "the weights of its gate do not fit %" PRId64 " channels", channels);
  FLOE_TRY(floe_layer_check_vectors(call, &attrs->squeeze, count / channels));
  return floe_layer_check_vectors(call, &attrs->excite, channels);
}

// Sets the sizes in `block`, and `shape` to that of the projection's result.
static floe_status measure(const floe_call *call, floe_shape *shape,
                           floe_inverted_residual *block) {
  const block_attrs *attrs = call->attrs;
  *shape = *floe_call_shape(call, 0);
  *block = (floe_inverted_residual){attrs->has_expand ? FLOE_STAGE_EXPAND : FLOE_STAGE_DEPTHWISE};
  for (int i = block->first_stage; i < FLOE_STAGE_COUNT; i++) {
    const floe_shape *filter = &weights_of(call, &attrs->stages[i])->shape;
    FLOE_TRY(floe_layer_measure_convolution(call, &attrs->stages[i], shape, &block->stages[i]));
    FLOE_REQUIRE(fits_stage(i, &block->stages[i], filter),
                 "input %d, of shape %s, is no filter for its place in an inverted residual",
                 attrs->stages[i].weights, floe_shape_show(filter).text);
  }
  if (attrs->has_gate) {
    return check_gate(call, block->stages[FLOE_STAGE_PROJECT].input_channels);
  }
  return FLOE_OK;
}

static floe_status block_shape(floe_call *call) {
  const block_attrs *attrs = call->attrs;
  floe_inverted_residual block;
  FLOE_TRY(measure(call, &call->shapes[0], &block));
  return floe_tail_shape(call, &attrs->tail);
}

typedef struct {
  floe_layer_matrix squeeze;
  floe_layer_matrix excite;
  float factor;
} gate;

// Turns the means of an image's channels into their gates.
static floe_status apply_gate(const void *argument, const floe_machine *machine, float *values) {
  const gate *self = argument;
  float *hidden;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, hidden, self->squeeze.channels));
  FLOE_TRY(floe_layer_multiply(&self->squeeze, machine, 1, values, hidden));
  FLOE_TRY(floe_layer_multiply(&self->excite, machine, 1, hidden, values));
  for (int64_t i = 0; i < self->excite.channels; i++) {
    values[i] *= self->factor;
  }
  return FLOE_OK;
}

static floe_status find_cached(const floe_call *call, int first_stage,
                               floe_cached_weights **cached) {
  block_attrs *attrs = call->attrs;
  floe_packing packing = {.layout = FLOE_LAYOUT_INVERTED_RESIDUAL,
                          .precision = floe_layer_packed_type(&attrs->stages[FLOE_STAGE_PROJECT]),
                          .division = attrs->stages[FLOE_STAGE_EXPAND].operands.precision};
  *cached = NULL;
  for (int i = first_stage; i < FLOE_STAGE_COUNT; i++) {
    if (!floe_layer_has_constant_weights(call, &attrs->stages[i])) {
      return FLOE_OK;
    }
    packing.tensors[i] = weights_of(call, &attrs->stages[i]);
  }
  return floe_weights_find(call, &attrs->slot, &packing, cached);
}

static void free_packed(void *packed) {
  floe_packed_inverted_residual_free(packed);
}

static floe_status run_and_give_back(const floe_call *call, const floe_inverted_residual *block) {
  const block_attrs *attrs = call->attrs;
  FLOE_TRY(floe_inverted_residual_run(floe_call_machine(call), block));
  for (int i = block->first_stage; i < FLOE_STAGE_COUNT; i++) {
    FLOE_TRY(floe_weights_give_back(weights_of(call, &attrs->stages[i])));
  }
  return FLOE_OK;
}

// The filters are packed from borrowed elements, so the copy is kept only once those are verified.
static floe_status run_unpacked(const floe_call *call, floe_cached_weights *cached,
                                floe_inverted_residual *block) {
  const block_attrs *attrs = call->attrs;
  bool must_pack = false;
  for (int i = block->first_stage; i < FLOE_STAGE_COUNT; i++) {
    const floe_tensor *given = weights_of(call, &attrs->stages[i]);
    const floe_tensor *floats;
    FLOE_TRY(floe_weights_as_float32(given, floe_call_scratch(call), &floats));
    FLOE_TRY(floe_weights_borrow(floats, floe_call_scratch(call), &block->stages[i].filter));
    must_pack |= block->stages[i].operands.precision != FLOE_PRECISION_FLOAT32;
  }
  const floe_conv *last = &block->stages[FLOE_STAGE_PROJECT];
  int64_t pixels = last->batch * last->height.output * last->width.output;
  bool is_claimed = floe_weights_claim_packing(cached, must_pack ? INT64_MAX : pixels);
  if (!is_claimed && !must_pack) {
    return run_and_give_back(call, block);
  }
  floe_packed_inverted_residual *packed;
  FLOE_TRY(floe_inverted_residual_pack(floe_call_machine(call), block, &packed));
  block->packed = packed;
  floe_status status = run_and_give_back(call, block);
  if (status || !is_claimed) {
    floe_packed_inverted_residual_free(packed);
  } else {
    floe_weights_publish(cached, packed, free_packed);
  }
  return status;
}

static floe_status run_stages(const floe_call *call, floe_inverted_residual block) {
  block_attrs *attrs = call->attrs;
  for (int i = block.first_stage; i < FLOE_STAGE_PROJECT; i++) {
    FLOE_TRY(floe_layer_epilogue(call, &attrs->stages[i], &block.stages[i].epilogue));
  }
  gate layers = {.factor = attrs->gate_factor};
  if (attrs->has_gate) {
    int64_t channels = block.stages[FLOE_STAGE_PROJECT].input_channels;
    FLOE_TRY(floe_layer_as_matrix(call, &attrs->squeeze, channels, &layers.squeeze));
    FLOE_TRY(floe_layer_as_matrix(call, &attrs->excite, layers.squeeze.channels, &layers.excite));
    block.excite = apply_gate;
    block.exciter = &layers;
  }
  floe_cached_weights *cached;
  FLOE_TRY(find_cached(call, block.first_stage, &cached));
  block.packed = floe_weights_packed(cached);
  return block.packed ? floe_inverted_residual_run(floe_call_machine(call), &block)
                      : run_unpacked(call, cached, &block);
}

static floe_status run_block(floe_call *call) {
  const block_attrs *attrs = call->attrs;
  const floe_layer *project = &attrs->stages[FLOE_STAGE_PROJECT];
  floe_shape shape;
  floe_inverted_residual block;
  floe_layer_target target;
  FLOE_TRY(measure(call, &shape, &block));
  FLOE_TRY(floe_tail_begin(call, &attrs->tail, project, &shape, &target));
  if (call->out[0]->count) {
    block.input = call->in[0]->data;
    block.stages[block.first_stage].input_format =
        floe_format_of(call->in[0]->dtype, input_range(attrs));
    block.output = target.tensor->data;
    block.stages[FLOE_STAGE_PROJECT].epilogue = target.epilogue;
    FLOE_TRY(run_stages(call, block));
  }
  return floe_tail_end(call, &attrs->tail, project, &target);
}

static double block_flops(const floe_call *call) {
  const block_attrs *attrs = call->attrs;
  floe_shape shape;
  floe_inverted_residual block;
  floe_status_free(measure(call, &shape, &block));
  double flops = 0;
  for (int i = block.first_stage; i < FLOE_STAGE_COUNT; i++) {
    const floe_conv *conv = &block.stages[i];
    double pixels = (double)(conv->batch * conv->height.output * conv->width.output);
    flops += 2 * pixels * (double)weights_of(call, &attrs->stages[i])->count;
  }
  return flops;
}

const floe_op floe_inverted_residual_ops[] = {
    {FLOE_INVERTED_RESIDUAL_OP, block_shape, run_block, FLOE_OP_OWN_RESULTS | FLOE_OP_LAZY,
     block_fields, prepare_block, .flops = block_flops},
    {0},
};
