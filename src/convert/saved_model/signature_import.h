// SignatureDefs, and the signatures of session bundles, to those of the module's `serving`.

#pragma once

#include "convert/graph_def/importer.h"

FLOE_MUST_USE floe_status floe_import_signature(floe_importer *importer, floe_bytes key,
                                                floe_bytes message);

// From a tensorflow.serving.Signatures, under the keys that TensorFlow Serving gave them.
FLOE_MUST_USE floe_status floe_import_bundle_signatures(floe_importer *importer,
                                                        floe_bytes message);

// Sorts the signatures, and the inputs and outputs of each, by key. Those of a bare graph keep
// the order that freezing gave them. Fails on a key that comes twice.
FLOE_MUST_USE floe_status floe_sort_signatures(floe_serving *serving);
