// Where floe's libtensorflow agrees with TensorFlow's, by the tour, and where it differs.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/command.h"
#include "tensorflow/c/c_api_experimental.h"

static TF_Status *status;

static void expect_failure(TF_Code code, const char *part) {
  assert_int_equal(TF_GetCode(status), code);
  assert_holds(TF_Message(status), part);
  TF_SetStatus(status, TF_OK, "");
}

static void the_tour_prints_what_it_does_with_tensorflow(void **state) {
  // NOLINTNEXTLINE(cert-env33-c)
  assert_int_equal(system("bash -o pipefail -c '" TOUR " | diff tests/libtensorflow/tour.txt -'"),
                   0);
}

static void the_command_prints_the_folder(void **state) {
  const char *folder = SUCCEEDS("/", "libtensorflow").out;
  char path[4096];
  snprintf(path, sizeof path, "%.*s/libtensorflow.so.2", (int)strlen(folder) - 1, folder);
  assert_int_equal(access(path, R_OK), 0);
}

static void what_is_not_implemented_says_why(void **state) {
  TF_Graph *graph = TF_NewGraph();
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_AddGradients(graph, NULL, 0, NULL, 0, NULL, status, NULL);
  expect_failure(TF_UNIMPLEMENTED, "computes no gradients");
  assert_null(TF_LoadLibrary("ops.so", status));
  expect_failure(TF_UNIMPLEMENTED, "cannot load libraries");
  assert_null(TF_NewServer("", 0, status));
  expect_failure(TF_UNIMPLEMENTED, "only in this process");
  assert_null(TF_NewApiDefMap(NULL, status));
  expect_failure(TF_UNIMPLEMENTED, "no documentation");
  TF_Reset(options, NULL, 0, status);
  expect_failure(TF_UNIMPLEMENTED, "only with the session");
  TF_SetTarget(options, "elsewhere");
  assert_null(TF_NewSession(graph, options, status));
  expect_failure(TF_UNIMPLEMENTED, "takes no target");
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
}

static void the_environment_chooses_the_precision(void **state) {
  TF_Graph *graph = TF_NewGraph();
  setenv("FLOE_PRECISION", "int3", 1);
  assert_null(TF_NewSession(graph, NULL, status));
  expect_failure(TF_INVALID_ARGUMENT, "no precision 'int3'");
  unsetenv("FLOE_PRECISION");
  TF_DeleteGraph(graph);
}

static TF_Output add_op(TF_Graph *graph, const char *type, const char *name,
                        const TF_Output *inputs, int count, TF_Status *result) {
  TF_OperationDescription *description = TF_NewOperation(graph, type, name);
  for (int i = 0; i < count; i++) {
    TF_AddInput(description, inputs[i]);
  }
  return (TF_Output){TF_FinishOperation(description, result)};
}

// Takes over the tensor.
static TF_Output add_constant(TF_Graph *graph, TF_Tensor *value) {
  TF_OperationDescription *description = TF_NewOperation(graph, "Const", "constant");
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  TF_SetAttrTensor(description, "value", value, status);
  TF_DeleteTensor(value);
  return (TF_Output){TF_FinishOperation(description, status)};
}

static TF_Tensor *new_path(void) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_STRING, NULL, 0, sizeof(TF_TString));
  TF_StringCopy(TF_TensorData(tensor), "written", 7);
  return tensor;
}

static void only_a_path_that_is_fed_is_written(void **state) {
  TF_Graph *graph = TF_NewGraph();
  TF_Output path = add_constant(graph, new_path());
  const TF_Operation *write =
      add_op(graph, "WriteFile", "write", (TF_Output[]){path, path}, 2, status).oper;
  TF_Session *session = TF_NewSession(graph, NULL, status);
  TF_SessionRun(session, NULL, NULL, NULL, 0, NULL, NULL, 0, &write, 1, NULL, status);
  expect_failure(TF_UNIMPLEMENTED, "only to a path that is fed");
  TF_Tensor *fed = new_path();
  TF_SessionRun(session, NULL, &path, &fed, 1, NULL, NULL, 0, &write, 1, NULL, status);
  assert_string_equal(TF_Message(status), "");
  assert_string_equal(read_text("written"), "written");
  TF_DeleteTensor(fed);
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
}

typedef struct {
  TF_Graph *graph;
  TF_Session *session;
  TF_Output value;
  int number;
  float result;
  pthread_t thread;
} worker;

static void *double_ten_times(void *argument) {
  worker *self = argument;
  TF_Status *own = TF_NewStatus();
  for (int i = 0; i < 10; i++) {
    char name[32];
    TF_Tensor *result;
    snprintf(name, sizeof name, "sum_%d_%d", self->number, i);
    self->value =
        add_op(self->graph, "AddV2", name, (TF_Output[]){self->value, self->value}, 2, own);
    TF_SessionRun(self->session, NULL, NULL, NULL, 0, &self->value, &result, 1, NULL, 0, NULL, own);
    self->result = result ? *(const float *)TF_TensorData(result) : 0;
    TF_DeleteTensor(result);
  }
  TF_DeleteStatus(own);
  return NULL;
}

static void threads_extend_and_run_one_graph(void **state) {
  TF_Graph *graph = TF_NewGraph();
  TF_Tensor *one = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof(float));
  *(float *)TF_TensorData(one) = 1;
  worker first = {graph, TF_NewSession(graph, NULL, status), add_constant(graph, one)};
  worker workers[4];
  for (int i = 0; i < 4; i++) {
    workers[i] = first;
    workers[i].number = i;
    assert_int_equal(pthread_create(&workers[i].thread, NULL, double_ten_times, &workers[i]), 0);
  }
  for (int i = 0; i < 4; i++) {
    pthread_join(workers[i].thread, NULL);
    assert_true(workers[i].result == 1024);
  }
  TF_DeleteSession(first.session, status);
  TF_DeleteGraph(graph);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_tour_prints_what_it_does_with_tensorflow),
      COMMAND_TEST(the_command_prints_the_folder),
      cmocka_unit_test(what_is_not_implemented_says_why),
      cmocka_unit_test(the_environment_chooses_the_precision),
      COMMAND_TEST(only_a_path_that_is_fed_is_written),
      cmocka_unit_test(threads_extend_and_run_one_graph),
  };
  status = TF_NewStatus();
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  TF_DeleteStatus(status);
  return failed;
}
