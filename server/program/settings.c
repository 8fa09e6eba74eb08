#include "program/settings.h"

#include <libgen.h>
#include <strings.h>
#include <sys/stat.h>

#include "floe/floe.h"

#define NOT_GIVEN (-1)
#define USUAL_REST_PORT 8501

server_settings settings = {
    .grpc_port = 8500,
    .rest_port = NOT_GIVEN,
    .has_health_service = true,
    .folder_poll_seconds = 1,
    .max_load_retries = 5,
    .load_retry_micros = 60000000,
    .warms_up = true,
    .rest_timeout_ms = 30000,
    .max_request_bytes = 256 << 20,
    .max_buffered_bytes = 512 << 20,
    .max_connections = 4096,
    .idle_seconds = 120,
    .drain_seconds = 30,
    .grpc_max_message_bytes = INT32_MAX,
    .grpc_max_streams = 1024,
};

typedef enum flag_kind {
  HEADING, // Of the help.
  SWITCH,
  NUMBER,
  TEXT,
  LIST, // Separated by commas.
  EACH, // A list with one item each time that the flag is given.
  // TensorFlow Serving's flags that floe cannot honour. Their help is the reason.
  NO_EFFECT,
  REFUSED,
} flag_kind;

typedef struct flag {
  const char *name;
  flag_kind kind;
  void *target;
  const char *help;
  int64_t least;
  int64_t most; // 0 for INT32_MAX.
} flag;

static const flag flags[] = {
    {"Listening", HEADING},
    {"host", TEXT, &settings.host, "The address (default: $FLOE_HOST, else 127.0.0.1)"},
    {"port", NUMBER, &settings.grpc_port, "For gRPC; 0 for none (default: 8500)", 0, 65535},
    {"rest_api_port", NUMBER, &settings.rest_port, "For REST (default: 8501 with MODEL, else none)",
     0, 65535},
    {"grpc_socket_path", TEXT, &settings.grpc_socket_path, "A Unix socket for gRPC"},
    {"ssl_config_file", TEXT, &settings.ssl_config_file, "An SSLConfig, for TLS on gRPC"},
    {"rest_api_enable_cors_support", SWITCH, &settings.allows_cors, "Let pages of any origin call"},
    {"allow_remote_reload", SWITCH, &settings.allows_remote_reload,
     "Take a new config from other machines too"},
    {"enable_grpc_healthcheck_service", SWITCH, &settings.has_health_service, "(default: true)"},
    {"monitoring_config_file", TEXT, &settings.monitoring_config_file, "A MonitoringConfig"},

    {"Models", HEADING},
    {"model_name", TEXT, &settings.model_name, "(default: MODEL's file name, else \"default\")"},
    {"model_base_path", TEXT, &settings.model_base_path,
     "A folder of numbered versions, or a model"},
    {"model_config_file", TEXT, &settings.model_config_file, "A ModelServerConfig, for several"},
    {"model_config_file_poll_wait_seconds", NUMBER, &settings.config_poll_seconds,
     "(default: 0, which reads it once)", INT32_MIN},
    {"file_system_poll_wait_seconds", NUMBER, &settings.folder_poll_seconds,
     "Between looks for new versions; 0 looks once (default: 1)", INT32_MIN},
    {"max_num_load_retries", NUMBER, &settings.max_load_retries,
     "Of a version whose files stay the same; -1 for no end (default: 5)", INT32_MIN},
    {"load_retry_interval_micros", NUMBER, &settings.load_retry_micros, "(default: a minute)",
     INT64_MIN, INT64_MAX},
    {"allow_version_labels_for_unavailable_models", SWITCH, &settings.allows_labels_for_unavailable,
     ""},
    {"enable_model_warmup", SWITCH, &settings.warms_up, "(default: true)"},
    {"num_request_iterations_for_warmup", NUMBER, &settings.warmup_iterations, "(default: 1)"},
    {"saved_model_tags", LIST, &settings.options.tags, "(default: the only graph, else serve)"},

    {"As for 'floe run', for every model", HEADING},
    {"precision", TEXT, &settings.options.precision, "float32 (default), bfloat16 or int8"},
    {"mixed_precision", TEXT, &settings.options.precision, "The same as --precision"},
    {"calibrate", TEXT, &settings.options.calibrate, "A .npz file of sample inputs, for int8"},
    {"exact", SWITCH, &settings.options.exact, "Take no shortcut that changes rounding"},
    {"threads", NUMBER, &settings.threads, "For one run (default: all processors)"},
    {"tags", LIST, &settings.options.tags, "The same as --saved_model_tags"},
    {"signature", TEXT, &settings.options.signature, "For requests that name none"},
    {"inputs", LIST, &settings.options.inputs, "Tensors to feed, in place of signatures"},
    {"outputs", LIST, &settings.options.outputs, "Tensors to compute, likewise"},
    {"checkpoint", TEXT, &settings.options.checkpoint, "(default: the model's own)"},
    {"assets", TEXT, &settings.options.assets, "(default: the model's own)"},
    {"shape", EACH, &settings.options.shapes, "NAME=1,224,224,3 fixes an input's shape"},
    {"set", EACH, &settings.options.values, "NAME=VALUE turns a placeholder into a constant"},
    {"initializers", LIST, &settings.options.initializers, "Nodes to run once"},
    {"op_library", EACH, &settings.options.op_libraries, "Load custom ops, which runs their code"},
    {"map", SWITCH, &settings.options.map, "Leave weights in their files, which must not change"},

    {"Answering", HEADING},
    {"enable_batching", SWITCH, &settings.batches, "Run requests that wait together as one"},
    {"batching_parameters_file", TEXT, &settings.batching_parameters_file, "BatchingParameters"},
    {"enable_per_model_batching_parameters", SWITCH, &settings.has_per_model_batching,
     "Read a version's assets.extra/batching_params.pbtxt"},
    {"rest_api_timeout_in_ms", NUMBER, &settings.rest_timeout_ms, "0 for none (default: 30000)"},
    {"rest_api_num_threads", NUMBER, &settings.rest_threads, "Workers (default: 4 a processor)"},
    {"grpc_max_threads", NUMBER, &settings.grpc_threads, "The same workers; the larger counts"},
    {"tensorflow_intra_op_parallelism", NUMBER, &settings.threads, "The same as --threads"},
    {"tensorflow_session_parallelism", NUMBER, &settings.threads, "The same as --threads"},
    {"enable_signature_method_name_check", SWITCH, &settings.checks_method_names, ""},
    {"enable_serialization_as_tensor_content", SWITCH, &settings.replies_with_tensor_content, ""},

    {"Limits", HEADING},
    {"max_request_bytes", NUMBER, &settings.max_request_bytes,
     "Also once it is inflated (default: 256 MiB)", 1},
    {"max_buffered_bytes", NUMBER, &settings.max_buffered_bytes,
     "Of all requests and replies together (default: 512 MiB)", 1, INT64_MAX / 2},
    {"max_queued_requests", NUMBER, &settings.max_queued_requests,
     "For each version (default: 256, or a second's work if that is more)"},
    {"max_connections", NUMBER, &settings.max_connections, "(default: 4096)", 1},
    {"idle_timeout_seconds", NUMBER, &settings.idle_seconds,
     "To start a request, to send it, and to read its reply (default: 120)", 1},
    {"drain_timeout_seconds", NUMBER, &settings.drain_seconds, "After SIGTERM (default: 30)"},
    {"grpc_channel_arguments", TEXT, &settings.grpc_channel_arguments, "KEY=VALUE,..."},

    {"Other", HEADING},
    {"version", SWITCH, &settings.shows_version, ""},
    {"help", SWITCH, &settings.shows_help, ""},

    {"tensorflow_inter_op_parallelism", NO_EFFECT, NULL, "threads work inside ops"},
    {"tensorflow_session_config_file", NO_EFFECT, NULL, "floe has no ConfigProto"},
    {"num_load_threads", NO_EFFECT, NULL, "versions load one at a time, beside the traffic"},
    {"num_unload_threads", NO_EFFECT, NULL, "versions unload one at a time, beside the traffic"},
    {"flush_filesystem_caches", NO_EFFECT, NULL, "floe caches no files"},
    {"remove_unused_fields_from_bundle_metagraph", NO_EFFECT, NULL, "floe reads what it needs"},
    {"per_process_gpu_memory_fraction", NO_EFFECT, NULL, "floe runs on the CPU"},
    {"skip_initialize_tpu", NO_EFFECT, NULL, "floe runs on the CPU"},
    {"xla_gpu_compilation_enabled", NO_EFFECT, NULL, "floe runs on the CPU"},
    {"xla_cpu_compilation_enabled", NO_EFFECT, NULL, "floe compiles every model itself"},
    {"enable_profiler", NO_EFFECT, NULL,
     "there is no profiler service; use 'floe bench --profile'"},
    {"num_tflite_pools", NO_EFFECT, NULL, "floe runs no TFLite models"},
    {"num_tflite_interpreters_per_pool", NO_EFFECT, NULL, "floe runs no TFLite models"},
    {"prefer_tflite_model", REFUSED, NULL, "floe runs no TFLite models"},
    {"use_alts_credentials", REFUSED, NULL, "floe has no ALTS; use --ssl_config_file"},
    {"platform_config_file", REFUSED, NULL, "floe has one platform, which its flags set up"},
    {"thread_pool_factory_config_file", REFUSED, NULL, "floe has one pool; use --threads"},
};

// A hyphen may stand for an underscore.
static const flag *find_flag(floe_bytes name) {
  for (const flag *known = flags; known < flags + COUNT(flags); known++) {
    bool matches = known->kind != HEADING && strlen(known->name) == name.size;
    for (size_t i = 0; matches && i < name.size; i++) {
      matches = known->name[i] == (name.data[i] == '-' ? '_' : name.data[i]);
    }
    if (matches) {
      return known;
    }
  }
  return NULL;
}

static rpc_error *refuse_unknown(floe_bytes name) {
  const char *names[COUNT(flags) + 1] = {0};
  size_t count = 0;
  for (size_t i = 0; i < COUNT(flags); i++) {
    if (flags[i].kind != HEADING) {
      names[count++] = flags[i].name;
    }
  }
  char *wanted = format_text("%.*s", SHOW(name));
  const char *nearest = floe_nearest_name(wanted, names);
  free(wanted);
  REQUIRE(!nearest, "there is no flag '--%.*s'; did you mean '--%s'?", SHOW(name), nearest);
  return fail(RPC_INVALID_ARGUMENT, "there is no flag '--%.*s'", SHOW(name));
}

static bool says_false(const char *value) {
  return strcasecmp(value, "false") == 0 || strcmp(value, "0") == 0;
}

static bool says_true(const char *value) {
  return strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0;
}

static rpc_error *set_number(const flag *known, const char *value) {
  bool is_negative = value[0] == '-';
  int64_t most = known->most ? known->most : INT32_MAX;
  int64_t number;
  bool is_number = parse_digits(bytes_of(value + is_negative), &number);
  number = is_negative ? -number : number;
  REQUIRE(is_number && number >= known->least && number <= most,
          "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", known->name,
          known->least, most, value);
  *(int64_t *)known->target = number;
  return NULL;
}

static void add_item(const char ***list, const char *item) {
  size_t count = 0;
  while (*list && (*list)[count]) {
    count++;
  }
  *list = reallocate(*list, count + 2, sizeof **list);
  (*list)[count] = item;
  (*list)[count + 1] = NULL;
}

// Cuts `value` into its items. An empty text counts as no text, as scripts pass unset variables so.
static rpc_error *set_flag(const flag *known, char *value) {
  switch (known->kind) {
  case SWITCH:
    REQUIRE(says_true(value) || says_false(value), "--%s takes true or false, not '%s'",
            known->name, value);
    *(bool *)known->target = says_true(value);
    break;
  case NUMBER:
    return set_number(known, value);
  case TEXT:
    *(const char **)known->target = value[0] ? value : NULL;
    break;
  case LIST:
    for (char *item = strtok_r(value, ",", &value); item; item = strtok_r(NULL, ",", &value)) {
      add_item(known->target, item);
    }
    break;
  case EACH:
    add_item(known->target, value);
    break;
  case NO_EFFECT:
    log_line("--%s has no effect: %s", known->name, known->help);
    break;
  default:
    REQUIRE(!value[0] || says_false(value), "--%s cannot be honoured: %s", known->name,
            known->help);
  }
  return NULL;
}

// Takes "--name=value", "--name value" or "--switch", and moves `*next` past it.
static rpc_error *parse_flag(char ***next, char **end) {
  static char implied[] = "true";
  char *word = *(*next)++ + 2;
  floe_bytes name = {word, strcspn(word, "=")};
  const flag *known = find_flag(name);
  if (!known) {
    return refuse_unknown(name);
  }
  if (word[name.size] == '=') {
    // A copy, since lists are cut up and `ps` should still show them whole.
    bool is_cut = known->kind == LIST && strchr(word, ',');
    char *value = word + name.size + 1;
    return set_flag(known, is_cut ? format_text("%s", value) : value);
  }
  if (known->kind == SWITCH || known->kind == NO_EFFECT || known->kind == REFUSED) {
    return set_flag(known, implied);
  }
  REQUIRE(*next < end, "--%s needs a value", known->name);
  return set_flag(known, *(*next)++);
}

static rpc_error *parse_channel_argument(char *argument) {
  static const flag honoured[] = {
      {"grpc.max_receive_message_length", NUMBER, &settings.grpc_max_message_bytes, "", -1},
      {"grpc.max_concurrent_streams", NUMBER, &settings.grpc_max_streams, "", 1},
      {"grpc.max_connection_idle_ms", NUMBER, &settings.grpc_max_idle_ms},
      {"grpc.max_connection_age_ms", NUMBER, &settings.grpc_max_age_ms},
  };
  const char *key = strsep(&argument, "=");
  REQUIRE(argument, "--grpc_channel_arguments takes KEY=VALUE, not '%s'", key);
  for (size_t i = 0; i < COUNT(honoured); i++) {
    if (strcmp(key, honoured[i].name) == 0) {
      return set_number(&honoured[i], argument);
    }
  }
  log_line("the channel argument %s has no effect", key);
  return NULL;
}

static rpc_error *parse_channel_arguments(const char *arguments) {
  char *copy = format_text("%s", arguments);
  char *rest = copy;
  rpc_error *error = NULL;
  for (char *item = strtok_r(copy, ",", &rest); item && !error; item = strtok_r(NULL, ",", &rest)) {
    error = parse_channel_argument(item);
  }
  free(copy);
  return error;
}

// The last part of the path, without a file's extension.
static const char *name_after(const char *path) {
  bool is_relative_folder = strcmp(path, ".") == 0 || strcmp(path, "..") == 0;
  char *copy = is_relative_folder ? realpath(path, NULL) : NULL;
  copy = copy ? copy : format_text("%s", path);
  char *name = format_text("%s", basename(copy));
  free(copy);
  char *extension = strrchr(name, '.');
  struct stat facts;
  if (extension && extension != name && stat(path, &facts) == 0 && S_ISREG(facts.st_mode)) {
    *extension = '\0';
  }
  return name;
}

static rpc_error *complete(const char *model) {
  if (model) {
    REQUIRE(!settings.model_base_path && !settings.model_config_file,
            "give a MODEL, --model_base_path or --model_config_file, but only one");
    settings.model_base_path = model;
    settings.model_name = settings.model_name ? settings.model_name : name_after(model);
  }
  REQUIRE(settings.model_base_path || settings.model_config_file,
          "give a MODEL, --model_base_path or --model_config_file");
  if (settings.model_base_path && settings.model_config_file) {
    log_line("--model_name and --model_base_path have no effect: --model_config_file is given");
  }
  settings.model_name = settings.model_name ? settings.model_name : "default";
  if (settings.rest_port == NOT_GIVEN) {
    settings.rest_port = model ? USUAL_REST_PORT : 0;
  }
  REQUIRE(settings.grpc_port || settings.rest_port || settings.grpc_socket_path,
          "there is nowhere to listen: give --port, --rest_api_port or --grpc_socket_path");
  REQUIRE(!settings.rest_port || settings.rest_port != settings.grpc_port,
          "--port and --rest_api_port must differ");
  if (!settings.host) {
    const char *host = getenv("FLOE_HOST");
    settings.host = host && host[0] ? host : "127.0.0.1";
  }
  REQUIRE(settings.batches ||
              (!settings.batching_parameters_file && !settings.has_per_model_batching),
          "batching parameters need --enable_batching");
  REQUIRE(!settings.batching_parameters_file || !settings.has_per_model_batching,
          "give --batching_parameters_file or --enable_per_model_batching_parameters, not both");
  if (settings.grpc_channel_arguments) {
    TRY(parse_channel_arguments(settings.grpc_channel_arguments));
  }
  if (settings.grpc_max_message_bytes < 0 ||
      settings.grpc_max_message_bytes > settings.max_request_bytes) {
    settings.grpc_max_message_bytes = settings.max_request_bytes;
  }
  if (settings.max_buffered_bytes < settings.max_request_bytes) {
    settings.max_buffered_bytes = settings.max_request_bytes;
  }
  return NULL;
}

rpc_error *settings_parse(int count, char **words) {
  const char *model = NULL;
  for (char **next = words; next < words + count;) {
    if (strcmp(*next, "-h") == 0) {
      settings.shows_help = true;
      next++;
    } else if (strncmp(*next, "--", 2) == 0) {
      TRY(parse_flag(&next, words + count));
    } else {
      REQUIRE(!model, "'%s' is one word too many", *next);
      model = *next++;
    }
  }
  return settings.shows_help || settings.shows_version ? NULL : complete(model);
}

void settings_print_help(FILE *file) {
  static const char *const values[] = {
      [SWITCH] = "", [NUMBER] = "=N", [TEXT] = "=TEXT", [LIST] = "=A,B", [EACH] = "=TEXT"};
  fputs("Serve models over TensorFlow Serving's REST and gRPC protocols.\n\n"
        "Usage: floe serve MODEL [FLAGS]\n"
        "       floe serve --model_name=NAME --model_base_path=FOLDER [FLAGS]\n"
        "       floe serve --model_config_file=FILE [FLAGS]\n",
        file);
  for (const flag *known = flags; known < flags + COUNT(flags); known++) {
    if (known->kind == HEADING) {
      fprintf(file, "\n%s:\n", known->name);
    } else if (known->kind < NO_EFFECT) {
      int width = fprintf(file, "  --%s%s", known->name, values[known->kind]);
      int padding = known->help[0] ? (width < 34 ? 36 - width : 2) : 0;
      fprintf(file, "%*s%s\n", padding, "", known->help);
    }
  }
  fputs("\nAny other flag of tensorflow_model_server is refused, or logged as having no effect.\n",
        file);
}
