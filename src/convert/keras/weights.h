// Finds the layers' weights in an HDF5 file.

#pragma once

#include "convert/keras/layer.h"
#include "formats/hdf5.h"

// Gives each weight that the model declares its value, and fails if the file has fewer or more.
// The file may have either of Keras's two layouts. `root` is NULL if there is no file.
FLOE_MUST_USE floe_status floe_keras_load_weights(keras_layer *model, floe_hdf5_object *root);

// An attribute that is one string, in `arena`. NULL where there is none.
FLOE_MUST_USE floe_status floe_keras_text_attribute(floe_arena *arena, floe_hdf5_object *object,
                                                    const char *name, const char **text);
