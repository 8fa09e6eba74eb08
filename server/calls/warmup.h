// Runs a new version before it takes traffic, so that no client waits for its weights to be packed
// or its memory to be mapped.

#pragma once

#include "models/servable.h"

// Replays the version's assets.extra/tf_serving_warmup_requests, and fails if one of those does.
// Without that file, it tries made-up inputs on each signature that changes no state.
rpc_error *warm_up(servable *model);
