// Decides where a call is answered: at once on the event loop, by a worker, or by the loader.
// These functions are the loop's alone.

#pragma once

#include <event2/event.h>

#include "calls/call.h"

rpc_error *dispatch_start(struct event_base *loop, int processors);
void dispatch_stop(void);

// Takes a call whose request has arrived. Returns true if it has its reply or its error already.
// Otherwise its `on_answer` is called later.
bool dispatch(call *request);

// Says that the client has gone. The call's `on_answer` is still called, but never from here.
void dispatch_abandon(call *request);

// From now on, the health check says that the server is not serving.
void dispatch_begin_draining(void);

// Calls that other threads have yet to answer.
size_t dispatch_pending_count(void);
