// Times TensorFlow's C API, in whichever library the loader finds. c_api.py runs it.
//
//   c_api SECONDS MODEL FETCH FEED...   a SavedModel's first results of these nodes, at batch 1
//   c_api SECONDS                       an eager addition of 16 floats
//
// It prints the mean microseconds of a call. With 0 seconds it ends after the first.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#define MAX_FEEDS 16
#define MAX_RANK 8
#define WARM_UP_RUNS 3

static TF_Status *status;
static TF_Session *session;
static TF_Output fetch;
static TF_Output feeds[MAX_FEEDS];
static TF_Tensor *values[MAX_FEEDS];
static int feed_count;
static TFE_Context *context;
static TFE_TensorHandle *operand;

static void check(void) {
  if (TF_GetCode(status) != TF_OK) {
    fprintf(stderr, "%s\n", TF_Message(status));
    exit(1);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// Floats are random, and all else is zero or empty.
static TF_Tensor *make_tensor(TF_DataType type, int rank, int64_t *dims) {
  size_t count = 1;
  for (int i = 0; i < rank; i++) {
    dims[i] = dims[i] < 0 ? 1 : dims[i];
    count *= (size_t)dims[i];
  }
  size_t size = count * (type == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(type));
  TF_Tensor *tensor = TF_AllocateTensor(type, dims, rank, size);
  float *floats = memset(TF_TensorData(tensor), 0, size);
  for (size_t i = 0; type == TF_FLOAT && i < count; i++) {
    floats[i] = (float)drand48();
  }
  return tensor;
}

static void open_session(const char *model, char **names) {
  TF_Graph *graph = TF_NewGraph();
  session = TF_LoadSessionFromSavedModel(TF_NewSessionOptions(), NULL, model,
                                         (const char *[]){"serve"}, 1, graph, NULL, status);
  check();
  fetch.oper = TF_GraphOperationByName(graph, *names++);
  for (; names[feed_count] && feed_count < MAX_FEEDS; feed_count++) {
    TF_Output feed = {TF_GraphOperationByName(graph, names[feed_count]), 0};
    int64_t dims[MAX_RANK];
    int rank = TF_GraphGetTensorNumDims(graph, feed, status);
    TF_GraphGetTensorShape(graph, feed, dims, rank < MAX_RANK ? rank : MAX_RANK, status);
    check();
    feeds[feed_count] = feed;
    values[feed_count] = make_tensor(TF_OperationOutputType(feed), rank, dims);
  }
}

static void run_session(void) {
  TF_Tensor *result;
  TF_SessionRun(session, NULL, feeds, values, feed_count, &fetch, &result, 1, NULL, 0, NULL,
                status);
  check();
  TF_DeleteTensor(result);
}

static void open_context(void) {
  context = TFE_NewContext(TFE_NewContextOptions(), status);
  check();
  operand = TFE_NewTensorHandle(make_tensor(TF_FLOAT, 1, (int64_t[]){16}), status);
}

static void add_eagerly(void) {
  TFE_Op *op = TFE_NewOp(context, "AddV2", status);
  TFE_OpAddInput(op, operand, status);
  TFE_OpAddInput(op, operand, status);
  TFE_TensorHandle *sum;
  TFE_Execute(op, &sum, &(int){1}, status);
  check();
  TFE_DeleteTensorHandle(sum);
  TFE_DeleteOp(op);
}

int main(int count, char **words) {
  if (count != 2 && count < 4) {
    fputs("usage: c_api SECONDS [MODEL FETCH FEED...]\n", stderr);
    return 2;
  }
  double seconds = strtod(words[1], NULL);
  status = TF_NewStatus();
  if (count > 2) {
    open_session(words[2], words + 3);
  } else {
    open_context();
  }
  void (*call)(void) = count > 2 ? run_session : add_eagerly;
  for (int i = 0; seconds > 0 && i < WARM_UP_RUNS; i++) {
    call();
  }
  double start = now();
  double calls = 0;
  do {
    call();
    calls++;
  } while (now() - start < seconds);
  printf("%g\n", (now() - start) / calls * 1e6);
  return 0;
}
