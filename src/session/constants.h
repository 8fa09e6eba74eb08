// Keeps two callables from each holding a copy of the same large constant.
//
// A weight that both take straight from a variable or from the graph is one tensor already. This is
// for those that each has computed, such as a transposed or a concatenated matrix.

#pragma once

#include "passes/pass.h"

// Replaces each large constant of the compilation by an equal one of `other`, if that has one.
// Runs of `other` may be under way.
FLOE_MUST_USE floe_status floe_share_constants(floe_compilation *compilation,
                                               const floe_module *other);
