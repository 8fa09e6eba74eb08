#include "reports/metrics.h"

#define PREFIX ":tensorflow:serving:"
#define MAX_BUCKETS 33

// Bucket i takes values up to `first` times `growth` to the i.
typedef struct bucket_layout {
  double first;
  double growth;
  int count;
} bucket_layout;

static const bucket_layout microseconds = {10, 1.8, MAX_BUCKETS};
static const bucket_layout queuing_microseconds = {100, 1.2, MAX_BUCKETS};
static const bucket_layout sizes = {1, 2, 15};

typedef struct histogram {
  uint64_t buckets[MAX_BUCKETS + 1];
  uint64_t count;
  double sum;
} histogram;

typedef struct model_metrics {
  char *name;
  uint64_t requests[RPC_CODE_COUNT];
  histogram request_latency[API_METHOD_COUNT][PROTOCOL_COUNT];
  histogram runtime_latency[API_METHOD_COUNT];
  histogram example_counts;
  struct model_metrics *next;
} model_metrics;

static model_metrics *all_models;
static histogram queuing_latency;
static histogram input_batch_size;
static histogram processed_batch_size;
static histogram padding_size;

// TensorFlow Serving spells a method as each protocol does.
static const char *const method_names[API_METHOD_COUNT][PROTOCOL_COUNT] = {
    [API_PREDICT] = {"predict", "Predict"},    [API_CLASSIFY] = {"classify", "Classify"},
    [API_REGRESS] = {"regress", "Regress"},    [API_MULTI_INFERENCE] = {"", "MultiInference"},
    [API_METADATA] = {"", "GetModelMetadata"}, [API_STATUS] = {"", "GetModelStatus"},
};

static void observe(histogram *values, const bucket_layout *layout, double value) {
  int bucket = 0;
  double bound = layout->first;
  for (; bucket < layout->count && value > bound; bucket++) {
    bound *= layout->growth;
  }
  values->buckets[bucket]++;
  values->count++;
  values->sum += value;
}

static model_metrics *metrics_named(floe_bytes name) {
  model_metrics **place = &all_models;
  while (*place && !bytes_are(name, (*place)->name)) {
    place = &(*place)->next;
  }
  if (!*place) {
    *place = allocate(1, sizeof **place);
    (*place)->name = format_text("%.*s", (int)name.size, name.data);
  }
  return *place;
}

static model_metrics *metrics_of(const call *request) {
  servable *model = request->servable;
  if (model) {
    model->metrics = model->metrics ? model->metrics : metrics_named(bytes_of(model->name));
    return model->metrics;
  }
  registry_lock();
  bool is_known = registry_find(request->spec.name) != NULL;
  registry_unlock();
  return metrics_named(is_known ? request->spec.name : bytes_of(""));
}

void metrics_record(const call *request) {
  if (request->method == API_HEALTH || request->method == API_RELOAD) {
    return;
  }
  model_metrics *model = metrics_of(request);
  model->requests[request->error ? request->error->code : RPC_OK]++;
  if (request->queued_seconds >= 0) {
    observe(&queuing_latency, &queuing_microseconds, request->queued_seconds * 1e6);
  }
  if (request->batch.rows > 0) {
    observe(&input_batch_size, &sizes, (double)request->batch.rows);
    observe(&processed_batch_size, &sizes, (double)(request->batch.rows + request->batch.padding));
    observe(&padding_size, &sizes, (double)request->batch.padding);
  }
  if (request->error) {
    return;
  }
  // Over REST, both of these have one name, and so one series.
  bool is_rest_metadata = request->protocol == PROTOCOL_REST && request->method == API_METADATA;
  api_method method = is_rest_metadata ? API_STATUS : request->method;
  observe(&model->request_latency[method][request->protocol], &microseconds,
          (now() - request->start) * 1e6);
  if (request->run_seconds > 0) {
    observe(&model->runtime_latency[method], &microseconds, request->run_seconds * 1e6);
  }
  if (request->example_count > 0) {
    observe(&model->example_counts, &sizes, (double)request->example_count);
  }
}

// Starts `labels` anew with one label, whose value may be any text.
static void start_labels(floe_buffer *labels, const char *name, const char *value) {
  FLOE_SCOPED_BUFFER(printable);
  floe_buffer_append_printable(&printable, bytes_of(value));
  labels->size = 0;
  floe_buffer_printf(labels, "%s=\"", name);
  for (size_t i = 0; i < printable.size; i++) {
    if (printable.data[i] == '"' || printable.data[i] == '\\') {
      floe_buffer_append_char(labels, '\\');
    }
    floe_buffer_append_char(labels, printable.data[i]);
  }
  floe_buffer_append_char(labels, '"');
}

static void write_type(floe_buffer *text, const char *name, const char *type) {
  floe_buffer_printf(text, "# TYPE " PREFIX "%s %s\n", name, type);
}

// An empty histogram is left out.
static void write_histogram(floe_buffer *text, const char *name, const char *labels,
                            const bucket_layout *layout, const histogram *values) {
  if (values->count == 0) {
    return;
  }
  const char *comma = labels[0] ? "," : "";
  uint64_t below = 0;
  double bound = layout->first;
  for (int i = 0; i < layout->count; i++) {
    below += values->buckets[i];
    floe_buffer_printf(text, PREFIX "%s_bucket{%s%sle=\"%g\"} %" PRIu64 "\n", name, labels, comma,
                       bound, below);
    bound *= layout->growth;
  }
  floe_buffer_printf(text, PREFIX "%s_bucket{%s%sle=\"+Inf\"} %" PRIu64 "\n", name, labels, comma,
                     values->count);
  floe_buffer_printf(text, PREFIX "%s_sum{%s} %.15g\n", name, labels, values->sum);
  floe_buffer_printf(text, PREFIX "%s_count{%s} %" PRIu64 "\n", name, labels, values->count);
}

static void write_request_counts(floe_buffer *text) {
  FLOE_SCOPED_BUFFER(labels);
  write_type(text, "request_count", "counter");
  for (const model_metrics *model = all_models; model; model = model->next) {
    start_labels(&labels, "model_name", model->name);
    for (rpc_code code = 0; code < RPC_CODE_COUNT; code++) {
      if (model->requests[code] > 0) {
        floe_buffer_printf(text, PREFIX "request_count{%s,status=\"%s\"} %" PRIu64 "\n",
                           floe_buffer_text(&labels), rpc_code_name(code), model->requests[code]);
      }
    }
  }
}

static void write_latencies(floe_buffer *text) {
  FLOE_SCOPED_BUFFER(labels);
  write_type(text, "request_latency", "histogram");
  for (const model_metrics *model = all_models; model; model = model->next) {
    for (api_method method = 0; method <= API_STATUS; method++) {
      for (api_protocol protocol = 0; protocol < PROTOCOL_COUNT; protocol++) {
        start_labels(&labels, "model_name", model->name);
        floe_buffer_printf(&labels, ",API=\"%s\",entrypoint=\"%s\"", method_names[method][protocol],
                           protocol == PROTOCOL_REST ? "REST" : "GRPC");
        write_histogram(text, "request_latency", floe_buffer_text(&labels), &microseconds,
                        &model->request_latency[method][protocol]);
      }
    }
  }
  write_type(text, "runtime_latency", "histogram");
  for (const model_metrics *model = all_models; model; model = model->next) {
    for (api_method method = 0; method <= API_MULTI_INFERENCE; method++) {
      start_labels(&labels, "model_name", model->name);
      // Dashboards select on this runtime, which TensorFlow Serving gives for every SavedModel.
      floe_buffer_printf(&labels, ",API=\"%s\",runtime=\"TF1\"",
                         method_names[method][PROTOCOL_GRPC]);
      write_histogram(text, "runtime_latency", floe_buffer_text(&labels), &microseconds,
                      &model->runtime_latency[method]);
    }
  }
}

static void write_example_counts(floe_buffer *text) {
  FLOE_SCOPED_BUFFER(labels);
  write_type(text, "request_example_counts", "histogram");
  for (const model_metrics *model = all_models; model; model = model->next) {
    start_labels(&labels, "model", model->name);
    write_histogram(text, "request_example_counts", floe_buffer_text(&labels), &sizes,
                    &model->example_counts);
  }
  write_type(text, "request_example_count_total", "counter");
  for (const model_metrics *model = all_models; model; model = model->next) {
    if (model->example_counts.count > 0) {
      start_labels(&labels, "model", model->name);
      floe_buffer_printf(text, PREFIX "request_example_count_total{%s} %.0f\n",
                         floe_buffer_text(&labels), model->example_counts.sum);
    }
  }
}

// Only versions that are serving have a series, so that old ones do not add up.
static void write_warmups(floe_buffer *text) {
  FLOE_SCOPED_BUFFER(labels);
  FLOE_SCOPED_BUFFER(records);
  write_type(text, "model_warmup_latency", "histogram");
  write_type(&records, "model_warmup_records_read", "counter");
  registry_lock();
  for (const model_entry *model = registry_models; model; model = model->next) {
    for (const model_version *version = model->versions; version; version = version->next) {
      const servable *loaded = version->servable;
      if (!loaded || loaded->warmup_seconds == 0) {
        continue;
      }
      // Two models may have one path.
      start_labels(&labels, "model_name", model->name);
      FLOE_SCOPED_BUFFER(path);
      start_labels(&path, "model_path", loaded->path);
      floe_buffer_printf(&labels, ",%s", floe_buffer_text(&path));
      floe_buffer_printf(&records, PREFIX "model_warmup_records_read{%s} %" PRId64 "\n",
                         floe_buffer_text(&labels), loaded->warmup_records);
      histogram once = {0};
      observe(&once, &microseconds, loaded->warmup_seconds * 1e6);
      floe_buffer_append_text(&labels, ",status=\"OK\"");
      write_histogram(text, "model_warmup_latency", floe_buffer_text(&labels), &microseconds,
                      &once);
    }
  }
  registry_unlock();
  floe_buffer_append(text, records.data, records.size);
}

static void write_batching(floe_buffer *text) {
  const struct {
    const char *name;
    const bucket_layout *layout;
    const histogram *values;
  } all[] = {
      {"batching_session:queuing_latency", &queuing_microseconds, &queuing_latency},
      {"batching_session:input_batch_size", &sizes, &input_batch_size},
      {"batching_session:processed_batch_size", &sizes, &processed_batch_size},
      {"batching_session:padding_size", &sizes, &padding_size},
  };
  for (size_t i = 0; i < COUNT(all); i++) {
    write_type(text, all[i].name, "histogram");
    write_histogram(text, all[i].name, "", all[i].layout, all[i].values);
  }
  write_type(text, "batching_session:wrapped_run_count", "counter");
  floe_buffer_printf(text, PREFIX "batching_session:wrapped_run_count{} %" PRIu64 "\n",
                     input_batch_size.count);
}

void metrics_write(floe_buffer *text) {
  write_request_counts(text);
  write_latencies(text);
  write_example_counts(text);
  write_warmups(text);
  write_batching(text);
}
