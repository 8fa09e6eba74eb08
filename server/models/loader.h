// The thread that loads and unloads models. It looks for new versions, reads the config file
// again, and takes configs that clients send.

#pragma once

#include "calls/call.h"

// Loads the models that the settings name, on the calling thread. Fails if one of them has versions
// and none loads.
rpc_error *loader_load_first(void);

void loader_start(void);

// Takes a ReloadConfigRequest, and completes it once its models are loaded.
rpc_error *loader_submit(call *request);

// Waits for the thread, and unloads everything. No call may be under way.
void loader_stop(void);
