// A request's body as it arrives, and the budget of memory that all bodies and replies share. These
// functions are the event loop's alone.

#pragma once

#include "calls/call.h"

// Starts as {.request = ..., .max_size = ...}.
typedef struct body_reader {
  call *request;
  size_t max_size;
  struct z_stream_s *inflater;
  bool is_inflated; // The compressed data have ended.
  bool is_too_large;
} body_reader;

// The body is in gzip's or zlib's form.
void body_start_inflating(body_reader *body);

// Prepares for a body of this size, or fails the call if that is past the limit.
void body_expect(body_reader *body, uint64_t size);

// Appends to the call's request. On a failure, the call gets the error and loses what has come so
// far. What comes for a call with an error is dropped.
void body_append(body_reader *body, floe_bytes chunk);

// Frees what the reader holds. Fails the call if compressed data were cut short.
void body_finish(body_reader *body);

// Charges the call for its reply in place of its request.
void budget_charge_reply(call *request);

// Destroys a call, and gives back what it was charged.
void budget_destroy_call(call *request);
