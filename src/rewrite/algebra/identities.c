#include "rewrite/algebra/identities.h"

#include "rewrite/peephole.h"

static const floe_shape *input_shape(const floe_node *node) {
  return floe_value_shape(floe_node_input(node, 0));
}

static bool is_filled_with(const floe_value *value, int64_t wanted) {
  floe_indices indices;
  bool is_filled = floe_value_indices(value, &indices);
  for (int i = 0; is_filled && i < indices.count; i++) {
    is_filled = indices.items[i] == wanted;
  }
  return is_filled;
}

static bool asks_for_own_shape(const floe_node *node) {
  const floe_node *shape = floe_value_made_by(floe_node_input(node, 1), "Shape");
  return shape && floe_node_input(shape, 0) == floe_node_input(node, 0);
}

// One unknown dimension follows from the number of elements.
static bool reshapes_nothing(const floe_node *node) {
  const floe_shape *shape = input_shape(node);
  return asks_for_own_shape(node) || (floe_shape_can_be_spelled(shape) &&
                                      floe_shape_equal(shape, floe_value_shape(node->outputs)));
}

static bool squeezes_nothing(const floe_node *node) {
  return input_shape(node)->rank >= 0 &&
         input_shape(node)->rank == floe_value_shape(node->outputs)->rank;
}

static bool broadcasts_nothing(const floe_node *node) {
  const floe_shape *shape = input_shape(node);
  return asks_for_own_shape(node) ||
         (floe_shape_is_known(shape) && floe_shape_equal(shape, floe_value_shape(node->outputs)));
}

static bool ensures_nothing(const floe_node *node) {
  const floe_attr_value *attr = floe_node_attr_of(node, "shape", FLOE_ATTR_SHAPE);
  floe_shape wanted = floe_attr_as_shape(attr);
  floe_shape both = wanted;
  floe_shape_relax(&both, input_shape(node));
  return attr && attr->shape.rank == wanted.rank && floe_shape_equal(&both, &wanted);
}

static bool tiles_nothing(const floe_node *node) {
  return is_filled_with(floe_node_input(node, 1), 1);
}

static bool pads_nothing(const floe_node *node) {
  return is_filled_with(floe_node_input(node, 1), 0);
}

static bool slices_nothing(const floe_node *node) {
  const floe_shape *shape = input_shape(node);
  floe_indices sizes;
  bool is_whole = is_filled_with(floe_node_input(node, 1), 0) &&
                  floe_value_indices(floe_node_input(node, 2), &sizes);
  for (int axis = 0; is_whole && axis < sizes.count; axis++) {
    is_whole = sizes.items[axis] == -1 || (axis < shape->rank && sizes.items[axis] >= 0 &&
                                           sizes.items[axis] == shape->dims[axis]);
  }
  return is_whole;
}

static bool strides_over_all(const floe_node *node) {
  const floe_shape *shape = input_shape(node);
  int64_t ellipsis = floe_node_int(node, "ellipsis_mask", 0);
  floe_indices begin;
  floe_indices end;
  bool is_whole = !floe_node_int(node, "new_axis_mask", 0) &&
                  !floe_node_int(node, "shrink_axis_mask", 0) &&
                  is_filled_with(floe_node_input(node, 3), 1) &&
                  floe_value_indices(floe_node_input(node, 1), &begin) &&
                  floe_value_indices(floe_node_input(node, 2), &end) && begin.count == end.count;
  for (int i = 0; is_whole && i < begin.count; i++) {
    bool reaches_end =
        !ellipsis && i < shape->rank && shape->dims[i] >= 0 && end.items[i] >= shape->dims[i];
    is_whole = (ellipsis >> i & 1) ||
               (((floe_node_int(node, "begin_mask", 0) >> i & 1) || !begin.items[i]) &&
                ((floe_node_int(node, "end_mask", 0) >> i & 1) || reaches_end));
  }
  return is_whole;
}

static bool reduces_nothing(const floe_node *node) {
  return floe_shape_count(floe_value_shape(floe_node_input(node, 1))) == 0;
}

static bool joins_nothing(const floe_node *node) {
  return floe_node_int(node, "N", 0) == 1;
}

static bool splits_nothing(const floe_node *node) {
  return node->output_count == 1;
}

typedef struct {
  const char *op;
  bool (*is_identity)(const floe_node *node);
  int operand;
} rule;

static const rule rules[] = {
    {"Reshape", reshapes_nothing},
    {"Squeeze", squeezes_nothing},
    {"BroadcastTo", broadcasts_nothing},
    {"EnsureShape", ensures_nothing},
    {"Tile", tiles_nothing},
    {"Pad", pads_nothing},
    {"PadV2", pads_nothing},
    {"MirrorPad", pads_nothing},
    {"Slice", slices_nothing},
    {"StridedSlice", strides_over_all},
    {"Sum", reduces_nothing},
    {"Mean", reduces_nothing},
    {"Prod", reduces_nothing},
    {"Max", reduces_nothing},
    {"Min", reduces_nothing},
    {"All", reduces_nothing},
    {"Any", reduces_nothing},
    {"AddN", joins_nothing},
    {"ConcatV2", joins_nothing},
    {"Concat", joins_nothing, 1},
    {"Split", splits_nothing, 1},
};

static const rule *rule_of(const floe_node *node) {
  for (size_t i = 0; i < FLOE_COUNT(rules); i++) {
    if (floe_node_is(node, rules[i].op)) {
      return &rules[i];
    }
  }
  return NULL;
}

bool floe_node_may_be_identity(const floe_node *node) {
  return rule_of(node) != NULL;
}

floe_value *floe_identity_operand(const floe_node *node) {
  const rule *found = rule_of(node);
  return found && found->is_identity(node) ? floe_node_input(node, found->operand) : NULL;
}
