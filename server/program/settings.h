// What the command line says. It is read once, before any other thread starts.

#pragma once

#include <stdio.h>

#include "floe/options.h"
#include "program/error.h"

typedef struct server_settings {
  // Where to listen.
  const char *host;
  int64_t grpc_port;
  int64_t rest_port;
  const char *grpc_socket_path;
  const char *ssl_config_file;
  bool allows_cors;
  bool allows_remote_reload;
  bool has_health_service;
  const char *monitoring_config_file;

  // What to serve.
  const char *model_name;
  const char *model_base_path;
  const char *model_config_file;
  int64_t config_poll_seconds;
  int64_t folder_poll_seconds;
  int64_t max_load_retries;
  int64_t load_retry_micros;
  bool allows_labels_for_unavailable;
  bool warms_up;
  int64_t warmup_iterations;
  floe_options options; // For every model.

  // How to answer.
  int64_t threads;
  int64_t rest_threads;
  int64_t grpc_threads;
  int64_t rest_timeout_ms;
  bool checks_method_names;
  bool replies_with_tensor_content;
  bool batches;
  bool has_per_model_batching;
  const char *batching_parameters_file;

  // Limits.
  int64_t max_request_bytes;
  int64_t max_buffered_bytes;
  int64_t max_queued_requests; // 0 leaves it to the scheduler.
  int64_t max_connections;
  int64_t idle_seconds;
  int64_t drain_seconds;
  const char *grpc_channel_arguments; // They give the next four.
  int64_t grpc_max_message_bytes;
  int64_t grpc_max_streams;
  int64_t grpc_max_idle_ms;
  int64_t grpc_max_age_ms;

  bool shows_help;
  bool shows_version;
} server_settings;

// Starts with the defaults.
extern server_settings settings;

// `words` are those after the program's name. Logs each flag that has no effect.
rpc_error *settings_parse(int count, char **words);

void settings_print_help(FILE *file);
