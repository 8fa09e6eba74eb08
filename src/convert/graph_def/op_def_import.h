// OpDef to signature, for functions and for the custom ops that a file declares.

#pragma once

#include "convert/graph_def/importer.h"

// Sets the function's `def` but for the name, its description, its control outputs and its unknown
// signature fields. Each argument gets details of its own, which the caller may add to.
FLOE_MUST_USE floe_status floe_import_op_def(floe_importer *importer, floe_bytes message,
                                             floe_function *function);

// Gives the custom ops of an OpList their signatures, once the module has its functions. Where floe
// knows an op, its own signature counts, as TensorFlow's does for TensorFlow.
FLOE_MUST_USE floe_status floe_import_declare_ops(floe_importer *importer, floe_bytes op_list);
