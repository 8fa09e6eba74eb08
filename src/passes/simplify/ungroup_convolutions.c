// Gives grouped convolutions a form that TensorFlow runs on a CPU without XLA. Keras compiles each
// one with XLA, through a call that is gone once it is inlined.
//
//   y = BiasAdd(Conv2D(x, w), b)   =>   y = AddV2(Conv2D(x, w), b)
//   y = Conv3D(x, w)               =>   y = ConcatV2(Conv3D(Split(x):i, Split(w):i), ...)
//
// Grappler would fuse the first pair into an op that has no groups, and Conv3D has none. Safe where
// the channels are known and come last.

#include "ops/nn/window.h"
#include "passes/pass.h"
#include "rewrite/peephole.h"

#define MAX_GROUPS 4096

// 1 for any other node too.
static floe_status count_groups(floe_compilation *compilation, const floe_node *node,
                                const char *op, int64_t *groups) {
  *groups = 1;
  if (!floe_node_is(node, op) || node->is_fed || floe_node_has_channels_first(node)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer_trusting(compilation, FLOE_TRUST_VARIABLES));
  const floe_shape *images = floe_value_shape(floe_node_input(node, 0));
  const floe_shape *filter = floe_value_shape(floe_node_input(node, 1));
  if (images->rank >= 4 && filter->rank == images->rank && filter->dims[filter->rank - 2] > 0) {
    *groups = FLOE_MAX(images->dims[images->rank - 1] / filter->dims[filter->rank - 2], 1);
  }
  return FLOE_OK;
}

static floe_status detach_bias(floe_compilation *compilation, floe_node *node) {
  if (!floe_node_is(node, "BiasAdd") || floe_node_has_channels_first(node)) {
    return FLOE_OK;
  }
  floe_value *input = floe_node_input(node, 0);
  const floe_node *squeeze = floe_value_made_by(input, "Squeeze");
  int64_t groups;
  FLOE_TRY(count_groups(compilation, (squeeze ? floe_node_input(squeeze, 0) : input)->node,
                        "Conv2D", &groups));
  floe_node_spec sum = {"AddV2", FLOE_INPUTS(input, floe_node_input(node, 1)),
                        FLOE_ATTRS({"T", floe_attr_type(node->outputs[0].dtype)})};
  return groups > 1 ? floe_node_become(node, &sum) : FLOE_OK;
}

static floe_status split_volumes(floe_compilation *compilation, floe_node *node) {
  int64_t groups;
  FLOE_TRY(count_groups(compilation, node, "Conv3D", &groups));
  if (groups == 1 || groups > MAX_GROUPS) {
    return FLOE_OK;
  }
  FLOE_SCOPED_TENSOR(last);
  floe_attr type = {"T", floe_attr_type(node->outputs[0].dtype)};
  floe_node *splits[2];
  floe_value **parts;
  FLOE_TRY(FLOE_NEW(&compilation->scratch, parts, (size_t)groups + 1));
  FLOE_TRY(floe_tensor_from(FLOE_INT32, FLOE_SCALAR, &(int32_t){4}, &last));
  FLOE_TRY(floe_build_operand(node, "axis", last, &parts[groups]));
  for (int k = 0; k < 2; k++) {
    floe_node_spec split = {"Split", FLOE_INPUTS(parts[groups], floe_node_input(node, k)),
                            FLOE_ATTRS(type, {"num_split", floe_attr_int(groups)})};
    FLOE_TRY(floe_build_beside(node, "split", &split, &splits[k]));
  }
  for (int64_t i = 0; i < groups; i++) {
    floe_node *part;
    floe_node_spec convolve = {
        "Conv3D", FLOE_INPUTS(&splits[0]->outputs[i], &splits[1]->outputs[i]), node->attrs};
    FLOE_TRY(floe_build_beside(node, "group", &convolve, &part));
    parts[i] = part->outputs;
  }
  floe_node_spec join = {
      "ConcatV2", {parts, (size_t)groups + 1}, FLOE_ATTRS({"N", floe_attr_int(groups)}, type)};
  return floe_node_become(node, &join);
}

floe_status floe_ungroup_convolutions(floe_compilation *compilation) {
  FLOE_TRY(floe_each_node(compilation, detach_bias));
  return floe_each_node(compilation, split_volumes);
}
