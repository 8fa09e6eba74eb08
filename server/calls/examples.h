// Classification and regression: tf.Example records go in, and labels with scores, or values, come
// out.

#pragma once

#include "calls/call.h"

// Whether the signature has the keys that `method` needs.
rpc_error *examples_check_signature(const signature *chosen, api_method method);

// Starts as {0}.
typedef struct example_list {
  floe_buffer text;     // All records, one after the other.
  floe_buffer elements; // A floe_bytes for each, which has only its size.
} example_list;

void example_list_free(example_list *list);

#define SCOPED_EXAMPLE_LIST(name)                                                                  \
  __attribute__((cleanup(example_list_free))) example_list name = {0}

// Adds a record with the features of both, where those of `example` win.
rpc_error *example_list_add(const call *request, example_list *list, floe_bytes context,
                            floe_bytes example);

// Makes the records the input of the call's inference.
rpc_error *examples_feed(call *request, example_list *list);

// The outputs of a run, checked. Each of the two has `rows` times `columns` elements, or is NULL. A
// regression has one column of scores.
typedef struct example_results {
  int64_t rows;
  int64_t columns;
  const floe_bytes *labels;
  const float *scores;
} example_results;

rpc_error *examples_results(const call *request, api_method method, example_results *results);
