// The three kinds of file that hold a Keras model, and the two that hold weights.

#pragma once

#include <jansson.h>

#include "formats/hdf5.h"
#include "formats/zip.h"

// Members that a file does not have are NULL.
typedef struct keras_file {
  json_t *architecture;
  floe_hdf5_object *weights;
  floe_zip *archive;
  const char *version; // Of Keras.
  const char *backend;
} keras_file;

// Opens a .h5, .keras or JSON file, by its contents. All of it lives in `arena`.
FLOE_MUST_USE floe_status floe_keras_open(floe_arena *arena, floe_mapping *mapping,
                                          keras_file *file);
