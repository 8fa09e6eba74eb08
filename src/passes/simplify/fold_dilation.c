// Turns a convolution between SpaceToBatchND and BatchToSpaceND into a dilated one.
//
//   y = BatchToSpaceND(Conv2D(SpaceToBatchND(x, 2, p), w), 2, c)
//     =>   y = Conv2D(x, w) {dilations: 2, padding: p - c}
//
// Safe for constant, equal blocks around a convolution of stride 1 that nothing else reads, in two
// dimensions or, between ExpandDims and Squeeze, in one. A frozen file keeps the pair, which is the
// form that OpenCV reads. TensorFlow ignores the dilations of a depthwise convolution.

#include "passes/pass.h"
#include "rewrite/peephole.h"
#include "rewrite/window_edit.h"

typedef struct {
  floe_node *spread;
  floe_node *convolution;
  int first_axis; // Which of height and width the first block is for.
  int axis_count;
} pattern;

static floe_node *private_source(const floe_node *node, const char *op) {
  floe_node *source = node ? floe_value_made_by(floe_node_input(node, 0), op) : NULL;
  return source && floe_node_is_private(source) ? source : NULL;
}

// Which of height and width an axis of an NHWC tensor is, else FLOE_UNKNOWN.
static int spatial_axis(int64_t axis) {
  return axis == 1 || axis == -3 ? 0 : axis == 2 || axis == -2 ? 1 : FLOE_UNKNOWN;
}

static bool match(const floe_node *gather, pattern *found) {
  const floe_node *squeeze = private_source(gather, "Squeeze");
  floe_node *convolution = private_source(squeeze ? squeeze : gather, "Conv2D");
  const floe_node *expand = squeeze ? private_source(convolution, "ExpandDims") : NULL;
  *found = (pattern){private_source(squeeze ? expand : convolution, "SpaceToBatchND"), convolution,
                     0, 2};
  if (!found->spread || !squeeze) {
    return found->spread != NULL;
  }
  const floe_attr_value *axes = floe_node_attr_of(squeeze, "squeeze_dims", FLOE_ATTR_LIST);
  floe_indices added;
  if (!axes || axes->list.count != 1 || !floe_value_indices(floe_node_input(expand, 1), &added) ||
      added.count != 1) {
    return false;
  }
  int axis = spatial_axis(added.items[0]);
  found->first_axis = !axis;
  found->axis_count = 1;
  return axis >= 0 && axis == spatial_axis(axes->list.items[0].integer);
}

static bool measure(const floe_node *gather, const pattern *found, floe_sliding *sliding) {
  floe_indices blocks;
  floe_indices undone;
  floe_indices paddings;
  floe_indices crops;
  bool fits = floe_sliding_read(found->convolution, sliding) && sliding->first_axis == 1 &&
              floe_value_indices(floe_node_input(found->spread, 1), &blocks) &&
              floe_value_indices(floe_node_input(found->spread, 2), &paddings) &&
              floe_value_indices(floe_node_input(gather, 1), &undone) &&
              floe_value_indices(floe_node_input(gather, 2), &crops) &&
              blocks.count == found->axis_count && undone.count == blocks.count &&
              paddings.count == 2 * blocks.count && crops.count == paddings.count;
  for (int axis = 0; fits && axis < 2; axis++) {
    fits = sliding->stride[axis] == 1 && sliding->dilation[axis] == 1;
    sliding->size[axis] = FLOE_UNKNOWN;
  }
  for (int i = 0; fits && i < paddings.count; i++) {
    int axis = found->first_axis + i / 2;
    int64_t block = blocks.items[i / 2];
    fits = block == undone.items[i / 2] && block >= 1 && block <= INT16_MAX &&
           crops.items[i] >= 0 && paddings.items[i] >= crops.items[i];
    sliding->dilation[axis] = block;
    sliding->padding[axis][i % 2] = paddings.items[i] - crops.items[i];
  }
  return fits;
}

static floe_status fold_before(floe_compilation *compilation, floe_node *gather) {
  pattern found;
  floe_sliding sliding;
  floe_attr_value list;
  if (!floe_node_is(gather, "BatchToSpaceND") || !floe_node_is_pure(gather) ||
      !match(gather, &found)) {
    return FLOE_OK;
  }
  FLOE_TRY(floe_compilation_infer(compilation));
  bool fits = measure(gather, &found, &sliding);
  if (fits) {
    FLOE_TRY(floe_sliding_pad(compilation, found.convolution, &sliding, &fits));
  }
  if (!fits) {
    return FLOE_OK;
  }
  int64_t dilations[] = {1, sliding.dilation[0], sliding.dilation[1], 1};
  FLOE_TRY(floe_attr_ints(&compilation->module->arena, dilations, FLOE_COUNT(dilations), &list));
  FLOE_TRY(floe_node_set_attr(found.convolution, "dilations", list));
  FLOE_TRY(floe_node_remake_identity(found.spread, floe_node_input(found.spread, 0)));
  return floe_node_remake_identity(gather, floe_node_input(gather, 0));
}

floe_status floe_fold_dilation(floe_compilation *compilation) {
  return floe_target_is_lenient(compilation->target) ? floe_each_node(compilation, fold_before)
                                                     : FLOE_OK;
}
