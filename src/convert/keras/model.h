// Sequential and functional models, which are layers that call other layers.

#pragma once

#include "convert/keras/config.h"
#include "convert/keras/layer.h"

// An input or an output of a whole model.
typedef struct keras_end {
  const char *name;
  keras_layer *layer; // Of an input: the layer whose config has its shape and type.
} keras_end;

typedef FLOE_VECTOR(keras_end) keras_ends;

// In the order of the tensors that the model takes and gives. Names may repeat. A sequential
// model has one output here, though its last layer may have more.
keras_ends floe_keras_model_inputs(keras_layer *model);
keras_ends floe_keras_model_outputs(keras_layer *model);

// The shape, with its batch, that a layer's entry says that its input has. Of unknown rank if it
// says none.
floe_shape floe_keras_input_shape(keras_layer *layer);

// The tensor that a reference in the arguments of a call stands for.
floe_term *floe_keras_resolve(keras_layer *self, const keras_reference *reference);
