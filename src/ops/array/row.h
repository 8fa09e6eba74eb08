// An op that only a plan holds.

#pragma once

// Takes a tensor and a scalar int32, and gives that row.
#define FLOE_ROW_OP "_FloeRow"
