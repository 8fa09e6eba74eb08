#include "calls/grpc_messages.h"

#include "calls/examples.h"
#include "program/settings.h"

#define BYTES FLOE_PROTO_BYTES
#define VARINT FLOE_PROTO_VARINT

// The fields of TensorFlow Serving's apis/*.proto, and of gRPC's health.proto.
enum {
  REQUEST_SPEC = BYTES(1),  // Of each request but a multi-inference's, and of each of its tasks.
  REQUEST_INPUT = BYTES(2), // Of those that bring examples.
  REPLY_SPEC = BYTES(2),    // Of a prediction, a classification and a regression.
  REPLY_RESULT = BYTES(1),

  SPEC_NAME = BYTES(1),
  SPEC_VERSION = BYTES(2),
  SPEC_SIGNATURE = BYTES(3),
  SPEC_LABEL = BYTES(4),
  INT64_VALUE = VARINT(1),

  PREDICT_INPUTS = BYTES(2),
  PREDICT_OUTPUT_FILTER = BYTES(3),
  PREDICT_OUTPUTS = BYTES(1),

  INPUT_LIST = BYTES(1),
  INPUT_LIST_WITH_CONTEXT = BYTES(2),
  LIST_EXAMPLES = BYTES(1),
  LIST_CONTEXT = BYTES(2),
  RESULT_ROWS = BYTES(1),
  ROW_CLASSES = BYTES(1),
  ROW_VALUE = FLOE_PROTO_FIXED32(1),
  CLASS_LABEL = BYTES(1),
  CLASS_SCORE = FLOE_PROTO_FIXED32(2),

  MULTI_TASKS = BYTES(1),
  TASK_METHOD_NAME = BYTES(2),
  MULTI_RESULTS = BYTES(1),
  TASK_RESULT_SPEC = BYTES(1),
  TASK_RESULT_CLASSIFICATION = BYTES(2),
  TASK_RESULT_REGRESSION = BYTES(3),

  METADATA_FIELDS = BYTES(2),
  METADATA_SPEC = BYTES(1),
  METADATA_ENTRIES = BYTES(2),
  ANY_TYPE_URL = BYTES(1),
  ANY_VALUE = BYTES(2),

  STATUS_VERSIONS = BYTES(1),
  VERSION_NUMBER = VARINT(1),
  VERSION_STATE = VARINT(2),
  VERSION_STATUS = BYTES(3),
  STATUS_CODE = VARINT(1),
  STATUS_MESSAGE = BYTES(2),

  RELOAD_CONFIG = BYTES(1),
  RELOAD_STATUS = BYTES(1),

  HEALTH_SERVICE = BYTES(1),
  HEALTH_STATUS = VARINT(1),
};

enum {
  HEALTH_SERVING = 1,
  HEALTH_NOT_SERVING
};

static rpc_error *check_reader(const floe_proto_reader *reader) {
  REQUIRE(!reader->failed, "the request is no valid protobuf message");
  return NULL;
}

// The payload of the last field with this tag, or nothing.
static rpc_error *find_bytes(floe_bytes message, uint32_t tag, floe_bytes *bytes) {
  floe_proto_field field;
  bool is_valid = floe_proto_find(message, tag, &field);
  *bytes = field.bytes;
  return check_reader(&(floe_proto_reader){.failed = !is_valid});
}

static bool next_of(floe_proto_reader *reader, uint32_t tag, floe_proto_field *field) {
  while (floe_proto_next(reader, field)) {
    if (field->tag == tag) {
      return true;
    }
  }
  return false;
}

// A version and a label exclude each other, and the later one counts.
static rpc_error *merge_spec(floe_bytes message, model_spec *spec) {
  floe_proto_reader reader = {message};
  floe_proto_field field;
  floe_proto_field number;
  while (floe_proto_next(&reader, &field)) {
    if (field.tag == SPEC_NAME) {
      spec->name = field.bytes;
    } else if (field.tag == SPEC_SIGNATURE) {
      spec->signature = field.bytes;
    } else if (field.tag == SPEC_LABEL) {
      spec->label = field.bytes;
      spec->has_version = false;
    } else if (field.tag == SPEC_VERSION) {
      reader.failed |= !floe_proto_find(field.bytes, INT64_VALUE, &number);
      spec->version = (int64_t)number.value;
      spec->has_version = true;
      spec->label = (floe_bytes){0};
    }
  }
  return check_reader(&reader);
}

static rpc_error *read_spec(floe_bytes message, model_spec *spec) {
  floe_proto_reader reader = {message};
  floe_proto_field field;
  *spec = (model_spec){0};
  while (next_of(&reader, REQUEST_SPEC, &field)) {
    TRY(merge_spec(field.bytes, spec));
  }
  return check_reader(&reader);
}

rpc_error *grpc_read_spec(call *request) {
  floe_bytes message = floe_buffer_bytes(&request->request);
  if (request->method == API_MULTI_INFERENCE) {
    floe_proto_reader reader = {message};
    floe_proto_field task;
    REQUIRE(next_of(&reader, MULTI_TASKS, &task), "the request has no tasks");
    message = task.bytes;
  }
  return read_spec(message, &request->spec);
}

static void put_spec(floe_buffer *message, uint32_t tag, const servable *model, floe_bytes key) {
  size_t spec = floe_proto_begin(message, tag);
  floe_proto_put_bytes(message, SPEC_NAME, bytes_of(model->name));
  size_t version = floe_proto_begin(message, SPEC_VERSION);
  floe_proto_put_number(message, INT64_VALUE, (uint64_t)model->version);
  floe_proto_end(message, version);
  floe_proto_put_bytes(message, SPEC_SIGNATURE, key);
  floe_proto_end(message, spec);
}

// Predictions

// Takes the tensor's bytes off `*allowance`.
static rpc_error *read_input(call *request, floe_bytes entry, size_t *allowance) {
  inference *run = &request->inference;
  floe_bytes key;
  floe_bytes message;
  TRY(find_bytes(entry, ENTRY_KEY, &key));
  TRY(find_bytes(entry, ENTRY_VALUE, &message));
  ptrdiff_t place = find_key(run->signature->inputs, key);
  if (place < 0) {
    return refuse_key(run->signature->inputs, "input", key);
  }
  floe_tensor *tensor;
  floe_status status = floe_proto_read_tensor(message, *allowance, &tensor);
  if (status) {
    bool needs_more = request->is_on_loop && floe_status_code(status) == FLOE_LIMIT;
    rpc_error *error = annotate(from_status(status), "input '%.*s'", SHOW(key));
    error->code = needs_more ? RPC_NEEDS_WORKER : error->code;
    return error;
  }
  floe_tensor_release(run->inputs[place]);
  run->inputs[place] = tensor;
  floe_dtype given = floe_tensor_dtype(tensor);
  floe_dtype wanted = run->signature->inputs.items[place].dtype;
  *allowance -= (size_t)floe_tensor_count(tensor) * floe_dtype_size(given);
  REQUIRE(given == wanted, "input '%.*s' takes %s, and is given %s", SHOW(key),
          floe_dtype_name(wanted), floe_dtype_name(given));
  return NULL;
}

static rpc_error *want_output(inference *run, floe_bytes key) {
  floe_tensor_specs outputs = run->signature->outputs;
  ptrdiff_t place = find_key(outputs, key);
  if (place < 0) {
    return refuse_key(outputs, "output", key);
  }
  if (!run->is_wanted) {
    run->is_wanted = allocate(outputs.count, sizeof *run->is_wanted);
  }
  REQUIRE(!run->is_wanted[place], "duplicate output tensor alias: %.*s", SHOW(key));
  run->is_wanted[place] = true;
  return NULL;
}

rpc_error *grpc_read_predict(call *request) {
  TRY(call_choose_signature(request, request->spec.signature, API_PREDICT));
  inference *run = &request->inference;
  size_t allowance = call_tensor_allowance(request);
  size_t wanted_count = 0;
  floe_proto_reader reader = {floe_buffer_bytes(&request->request)};
  floe_proto_field field;
  while (floe_proto_next(&reader, &field)) {
    if (field.tag == PREDICT_INPUTS) {
      TRY(read_input(request, field.bytes, &allowance));
    } else if (field.tag == PREDICT_OUTPUT_FILTER) {
      TRY(want_output(run, field.bytes));
      wanted_count++;
    }
  }
  if (wanted_count == run->signature->outputs.count) {
    free(run->is_wanted);
    run->is_wanted = NULL;
  }
  for (size_t i = 0; i < run->signature->inputs.count; i++) {
    const floe_tensor_spec *spec = &run->signature->inputs.items[i];
    REQUIRE(run->inputs[i] || spec->has_default,
            "input size does not match signature. Missing but required: {%s}.", spec->key);
  }
  return check_reader(&reader);
}

rpc_error *grpc_write_predict(call *request) {
  const inference *run = &request->inference;
  floe_buffer *message = &request->reply;
  for (size_t i = 0; i < run->signature->outputs.count; i++) {
    if (run->outputs[i]) {
      size_t entry = floe_proto_begin(message, PREDICT_OUTPUTS);
      floe_proto_put_bytes(message, ENTRY_KEY, bytes_of(run->signature->outputs.items[i].key));
      floe_proto_put_tensor(message, ENTRY_VALUE, run->outputs[i],
                            settings.replies_with_tensor_content);
      floe_proto_end(message, entry);
    }
  }
  put_spec(message, REPLY_SPEC, request->servable, bytes_of(run->signature->key));
  return NULL;
}

// Classifications and regressions

static rpc_error *feed_examples(call *request) {
  floe_bytes input;
  floe_bytes list;
  floe_bytes context = {0};
  TRY(find_bytes(floe_buffer_bytes(&request->request), REQUEST_INPUT, &input));
  TRY(find_bytes(input, INPUT_LIST, &list));
  if (list.size == 0) {
    TRY(find_bytes(input, INPUT_LIST_WITH_CONTEXT, &list));
    TRY(find_bytes(list, LIST_CONTEXT, &context));
  }
  SCOPED_EXAMPLE_LIST(examples);
  floe_proto_reader reader = {list};
  floe_proto_field example;
  while (next_of(&reader, LIST_EXAMPLES, &example)) {
    TRY(example_list_add(request, &examples, context, example.bytes));
  }
  TRY(check_reader(&reader));
  return examples_feed(request, &examples);
}

rpc_error *grpc_read_examples(call *request) {
  TRY(call_choose_signature(request, request->spec.signature, request->method));
  return feed_examples(request);
}

static void put_float(floe_buffer *message, uint32_t tag, float number) {
  uint32_t bits;
  memcpy(&bits, &number, sizeof bits);
  floe_proto_put_number(message, tag, bits);
}

static void put_classes(floe_buffer *message, const example_results *results, int64_t row) {
  for (int64_t index = row * results->columns; index < (row + 1) * results->columns; index++) {
    size_t class = floe_proto_begin(message, ROW_CLASSES);
    if (results->labels) {
      floe_proto_put_bytes(message, CLASS_LABEL, results->labels[index]);
    }
    if (results->scores) {
      put_float(message, CLASS_SCORE, results->scores[index]);
    }
    floe_proto_end(message, class);
  }
}

// A ClassificationResult or a RegressionResult.
static rpc_error *put_results(call *request, uint32_t tag, api_method method) {
  floe_buffer *message = &request->reply;
  example_results results;
  TRY(examples_results(request, method, &results));
  size_t whole = floe_proto_begin(message, tag);
  for (int64_t row = 0; row < results.rows; row++) {
    size_t one = floe_proto_begin(message, RESULT_ROWS);
    if (method == API_CLASSIFY) {
      put_classes(message, &results, row);
    } else {
      put_float(message, ROW_VALUE, results.scores[row]);
    }
    floe_proto_end(message, one);
  }
  floe_proto_end(message, whole);
  return NULL;
}

rpc_error *grpc_write_results(call *request) {
  put_spec(&request->reply, REPLY_SPEC, request->servable, request->spec.signature);
  return put_results(request, REPLY_RESULT, request->method);
}

// `has_run` has a place for each of the model's signatures.
static rpc_error *run_task(call *request, floe_bytes task, bool *has_run) {
  model_spec spec;
  floe_bytes method_name;
  TRY(read_spec(task, &spec));
  TRY(find_bytes(task, TASK_METHOD_NAME, &method_name));
  REQUIRE(bytes_equal(spec.name, request->spec.name),
          "All ModelSpecs in a MultiInferenceRequest must access the same model name.");
  api_method method = bytes_are(method_name, METHOD_CLASSIFY) ? API_CLASSIFY : API_REGRESS;
  if (method == API_REGRESS && !bytes_are(method_name, METHOD_REGRESS)) {
    return fail(RPC_UNIMPLEMENTED, "Unsupported signature method_name: %.*s", SHOW(method_name));
  }
  TRY(call_choose_signature(request, spec.signature, method));
  const signature *chosen = request->inference.signature;
  ptrdiff_t place = chosen - request->servable->signatures;
  REQUIRE(!has_run[place], "Duplicate evaluation of signature: %s", chosen->key);
  has_run[place] = true;
  TRY(feed_examples(request));
  TRY(call_run(request));
  size_t result = floe_proto_begin(&request->reply, MULTI_RESULTS);
  put_spec(&request->reply, TASK_RESULT_SPEC, request->servable, spec.signature);
  TRY(put_results(request,
                  method == API_CLASSIFY ? TASK_RESULT_CLASSIFICATION : TASK_RESULT_REGRESSION,
                  method));
  floe_proto_end(&request->reply, result);
  return check_buffer(&request->reply);
}

rpc_error *grpc_multi_inference(call *request) {
  bool *has_run = allocate(request->servable->signature_count, sizeof *has_run);
  floe_proto_reader reader = {floe_buffer_bytes(&request->request)};
  floe_proto_field task;
  rpc_error *error = NULL;
  while (!error && next_of(&reader, MULTI_TASKS, &task)) {
    error = run_task(request, task.bytes, has_run);
  }
  free(has_run);
  return error ? error : check_reader(&reader);
}

// The rest

rpc_error *grpc_answer_metadata(call *request) {
  floe_proto_reader reader = {floe_buffer_bytes(&request->request)};
  floe_proto_field field;
  bool is_asked = false;
  while (next_of(&reader, METADATA_FIELDS, &field)) {
    REQUIRE(bytes_are(field.bytes, "signature_def"), "Metadata field %.*s is not supported",
            SHOW(field.bytes));
    is_asked = true;
  }
  REQUIRE(is_asked, "GetModelMetadataRequest must specify at least one metadata_field");
  floe_buffer *message = &request->reply;
  put_spec(message, METADATA_SPEC, request->servable, (floe_bytes){0});
  size_t entry = floe_proto_begin(message, METADATA_ENTRIES);
  floe_proto_put_bytes(message, ENTRY_KEY, bytes_of("signature_def"));
  size_t any = floe_proto_begin(message, ENTRY_VALUE);
  floe_proto_put_bytes(message, ANY_TYPE_URL,
                       bytes_of("type.googleapis.com/tensorflow.serving.SignatureDefMap"));
  floe_proto_put_bytes(message, ANY_VALUE, floe_buffer_bytes(&request->servable->signature_defs));
  floe_proto_end(message, any);
  floe_proto_end(message, entry);
  return NULL;
}

rpc_error *grpc_answer_health(call *request, bool is_serving) {
  static const char *const services[] = {"", "ModelService", "PredictionService",
                                         "tensorflow.serving.ModelService",
                                         "tensorflow.serving.PredictionService"};
  floe_bytes service;
  TRY(find_bytes(floe_buffer_bytes(&request->request), HEALTH_SERVICE, &service));
  for (size_t i = 0; i < COUNT(services); i++) {
    if (bytes_are(service, services[i])) {
      floe_proto_put_number(&request->reply, HEALTH_STATUS,
                            is_serving ? HEALTH_SERVING : HEALTH_NOT_SERVING);
      return NULL;
    }
  }
  return fail(RPC_NOT_FOUND, "there is no service '%.*s'", SHOW(service));
}

void grpc_write_status(floe_buffer *message, const model_version *first, const model_version *end) {
  for (const model_version *version = first; version != end; version = version->next) {
    size_t one = floe_proto_begin(message, STATUS_VERSIONS);
    floe_proto_put_number(message, VERSION_NUMBER, (uint64_t)version->number);
    floe_proto_put_number(message, VERSION_STATE, version->state);
    size_t status = floe_proto_begin(message, VERSION_STATUS);
    if (version->error) {
      floe_proto_put_number(message, STATUS_CODE, version->error->code);
      // A string of protobuf's must be UTF-8.
      size_t text = floe_proto_begin(message, STATUS_MESSAGE);
      floe_buffer_append_printable(message, bytes_of(version->error->message));
      floe_proto_end(message, text);
    }
    floe_proto_end(message, status);
    floe_proto_end(message, one);
  }
}

rpc_error *grpc_read_reload(const call *request, floe_bytes *config) {
  return find_bytes(floe_buffer_bytes(&request->request), RELOAD_CONFIG, config);
}

void grpc_write_reload(call *request) {
  floe_proto_put_bytes(&request->reply, RELOAD_STATUS, (floe_bytes){0});
}
