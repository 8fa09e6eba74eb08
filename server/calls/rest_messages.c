#include "calls/rest_messages.h"

#include <ctype.h>
#include <strings.h>

#include "calls/examples.h"
#include "floe/json.h"
#include "floe/proto.h"

// Paths

// Moves past `word`, in either case, if it comes next.
static bool take_word(char **path, const char *word) {
  bool is_next = strncasecmp(*path, word, strlen(word)) == 0;
  *path += is_next ? strlen(word) : 0;
  return is_next;
}

static int hex_value(char digit) {
  return isdigit((unsigned char)digit) ? digit - '0' : tolower((unsigned char)digit) - 'a' + 10;
}

// Takes what comes before the next '/' or ':', and decodes it in place.
static floe_bytes take_name(char **path) {
  char *start = *path;
  char *end = start + strcspn(start, "/:");
  char *target = start;
  for (const char *next = start; next < end; next++) {
    if (next[0] == '%' && isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2])) {
      *target++ = (char)(hex_value(next[1]) * 16 + hex_value(next[2]));
      next += 2;
    } else {
      *target++ = *next;
    }
  }
  *path = end;
  return (floe_bytes){start, (size_t)(target - start)};
}

static bool take_version_or_label(char **path, model_spec *spec) {
  if (take_word(path, "/versions/")) {
    spec->has_version = true;
    return parse_digits(take_name(path), &spec->version);
  }
  if (take_word(path, "/labels/")) {
    spec->label = take_name(path);
    return spec->label.size > 0;
  }
  return true;
}

static bool read_method(call *request, const char *http_method, const char *rest) {
  static const struct {
    const char *http_method;
    const char *ending;
    api_method method;
  } routes[] = {
      {"POST", ":predict", API_PREDICT}, {"POST", ":classify", API_CLASSIFY},
      {"POST", ":regress", API_REGRESS}, {"GET", "/metadata", API_METADATA},
      {"GET", "", API_STATUS},
  };
  for (size_t i = 0; i < COUNT(routes); i++) {
    if (strcmp(http_method, routes[i].http_method) == 0 && strcmp(rest, routes[i].ending) == 0) {
      request->method = routes[i].method;
      return true;
    }
  }
  return false;
}

rpc_error *rest_read_path(call *request, const char *http_method, const char *path) {
  REQUIRE(strcasecmp(path, "/v1/models") != 0 || strcmp(http_method, "GET") != 0,
          "Missing model name in request.");
  floe_buffer_append(&request->path, path, strlen(path) + 1);
  TRY(check_buffer(&request->path));
  char *rest = request->path.data;
  if (take_word(&rest, "/v1/models/")) {
    request->spec.name = take_name(&rest);
  }
  REQUIRE(request->spec.name.size && take_version_or_label(&rest, &request->spec) &&
              read_method(request, http_method, rest),
          "Malformed request: %.*s %.*s", SHOW(bytes_of(http_method)), SHOW(bytes_of(path)));
  return NULL;
}

// Requests

// An error of the reader comes first, since it explains any other.
static rpc_error *finish_reading(floe_json_reader *reader, rpc_error *error) {
  rpc_error *unreadable = from_status(floe_json_finish(reader));
  if (!unreadable) {
    return error;
  }
  free(error);
  return annotate(unreadable, "JSON Parse error");
}

// Moves the reader to the value of a member of the request, or returns false.
static bool find_member(floe_json_reader *reader, const char *wanted) {
  floe_bytes key;
  floe_json_enter(reader, FLOE_JSON_OBJECT);
  while (floe_json_next_member(reader, &key)) {
    if (bytes_are(key, wanted)) {
      return true;
    }
    floe_json_skip(reader);
  }
  return false;
}

// Most requests lack the key, and this shows so without parsing them.
static bool may_have_key(floe_bytes text, const char *key) {
  return text.size &&
         (memmem(text.data, text.size, key, strlen(key)) || memchr(text.data, '\\', text.size));
}

// The signature gives the types of the inputs, and may be named after them. So it is found first.
static rpc_error *choose_signature(call *request) {
  floe_bytes text = floe_buffer_bytes(&request->request);
  floe_json_reader reader = floe_json_read(text);
  floe_bytes key = {0};
  bool is_named = may_have_key(text, "signature_name") && find_member(&reader, "signature_name");
  rpc_error *error = NULL;
  if (!is_named || floe_json_read_string(&reader, &key)) {
    error = call_choose_signature(request, key, request->method);
  }
  return finish_reading(&reader, error);
}

// As opposed to a value, which may be {"b64": "..."}.
static bool is_at_named_inputs(floe_json_reader *reader) {
  return floe_json_peek(reader) == FLOE_JSON_OBJECT && !floe_json_is_base64(reader);
}

static rpc_error *require_one_input(floe_tensor_specs inputs, const char *member) {
  REQUIRE(inputs.count == 1, "the signature has %zu inputs, so '%s' must name them in objects",
          inputs.count, member);
  return NULL;
}

static rpc_error *read_named_instance(floe_json_reader *reader, floe_tensor_specs inputs,
                                      floe_json_rows *rows, int64_t index) {
  floe_bytes key;
  floe_json_enter(reader, FLOE_JSON_OBJECT);
  while (floe_json_next_member(reader, &key)) {
    ptrdiff_t place = find_key(inputs, key);
    if (place < 0) {
      return refuse_key(inputs, "input", key);
    }
    floe_json_read_row(reader, &rows[place]);
  }
  for (size_t i = 0; i < inputs.count; i++) {
    bool is_left_out = rows[i].count == 0 && inputs.items[i].has_default;
    REQUIRE(rows[i].count == index + 1 || is_left_out,
            "every instance must have the input '%s' once, and instance %" PRId64 " breaks that",
            inputs.items[i].key, index);
  }
  return NULL;
}

static rpc_error *read_rows(floe_json_reader *reader, inference *run, floe_json_rows *rows) {
  floe_tensor_specs inputs = run->signature->inputs;
  int64_t count = 0;
  bool are_named = false;
  floe_json_enter(reader, FLOE_JSON_LIST);
  for (; floe_json_next_item(reader); count++) {
    are_named = count == 0 ? is_at_named_inputs(reader) : are_named;
    if (are_named) {
      TRY(read_named_instance(reader, inputs, rows, count));
    } else {
      TRY(require_one_input(inputs, "instances"));
      floe_json_read_row(reader, rows);
    }
  }
  REQUIRE(count > 0, "No values in 'instances' array");
  for (size_t i = 0; i < inputs.count; i++) {
    if (rows[i].count > 0) {
      TRY(from_status(floe_json_rows_stack(&rows[i], &run->inputs[i])));
    }
  }
  return NULL;
}

static rpc_error *read_instances(floe_json_reader *reader, inference *run) {
  floe_tensor_specs inputs = run->signature->inputs;
  floe_json_rows *rows = allocate(inputs.count, sizeof *rows);
  for (size_t i = 0; i < inputs.count; i++) {
    rows[i].dtype = inputs.items[i].dtype;
  }
  rpc_error *error = read_rows(reader, run, rows);
  for (size_t i = 0; i < inputs.count; i++) {
    floe_json_rows_free(&rows[i]);
  }
  free(rows);
  return error;
}

// Keys that the signature lacks are passed over.
static rpc_error *read_columns(floe_json_reader *reader, inference *run) {
  floe_tensor_specs inputs = run->signature->inputs;
  if (!is_at_named_inputs(reader)) {
    TRY(require_one_input(inputs, "inputs"));
    floe_json_read_tensor(reader, inputs.items[0].dtype, &run->inputs[0]);
    return NULL;
  }
  floe_bytes key;
  floe_json_enter(reader, FLOE_JSON_OBJECT);
  while (floe_json_next_member(reader, &key)) {
    ptrdiff_t place = find_key(inputs, key);
    if (place < 0 || run->inputs[place]) {
      floe_json_skip(reader);
    } else {
      floe_json_read_tensor(reader, inputs.items[place].dtype, &run->inputs[place]);
    }
  }
  for (size_t i = 0; i < inputs.count; i++) {
    REQUIRE(run->inputs[i] || inputs.items[i].has_default,
            "Missing named input: %s in 'inputs' object.", inputs.items[i].key);
  }
  return NULL;
}

static rpc_error *read_predict(call *request, floe_json_reader *reader) {
  bool has_inputs = false;
  floe_bytes key;
  floe_json_enter(reader, FLOE_JSON_OBJECT);
  while (floe_json_next_member(reader, &key)) {
    bool is_in_rows = bytes_are(key, "instances");
    if (!is_in_rows && !bytes_are(key, "inputs")) {
      floe_json_skip(reader);
      continue;
    }
    REQUIRE(!has_inputs, "the request must have only one of 'inputs' and 'instances'");
    has_inputs = true;
    request->is_in_rows = is_in_rows;
    if (is_in_rows) {
      TRY(read_instances(reader, &request->inference));
    } else {
      TRY(read_columns(reader, &request->inference));
    }
  }
  REQUIRE(has_inputs, "Missing 'inputs' or 'instances' key");
  return NULL;
}

rpc_error *rest_read_predict(call *request) {
  TRY(choose_signature(request));
  floe_json_reader reader = floe_json_read(floe_buffer_bytes(&request->request));
  return finish_reading(&reader, read_predict(request, &reader));
}

static rpc_error *read_context(floe_bytes text, floe_buffer *context) {
  floe_json_reader reader = floe_json_read(text);
  if (may_have_key(text, "context") && find_member(&reader, "context")) {
    floe_json_read_example(&reader, context);
  }
  return finish_reading(&reader, NULL);
}

static rpc_error *read_examples(call *request, floe_json_reader *reader, floe_bytes context) {
  SCOPED_EXAMPLE_LIST(list);
  FLOE_SCOPED_BUFFER(example);
  REQUIRE(find_member(reader, "examples"), "the request has no 'examples'");
  floe_json_enter(reader, FLOE_JSON_LIST);
  while (floe_json_next_item(reader) && floe_json_read_example(reader, &example)) {
    TRY(example_list_add(request, &list, context, floe_buffer_bytes(&example)));
    example.size = 0;
  }
  for (floe_bytes key; floe_json_next_member(reader, &key);) {
    floe_json_skip(reader);
  }
  return examples_feed(request, &list);
}

rpc_error *rest_read_examples(call *request) {
  FLOE_SCOPED_BUFFER(context);
  floe_bytes text = floe_buffer_bytes(&request->request);
  TRY(choose_signature(request));
  TRY(read_context(text, &context));
  floe_json_reader reader = floe_json_read(text);
  return finish_reading(&reader, read_examples(request, &reader, floe_buffer_bytes(&context)));
}

// Replies

// What stands for all rows in write_outputs.
#define WHOLE (-1)

static void separate(floe_buffer *json, int64_t index) {
  if (index > 0) {
    floe_buffer_append_char(json, ',');
  }
}

static bool holds_bytes(const char *key) {
  size_t size = strlen(key);
  return size >= strlen("_bytes") && strcmp(key + size - strlen("_bytes"), "_bytes") == 0;
}

// The name of an only output is dropped.
static void write_outputs(floe_buffer *json, const inference *run, int64_t row) {
  floe_tensor_specs outputs = run->signature->outputs;
  bool are_named = outputs.count != 1;
  floe_buffer_append_text(json, are_named ? "{" : "");
  for (size_t i = 0; i < outputs.count; i++) {
    const char *key = outputs.items[i].key;
    if (are_named) {
      separate(json, (int64_t)i);
      floe_json_write_string(json, bytes_of(key));
      floe_buffer_append_char(json, ':');
    }
    if (row == WHOLE) {
      floe_json_write_tensor(json, run->outputs[i], holds_bytes(key));
    } else {
      floe_json_write_row(json, run->outputs[i], row, holds_bytes(key));
    }
  }
  floe_buffer_append_text(json, are_named ? "}" : "");
}

static rpc_error *count_rows(const inference *run, int64_t *rows) {
  *rows = 0;
  for (size_t i = 0; i < run->signature->outputs.count; i++) {
    const char *key = run->signature->outputs.items[i].key;
    REQUIRE(floe_tensor_rank(run->outputs[i]) > 0,
            "the output '%s' has no rows; send 'inputs' in place of 'instances'", key);
    int64_t own = floe_tensor_dims(run->outputs[i])[0];
    REQUIRE(i == 0 || own == *rows,
            "the output '%s' has %" PRId64 " rows, and another has %" PRId64
            "; send 'inputs' in place of 'instances'",
            key, own, *rows);
    *rows = own;
  }
  return NULL;
}

rpc_error *rest_write_predict(call *request) {
  const inference *run = &request->inference;
  floe_buffer *json = &request->reply;
  for (size_t i = 0; i < run->signature->outputs.count; i++) {
    floe_dtype dtype = floe_tensor_dtype(run->outputs[i]);
    REQUIRE(floe_json_can_write(dtype), "a %s cannot be written as JSON", floe_dtype_name(dtype));
  }
  if (!request->is_in_rows) {
    floe_buffer_append_text(json, "{\"outputs\":");
    write_outputs(json, run, WHOLE);
    floe_buffer_append_text(json, "}\n");
    return NULL;
  }
  int64_t rows;
  TRY(count_rows(run, &rows));
  floe_buffer_append_text(json, "{\"predictions\":[");
  for (int64_t row = 0; row < rows && !json->failed; row++) {
    separate(json, row);
    write_outputs(json, run, row);
  }
  floe_buffer_append_text(json, "]}\n");
  return NULL;
}

static void write_classes(floe_buffer *json, const example_results *results, int64_t row) {
  floe_buffer_append_char(json, '[');
  for (int64_t column = 0; column < results->columns; column++) {
    int64_t index = row * results->columns + column;
    float score = results->scores ? results->scores[index] : 0;
    separate(json, column);
    floe_buffer_append_char(json, '[');
    floe_json_write_string(json, results->labels ? results->labels[index] : (floe_bytes){0});
    floe_buffer_append_char(json, ',');
    floe_json_write_element(json, FLOE_FLOAT32, &score, false);
    floe_buffer_append_char(json, ']');
  }
  floe_buffer_append_char(json, ']');
}

rpc_error *rest_write_results(call *request) {
  floe_buffer *json = &request->reply;
  example_results results;
  TRY(examples_results(request, request->method, &results));
  floe_buffer_append_text(json, "{\"results\":[");
  for (int64_t row = 0; row < results.rows; row++) {
    separate(json, row);
    if (request->method == API_CLASSIFY) {
      write_classes(json, &results, row);
    } else {
      floe_json_write_element(json, FLOE_FLOAT32, &results.scores[row], false);
    }
  }
  floe_buffer_append_text(json, "]}\n");
  return NULL;
}

rpc_error *rest_write_metadata(call *request) {
  const servable *model = request->servable;
  floe_buffer *json = &request->reply;
  floe_buffer_append_text(json, "{\"model_spec\":{\"name\":");
  floe_json_write_string(json, bytes_of(model->name));
  floe_buffer_printf(json, ",\"signature_name\":\"\",\"version\":\"%" PRId64 "\"},",
                     model->version);
  floe_buffer_append_text(json, "\"metadata\":{\"signature_def\":{\"signature_def\":{");
  floe_proto_reader entries = {floe_buffer_bytes(&model->signature_defs)};
  floe_proto_field entry;
  for (int64_t i = 0; floe_proto_next(&entries, &entry); i++) {
    floe_proto_field key;
    floe_proto_field definition;
    floe_proto_find(entry.bytes, ENTRY_KEY, &key);
    floe_proto_find(entry.bytes, ENTRY_VALUE, &definition);
    separate(json, i);
    floe_json_write_string(json, key.bytes);
    floe_buffer_append_char(json, ':');
    TRY(from_status(floe_proto_write_json(json, "tensorflow.SignatureDef", definition.bytes)));
  }
  floe_buffer_append_text(json, "}}}}\n");
  return NULL;
}

void rest_write_status(floe_buffer *json, const model_version *first, const model_version *end) {
  floe_buffer_append_text(json, "{\"model_version_status\":[");
  for (const model_version *version = first; version != end; version = version->next) {
    const rpc_error *error = version->error;
    floe_buffer_printf(json,
                       "%s{\"version\":\"%" PRId64 "\",\"state\":\"%s\","
                       "\"status\":{\"error_code\":\"%s\",\"error_message\":",
                       version == first ? "" : ",", version->number,
                       version_state_name(version->state),
                       rpc_code_name(error ? error->code : RPC_OK));
    floe_json_write_string(json, bytes_of(error ? error->message : ""));
    floe_buffer_append_text(json, "}}");
  }
  floe_buffer_append_text(json, "]}\n");
}

void rest_write_error(call *request) {
  floe_buffer_free(&request->reply);
  floe_buffer_append_text(&request->reply, "{\"error\":");
  floe_json_write_string(&request->reply, bytes_of(request->error->message));
  floe_buffer_append_text(&request->reply, "}\n");
}
