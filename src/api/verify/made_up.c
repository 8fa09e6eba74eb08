#include "api/verify/made_up.h"

#include <math.h>

#include "api/verify/access.h"
#include "api/verify/strings.h"
#include "session/specs.h"
#include "tensor/convert.h"

// The dimensions of a sparse tensor whose inputs do not tell.
#define SPARSE_RANK 2

floe_recipe floe_recipe_of(int64_t batch, int64_t length, int64_t step) {
  floe_recipe recipe = {{batch}};
  for (int axis = 1; axis < FLOE_MAX_RANK; axis++) {
    recipe.sizes[axis] = length + step * (axis - 1);
  }
  return recipe;
}

floe_recipe floe_usual_recipe(void) {
  return floe_recipe_of(1, 32, 0);
}

// A signature says what the parts of its sparse and ragged tensors are, through their keys.
static floe_content content_by_key(const floe_tensor_spec *spec) {
  const char *part = strrchr(spec->key, '.');
  if (!part) {
    return FLOE_CONTENT_ANY;
  }
  if (floe_text_equal(part, ".indices")) {
    return FLOE_CONTENT_SPARSE_INDICES;
  }
  if (floe_text_equal(part, ".dense_shape")) {
    return FLOE_CONTENT_SPARSE_SHAPE;
  }
  return part[1] >= '1' && part[1] <= '9' && !part[2] ? FLOE_CONTENT_ROW_SPLITS : FLOE_CONTENT_ANY;
}

static floe_shape partial_shape(const floe_tensor_spec *spec, const floe_demands *demands,
                                floe_rank_guess guess) {
  floe_shape shape = floe_spec_shape(spec);
  if (shape.rank >= 0) {
    // The declared shape counts where the two disagree.
    floe_shape merged = shape;
    floe_status conflict = floe_shape_merge(&merged, &demands->shape);
    shape = conflict ? shape : merged;
    floe_status_free(conflict);
    return shape;
  }
  if (demands->shape.rank >= 0) {
    return demands->shape;
  }
  if (demands->content == FLOE_CONTENT_ROW_SPLITS || guess == FLOE_GUESS_VECTOR) {
    return *FLOE_SHAPE(FLOE_UNKNOWN);
  }
  if (guess == FLOE_GUESS_MATRIX) {
    return *FLOE_SHAPE(FLOE_UNKNOWN, demands->channels);
  }
  if (guess == FLOE_GUESS_PARTNER && demands->partner_shape.rank >= 0) {
    return demands->partner_shape;
  }
  return *FLOE_SCALAR;
}

static bool structure_fits(floe_content content, const floe_shape *shape) {
  switch (content) {
  case FLOE_CONTENT_SPARSE_INDICES:
    return shape->rank == 2;
  case FLOE_CONTENT_SPARSE_SHAPE:
  case FLOE_CONTENT_ROW_SPLITS:
    return shape->rank == 1;
  default:
    return false;
  }
}

static int64_t open_size(floe_content content, const floe_recipe *recipe, int axis) {
  if (content == FLOE_CONTENT_SPARSE_SHAPE ||
      (content == FLOE_CONTENT_SPARSE_INDICES && axis == 1)) {
    return SPARSE_RANK;
  }
  return recipe->sizes[axis] + (content == FLOE_CONTENT_ROW_SPLITS);
}

// A scalar is a rate or a count more often than data, so it stays positive. Flags are false, since
// they mostly switch training on.
static double draw_number(const floe_tensor *tensor, const floe_demands *demands, bool is_wide,
                          floe_philox *generator) {
  double fraction = (double)(floe_philox_word(generator) >> 8) * 0x1p-24;
  bool is_scalar = tensor->shape.rank == 0;
  if (tensor->dtype == FLOE_BOOL) {
    return 0;
  }
  if (floe_dtype_is(tensor->dtype, FLOE_KIND_FLOAT | FLOE_KIND_COMPLEX)) {
    return is_wide && !is_scalar ? 2 * fraction - 1 : fraction;
  }
  if (is_wide && demands->limit > 0) {
    return floor(fraction * (double)demands->limit);
  }
  if (is_wide && tensor->dtype == FLOE_UINT8) {
    return floor(fraction * 256);
  }
  return is_scalar ? 1 : floor(fraction * 2);
}

static double element_at(const floe_tensor *tensor, int64_t index, const floe_demands *demands,
                         const floe_recipe *recipe, floe_philox *generator) {
  int64_t width = demands->limit > 0 ? demands->limit : recipe->sizes[1];
  switch (demands->content) {
  case FLOE_CONTENT_SPARSE_INDICES: {
    // Each row has one value, in a column that any width allows unless the width is known.
    int64_t row = index / tensor->shape.dims[1];
    int64_t columns = demands->limit > 0 ? width : FLOE_MIN(width, 2);
    return (double)(index % tensor->shape.dims[1] ? floe_philox_word(generator) % columns : row);
  }
  case FLOE_CONTENT_SPARSE_SHAPE:
    return (double)(index ? width : recipe->sizes[0]);
  case FLOE_CONTENT_ROW_SPLITS: {
    // Wide rows differ in length: the first takes the value of the second.
    bool is_moved = recipe->is_wide && index == 1 && tensor->count > 2;
    return (double)(index + is_moved);
  }
  default:
    return draw_number(tensor, demands, recipe->is_wide, generator);
  }
}

static floe_status fill(floe_tensor *tensor, const floe_demands *demands, const floe_recipe *recipe,
                        floe_philox *generator) {
  FLOE_SCOPED_ARENA(arena);
  size_t size = floe_dtype_size(tensor->dtype);
  for (int64_t i = 0; i < tensor->count; i++) {
    void *element = (char *)tensor->data + (size_t)i * size;
    if (tensor->dtype == FLOE_STRING) {
      FLOE_TRY(floe_make_up_string(demands, recipe, generator, &arena, element));
    } else {
      double number = element_at(tensor, i, demands, recipe, generator);
      floe_convert(tensor->dtype, element, FLOE_FLOAT64, &number, 1);
    }
  }
  return floe_tensor_seal(tensor);
}

floe_status floe_make_up(const floe_model *model, const floe_tensor_spec *spec,
                         const floe_recipe *recipe, floe_tensor **tensor) {
  floe_value *value;
  floe_demands demands;
  FLOE_REQUIRE(spec->dtype == FLOE_STRING || floe_dtype_converts(spec->dtype),
               "a %s cannot be made up", floe_dtype_name(spec->dtype));
  FLOE_SCOPED_ARENA(holder);
  floe_graph *graph;
  FLOE_TRY(floe_model_graph(model, &holder, &graph));
  FLOE_TRY(floe_graph_value(graph, spec->name, &value));
  FLOE_TRY(floe_demands_find(value, &demands));
  bool is_integer = floe_dtype_is(spec->dtype, FLOE_KIND_INTEGER);
  if (is_integer && content_by_key(spec)) {
    demands.content = content_by_key(spec);
  }
  floe_shape shape = partial_shape(spec, &demands, recipe->rank);
  if (spec->dtype != FLOE_STRING && !(is_integer && structure_fits(demands.content, &shape))) {
    demands.content = FLOE_CONTENT_ANY;
  }
  for (int axis = 0; axis < shape.rank; axis++) {
    if (shape.dims[axis] < 0) {
      shape.dims[axis] = open_size(demands.content, recipe, axis);
    }
  }
  FLOE_SCOPED_TENSOR(made);
  floe_philox generator = {floe_hash(spec->key, strlen(spec->key), recipe->seed)};
  FLOE_TRY(floe_tensor_new(spec->dtype, &shape, &made));
  FLOE_TRY(fill(made, &demands, recipe, &generator));
  *tensor = floe_tensor_retain(made);
  return FLOE_OK;
}
