// Questions about the signatures of ops and functions, which graphs and eager contexts both ask.

#pragma once

#include "ir/module.h"

// The opcode of an op or a function that has a signature. Unlike floe_module_opcode, it refuses any
// other name, which a function may then still take.
FLOE_MUST_USE floe_status floe_module_known_opcode(floe_module *module, const char *op,
                                                   floe_opcode **opcode);

// The kind of an attribute's value, or of each item if it is a list.
floe_attr_kind floe_attr_def_kind(const floe_attr_def *def, bool *is_list);

FLOE_MUST_USE floe_status floe_node_argument_length(const floe_node *node, bool is_output,
                                                    const char *name, int *length);

// Sets the attribute that says how long the list `arg` is, or what types it holds, unless that is
// given. If it is, checking the whole node shows whether the two agree.
FLOE_MUST_USE floe_status floe_node_note_list(floe_node *node, const floe_arg_def *arg,
                                              floe_values list);
