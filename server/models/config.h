// TensorFlow Serving's config files, which are protobuf's text form.

#pragma once

#include "program/error.h"

typedef enum config_kind {
  CONFIG_MODEL_SERVER,
  CONFIG_BATCHING,
  CONFIG_MONITORING,
  CONFIG_SSL,
} config_kind;

// Appends the file's message in wire form.
rpc_error *config_read(config_kind kind, const char *path, floe_buffer *message);

typedef enum version_policy {
  POLICY_LATEST,
  POLICY_ALL,
  POLICY_SPECIFIC,
} version_policy;

typedef struct version_label {
  char *name;
  int64_t version;
} version_label;

typedef struct model_config {
  char *name;
  char *base_path;
  version_policy policy;
  int64_t latest_count;
  int64_t *specific;
  size_t specific_count;
  version_label *labels;
  size_t label_count;
} model_config;

typedef struct server_config {
  model_config *models;
  size_t model_count;
  floe_buffer message; // What it was read from.
} server_config;

// From a ModelServerConfig in wire form. The caller destroys the result.
rpc_error *server_config_parse(floe_bytes message, server_config **config);

// The latest version of one model.
server_config *server_config_of_one(const char *name, const char *base_path);

// Accepts NULL.
void server_config_destroy(server_config *config);

// NULL if `model`, which may be NULL itself, has no such label.
const version_label *model_config_label(const model_config *model, floe_bytes name);

#define MAX_ALLOWED_SIZES 64

typedef struct batching_config {
  int64_t max_rows;
  double timeout;         // How long a request may wait for others, in seconds.
  int64_t max_queued;     // Requests. 0 leaves it to the scheduler.
  int64_t max_concurrent; // Batches. Likewise.
  int64_t allowed_sizes[MAX_ALLOWED_SIZES];
  size_t allowed_size_count;
  bool is_from_file;
} batching_config;

// With NULL for `path`, the config that takes what is waiting and delays nothing.
rpc_error *batching_config_read(const char *path, batching_config *config);

// Gives the path of the metrics, which the caller frees, or NULL if they are off. `file` may be
// NULL.
rpc_error *monitoring_config_read(const char *file, char **path);

// The fields of an SSLConfig.
enum {
  SSL_SERVER_KEY = 1,
  SSL_SERVER_CERT,
  SSL_CUSTOM_CA,
  SSL_CLIENT_VERIFY
};
