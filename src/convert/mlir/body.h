// The nodes of a graph or a function, in braces:
//
//   %x, %x.ctl = Op(%a, %b#1) [%c.ctl] device("…") name("x") {T = f32} : (types) -> (types)
//   %x$r0 = get_result(%x) "output" : 0
//   return(%x$r0) [%x.ctl {tfg.name = "done"}] : types

#pragma once

#include "convert/mlir/record.h"
#include "convert/mlir/signature.h"

#define FLOE_MLIR_CONTROL_SUFFIX ".ctl"
#define FLOE_MLIR_DIALECT "tfg."

// A node's dictionary.
typedef struct floe_mlir_node_attrs {
  const char *op; // Where its name cannot stand in the usual place.
  floe_node_details details;
  floe_names defaulted; // Attributes that the node lacks, and that TFG does not let it.
  floe_attrs attrs;
} floe_mlir_node_attrs;

extern const floe_mlir_record floe_mlir_node_record;

FLOE_MUST_USE floe_status floe_mlir_print_body(floe_mlir_printer *printer, const floe_graph *graph);

// Reads `text`, a part of the reader's: with NULL for `signature`, as the main graph. All functions
// must have their signatures, unless `links` is false, which only checks the syntax.
FLOE_MUST_USE floe_status floe_mlir_read_body(floe_mlir_reader *reader, floe_bytes text,
                                              const floe_mlir_signature *signature, bool links);
