// _FloePreactivation: a concatenation along the last axis, and then perhaps a batch norm and a
// ReLU.
//
//   result = relu((concat(pieces) - mean) * factor + offset)

#include "kernels/nn/preactivation.h"
#include "ir/fused_ops.h"
#include "ops/fused/layer.h"

// The fewest elements that are worth handing to another thread.
#define GRAIN 16384

typedef struct {
  int64_t piece_count;
  int64_t has_norm;
  bool rectifies;
  floe_range_attrs output;
} join_attrs;

static const floe_attr_field join_fields[] = {
    FLOE_NAMED_FIELD("N", INT, join_attrs, piece_count),
    FLOE_FIELD(join_attrs, has_norm),
    FLOE_FIELD(join_attrs, rectifies),
    FLOE_RANGE_FIELDS("output_", join_attrs, output),
    {0},
};

static floe_status prepare_join(floe_kernel *kernel) {
  const join_attrs *attrs = kernel->attrs;
  return floe_range_check(attrs->output, kernel->out_types[0], "output");
}

static floe_status join_shape(floe_call *call) {
  const join_attrs *attrs = call->attrs;
  floe_shape *result = &call->shapes[0];
  int64_t channels = 0;
  for (int i = 0; i < attrs->piece_count; i++) {
    floe_shape piece = *floe_call_shape(call, i);
    FLOE_REQUIRE(piece.rank > 0, "input %d must have channels, and so cannot be a scalar", i);
    channels = floe_dim_add(channels, piece.dims[--piece.rank]);
    if (i == 0) {
      *result = piece;
    }
    FLOE_TRY_IN(floe_shape_merge(result, &piece),
                "input %d differs from the others in more than its channels", i);
  }
  for (int i = (int)attrs->piece_count; i < call->in_count; i++) {
    FLOE_REQUIRE(floe_dim_compatible(call->in[i]->count, channels),
                 "input %d must have a number for each of %" PRId64 " channels", i, channels);
  }
  result->dims[result->rank++] = channels;
  return FLOE_OK;
}

static int64_t channels_of(const floe_tensor *tensor) {
  return tensor->shape.dims[tensor->shape.rank - 1];
}

static floe_status join(floe_call *call) {
  const join_attrs *attrs = call->attrs;
  const floe_machine *machine = floe_call_machine(call);
  floe_tensor *result = call->out[0];
  floe_channel_piece *pieces;
  FLOE_TRY(FLOE_RESERVE(machine->scratch, pieces, attrs->piece_count));
  for (int i = 0; i < attrs->piece_count; i++) {
    pieces[i] = (floe_channel_piece){call->in[i]->data, channels_of(call->in[i])};
  }
  floe_preactivation job = {machine->isa,
                            pieces,
                            (int)attrs->piece_count,
                            channels_of(result),
                            .rectifies = attrs->rectifies,
                            .output = result->data,
                            .format = floe_format_of(result->dtype, attrs->output)};
  if (attrs->has_norm) {
    floe_tensor *const *vectors = call->in + attrs->piece_count;
    job.mean = vectors[0]->data;
    job.factor = vectors[1]->data;
    job.offset = vectors[2]->data;
  }
  floe_parallel(machine->threads, result->count / job.channels, 1 + GRAIN / job.channels,
                FLOE_PICK_TUNED(machine->isa, floe_preactivate_pixels), &job);
  return FLOE_OK;
}

const floe_op floe_preactivation_ops[] = {
    {FLOE_PREACTIVATION_OP, join_shape, join, 0, join_fields, prepare_join},
    {0},
};
