// Brings the registry into line with a config and with what is on disk. New versions are loaded
// first, and old ones are retired afterwards, so that a model always has one that answers.
//
// Only the loader calls these.

#pragma once

#include "models/registry.h"

// Loads the versions that the model's policy asks for, and marks them as wanted. One that fails to
// load does not count, so the one before it is wanted instead. If that leaves none, those that are
// serving stay wanted, and the error says why. RPC_UNAVAILABLE means that there is no version yet.
rpc_error *versions_load(const model_config *config, const batching_config *batching);

// Makes `config` the one in force, and retires every version that it does not want. Calls that hold
// such a version go on.
void versions_adopt(const server_config *config);

// Destroys the retired versions that no call holds any more. Returns whether others are left.
bool versions_sweep(void);

// Empties the registry. No call may be under way.
void versions_clear(void);
