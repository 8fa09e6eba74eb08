// The way back to the event loop, for calls that another thread has answered.

#pragma once

#include <event2/event.h>

#include "calls/call.h"

// From now on the loop gives each posted call to `receive`.
rpc_error *completion_start(struct event_base *loop, void (*receive)(call *));

// Any thread may call this, and must not touch the call afterwards.
void completion_post(call *request);

void completion_stop(void);
