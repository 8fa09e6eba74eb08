#include "calls/examples.h"

static bool has_output(const signature *chosen, const char *key) {
  return find_key(chosen->outputs, bytes_of(key)) >= 0;
}

rpc_error *examples_check_signature(const signature *chosen, api_method method) {
  REQUIRE(chosen->inputs.count == 1 && find_key(chosen->inputs, bytes_of("inputs")) == 0,
          "the signature '%s' needs one input, 'inputs', to take examples", chosen->key);
  if (method == API_REGRESS) {
    REQUIRE(chosen->outputs.count == 1 && has_output(chosen, "outputs"),
            "the signature '%s' needs one output, 'outputs', for a regression", chosen->key);
  } else {
    REQUIRE(chosen->outputs.count <= 2 &&
                (has_output(chosen, "classes") || has_output(chosen, "scores")),
            "the signature '%s' needs the outputs 'classes', 'scores' or both for a classification",
            chosen->key);
  }
  return NULL;
}

void example_list_free(example_list *list) {
  floe_buffer_free(&list->text);
  floe_buffer_free(&list->elements);
}

// Two messages in a row read as their merger.
rpc_error *example_list_add(const call *request, example_list *list, floe_bytes context,
                            floe_bytes example) {
  floe_bytes element = {NULL, context.size + example.size};
  size_t allowance = call_tensor_allowance(request);
  if (list->text.size + list->elements.size + element.size > allowance) {
    return fail(request->is_on_loop ? RPC_NEEDS_WORKER : RPC_INVALID_ARGUMENT,
                "the examples, each with its context, are past the limit of %zu bytes", allowance);
  }
  floe_buffer_append(&list->text, context.data, context.size);
  floe_buffer_append(&list->text, example.data, example.size);
  floe_buffer_append(&list->elements, &element, sizeof element);
  return NULL;
}

rpc_error *examples_feed(call *request, example_list *list) {
  TRY(check_buffer(&list->text));
  TRY(check_buffer(&list->elements));
  floe_bytes *elements = (floe_bytes *)list->elements.data;
  int64_t count = (int64_t)(list->elements.size / sizeof *elements);
  REQUIRE(count > 0, "Input is empty.");
  const char *text = floe_buffer_text(&list->text);
  for (int64_t i = 0; i < count; i++) {
    elements[i].data = text;
    text += elements[i].size;
  }
  request->example_count = count;
  return from_status(
      floe_tensor_create(FLOE_STRING, 1, &count, elements, request->inference.inputs));
}

// Gives the elements of an output, if the signature has it.
static rpc_error *take_output(const call *request, const char *key, floe_dtype dtype,
                              bool may_be_vector, example_results *results, const void **elements) {
  ptrdiff_t place = find_key(request->inference.signature->outputs, bytes_of(key));
  if (place < 0) {
    return NULL;
  }
  const floe_tensor *tensor = request->inference.outputs[place];
  int rank = floe_tensor_rank(tensor);
  REQUIRE(floe_tensor_dtype(tensor) == dtype, "the output '%s' must be %s, and is %s", key,
          floe_dtype_name(dtype), floe_dtype_name(floe_tensor_dtype(tensor)));
  REQUIRE(rank == 2 || (rank == 1 && may_be_vector), "the output '%s' cannot have rank %d", key,
          rank);
  const int64_t *dims = floe_tensor_dims(tensor);
  REQUIRE(dims[0] == results->rows, "the output '%s' has %" PRId64 " rows for %" PRId64 " examples",
          key, dims[0], results->rows);
  int64_t columns = rank == 2 ? dims[1] : 1;
  REQUIRE(results->columns < 0 || columns == results->columns,
          "the output '%s' must have %" PRId64 " columns, and has %" PRId64, key, results->columns,
          columns);
  results->columns = columns;
  *elements = floe_tensor_data(tensor);
  return NULL;
}

rpc_error *examples_results(const call *request, api_method method, example_results *results) {
  const void *labels = NULL;
  const void *scores = NULL;
  *results = (example_results){request->example_count, method == API_REGRESS ? 1 : -1};
  if (method == API_REGRESS) {
    TRY(take_output(request, "outputs", FLOE_FLOAT32, true, results, &scores));
  } else {
    TRY(take_output(request, "classes", FLOE_STRING, false, results, &labels));
    TRY(take_output(request, "scores", FLOE_FLOAT32, false, results, &scores));
  }
  results->labels = labels;
  results->scores = scores;
  return NULL;
}
