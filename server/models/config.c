#include "models/config.h"

#include <errno.h>
#include <stdio.h>

#include "floe/proto.h"

#define MAX_FILE_BYTES (16 << 20)
// Rows of a batch, where no file says. Larger ones take more memory and gain little on a CPU.
#define USUAL_MAX_ROWS 32
// TensorFlow Serving's defaults for what a file leaves out.
#define FILE_MAX_ROWS 1000
#define USUAL_METRICS_PATH "/monitoring/prometheus/metrics"

// The messages that config files nest, after those that config_kind names.
enum {
  MODEL_LIST = CONFIG_SSL + 1,
  MODEL,
  POLICY,
  LATEST,
  ALL,
  SPECIFIC,
  LABEL,
  PROMETHEUS,
  INT64_VALUE,
  STRING_VALUE,
  BOOL_VALUE,
  UNREAD,
};

// The numbers of the fields that are read.
enum {
  SERVER_MODEL_LIST = 1,
  SERVER_CUSTOM,
  LIST_MODEL = 1
};
enum {
  MODEL_NAME = 1,
  MODEL_BASE_PATH,
  MODEL_TYPE,
  MODEL_PLATFORM,
  MODEL_LOGGING = 6,
  MODEL_POLICY,
  MODEL_LABELS
};
enum {
  POLICY_FIELD_LATEST = 100,
  POLICY_FIELD_ALL,
  POLICY_FIELD_SPECIFIC
};
enum {
  LABEL_KEY = 1,
  LABEL_VALUE
};
enum {
  PROMETHEUS_ENABLE = 1,
  PROMETHEUS_PATH
};
enum {
  BATCH_MAX_SIZE = 1,
  BATCH_TIMEOUT,
  BATCH_MAX_ENQUEUED,
  BATCH_THREADS,
  BATCH_POOL_NAME,
  BATCH_ALLOWED_SIZES,
  BATCH_PADS,
  BATCH_SPLITS,
  BATCH_MAX_EXECUTION_SIZE
};
// The field of a message that has only one.
enum {
  ONLY = 1
};

#define FIELD(name, type, number, ...)                                                             \
  { name, sizeof(name) - 1, FLOE_SCHEMA_##type, false, number, __VA_ARGS__ }
#define REPEATED(name, type, number, ...)                                                          \
  { name, sizeof(name) - 1, FLOE_SCHEMA_##type, true, number, __VA_ARGS__ }
#define MESSAGE(name, ...)                                                                         \
  {                                                                                                \
    "tensorflow.serving." name, (const floe_field_schema[]){__VA_ARGS__},                          \
        COUNT(((const floe_field_schema[]){__VA_ARGS__}))                                          \
  }

static const floe_message_schema messages[] = {
    [CONFIG_MODEL_SERVER] = MESSAGE(
        "ModelServerConfig", FIELD("model_config_list", MESSAGE, SERVER_MODEL_LIST, MODEL_LIST),
        FIELD("custom_model_config", MESSAGE, SERVER_CUSTOM, UNREAD)),
    [MODEL_LIST] = MESSAGE("ModelConfigList", REPEATED("config", MESSAGE, LIST_MODEL, MODEL)),
    [MODEL] =
        MESSAGE("ModelConfig", FIELD("name", STRING, MODEL_NAME),
                FIELD("base_path", STRING, MODEL_BASE_PATH), FIELD("model_type", ENUM, MODEL_TYPE),
                FIELD("model_platform", STRING, MODEL_PLATFORM),
                FIELD("logging_config", MESSAGE, MODEL_LOGGING, UNREAD),
                FIELD("model_version_policy", MESSAGE, MODEL_POLICY, POLICY),
                REPEATED("version_labels", MESSAGE, MODEL_LABELS, LABEL)),
    [POLICY] =
        MESSAGE("ServableVersionPolicy", FIELD("latest", MESSAGE, POLICY_FIELD_LATEST, LATEST),
                FIELD("all", MESSAGE, POLICY_FIELD_ALL, ALL),
                FIELD("specific", MESSAGE, POLICY_FIELD_SPECIFIC, SPECIFIC)),
    [LATEST] = MESSAGE("Latest", FIELD("num_versions", UINT32, ONLY)),
    [ALL] = {"tensorflow.serving.All"},
    [SPECIFIC] = MESSAGE("Specific", REPEATED("versions", INT64, ONLY)),
    [LABEL] = MESSAGE("VersionLabelsEntry", FIELD("key", STRING, LABEL_KEY),
                      FIELD("value", INT64, LABEL_VALUE)),
    [CONFIG_BATCHING] =
        MESSAGE("BatchingParameters", FIELD("max_batch_size", MESSAGE, BATCH_MAX_SIZE, INT64_VALUE),
                FIELD("batch_timeout_micros", MESSAGE, BATCH_TIMEOUT, INT64_VALUE),
                FIELD("max_enqueued_batches", MESSAGE, BATCH_MAX_ENQUEUED, INT64_VALUE),
                FIELD("num_batch_threads", MESSAGE, BATCH_THREADS, INT64_VALUE),
                FIELD("thread_pool_name", MESSAGE, BATCH_POOL_NAME, STRING_VALUE),
                REPEATED("allowed_batch_sizes", INT64, BATCH_ALLOWED_SIZES),
                FIELD("pad_variable_length_inputs", BOOL, BATCH_PADS),
                FIELD("enable_large_batch_splitting", MESSAGE, BATCH_SPLITS, BOOL_VALUE),
                FIELD("max_execution_batch_size", MESSAGE, BATCH_MAX_EXECUTION_SIZE, INT64_VALUE)),
    [CONFIG_MONITORING] =
        MESSAGE("MonitoringConfig", FIELD("prometheus_config", MESSAGE, ONLY, PROMETHEUS)),
    [PROMETHEUS] = MESSAGE("PrometheusConfig", FIELD("enable", BOOL, PROMETHEUS_ENABLE),
                           FIELD("path", STRING, PROMETHEUS_PATH)),
    [CONFIG_SSL] = MESSAGE("SSLConfig", FIELD("server_key", STRING, SSL_SERVER_KEY),
                           FIELD("server_cert", STRING, SSL_SERVER_CERT),
                           FIELD("custom_ca", STRING, SSL_CUSTOM_CA),
                           FIELD("client_verify", BOOL, SSL_CLIENT_VERIFY)),
    [INT64_VALUE] = MESSAGE("Int64Value", FIELD("value", INT64, ONLY)),
    [STRING_VALUE] = MESSAGE("StringValue", FIELD("value", STRING, ONLY)),
    [BOOL_VALUE] = MESSAGE("BoolValue", FIELD("value", BOOL, ONLY)),
    [UNREAD] = {"unread", NULL, -1},
};

enum {
  MODEL_TYPE_OTHER = 2
};
static const floe_enum_value model_types[] = {
    {"MODEL_TYPE_UNSPECIFIED", 0}, {"TENSORFLOW", 1}, {"OTHER", MODEL_TYPE_OTHER}};
static const floe_enum_schema enums[] = {
    {"tensorflow.serving.ModelType", model_types, COUNT(model_types)}};

static rpc_error *read_file(const char *path, floe_buffer *contents) {
  FILE *file = fopen(path, "re");
  char chunk[4096];
  size_t size;
  while (file && contents->size <= MAX_FILE_BYTES && (size = fread(chunk, 1, sizeof chunk, file))) {
    floe_buffer_append(contents, chunk, size);
  }
  rpc_error *error = NULL;
  if (!file || ferror(file)) {
    error = fail(RPC_NOT_FOUND, "cannot read '%s': %s", path, strerror(errno));
  } else if (contents->size > MAX_FILE_BYTES) {
    error = fail(RPC_INVALID_ARGUMENT, "'%s' is past the limit of %d bytes", path, MAX_FILE_BYTES);
  }
  if (file) {
    fclose(file);
  }
  return error ? error : check_buffer(contents);
}

rpc_error *config_read(config_kind kind, const char *path, floe_buffer *message) {
  FLOE_SCOPED_BUFFER(text);
  TRY(read_file(path, &text));
  floe_bytes contents = {floe_buffer_text(&text), text.size};
  rpc_error *error =
      from_status(floe_proto_parse_text(&(floe_schema){messages, enums}, kind, contents, message));
  if (error) {
    return annotate(error, "Error parsing text-format %s in '%s'", messages[kind].name, path);
  }
  return NULL;
}

static rpc_error *find(floe_bytes message, uint32_t tag, floe_proto_field *field) {
  REQUIRE(floe_proto_find(message, tag, field), "the config is no valid protobuf message");
  return NULL;
}

static rpc_error *copy_text(floe_bytes message, int number, char **text) {
  floe_proto_field field;
  TRY(find(message, FLOE_PROTO_BYTES(number), &field));
  *text = allocate(field.bytes.size + 1, 1);
  if (field.bytes.size) {
    memcpy(*text, field.bytes.data, field.bytes.size);
  }
  REQUIRE(strlen(*text) == field.bytes.size, "'%s' is followed by a NUL", *text);
  return NULL;
}

static bool is_varint_list(const floe_proto_field *field, uint32_t number) {
  return field->tag == FLOE_PROTO_VARINT(number) || field->tag == FLOE_PROTO_BYTES(number);
}

static rpc_error *parse_specific(floe_bytes message, model_config *model) {
  floe_proto_reader reader = {message};
  floe_proto_field field;
  while (floe_proto_next(&reader, &field)) {
    while (is_varint_list(&field, ONLY) && floe_proto_next_varint(&reader, &field)) {
      *APPEND(model->specific, model->specific_count) = (int64_t)field.value;
    }
  }
  REQUIRE(!reader.failed && model->specific_count, "the policy 'specific' names no versions");
  return NULL;
}

static rpc_error *parse_policy(floe_bytes message, model_config *model) {
  floe_proto_reader reader = {message};
  floe_proto_field field;
  floe_proto_field count;
  while (floe_proto_next(&reader, &field)) {
    if (field.tag == FLOE_PROTO_BYTES(POLICY_FIELD_LATEST)) {
      TRY(find(field.bytes, FLOE_PROTO_VARINT(ONLY), &count));
      model->policy = POLICY_LATEST;
      model->latest_count = (uint32_t)count.value ? (uint32_t)count.value : 1;
    } else if (field.tag == FLOE_PROTO_BYTES(POLICY_FIELD_ALL)) {
      model->policy = POLICY_ALL;
    } else if (field.tag == FLOE_PROTO_BYTES(POLICY_FIELD_SPECIFIC)) {
      model->policy = POLICY_SPECIFIC;
      TRY(parse_specific(field.bytes, model));
    }
  }
  REQUIRE(!reader.failed, "the version policy is no valid protobuf message");
  return NULL;
}

static rpc_error *parse_label(floe_bytes message, version_label *label) {
  floe_proto_field version;
  TRY(find(message, FLOE_PROTO_VARINT(LABEL_VALUE), &version));
  label->version = (int64_t)version.value;
  return copy_text(message, LABEL_KEY, &label->name);
}

static rpc_error *parse_details(floe_bytes message, model_config *model) {
  TRY(copy_text(message, MODEL_BASE_PATH, &model->base_path));
  REQUIRE(model->base_path[0], "it has no base_path");
  floe_proto_reader reader = {message};
  floe_proto_field field;
  while (floe_proto_next(&reader, &field)) {
    if (field.tag == FLOE_PROTO_BYTES(MODEL_PLATFORM)) {
      REQUIRE(!field.bytes.size || bytes_are(field.bytes, "tensorflow"),
              "its model_platform is '%.*s', and floe has only 'tensorflow'", SHOW(field.bytes));
    } else if (field.tag == FLOE_PROTO_VARINT(MODEL_TYPE)) {
      REQUIRE(field.value != MODEL_TYPE_OTHER, "its model_type is not TENSORFLOW");
    } else if (field.tag == FLOE_PROTO_BYTES(MODEL_LOGGING)) {
      log_line("the logging_config of '%s' has no effect: floe logs no requests", model->name);
    } else if (field.tag == FLOE_PROTO_BYTES(MODEL_POLICY)) {
      TRY(parse_policy(field.bytes, model));
    } else if (field.tag == FLOE_PROTO_BYTES(MODEL_LABELS)) {
      TRY(parse_label(field.bytes, APPEND(model->labels, model->label_count)));
    }
  }
  return NULL;
}

static rpc_error *parse_model(floe_bytes message, server_config *config) {
  model_config *model = APPEND(config->models, config->model_count);
  model->latest_count = 1;
  TRY(copy_text(message, MODEL_NAME, &model->name));
  REQUIRE(model->name[0], "a model has no name");
  for (const model_config *other = config->models; other < model; other++) {
    REQUIRE(strcmp(other->name, model->name) != 0, "two models are called '%s'", model->name);
  }
  rpc_error *error = parse_details(message, model);
  return error ? annotate(error, "model '%s'", model->name) : NULL;
}

static rpc_error *parse_models(floe_bytes message, server_config *config) {
  floe_proto_reader lists = {message};
  floe_proto_field list;
  bool has_list = false;
  while (floe_proto_next(&lists, &list)) {
    if (list.tag != FLOE_PROTO_BYTES(SERVER_MODEL_LIST)) {
      continue;
    }
    has_list = true;
    floe_proto_reader models = {list.bytes};
    floe_proto_field model;
    while (floe_proto_next(&models, &model)) {
      if (model.tag == FLOE_PROTO_BYTES(LIST_MODEL)) {
        TRY(parse_model(model.bytes, config));
      }
    }
    lists.failed |= models.failed;
  }
  REQUIRE(!lists.failed, "the config is no valid protobuf message");
  REQUIRE(has_list, "the config has no model_config_list");
  return NULL;
}

rpc_error *server_config_parse(floe_bytes message, server_config **config) {
  REQUIRE(message.size <= MAX_FILE_BYTES, "the config is past the limit of %d bytes",
          MAX_FILE_BYTES);
  server_config *parsed = allocate(1, sizeof *parsed);
  floe_buffer_append(&parsed->message, message.data, message.size);
  rpc_error *error = parse_models(message, parsed);
  if (error) {
    server_config_destroy(parsed);
    return error;
  }
  *config = parsed;
  return NULL;
}

server_config *server_config_of_one(const char *name, const char *base_path) {
  server_config *config = allocate(1, sizeof *config);
  *APPEND(config->models, config->model_count) =
      (model_config){.name = format_text("%s", name),
                     .base_path = format_text("%s", base_path),
                     .latest_count = 1};
  return config;
}

void server_config_destroy(server_config *config) {
  if (!config) {
    return;
  }
  for (size_t i = 0; i < config->model_count; i++) {
    model_config *model = &config->models[i];
    for (size_t k = 0; k < model->label_count; k++) {
      free(model->labels[k].name);
    }
    free(model->labels);
    free(model->specific);
    free(model->base_path);
    free(model->name);
  }
  free(config->models);
  floe_buffer_free(&config->message);
  free(config);
}

// As in any protobuf map, the last entry with a key counts.
const version_label *model_config_label(const model_config *model, floe_bytes name) {
  for (size_t i = model ? model->label_count : 0; i-- > 0;) {
    if (bytes_are(name, model->labels[i].name)) {
      return &model->labels[i];
    }
  }
  return NULL;
}

// The number in an Int64Value or a BoolValue, if the message has that field.
static int64_t wrapped_number(floe_bytes message, int number, int64_t otherwise) {
  floe_proto_field wrapper;
  floe_proto_field value;
  floe_proto_find(message, FLOE_PROTO_BYTES(number), &wrapper);
  floe_proto_find(wrapper.bytes, FLOE_PROTO_VARINT(ONLY), &value);
  return wrapper.tag ? (int64_t)value.value : otherwise;
}

static rpc_error *add_allowed_size(batching_config *config, int64_t size) {
  size_t count = config->allowed_size_count;
  REQUIRE(count < MAX_ALLOWED_SIZES, "there are more than %d allowed_batch_sizes",
          MAX_ALLOWED_SIZES);
  REQUIRE(size > (count ? config->allowed_sizes[count - 1] : 0), "allowed_batch_sizes must rise");
  config->allowed_sizes[config->allowed_size_count++] = size;
  return NULL;
}

static rpc_error *parse_batching(floe_bytes message, batching_config *config) {
  config->is_from_file = true;
  config->max_rows = wrapped_number(message, BATCH_MAX_SIZE, FILE_MAX_ROWS);
  if (wrapped_number(message, BATCH_SPLITS, false)) {
    config->max_rows = wrapped_number(message, BATCH_MAX_EXECUTION_SIZE, config->max_rows);
    log_line("enable_large_batch_splitting splits no request: one larger than a batch runs whole");
  }
  REQUIRE(config->max_rows > 0 && config->max_rows <= INT32_MAX,
          "a batch cannot have %" PRId64 " rows", config->max_rows);
  int64_t micros = wrapped_number(message, BATCH_TIMEOUT, 0);
  int64_t batches = wrapped_number(message, BATCH_MAX_ENQUEUED, 0);
  config->max_concurrent = wrapped_number(message, BATCH_THREADS, 0);
  REQUIRE(micros >= 0 && batches >= 0 && config->max_concurrent >= 0, "a number is negative");
  config->timeout = (double)micros * 1e-6;
  config->max_queued = (batches < INT32_MAX ? batches : INT32_MAX) * config->max_rows;

  floe_proto_reader reader = {message};
  floe_proto_field field;
  while (floe_proto_next(&reader, &field)) {
    while (is_varint_list(&field, BATCH_ALLOWED_SIZES) && floe_proto_next_varint(&reader, &field)) {
      TRY(add_allowed_size(config, (int64_t)field.value));
    }
    if (field.tag == FLOE_PROTO_VARINT(BATCH_PADS) && field.value) {
      log_line("pad_variable_length_inputs has no effect: only inputs of one shape run together");
    } else if (field.tag == FLOE_PROTO_BYTES(BATCH_POOL_NAME)) {
      log_line("thread_pool_name has no effect: batches run on the server's workers");
    }
  }
  size_t count = config->allowed_size_count;
  REQUIRE(count == 0 || config->allowed_sizes[count - 1] == config->max_rows,
          "the last of allowed_batch_sizes must be the largest size, %" PRId64, config->max_rows);
  return NULL;
}

rpc_error *batching_config_read(const char *path, batching_config *config) {
  *config = (batching_config){.max_rows = USUAL_MAX_ROWS};
  if (!path) {
    return NULL;
  }
  FLOE_SCOPED_BUFFER(message);
  TRY(config_read(CONFIG_BATCHING, path, &message));
  rpc_error *error = parse_batching(floe_buffer_bytes(&message), config);
  return error ? annotate(error, "'%s'", path) : NULL;
}

rpc_error *monitoring_config_read(const char *file, char **path) {
  FLOE_SCOPED_BUFFER(message);
  floe_proto_field prometheus;
  floe_proto_field is_enabled = {.value = true};
  floe_proto_field given = {0};
  if (file) {
    TRY(config_read(CONFIG_MONITORING, file, &message));
    TRY(find(floe_buffer_bytes(&message), FLOE_PROTO_BYTES(ONLY), &prometheus));
    TRY(find(prometheus.bytes, FLOE_PROTO_VARINT(PROMETHEUS_ENABLE), &is_enabled));
    TRY(find(prometheus.bytes, FLOE_PROTO_BYTES(PROMETHEUS_PATH), &given));
  }
  floe_bytes chosen = given.bytes.size ? given.bytes : bytes_of(USUAL_METRICS_PATH);
  *path = is_enabled.value ? format_text("%.*s", SHOW(chosen)) : NULL;
  return NULL;
}
