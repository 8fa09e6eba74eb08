// Turns a FunctionDef into a function, lazily. A SavedModel holds many functions that no signature
// calls, so at first only the name is read. The signature and then the body are decoded when
// something asks for them.

#pragma once

#include "convert/graph_def/importer.h"

// What a floe_importer starts with.
extern const floe_function_loader floe_function_def_loader;

// Adds the function to the module by its name, to be decoded when it is first needed.
FLOE_MUST_USE floe_status floe_import_function(floe_importer *importer, floe_bytes message);

// Gives a function whose signature is loaded its body.
FLOE_MUST_USE floe_status floe_import_body(floe_importer *importer, floe_function *function);
