// Recurrent layers, as a While over lists of the steps.

#include "convert/keras/layers/cell.h"

typedef struct {
  keras_layer *layer;
  FLOE_VECTOR(keras_layer *) cells; // Each feeds the next.
  floe_shape step_shape;            // Of the input.
  floe_shape mask_shape;
  floe_dtype dtype;
  bool has_mask;
  bool returns_sequences;
  bool zeroes_masked_steps;
  // The loop carries the states first. These are the places of the rest, or 0.
  size_t state_count;
  size_t inputs;
  size_t masks;
  size_t outputs;
  size_t last_output;
} recurrence;

static void list_cells(recurrence *self, keras_layer *layer) {
  if (layer->kind->declare == floe_keras_declare_cell) {
    FLOE_BUILDER_PUSH(layer->builder, &self->cells, layer);
    return;
  }
  if (layer != self->layer && !floe_text_equal(layer->class_name, "StackedRNNCells")) {
    KERAS_INVALID(layer, "a %s is no cell", layer->class_name);
  }
  for (size_t i = 0; i < layer->children.count && floe_builder_step(layer->builder); i++) {
    list_cells(self, layer->children.items[i].layer);
  }
}

// With -1 for a size that is not known.
static floe_term *shape_constant(floe_term *beside, const floe_shape *shape) {
  return floe_builder_array(beside->builder, FLOE_INT32, FLOE_SHAPE(shape->rank), FLOE_INT64,
                            shape->dims);
}

static floe_term *list_of_steps(floe_term *sequences, floe_shape *step_shape) {
  if (sequences->shape.rank < 1) {
    return floe_builder_fail(sequences->builder, FLOE_INVALID, "its input has no steps");
  }
  *step_shape = sequences->shape;
  floe_shape_remove(step_shape, 0);
  return OP("TensorListFromTensor", sequences, shape_constant(sequences, step_shape));
}

static floe_term *item_of(floe_term *list, floe_term *index, floe_dtype dtype,
                          const floe_shape *shape) {
  floe_term *item = OP_WITH("TensorListGetItem", ATTRS({"element_dtype", floe_attr_type(dtype)}),
                            list, index, shape_constant(index, shape));
  return floe_term_declare(item, shape);
}

// A masked step leaves the states as they are, and repeats the last output or gives zeros.
static void run_step(void *argument, floe_term *round, floe_term **carried) {
  const recurrence *self = argument;
  floe_term *x = item_of(carried[self->inputs], round, self->dtype, &self->step_shape);
  floe_term *mask =
      self->has_mask ? item_of(carried[self->masks], round, FLOE_BOOL, &self->mask_shape) : NULL;
  floe_term *kept_output = x;
  floe_term **states = carried;
  for (size_t i = 0; i < self->cells.count; i++) {
    keras_layer *cell = self->cells.items[i];
    int count = floe_keras_state_count(cell);
    floe_term *next[KERAS_MAX_CELL_STATES] = {states[0], states[count - 1]};
    floe_keras_step(cell, x, next);
    x = next[0];
    for (int k = 0; k < count; k++) {
      states[k] = mask ? OP("SelectV2", mask, next[k], states[k]) : next[k];
    }
    kept_output = states[0];
    states += count;
  }
  if (self->last_output) {
    kept_output = self->zeroes_masked_steps ? floe_term_keep(mask, x, 0)
                                            : OP("SelectV2", mask, x, carried[self->last_output]);
    carried[self->last_output] = kept_output;
  }
  if (self->outputs) {
    carried[self->outputs] = OP("TensorListSetItem", carried[self->outputs], round, kept_output);
  }
}

// Makes a variable of zeros for each state, and reads it.
static void create_variables(keras_layer *self, floe_terms zeros) {
  floe_builder *builder = self->builder;
  FLOE_BUILDER_PUSH(builder, &self->importer->stateful_layers, self);
  for (size_t i = 0; i < zeros.count; i++) {
    const floe_shape *shape = &zeros.items[i]->shape;
    if (!floe_shape_is_known(shape)) {
      KERAS_INVALID(self, "it is stateful, and the model's batch has no fixed size");
      return;
    }
    const char *name = floe_builder_printf(builder, "%sstate_%zu", builder->scope, builder->steps);
    floe_attr type = {"dtype", floe_attr_type(self->dtype)};
    floe_attrs attrs = ATTRS(type, {"shape", floe_builder_shape(builder, shape)},
                             {"shared_name", floe_attr_string(name)});
    floe_term *handle = floe_builder_node(builder, name, "VarHandleOp", attrs, NULL, 0);
    floe_term *start =
        OP("Fill", shape_constant(handle, shape), floe_term_number(zeros.items[i], 0));
    floe_builder_initialize(OP("AssignVariableOp", handle, start));
    floe_term *value = floe_term_declare(OP_WITH("ReadVariableOp", ATTRS(type), handle), shape);
    FLOE_BUILDER_PUSH(builder, &self->variables, handle);
    FLOE_BUILDER_PUSH(builder, &self->states, value);
  }
}

// Keras 2 lists the initial states after the input, and Keras 3 has them as an argument.
static floe_terms given_states(keras_layer *self) {
  floe_terms named = floe_keras_tensors(self, floe_keras_argument(self, 1, "initial_state"));
  floe_terms inputs = self->call->inputs;
  return inputs.count > 1 ? (floe_terms){inputs.items + 1, inputs.count - 1} : named;
}

// Keras 3 finds a sequence's mask by itself only where the call has no other tensors.
static floe_term *mask_of_steps(keras_layer *self, floe_term *x) {
  bool has_states = floe_keras_argument(self, 1, "initial_state");
  bool is_lost = floe_keras_is_3(self) && has_states && !floe_keras_setting(self, "mask");
  return is_lost ? NULL : x->mask;
}

static floe_terms initial_states(recurrence *self, floe_term *sequences, floe_terms given) {
  keras_layer *layer = self->layer;
  floe_terms states = {0};
  for (size_t i = 0; i < self->cells.count; i++) {
    floe_term *zeros = floe_keras_zero_state(self->cells.items[i], sequences);
    for (int k = 0; k < floe_keras_state_count(self->cells.items[i]); k++) {
      FLOE_BUILDER_PUSH(layer->builder, &states, zeros);
    }
  }
  if (floe_keras_flag(layer, "stateful", false) && !layer->variables.count) {
    create_variables(layer, states);
  }
  if (given.count && given.count != states.count) {
    KERAS_INVALID(layer, "it has %zu states, and is given %zu", states.count, given.count);
  }
  for (size_t i = 0; !layer->builder->status && i < states.count; i++) {
    if (given.count) {
      states.items[i] =
          floe_keras_channels_to_last(layer, floe_term_cast(given.items[i], self->dtype));
    } else if (layer->states.count) {
      states.items[i] = layer->states.items[i];
    }
  }
  return states;
}

// Puts the steps first, in the order in which they run.
static floe_term *order_steps(keras_layer *self, floe_term *x) {
  if (!floe_keras_flag(self, "time_major", false)) {
    x = floe_term_move_axis(x, 1, 0);
  }
  return floe_keras_flag(self, "go_backwards", false) ? floe_term_reverse(x, INTEGERS(0)) : x;
}

static size_t carry(floe_terms *carried, floe_term *x) {
  FLOE_BUILDER_PUSH(x->builder, carried, x);
  return carried->count - 1;
}

static floe_term *stack_outputs(keras_layer *self, floe_term *list, floe_term *sequences,
                                floe_term *output) {
  floe_shape shape = output->shape;
  floe_builder_check(self->builder, floe_shape_insert(&shape, 0, sequences->shape.dims[0]));
  floe_term *y = OP_WITH("TensorListStack", ATTRS({"element_dtype", floe_attr_type(output->dtype)}),
                         list, shape_constant(list, &output->shape));
  y = floe_term_declare(y, &shape);
  y = floe_keras_flag(self, "time_major", false) ? y : floe_term_move_axis(y, 0, 1);
  return floe_keras_is_channels_first(self) ? floe_term_move_axis(y, -1, 2) : y;
}

// Runs the loop. Gives the output, and leaves the last states at the start of `carried`.
static floe_term *run_loop(recurrence *self, floe_term *sequences, floe_term *mask,
                           floe_terms *carried, bool starts_from_zero) {
  keras_layer *layer = self->layer;
  size_t output =
      self->state_count - (size_t)floe_keras_state_count(self->cells.items[self->cells.count - 1]);
  floe_term *first = carried->items[output];
  floe_term *steps = floe_term_dim(sequences, 0);
  self->inputs = carry(carried, list_of_steps(sequences, &self->step_shape));
  if (mask) {
    mask = floe_term_align(floe_term_cast(mask, FLOE_BOOL), sequences);
    self->masks = carry(carried, list_of_steps(order_steps(layer, mask), &self->mask_shape));
  }
  // Otherwise the output is the first state.
  if (mask && (self->zeroes_masked_steps || !starts_from_zero)) {
    self->last_output = carry(carried, OP("ZerosLike", first));
  }
  if (self->returns_sequences) {
    floe_attrs attrs = ATTRS({"element_dtype", floe_attr_type(self->dtype)});
    self->outputs = carry(
        carried, OP_WITH("TensorListReserve", attrs, shape_constant(first, &first->shape), steps));
  }
  floe_term_loop(steps, *carried, run_step, self);
  if (layer->builder->status) {
    return first;
  }
  if (self->returns_sequences) {
    return stack_outputs(layer, carried->items[self->outputs], sequences, first);
  }
  return floe_keras_channels_from_last(
      layer, carried->items[self->last_output ? self->last_output : output]);
}

static floe_term *lower_recurrent(keras_layer *layer, floe_term *x) {
  floe_term *mask = mask_of_steps(layer, x);
  recurrence self = {layer, .dtype = x->dtype, .has_mask = mask};
  self.returns_sequences = floe_keras_flag(layer, "return_sequences", false);
  self.zeroes_masked_steps =
      floe_keras_flag(layer, "zero_output_for_mask", false) || layer->zeroes_masked_steps;
  list_cells(&self, layer);
  floe_terms given = given_states(layer);
  floe_keras_expect_rank(x, layer->kind->variant + 3);
  floe_term *sequences =
      order_steps(layer, floe_keras_is_channels_first(layer) ? floe_term_move_axis(x, 2, -1) : x);
  floe_terms carried = initial_states(&self, sequences, given);
  self.state_count = carried.count;
  if (layer->builder->status) {
    return x;
  }
  floe_term *y = run_loop(&self, sequences, mask, &carried, !given.count && !layer->states.count);
  bool returns_state = floe_keras_flag(layer, "return_state", false);
  for (size_t i = 0; i < self.state_count; i++) {
    if (i < layer->states.count) {
      layer->states.items[i] = carried.items[i];
    }
    if (returns_state) {
      floe_keras_add_result(layer, floe_keras_channels_from_last(layer, carried.items[i]));
    }
  }
  for (size_t i = 0; i < self.cells.count; i++) {
    floe_keras_check_all_read(self.cells.items[i]);
  }
  bool keeps_mask = self.returns_sequences && floe_keras_steps_keep_mask(layer);
  return floe_term_masked(y, keeps_mask ? x->mask : NULL);
}

// A cell on its own gives its output, and then its states.
static floe_term *lower_cell(keras_layer *self, floe_term *x) {
  floe_terms given = floe_keras_tensors(self, floe_keras_argument(self, 1, "states"));
  int count = floe_keras_state_count(self);
  if (given.count != (size_t)count) {
    return KERAS_INVALID(self, "it has %d states, and is given %zu", count, given.count);
  }
  floe_keras_step(self, x, given.items);
  for (int i = 0; i < count; i++) {
    floe_keras_add_result(self, given.items[i]);
  }
  return given.items[0];
}

static void declare_rnn(keras_layer *self) {
  floe_keras_add_child(self, "cell", floe_keras_setting(self, "cell"));
}

static void declare_stack(keras_layer *self) {
  floe_keras_add_children(self, "cells", floe_keras_setting(self, "cells"));
}

static void release_json(void *json) {
  json_decref(json);
}

// Keras 2 describes the backward layer only if it is more than the forward one turned round.
static const json_t *turn_round(keras_layer *self, const json_t *forward) {
  json_t *entry = json_copy((json_t *)forward);
  json_t *config = json_copy(json_object_get(forward, "config"));
  bool goes_backwards = json_is_true(json_object_get(config, "go_backwards"));
  json_object_set_new(config, "go_backwards", json_boolean(!goes_backwards));
  json_object_del(entry, "shared_object_id");
  if (json_object_set_new(entry, "config", config) != 0) {
    KERAS_INVALID(self, "it has no layer inside");
  }
  floe_builder_check(self->builder, floe_arena_own(self->builder->arena, entry, release_json));
  return self->builder->status ? NULL : entry;
}

static void declare_bidirectional(keras_layer *self) {
  const json_t *forward = floe_keras_setting(self, "layer");
  const json_t *backward = floe_keras_setting(self, "backward_layer");
  // The two directions are copies, which share nothing though their entries may say so.
  floe_map shared = self->importer->shared_layers;
  self->importer->shared_layers = (floe_map){0};
  floe_keras_add_child(self, "forward_layer", forward);
  self->importer->shared_layers = (floe_map){0};
  floe_keras_add_child(self, "backward_layer", backward ? backward : turn_round(self, forward));
  self->importer->shared_layers = shared;
}

static floe_terms run_direction(keras_layer *self, int direction, floe_term *x, floe_terms states) {
  keras_layer *layer = floe_keras_child(self, direction ? "backward_layer" : "forward_layer");
  keras_call call = {0};
  FLOE_BUILDER_PUSH(self->builder, &call.inputs, x);
  for (size_t i = 0; i < states.count / 2; i++) {
    FLOE_BUILDER_PUSH(self->builder, &call.inputs,
                      states.items[direction * (states.count / 2) + i]);
  }
  layer->zeroes_masked_steps =
      self->importer->is_tf_keras && floe_keras_flag(layer, "return_sequences", false);
  floe_keras_lower(layer, &call);
  return call.results;
}

static floe_term *merge_directions(keras_layer *self, floe_term *forward, floe_term *backward) {
  enum {
    CONCAT,
    SUM,
    PRODUCT,
    AVERAGE
  };
  int mode = floe_keras_choice(self, "merge_mode", "concat|sum|mul|ave");
  if (mode == CONCAT) {
    return floe_term_concat(-1, TERMS(forward, backward));
  }
  floe_term *y = OP(mode == PRODUCT ? "Mul" : "AddV2", forward, backward);
  return mode == AVERAGE ? WITH_NUMBER("Mul", y, 0.5) : y;
}

static floe_term *lower_bidirectional(keras_layer *self, floe_term *x) {
  floe_terms states = given_states(self);
  floe_term *steps = floe_term_masked(x, mask_of_steps(self, x));
  floe_terms directions[] = {run_direction(self, 0, steps, states),
                             run_direction(self, 1, steps, states)};
  if (self->builder->status) {
    return x;
  }
  keras_layer *inner = floe_keras_child(self, "forward_layer");
  floe_term *forward = directions[0].items[0];
  floe_term *backward = directions[1].items[0];
  floe_term *mask = NULL;
  if (floe_keras_flag(inner, "return_sequences", false)) {
    mask = floe_keras_steps_keep_mask(self) ? x->mask : NULL;
    backward = floe_term_reverse(backward, INTEGERS(!floe_keras_flag(inner, "time_major", false)));
  }
  if (floe_keras_setting(self, "merge_mode")) {
    forward = merge_directions(self, forward, backward);
  } else {
    floe_keras_add_result(self, floe_term_masked(backward, mask));
  }
  for (size_t side = 0; side < FLOE_COUNT(directions); side++) {
    for (size_t i = 1; i < directions[side].count; i++) {
      floe_keras_add_result(self, directions[side].items[i]);
    }
  }
  return floe_term_masked(forward, mask);
}

#define RECURRENT (KERAS_MANY_INPUTS | KERAS_SETS_MASK)

const keras_kind floe_keras_recurrent_kinds[] = {
    {"SimpleRNN", lower_recurrent, RECURRENT, floe_keras_declare_cell, "SimpleRNN"},
    {"GRU", lower_recurrent, RECURRENT, floe_keras_declare_cell, "GRU"},
    {"LSTM|UnifiedLSTM", lower_recurrent, RECURRENT, floe_keras_declare_cell, "LSTM"},
    {"CuDNNGRU", lower_recurrent, RECURRENT, floe_keras_declare_cell, "CuDNNGRU"},
    {"CuDNNLSTM", lower_recurrent, RECURRENT, floe_keras_declare_cell, "CuDNNLSTM"},
    {"ConvLSTM1D", lower_recurrent, RECURRENT, floe_keras_declare_cell, "ConvLSTM", 1},
    {"ConvLSTM2D", lower_recurrent, RECURRENT, floe_keras_declare_cell, "ConvLSTM", 2},
    {"ConvLSTM3D", lower_recurrent, RECURRENT, floe_keras_declare_cell, "ConvLSTM", 3},
    {"RNN", lower_recurrent, RECURRENT, declare_rnn},
    {"Bidirectional", lower_bidirectional, RECURRENT, declare_bidirectional},
    {"SimpleRNNCell", lower_cell, 0, floe_keras_declare_cell, "SimpleRNN"},
    {"GRUCell", lower_cell, 0, floe_keras_declare_cell, "GRU"},
    {"LSTMCell", lower_cell, 0, floe_keras_declare_cell, "LSTM"},
    {"StackedRNNCells", NULL, 0, declare_stack},
    {0},
};
