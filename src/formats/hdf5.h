// Reads HDF5 files, as far as h5py writes them for Keras: groups, attributes, and datasets of
// numbers or strings. Nothing outside the file is ever opened.
//
// A file is a tree of objects. A group has members by name, a dataset has a tensor, and both have
// attributes, which are tensors too. An object is decoded when it is first reached.

#pragma once

#include "base/arena.h"
#include "platform/mapping.h"
#include "tensor/tensor.h"

#define FLOE_HDF5_MAGIC "\x89HDF\r\n\x1a\n"

typedef struct floe_hdf5_object floe_hdf5_object;

// Opens the file that lies at `contents`, a part of `mapping`. Its objects live in `arena`.
FLOE_MUST_USE floe_status floe_hdf5_open(floe_arena *arena, floe_mapping *mapping,
                                         floe_bytes contents, floe_hdf5_object **root);

// The names of a group's members. A dataset has none.
floe_names floe_hdf5_members(const floe_hdf5_object *group);

// The object at "a/b/c" below a group, or NULL. A link to anywhere but an object is refused.
FLOE_MUST_USE floe_status floe_hdf5_find(floe_hdf5_object *group, floe_bytes path,
                                         floe_hdf5_object **object);

bool floe_hdf5_is_dataset(const floe_hdf5_object *object);

// A dataset's value, which the file's arena holds a reference to. Numbers that are stored in one
// piece are a deferred view of the mapping. Opaque elements of two bytes are read as bfloat16.
FLOE_MUST_USE floe_status floe_hdf5_read(floe_hdf5_object *dataset, floe_tensor **tensor);

// Likewise an attribute's value, loaded, or NULL if there is none of that name.
FLOE_MUST_USE floe_status floe_hdf5_attribute(floe_hdf5_object *object, const char *name,
                                              floe_tensor **tensor);
