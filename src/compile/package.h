// The last steps before a frozen module is written.

#pragma once

#include "formats/checkpoint.h"
#include "passes/pass.h"

// Fails, naming them, if variables or tables that change from call to call are left.
FLOE_MUST_USE floe_status floe_refuse_state(floe_compilation *compilation);

// Takes the functions that the graph no longer refers to out of the library.
FLOE_MUST_USE floe_status floe_drop_unused_functions(floe_compilation *compilation);

typedef FLOE_VECTOR(floe_checkpoint_item) floe_checkpoint_items;

// If the constants take more than `limit` bytes, turns the largest into variables until the rest
// fit, and adds a saver. `items`, in the module's arena, is what its checkpoint must hold.
FLOE_MUST_USE floe_status floe_move_weights_out(floe_compilation *compilation, size_t limit,
                                                floe_checkpoint_items *items);
