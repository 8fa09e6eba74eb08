// The orders in which passes run.

#pragma once

#include "passes/pass.h"

typedef floe_status floe_pipeline(floe_compilation *compilation);

// Takes a selected graph to one that is as small and as constant as its target allows. What state
// is left then lives in the compilation's resources.
FLOE_MUST_USE floe_status floe_pipeline_optimize(floe_compilation *compilation);

// Then puts that state into the graph, for a file.
FLOE_MUST_USE floe_status floe_pipeline_embed(floe_compilation *compilation);

// Or, for a plan, joins ops into those of floe's own, which no file can hold. Pinned nodes keep
// their names and values.
FLOE_MUST_USE floe_status floe_pipeline_fuse(floe_compilation *compilation);
