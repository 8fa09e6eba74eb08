// Prometheus metrics, under TensorFlow Serving's names. They are the event loop's alone.

#pragma once

#include "calls/call.h"

// Counts a call that has its answer. Calls for models that the server does not know are counted
// under an empty name, so that clients cannot add series.
void metrics_record(const call *request);

// In Prometheus's text format.
void metrics_write(floe_buffer *text);
