// The op that takes one row of a tensor. No file holds it. When floe computes something for all
// steps of a loop at once, each step reads its own part of the result with this op.

#pragma once

// Takes a tensor and a scalar int32, and gives that row.
#define FLOE_ROW_OP "_FloeRow"
