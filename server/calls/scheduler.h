// The workers, and the queues of calls that wait for them.
//
// Each servable has a queue of its own, and they take turns. One servable runs no more calls at
// once than there are processors, since more would only be slower. There are more workers than
// that, so a slow model leaves some for the others.

#pragma once

#include "calls/call.h"

// Workers are started when calls need them.
void scheduler_start(int processors);

// Queues a call that has its servable, or fails if the queue is full. A worker completes it.
rpc_error *scheduler_submit(call *request);

// Takes a call back, unless a worker has it already.
bool scheduler_withdraw(call *request);

// Waits for the workers to end. No call may be under way.
void scheduler_stop(void);
