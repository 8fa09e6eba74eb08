#include "models/servable.h"

#include <unistd.h>

#include "floe/proto.h"
#include "models/folder.h"
#include "program/settings.h"

// Fields of SignatureDefMap, of SignatureDef and of TensorInfo.
enum {
  MAP_SIGNATURE_DEF = FLOE_PROTO_BYTES(1)
};
enum {
  DEF_INPUTS = FLOE_PROTO_BYTES(1),
  DEF_OUTPUTS = FLOE_PROTO_BYTES(2),
  DEF_METHOD_NAME = FLOE_PROTO_BYTES(3)
};
enum {
  INFO_NAME = FLOE_PROTO_BYTES(1),
  INFO_DTYPE = FLOE_PROTO_VARINT(2),
  INFO_SHAPE = FLOE_PROTO_BYTES(3)
};

static void put_tensor_infos(floe_buffer *message, uint32_t tag, floe_tensor_specs specs) {
  for (size_t i = 0; i < specs.count; i++) {
    const floe_tensor_spec *spec = &specs.items[i];
    size_t entry = floe_proto_begin(message, tag);
    floe_proto_put_bytes(message, ENTRY_KEY, bytes_of(spec->key));
    size_t info = floe_proto_begin(message, ENTRY_VALUE);
    floe_proto_put_bytes(message, INFO_NAME, bytes_of(spec->name));
    floe_proto_put_number(message, INFO_DTYPE, spec->dtype);
    floe_proto_put_shape(message, INFO_SHAPE, spec->rank, spec->dims);
    floe_proto_end(message, info);
    floe_proto_end(message, entry);
  }
}

static void put_signature_def(floe_buffer *message, const signature *made) {
  size_t entry = floe_proto_begin(message, MAP_SIGNATURE_DEF);
  floe_proto_put_bytes(message, ENTRY_KEY, bytes_of(made->key));
  size_t definition = floe_proto_begin(message, ENTRY_VALUE);
  put_tensor_infos(message, DEF_INPUTS, made->inputs);
  put_tensor_infos(message, DEF_OUTPUTS, made->outputs);
  floe_proto_put_bytes(message, DEF_METHOD_NAME, bytes_of(made->method));
  floe_proto_end(message, definition);
  floe_proto_end(message, entry);
}

static void compile(servable *model, signature *entry) {
  entry->error = from_status_for_operator(
      floe_session_callable(model->session, &entry->spec, &entry->callable));
  if (!entry->error) {
    entry->inputs = floe_callable_inputs(entry->callable);
    entry->outputs = floe_callable_outputs(entry->callable);
    model->changes_state |= floe_callable_changes_state(entry->callable);
  }
}

static rpc_error *copy_error(const rpc_error *error) {
  return fail(error->code, "%s", error->message);
}

// For a model that has no signature, or whose inputs and outputs the flags name.
static rpc_error *make_only_signature(servable *model) {
  signature *only = APPEND(model->signatures, model->signature_count);
  only->key = DEFAULT_SIGNATURE;
  only->method = METHOD_PREDICT;
  model->default_signature = only;
  compile(model, only);
  if (only->error) {
    return copy_error(only->error);
  }
  put_signature_def(&model->signature_defs, only);
  return NULL;
}

// A version may have signatures that floe cannot run, such as one for training. But the default one
// must work, and a file that is missing or damaged fails the whole version.
static bool spoils_version(const servable *model, const signature *entry) {
  rpc_code code = entry->error->code;
  return entry == model->default_signature ||
         (code != RPC_UNIMPLEMENTED && code != RPC_INVALID_ARGUMENT);
}

static rpc_error *compile_signatures(servable *model, floe_signature_summaries summaries) {
  for (size_t i = 0; i < summaries.count; i++) {
    const floe_signature_summary *summary = &summaries.items[i];
    signature *entry = APPEND(model->signatures, model->signature_count);
    entry->key = entry->spec.signature = summary->key;
    entry->method = summary->method;
    entry->inputs = summary->inputs;
    entry->outputs = summary->outputs;
  }
  const char *named = settings.options.signature;
  model->default_signature =
      servable_find_signature(model, bytes_of(named ? named : DEFAULT_SIGNATURE));
  REQUIRE(model->default_signature || !named, "there is no signature '%s'", named);
  if (summaries.count == 1) {
    model->default_signature = model->signatures;
  }
  bool runs_any = false;
  for (size_t i = 0; i < model->signature_count; i++) {
    signature *entry = &model->signatures[i];
    compile(model, entry);
    if (entry->error && spoils_version(model, entry)) {
      return copy_error(entry->error);
    }
    if (entry->error) {
      log_line("%s version %" PRId64 " cannot run its signature '%s': %s", model->name,
               model->version, entry->key, entry->error->message);
    }
    runs_any |= !entry->error;
  }
  floe_proto_put_signatures(&model->signature_defs, MAP_SIGNATURE_DEF, model->session);
  return runs_any ? NULL : copy_error(model->signatures[0].error);
}

static rpc_error *read_own_batching(servable *model) {
  char *path = servable_extra_asset(model, "batching_params.pbtxt");
  rpc_error *error = path ? batching_config_read(path, &model->batching) : NULL;
  free(path);
  return error;
}

static rpc_error *load(servable *model) {
  char *path = folder_find_model(model->path);
  floe_status status = floe_session_open(path, &settings.options, &model->session);
  free(path);
  TRY(from_status_for_operator(status));
  floe_signature_summaries summaries = floe_session_signatures(model->session);
  if (summaries.count == 0 || settings.options.inputs || settings.options.outputs) {
    TRY(make_only_signature(model));
  } else {
    TRY(compile_signatures(model, summaries));
  }
  if (settings.has_per_model_batching) {
    TRY(read_own_batching(model));
  }
  return check_buffer(&model->signature_defs);
}

rpc_error *servable_load(const char *name, int64_t version, const char *path,
                         const batching_config *batching, servable **loaded) {
  servable *model = allocate(1, sizeof *model);
  model->name = format_text("%s", name);
  model->version = version;
  model->path = format_text("%s", path);
  model->references = 1;
  model->batching = *batching;
  TAILQ_INIT(&model->queue.calls);
  rpc_error *error = load(model);
  if (error) {
    servable_destroy(model);
    return error;
  }
  *loaded = model;
  return NULL;
}

void servable_destroy(servable *model) {
  for (size_t i = 0; i < model->signature_count; i++) {
    floe_callable_release(model->signatures[i].callable);
    floe_callable_release(model->signatures[i].any_shape_callable);
    free(model->signatures[i].error);
  }
  floe_session_release(model->session);
  floe_buffer_free(&model->signature_defs);
  free(model->signatures);
  free(model->path);
  free(model->name);
  free(model);
}

signature *servable_find_signature(const servable *model, floe_bytes key) {
  for (size_t i = 0; i < model->signature_count; i++) {
    if (bytes_are(key, model->signatures[i].key)) {
      return &model->signatures[i];
    }
  }
  return key.size == 0 || bytes_are(key, DEFAULT_SIGNATURE) ? model->default_signature : NULL;
}

char *servable_extra_asset(const servable *model, const char *name) {
  char *path = format_text("%s/assets.extra/%s", model->path, name);
  if (access(path, F_OK) != 0) {
    free(path);
    return NULL;
  }
  return path;
}
