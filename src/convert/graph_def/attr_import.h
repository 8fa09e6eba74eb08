// AttrValue to attribute. What these make belongs to the module's arena, tensors too, unless a
// function says otherwise.

#pragma once

#include "convert/graph_def/importer.h"

FLOE_MUST_USE floe_status floe_import_dtype(uint64_t number, floe_dtype *dtype);

// From a TensorShapeProto.
FLOE_MUST_USE floe_status floe_import_shape(floe_importer *importer, floe_bytes message,
                                            floe_attr_value *value);

FLOE_MUST_USE floe_status floe_import_attr_value(floe_importer *importer, floe_bytes message,
                                                 floe_attr_value *value);

// The map of attributes that is the field `tag` of `message`.
FLOE_MUST_USE floe_status floe_import_attrs(floe_importer *importer, floe_bytes message,
                                            uint32_t tag, floe_attrs *attrs);

// Gives a fresh node the attributes in `entries`, a part of its NodeDef. The node holds the tensors
// among them. Sets `is_generic` if there is a placeholder, and else leaves it alone.
FLOE_MUST_USE floe_status floe_import_node_attrs(floe_importer *importer,
                                                 floe_repeated_field entries, floe_node *node,
                                                 bool *is_generic);
