// A signature seldom says all that a model asks of its inputs, so the first model is the judge:
// inputs that it refuses are passed over, as long as it accepts some.

#include "api/verify/schedule.h"

#include "api/feeds.h"
#include "api/verify/made_up.h"

// Inputs of which each in turn is tried at a multiple of the others' size.
#define MOST_ENLARGED_INPUTS 4
#define LARGEST_ENLARGEMENT 4

typedef struct {
  int64_t batch;
  int64_t length;
  int64_t step;
} sizes;

// Lists end with {0}.
static const sizes usual_sizes[] = {{1, 32}, {3, 40, 8}, {2, 48}, {1, 48}, {2, 32}, {0}};
static const sizes single_columns[] = {{1, 1}, {2, 1}, {0}};
static const sizes large_images[] = {{1, 224}, {2, 256}, {1, 256}, {0}};
static const sizes long_first_axes[] = {{256, 32}, {300, 48}, {0}};

// A guess at what a model accepts.
typedef struct {
  const sizes *sizes;
  floe_rank_guess rank;
  // Unless this is 0, input `enlarged` is so many times larger, as an upscaled image is.
  int64_t factor;
  size_t enlarged;
} guess;

typedef struct {
  floe_comparison *comparison;
  floe_arena *arena;
  floe_tensor *const *given;
  size_t count;
  floe_tensor **accepted; // The first inputs that ran, or NULL.
  floe_status refusal;    // The first that there was.
} scheduler;

static bool is_open(const floe_tensor_spec *spec, int axis) {
  return spec->rank < 0 || (axis < spec->rank && spec->dims[axis] < 0);
}

static bool is_made_up(const scheduler *self, size_t input) {
  return !self->given[input] && !self->comparison->inputs[input].has_default;
}

static floe_status try_inputs(scheduler *self, floe_tensor *const *inputs, bool *is_accepted) {
  floe_status refusal;
  floe_status status = floe_comparison_run(self->comparison, inputs, &refusal);
  *is_accepted = !refusal;
  if (self->refusal) {
    floe_status_free(refusal);
  } else {
    self->refusal = refusal;
  }
  FLOE_TRY(status);
  if (*is_accepted && !self->accepted) {
    FLOE_TRY(floe_tensors_reserve(self->arena, self->count, &self->accepted));
    for (size_t i = 0; i < self->count; i++) {
      self->accepted[i] = inputs[i] ? floe_tensor_retain(inputs[i]) : NULL;
    }
  }
  return FLOE_OK;
}

// Made-up inputs take the sizes that given ones have for their open axes, up to `axis_count`.
static void follow_given_sizes(const scheduler *self, int axis_count, floe_recipe *recipe) {
  for (size_t i = 0; i < self->count; i++) {
    const floe_tensor *given = self->given[i];
    for (int axis = 0; given && axis < FLOE_MIN(given->shape.rank, axis_count); axis++) {
      if (is_open(&self->comparison->inputs[i], axis) && given->shape.dims[axis] > 0) {
        recipe->sizes[axis] = given->shape.dims[axis];
      }
    }
  }
}

static floe_status try_recipe(scheduler *self, const guess *idea, const floe_recipe *recipe,
                              bool *is_accepted) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor **inputs;
  FLOE_TRY(floe_tensors_reserve(&arena, self->count, &inputs));
  for (size_t i = 0; i < self->count; i++) {
    const floe_tensor_spec *spec = &self->comparison->inputs[i];
    if (!is_made_up(self, i)) {
      inputs[i] = self->given[i] ? floe_tensor_retain(self->given[i]) : NULL;
      continue;
    }
    floe_recipe own = *recipe;
    for (int axis = 1; idea->factor && i == idea->enlarged && axis < FLOE_MAX_RANK; axis++) {
      own.sizes[axis] *= idea->factor;
    }
    FLOE_TRY_IN(floe_make_up(self->comparison->first.model, spec, &own, &inputs[i]), "input '%s'",
                spec->key);
  }
  return try_inputs(self, inputs, is_accepted);
}

// Once the model has run, wide values go first.
static floe_status try_sizes(scheduler *self, const guess *idea, const sizes *chosen,
                             bool *is_accepted) {
  floe_recipe recipe = floe_recipe_of(chosen->batch, chosen->length, chosen->step);
  follow_given_sizes(self, idea->sizes == usual_sizes ? FLOE_MAX_RANK : 1, &recipe);
  recipe.rank = idea->rank;
  recipe.seed = (uint64_t)self->comparison->runs;
  if (self->accepted) {
    floe_recipe wide = recipe;
    wide.is_wide = true;
    // One of several inputs may well be a scalar, but a lone one is data.
    if (self->count == 1 && wide.rank == FLOE_GUESS_SCALAR) {
      wide.rank = FLOE_GUESS_MATRIX;
    }
    FLOE_TRY(try_recipe(self, idea, &wide, is_accepted));
    if (*is_accepted) {
      return FLOE_OK;
    }
  }
  return try_recipe(self, idea, &recipe, is_accepted);
}

// Unless the model has run already, goes on until it has at two batch sizes and two lengths.
static floe_status try_guess(scheduler *self, guess idea) {
  if (self->accepted) {
    return FLOE_OK;
  }
  const sizes *first = NULL;
  bool has_other_batch = false;
  bool has_other_length = false;
  for (const sizes *next = idea.sizes; next->batch && !self->comparison->differs; next++) {
    bool adds_batch = first && !has_other_batch && next->batch != first->batch;
    bool adds_length = first && !has_other_length && next->length != first->length;
    bool is_accepted = false;
    if (!first || adds_batch || adds_length) {
      FLOE_TRY(try_sizes(self, &idea, next, &is_accepted));
    }
    if (is_accepted) {
      first = first ? first : next;
      has_other_batch |= adds_batch;
      has_other_length |= adds_length;
    }
  }
  return FLOE_OK;
}

// Whether a made-up input has an open axis from `first` on, and before `end`.
static bool makes_up_axes(const scheduler *self, int first, int end) {
  for (size_t i = 0; i < self->count; i++) {
    for (int axis = first; is_made_up(self, i) && axis < end; axis++) {
      if (is_open(&self->comparison->inputs[i], axis)) {
        return true;
      }
    }
  }
  return false;
}

static floe_status try_made_up_inputs(scheduler *self) {
  bool has_open_lengths = makes_up_axes(self, 1, FLOE_MAX_RANK);
  FLOE_TRY(try_guess(self, (guess){usual_sizes}));
  FLOE_TRY(try_guess(self, (guess){single_columns}));
  for (floe_rank_guess rank = FLOE_GUESS_VECTOR; rank <= FLOE_GUESS_PARTNER; rank++) {
    if (has_open_lengths) {
      FLOE_TRY(try_guess(self, (guess){usual_sizes, rank}));
    }
  }
  for (size_t i = 0; has_open_lengths && i < FLOE_MIN(self->count, MOST_ENLARGED_INPUTS); i++) {
    for (int64_t factor = 2; self->count > 1 && factor <= LARGEST_ENLARGEMENT; factor++) {
      FLOE_TRY(try_guess(self, (guess){usual_sizes, .factor = factor, .enlarged = i}));
    }
  }
  FLOE_TRY(try_guess(self, (guess){large_images}));
  if (makes_up_axes(self, 0, 1)) {
    FLOE_TRY(try_guess(self, (guess){long_first_axes}));
    FLOE_TRY(try_guess(self, (guess){long_first_axes, FLOE_GUESS_MATRIX}));
  }
  return FLOE_OK;
}

// A tensor of another shape, for which `source` is cut short or repeated along each axis.
static floe_status reshape_by_tiling(const floe_tensor *source, const floe_shape *shape,
                                     floe_tensor **tensor) {
  size_t size = floe_dtype_size(source->dtype);
  int64_t strides[FLOE_MAX_RANK];
  floe_shape_strides(&source->shape, strides);
  FLOE_TRY(floe_tensor_new(source->dtype, shape, tensor));
  for (int64_t i = 0; i < (*tensor)->count; i++) {
    int64_t place = 0;
    int64_t rest = i;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
      place += rest % shape->dims[axis] % source->shape.dims[axis] * strides[axis];
      rest /= shape->dims[axis];
    }
    memcpy((char *)(*tensor)->data + (size_t)i * size,
           (const char *)source->data + (size_t)place * size, size);
  }
  return floe_tensor_seal(*tensor);
}

// Halves the open axes from `first` on and before `end`, or doubles those of size 1.
static floe_status try_resized(scheduler *self, int first, int end) {
  FLOE_SCOPED_ARENA(arena);
  floe_tensor **inputs;
  bool is_resized = false;
  FLOE_TRY(floe_tensors_reserve(&arena, self->count, &inputs));
  for (size_t i = 0; i < self->count; i++) {
    const floe_tensor *source = self->accepted[i];
    if (!source) {
      continue;
    }
    floe_shape shape = source->shape;
    for (int axis = first; axis < FLOE_MIN(end, shape.rank); axis++) {
      if (is_open(&self->comparison->inputs[i], axis)) {
        shape.dims[axis] = shape.dims[axis] == 1 ? 2 : shape.dims[axis] / 2;
        is_resized |= self->given[i] != NULL;
      }
    }
    FLOE_TRY(reshape_by_tiling(source, &shape, &inputs[i]));
  }
  if (!is_resized || self->comparison->differs) {
    return FLOE_OK;
  }
  return try_inputs(self, inputs, &(bool){false});
}

static floe_status try_all(scheduler *self) {
  floe_comparison *comparison = self->comparison;
  bool is_accepted;
  for (size_t i = 0; i < self->count; i++) {
    comparison->has_made_up_inputs |= is_made_up(self, i);
  }
  if (comparison->has_made_up_inputs) {
    FLOE_TRY(try_made_up_inputs(self));
  } else {
    FLOE_TRY(try_inputs(self, self->given, &is_accepted));
  }
  if (!self->accepted) {
    floe_status refusal = self->refusal;
    self->refusal = FLOE_OK;
    return comparison->has_made_up_inputs
               ? floe_annotate(refusal, "no inputs could be made up, so feed real ones")
               : refusal;
  }
  FLOE_TRY(try_resized(self, 0, 1));
  FLOE_TRY(try_resized(self, 1, FLOE_MAX_RANK));
  // Later calls find weights packed, memory reused and state changed.
  for (int i = 0; i < FLOE_REPEATED_RUNS && !comparison->differs; i++) {
    FLOE_TRY(try_inputs(self, self->accepted, &is_accepted));
  }
  return floe_comparison_end(comparison);
}

floe_status floe_comparison_carry_out(floe_comparison *comparison, floe_tensor *const *given) {
  FLOE_SCOPED_ARENA(arena);
  FLOE_TRY(floe_comparison_begin(comparison, &arena));
  scheduler self = {comparison, &arena, given, comparison->first.inputs.count};
  floe_status status = try_all(&self);
  floe_status_free(self.refusal);
  return status;
}
