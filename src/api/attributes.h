// Attributes as people type them.

#pragma once

#include "ir/op_def.h"

// Reads "NAME=VALUE" as an attribute of the op. All that it needs lives in `arena`.
FLOE_MUST_USE floe_status floe_attribute_parse(floe_arena *arena, const floe_op_def *op,
                                               const char *setting, floe_attr *attribute);
