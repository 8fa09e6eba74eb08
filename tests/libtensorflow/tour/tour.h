// A program that calls each function of TensorFlow's C API that floe implements, and prints what it
// sees. ../tour.txt is what it prints with TensorFlow's own library: see docs/libtensorflow.md.

#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"

#define DIMS(...)                                                                                  \
  (const int64_t[]) {                                                                              \
    __VA_ARGS__                                                                                    \
  }
#define OUT(operation) ((TF_Output){operation, 0})

extern TF_Status *status;

// Prints the code of the status, and resets it.
void show_code(const char *what);

// Ends the program unless the status is a success.
#define CHECK() check_status(__FILE__, __LINE__)
void check_status(const char *file, int line);

#define SHOW_NUMBER(expression) printf("%s = %" PRId64 "\n", #expression, (int64_t)(expression))
#define SHOW_TEXT(expression) printf("%s = '%s'\n", #expression, expression)

// These two free what they print.
void show_tensor(const char *what, TF_Tensor *tensor);
void show_buffer(const char *what, TF_Buffer *buffer);

void show_shape(TF_Graph *graph, TF_Output output);

// Prints each op with its inputs, but not in any order that the library chose.
void show_graph(TF_Graph *graph);

TF_Tensor *new_scalar(float value);
TF_Tensor *new_pair(float first, float second);
TF_Tensor *new_text(const char *text);

TF_Operation *finish(TF_OperationDescription *description);
TF_Operation *add_placeholder(TF_Graph *graph, const char *name, TF_DataType dtype);

// Takes over the tensor.
TF_Operation *add_constant(TF_Graph *graph, const char *name, TF_Tensor *value);
TF_Operation *add_binary(TF_Graph *graph, const char *type, const char *name, TF_Output a,
                         TF_Output b);

// twice(x) = x + x
TF_Function *new_twice(void);

TF_Session *open_session(TF_Graph *graph);

// Prints the result, or the code of the failure. Takes over `value`, which is NULL to feed nothing.
void show_run(const char *what, TF_Session *session, TF_Output feed, TF_Tensor *value,
              TF_Output fetch);

// The same in a session of its own.
void show_run_once(TF_Graph *graph, TF_Output feed, TF_Tensor *value, TF_Output fetch);

void tour_values(void);
void tour_attributes(void);
void tour_graphs(void);
void tour_sessions(void);
void tour_eager(void);
