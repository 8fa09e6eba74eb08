// What floe does not do. These exist so that every program links, and say why they fail.

#include "shell.h"

static void refuse(TF_Status *status, const char *reason) {
  fail(status, TF_UNIMPLEMENTED, "this libtensorflow is floe's, which %s", reason);
}

#define NO_GRADIENTS "computes no gradients; add the training step to the graph before exporting it"
#define NO_LIBRARIES "cannot load libraries that were built for TensorFlow"
#define NO_SERVERS "runs only in this process"
#define NO_API_DEFS "has no documentation of ops"

void TF_AddGradients(TF_Graph *graph, TF_Output *y, int ny, TF_Output *x, int nx, TF_Output *dx,
                     TF_Status *status, TF_Output *dy) {
  refuse(status, NO_GRADIENTS);
}

void TF_AddGradientsWithPrefix(TF_Graph *graph, const char *prefix, TF_Output *y, int ny,
                               TF_Output *x, int nx, TF_Output *dx, TF_Status *status,
                               TF_Output *dy) {
  refuse(status, NO_GRADIENTS);
}

void TF_AddWhileInputHack(TF_Graph *graph, TF_Output source, TF_Operation *loop,
                          TF_Status *status) {
  refuse(status, NO_GRADIENTS);
}

TF_ImportGraphDefResults *
TF_GraphImportGraphDefWithResultsNoSerialization(TF_Graph *graph, const TF_Buffer *graph_def,
                                                 const TF_ImportGraphDefOptions *options,
                                                 TF_Status *status) {
  refuse(status, "cannot read a GraphDef that is an object of C++");
  return NULL;
}

void TF_Reset(const TF_SessionOptions *options, const char **containers, int count,
              TF_Status *status) {
  refuse(status, "frees a session's state only with the session");
}

TF_Library *TF_LoadLibrary(const char *path, TF_Status *status) {
  refuse(status, NO_LIBRARIES);
  return NULL;
}

TF_Buffer TF_GetOpList(TF_Library *library) {
  return (TF_Buffer){0};
}

void TF_DeleteLibraryHandle(TF_Library *library) {
}

TF_Library *TF_LoadPluggableDeviceLibrary(const char *path, TF_Status *status) {
  refuse(status, NO_LIBRARIES);
  return NULL;
}

void TF_DeletePluggableDeviceLibraryHandle(TF_Library *library) {
}

void TF_RegisterFilesystemPlugin(const char *path, TF_Status *status) {
  refuse(status, NO_LIBRARIES);
}

// floe logs nothing, so the listener is never called.
void TF_RegisterLogListener(void (*listener)(const char *message)) {
}

TF_ApiDefMap *TF_NewApiDefMap(TF_Buffer *op_list, TF_Status *status) {
  refuse(status, NO_API_DEFS);
  return NULL;
}

void TF_DeleteApiDefMap(TF_ApiDefMap *map) {
}

void TF_ApiDefMapPut(TF_ApiDefMap *map, const char *text, size_t length, TF_Status *status) {
  refuse(status, NO_API_DEFS);
}

TF_Buffer *TF_ApiDefMapGet(TF_ApiDefMap *map, const char *name, size_t length, TF_Status *status) {
  refuse(status, NO_API_DEFS);
  return NULL;
}

TF_Server *TF_NewServer(const void *proto, size_t length, TF_Status *status) {
  refuse(status, NO_SERVERS);
  return NULL;
}

void TF_ServerStart(TF_Server *server, TF_Status *status) {
  refuse(status, NO_SERVERS);
}

void TF_ServerStop(TF_Server *server, TF_Status *status) {
  refuse(status, NO_SERVERS);
}

void TF_ServerJoin(TF_Server *server, TF_Status *status) {
  refuse(status, NO_SERVERS);
}

const char *TF_ServerTarget(TF_Server *server) {
  return "";
}

void TF_DeleteServer(TF_Server *server) {
}

void TFE_ContextSetServerDef(TFE_Context *context, int keep_alive_seconds, const void *proto,
                             size_t length, TF_Status *status) {
  refuse(status, NO_SERVERS);
}
