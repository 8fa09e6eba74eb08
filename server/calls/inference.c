#include "calls/inference.h"

// Handing a call to a worker and back costs about this much.
#define QUICK_SECONDS 50e-6

rpc_error *inference_start(inference *run, servable *model, signature *chosen) {
  if (chosen->error) {
    return fail(chosen->error->code,
                "floe cannot run the signature '%s'; the server's log says why", chosen->key);
  }
  floe_tensor **tensors = allocate(chosen->inputs.count + chosen->outputs.count, sizeof(void *));
  *run = (inference){model, chosen, tensors, tensors + chosen->inputs.count};
  return NULL;
}

void inference_clear(inference *run) {
  size_t count = run->signature ? run->signature->inputs.count + run->signature->outputs.count : 0;
  for (size_t i = 0; i < count; i++) {
    floe_tensor_release(run->inputs[i]);
  }
  free(run->inputs);
  free(run->is_wanted);
  *run = (inference){0};
}

ptrdiff_t find_key(floe_tensor_specs specs, floe_bytes key) {
  for (size_t i = 0; i < specs.count; i++) {
    if (bytes_are(key, specs.items[i].key)) {
      return (ptrdiff_t)i;
    }
  }
  return -1;
}

rpc_error *refuse_key(floe_tensor_specs specs, const char *side, floe_bytes key) {
  FLOE_SCOPED_BUFFER(list);
  for (size_t i = 0; i < specs.count; i++) {
    floe_buffer_printf(&list, "%s%s", i ? "," : "", specs.items[i].key);
  }
  return fail(RPC_INVALID_ARGUMENT, "%s tensor alias not found in signature: %.*s. It has {%s}.",
              side, SHOW(key), floe_buffer_text(&list));
}

static bool has_declared_shape(const floe_tensor_spec *spec, const floe_tensor *tensor) {
  if (!tensor || spec->rank < 0) {
    return true;
  }
  bool fits = spec->rank == floe_tensor_rank(tensor);
  for (int axis = 0; fits && axis < spec->rank; axis++) {
    fits = spec->dims[axis] < 0 || spec->dims[axis] == floe_tensor_dims(tensor)[axis];
  }
  return fits;
}

static bool has_declared_shapes(const inference *run) {
  for (size_t i = 0; i < run->signature->inputs.count; i++) {
    if (!has_declared_shape(&run->signature->inputs.items[i], run->inputs[i])) {
      return false;
    }
  }
  return true;
}

bool inference_is_ready(const inference *run) {
  for (size_t i = 0; i < run->signature->inputs.count; i++) {
    if (!run->inputs[i]) {
      return false;
    }
  }
  return !run->is_wanted && (has_declared_shapes(run) || run->signature->any_shape_callable);
}

static floe_status run_whole(floe_callable *callable, inference *run,
                             const floe_run_options *options) {
  return floe_callable_run(callable, options, run->inputs, run->signature->inputs.count,
                           run->outputs, run->signature->outputs.count);
}

// Runs a callable that may have fewer inputs and outputs than the signature, or others in another
// order.
static floe_status run_by_keys(floe_callable *callable, inference *run,
                               const floe_run_options *options) {
  floe_tensor_specs inputs = floe_callable_inputs(callable);
  floe_tensor_specs outputs = floe_callable_outputs(callable);
  floe_tensor **fed = allocate(inputs.count + outputs.count, sizeof(void *));
  floe_tensor **fetched = fed + inputs.count;
  for (size_t i = 0; i < inputs.count; i++) {
    ptrdiff_t place = find_key(run->signature->inputs, bytes_of(inputs.items[i].key));
    fed[i] = place < 0 ? NULL : run->inputs[place];
  }
  floe_status status =
      floe_callable_run(callable, options, fed, inputs.count, fetched, outputs.count);
  for (size_t i = 0; i < outputs.count; i++) {
    ptrdiff_t place = find_key(run->signature->outputs, bytes_of(outputs.items[i].key));
    if (place < 0) {
      floe_tensor_release(fetched[i]);
    } else {
      run->outputs[place] = fetched[i];
    }
  }
  free(fed);
  return status;
}

// `is_chosen` may be NULL for all. The caller frees the list's items.
static floe_name_list list_keys(floe_tensor_specs specs, const bool *is_chosen) {
  const char **keys = allocate(specs.count, sizeof *keys);
  size_t count = 0;
  for (size_t i = 0; i < specs.count; i++) {
    if (!is_chosen || is_chosen[i]) {
      keys[count++] = specs.items[i].key;
    }
  }
  return (floe_name_list){keys, count};
}

// What the outputs that are not wanted need does not run. The session keeps such callables.
static floe_status run_filtered(inference *run, const floe_run_options *options) {
  floe_call_spec spec = run->signature->spec;
  spec.ignores_shapes = !has_declared_shapes(run);
  spec.fetches = list_keys(run->signature->outputs, run->is_wanted);
  if (!spec.signature) {
    spec.feeds = list_keys(run->signature->inputs, NULL);
  }
  floe_callable *callable = NULL;
  floe_status status = floe_session_callable(run->servable->session, &spec, &callable);
  if (status == FLOE_OK) {
    status = run_by_keys(callable, run, options);
  }
  floe_callable_release(callable);
  free((void *)spec.fetches.items);
  free((void *)spec.feeds.items);
  return status;
}

// TensorFlow Serving checks no input against its declared shape, and its own examples rely on that.
static floe_status run_any_shape(inference *run, const floe_run_options *options) {
  signature *chosen = run->signature;
  floe_status status = FLOE_OK;
  if (!chosen->any_shape_callable) {
    floe_call_spec spec = chosen->spec;
    spec.ignores_shapes = true;
    floe_callable *callable = NULL;
    status = floe_session_callable(run->servable->session, &spec, &callable);
    floe_callable_release(callable ? atomic_exchange(&chosen->any_shape_callable, callable) : NULL);
  }
  if (status == FLOE_OK) {
    status = run_by_keys(chosen->any_shape_callable, run, options);
  }
  floe_code code = floe_status_code(status);
  if (code != FLOE_INVALID && code != FLOE_UNSUPPORTED) {
    return status;
  }
  // The usual callable runs nothing, and says more clearly what is wrong.
  floe_status_free(status);
  return run_whole(chosen->callable, run, options);
}

rpc_error *inference_run(inference *run, const floe_run_options *options) {
  double start = now();
  floe_status status;
  if (run->is_wanted) {
    status = run_filtered(run, options);
  } else if (has_declared_shapes(run)) {
    status = run_whole(run->signature->callable, run, options);
  } else {
    status = run_any_shape(run, options);
  }
  run->seconds = now() - start;
  return from_status(status);
}

void signature_note_time(signature *timed, double seconds) {
  atomic_store_explicit(&timed->is_quick, seconds < QUICK_SECONDS, memory_order_relaxed);
}
