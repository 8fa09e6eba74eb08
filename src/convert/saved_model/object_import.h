// Makes a SavedModel whole where only Python's loader could use it.
//
// TF2 saves a model twice: as an object graph, and as a plain graph with signatures, a restore op
// and an initializer. floe reads the second, but that one may be lacking:
//
// - A model saved without signatures, as TF Hub's are, has only functions in the object graph.
// - The restore op of a Keras 3 model written by tf.saved_model.save sets the wrong variables.
// - An anonymous table is new in each run of the plain graph, and so never filled.
//
// Then the plain graph is rebuilt from the objects, as tf.saved_model.load would set them up.

#pragma once

#include "formats/checkpoint.h"
#include "ir/module.h"

// Does nothing to a module that lacks nothing, or has no object graph. `prefix` is that of its
// checkpoint, if any, and `checkpoint` is NULL unless that could be opened.
FLOE_MUST_USE floe_status floe_import_objects(floe_module *module, const char *prefix,
                                              floe_checkpoint *checkpoint);
