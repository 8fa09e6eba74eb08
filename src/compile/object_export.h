// Gives a frozen SavedModel an object graph, so that the functions which Python called on the
// source, such as `serve`, are still there.
//
// tf.saved_model.load then reads only the objects, and ignores the plain graph. So each signature
// and the initializer are copied into functions too. Large constants are not: the functions capture
// them from the plain graph.

#pragma once

#include "compile/package.h"
#include "convert/saved_model/entry_points.h"

// Takes a module that is ready to be written and has no checkpoint, and the entry points of its
// source. That loader insists on a checkpoint, so `items` gets the one entry that it must hold.
// Does nothing if no entry point is left, or if a signature has a composite tensor or a default.
FLOE_MUST_USE floe_status floe_export_objects(floe_module *module, const floe_entry_points *entries,
                                              floe_checkpoint_items *items);
