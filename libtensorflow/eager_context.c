// Eager contexts. Ops run at once on the one device, so settings for placement and for asynchronous
// execution are accepted and change nothing.

#include "shell.h"

struct TFE_ContextOptions {
  floe_tensorflow_config config;
  TFE_ContextDevicePlacementPolicy policy;
};

TFE_ContextOptions *TFE_NewContextOptions(void) {
  TFE_ContextOptions *options = calloc(1, sizeof *options);
  if (options) {
    options->policy = TFE_DEVICE_PLACEMENT_SILENT;
  }
  return options;
}

void TFE_ContextOptionsSetConfig(TFE_ContextOptions *options, const void *proto, size_t length,
                                 TF_Status *status) {
  report_parse(status, floe_config_proto_decode((floe_bytes){proto, length}, &options->config));
}

void TFE_ContextOptionsSetAsync(TFE_ContextOptions *options, unsigned char on) {
}

void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions *options,
                                                TFE_ContextDevicePlacementPolicy policy) {
  options->policy = policy;
}

void TFE_DeleteContextOptions(TFE_ContextOptions *options) {
  free(options);
}

static floe_status create_eager(int threads, floe_eager **eager) {
  floe_runtime *shared;
  floe_runtime *own = NULL;
  floe_status status = shared_runtime(threads, &shared);
  if (!status && !shared) {
    status = floe_runtime_create(&(floe_runtime_options){threads}, &own);
  }
  if (!status) {
    status = floe_eager_create(shared ? shared : own, eager);
  }
  floe_runtime_release(own);
  return status;
}

TFE_Context *TFE_NewContext(const TFE_ContextOptions *options, TF_Status *status) {
  options = options ? options : &(TFE_ContextOptions){.policy = TFE_DEVICE_PLACEMENT_SILENT};
  TFE_Context *context = calloc(1, sizeof *context);
  if (!check_memory(status, context) ||
      !report(status, create_eager(options->config.threads, &context->eager))) {
    free(context);
    return NULL;
  }
  context->policy = options->policy;
  return context;
}

void TFE_DeleteContext(TFE_Context *context) {
  if (context) {
    floe_eager_destroy(context->eager);
    free(context);
  }
}

TF_DeviceList *TFE_ContextListDevices(TFE_Context *context, TF_Status *status) {
  return list_devices(status);
}

void TFE_ContextClearCaches(TFE_Context *context) {
  floe_eager_clear(context->eager);
}

void TFE_ContextSetThreadLocalDevicePlacementPolicy(TFE_Context *context,
                                                    TFE_ContextDevicePlacementPolicy policy) {
  context->policy = policy;
}

TFE_ContextDevicePlacementPolicy TFE_ContextGetDevicePlacementPolicy(TFE_Context *context) {
  return context->policy;
}

void TFE_ContextSetLogDevicePlacement(TFE_Context *context, unsigned char on, TF_Status *status) {
  succeed(status);
}

void TFE_ContextAddFunctionDef(TFE_Context *context, const char *proto, size_t length,
                               TF_Status *status) {
  report_parse(status, floe_eager_add_function(context->eager, (floe_bytes){proto, length}));
}

void TFE_ContextAddFunction(TFE_Context *context, TF_Function *function, TF_Status *status) {
  report(status, floe_eager_add_function(context->eager, function->message));
}

void TFE_ContextRemoveFunction(TFE_Context *context, const char *name, TF_Status *status) {
  report(status, floe_eager_remove_function(context->eager, name));
}

unsigned char TFE_ContextHasFunction(TFE_Context *context, const char *name) {
  return floe_eager_has_function(context->eager, name);
}

void TFE_ContextEnableRunMetadata(TFE_Context *context) {
}

void TFE_ContextDisableRunMetadata(TFE_Context *context) {
}

// floe collects none, so this is an empty RunMetadata.
void TFE_ContextExportRunMetadata(TFE_Context *context, TF_Buffer *metadata, TF_Status *status) {
  copy_to_buffer(metadata, (floe_bytes){0}, status);
}

// What a step's ops make lasts as long as its handles, so there is nothing to clear.
void TFE_ContextStartStep(TFE_Context *context) {
}

void TFE_ContextEndStep(TFE_Context *context) {
}

// No function here makes an executor.
void TFE_DeleteExecutor(TFE_Executor *executor) {
}
