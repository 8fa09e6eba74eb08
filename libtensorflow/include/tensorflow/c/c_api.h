// TensorFlow's C API, as floe provides it. TensorFlow documents what each function does, and floe's
// docs/libtensorflow.md lists the differences. A program may be compiled with either's headers.

#ifndef TENSORFLOW_C_C_API_H_
#define TENSORFLOW_C_C_API_H_

#include "tensorflow/c/tf_attrtype.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_datatype.h"
#include "tensorflow/c/tf_status.h"
#include "tensorflow/c/tf_tensor.h"
#include "tensorflow/c/tf_tstring.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TF_ApiDefMap TF_ApiDefMap;
typedef struct TF_DeprecatedSession TF_DeprecatedSession;
typedef struct TF_DeviceList TF_DeviceList;
typedef struct TF_Function TF_Function;
typedef struct TF_FunctionOptions TF_FunctionOptions;
typedef struct TF_Graph TF_Graph;
typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;
typedef struct TF_ImportGraphDefResults TF_ImportGraphDefResults;
typedef struct TF_Library TF_Library;
typedef struct TF_Operation TF_Operation;
typedef struct TF_OperationDescription TF_OperationDescription;
typedef struct TF_Server TF_Server;
typedef struct TF_Session TF_Session;
typedef struct TF_SessionOptions TF_SessionOptions;

typedef struct TF_Input {
  TF_Operation *oper;
  int index;
} TF_Input;

typedef struct TF_Output {
  TF_Operation *oper;
  int index;
} TF_Output;

typedef struct TF_AttrMetadata {
  unsigned char is_list;
  int64_t list_size; // -1 unless it is a list.
  TF_AttrType type;
  int64_t total_size; // The bytes of strings, or the axes of shapes.
} TF_AttrMetadata;

// The caller fills in `cond_output`, `body_outputs` and `name`.
typedef struct TF_WhileParams {
  const int ninputs;
  TF_Graph *const cond_graph;
  const TF_Output *const cond_inputs;
  TF_Output cond_output;
  TF_Graph *const body_graph;
  const TF_Output *const body_inputs;
  TF_Output *const body_outputs;
  const char *name;
} TF_WhileParams;

// Adding an op to a graph

TF_CAPI_EXPORT TF_OperationDescription *TF_NewOperation(TF_Graph *graph, const char *op_type,
                                                        const char *name);
TF_CAPI_EXPORT TF_OperationDescription *TF_NewOperationLocked(TF_Graph *graph, const char *op_type,
                                                              const char *name);
TF_CAPI_EXPORT void TF_SetDevice(TF_OperationDescription *description, const char *device);
TF_CAPI_EXPORT void TF_AddInput(TF_OperationDescription *description, TF_Output input);
TF_CAPI_EXPORT void TF_AddInputList(TF_OperationDescription *description, const TF_Output *inputs,
                                    int count);
TF_CAPI_EXPORT void TF_AddControlInput(TF_OperationDescription *description, TF_Operation *input);
TF_CAPI_EXPORT void TF_ColocateWith(TF_OperationDescription *description, TF_Operation *operation);
TF_CAPI_EXPORT TF_Operation *TF_FinishOperation(TF_OperationDescription *description,
                                                TF_Status *status);
TF_CAPI_EXPORT TF_Operation *TF_FinishOperationLocked(TF_OperationDescription *description,
                                                      TF_Status *status);
TF_CAPI_EXPORT void TF_SetAttrString(TF_OperationDescription *description, const char *name,
                                     const void *value, size_t length);
TF_CAPI_EXPORT void TF_SetAttrStringList(TF_OperationDescription *description, const char *name,
                                         const void *const *values, const size_t *lengths,
                                         int count);
TF_CAPI_EXPORT void TF_SetAttrInt(TF_OperationDescription *description, const char *name,
                                  int64_t value);
TF_CAPI_EXPORT void TF_SetAttrIntList(TF_OperationDescription *description, const char *name,
                                      const int64_t *values, int count);
TF_CAPI_EXPORT void TF_SetAttrFloat(TF_OperationDescription *description, const char *name,
                                    float value);
TF_CAPI_EXPORT void TF_SetAttrFloatList(TF_OperationDescription *description, const char *name,
                                        const float *values, int count);
TF_CAPI_EXPORT void TF_SetAttrBool(TF_OperationDescription *description, const char *name,
                                   unsigned char value);
TF_CAPI_EXPORT void TF_SetAttrBoolList(TF_OperationDescription *description, const char *name,
                                       const unsigned char *values, int count);
TF_CAPI_EXPORT void TF_SetAttrType(TF_OperationDescription *description, const char *name,
                                   TF_DataType value);
TF_CAPI_EXPORT void TF_SetAttrTypeList(TF_OperationDescription *description, const char *name,
                                       const TF_DataType *values, int count);
TF_CAPI_EXPORT void TF_SetAttrShape(TF_OperationDescription *description, const char *name,
                                    const int64_t *dims, int num_dims);
TF_CAPI_EXPORT void TF_SetAttrShapeList(TF_OperationDescription *description, const char *name,
                                        const int64_t *const *dims, const int *num_dims, int count);
TF_CAPI_EXPORT void TF_SetAttrPlaceholder(TF_OperationDescription *description, const char *name,
                                          const char *placeholder);
TF_CAPI_EXPORT void TF_SetAttrFuncName(TF_OperationDescription *description, const char *name,
                                       const char *value, size_t length);
TF_CAPI_EXPORT void TF_SetAttrTensorShapeProto(TF_OperationDescription *description,
                                               const char *name, const void *proto, size_t length,
                                               TF_Status *status);
TF_CAPI_EXPORT void TF_SetAttrTensorShapeProtoList(TF_OperationDescription *description,
                                                   const char *name, const void *const *protos,
                                                   const size_t *lengths, int count,
                                                   TF_Status *status);
TF_CAPI_EXPORT void TF_SetAttrTensor(TF_OperationDescription *description, const char *name,
                                     TF_Tensor *value, TF_Status *status);
TF_CAPI_EXPORT void TF_SetAttrTensorList(TF_OperationDescription *description, const char *name,
                                         TF_Tensor *const *values, int count, TF_Status *status);
TF_CAPI_EXPORT void TF_SetAttrValueProto(TF_OperationDescription *description, const char *name,
                                         const void *proto, size_t length, TF_Status *status);

// What an op is, and how it is connected

TF_CAPI_EXPORT const char *TF_OperationName(TF_Operation *operation);
TF_CAPI_EXPORT const char *TF_OperationOpType(TF_Operation *operation);
TF_CAPI_EXPORT const char *TF_OperationDevice(TF_Operation *operation);
TF_CAPI_EXPORT int TF_OperationNumOutputs(TF_Operation *operation);
TF_CAPI_EXPORT TF_DataType TF_OperationOutputType(TF_Output output);
TF_CAPI_EXPORT int TF_OperationOutputListLength(TF_Operation *operation, const char *name,
                                                TF_Status *status);
TF_CAPI_EXPORT int TF_OperationNumInputs(TF_Operation *operation);
TF_CAPI_EXPORT TF_DataType TF_OperationInputType(TF_Input input);
TF_CAPI_EXPORT int TF_OperationInputListLength(TF_Operation *operation, const char *name,
                                               TF_Status *status);
TF_CAPI_EXPORT TF_Output TF_OperationInput(TF_Input input);
TF_CAPI_EXPORT void TF_OperationAllInputs(TF_Operation *operation, TF_Output *inputs, int capacity);
TF_CAPI_EXPORT int TF_OperationOutputNumConsumers(TF_Output output);
TF_CAPI_EXPORT int TF_OperationOutputConsumers(TF_Output output, TF_Input *consumers, int capacity);
TF_CAPI_EXPORT int TF_OperationNumControlInputs(TF_Operation *operation);
TF_CAPI_EXPORT int TF_OperationGetControlInputs(TF_Operation *operation, TF_Operation **inputs,
                                                int capacity);
TF_CAPI_EXPORT int TF_OperationNumControlOutputs(TF_Operation *operation);
TF_CAPI_EXPORT int TF_OperationGetControlOutputs(TF_Operation *operation, TF_Operation **outputs,
                                                 int capacity);
TF_CAPI_EXPORT void TF_OperationToNodeDef(TF_Operation *operation, TF_Buffer *node_def,
                                          TF_Status *status);
TF_CAPI_EXPORT void TF_UpdateEdge(TF_Graph *graph, TF_Output source, TF_Input input,
                                  TF_Status *status);
TF_CAPI_EXPORT void TF_AddOperationControlInput(TF_Graph *graph, TF_Operation *operation,
                                                TF_Operation *input);
TF_CAPI_EXPORT void TF_RemoveAllControlInputs(TF_Graph *graph, TF_Operation *operation);
TF_CAPI_EXPORT void TF_SetAttr(TF_Graph *graph, TF_Operation *operation, const char *name,
                               TF_Buffer *value, TF_Status *status);
TF_CAPI_EXPORT void TF_ClearAttr(TF_Graph *graph, TF_Operation *operation, const char *name,
                                 TF_Status *status);
TF_CAPI_EXPORT void TF_SetFullType(TF_Graph *graph, TF_Operation *operation,
                                   const TF_Buffer *full_type);
TF_CAPI_EXPORT void TF_SetRequestedDevice(TF_Graph *graph, TF_Operation *operation,
                                          const char *device);

// An op's attributes

TF_CAPI_EXPORT TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation *operation,
                                                           const char *name, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrString(TF_Operation *operation, const char *name, void *text,
                                              size_t capacity, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrStringList(TF_Operation *operation, const char *name,
                                                  void **values, size_t *lengths, int capacity,
                                                  void *storage, size_t storage_size,
                                                  TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrShape(TF_Operation *operation, const char *name,
                                             int64_t *dims, int num_dims, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrShapeList(TF_Operation *operation, const char *name,
                                                 int64_t **dims, int *num_dims, int capacity,
                                                 int64_t *storage, int storage_size,
                                                 TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorShapeProto(TF_Operation *operation, const char *name,
                                                        TF_Buffer *proto, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorShapeProtoList(TF_Operation *operation,
                                                            const char *name, TF_Buffer **protos,
                                                            int capacity, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensor(TF_Operation *operation, const char *name,
                                              TF_Tensor **tensor, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTensorList(TF_Operation *operation, const char *name,
                                                  TF_Tensor **tensors, int capacity,
                                                  TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrValueProto(TF_Operation *operation, const char *name,
                                                  TF_Buffer *proto, TF_Status *status);
TF_CAPI_EXPORT int TF_OperationGetNumAttrs(TF_Operation *operation);
TF_CAPI_EXPORT int TF_OperationGetAttrNameLength(TF_Operation *operation, int index);
TF_CAPI_EXPORT void TF_OperationGetAttrName(TF_Operation *operation, int index, char *name,
                                            TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrInt(TF_Operation *operation, const char *name,
                                           int64_t *value, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrIntList(TF_Operation *operation, const char *name,
                                               int64_t *values, int capacity, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrFloat(TF_Operation *operation, const char *name,
                                             float *value, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrFloatList(TF_Operation *operation, const char *name,
                                                 float *values, int capacity, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrBool(TF_Operation *operation, const char *name,
                                            unsigned char *value, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrBoolList(TF_Operation *operation, const char *name,
                                                unsigned char *values, int capacity,
                                                TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrType(TF_Operation *operation, const char *name,
                                            TF_DataType *value, TF_Status *status);
TF_CAPI_EXPORT void TF_OperationGetAttrTypeList(TF_Operation *operation, const char *name,
                                                TF_DataType *values, int capacity,
                                                TF_Status *status);

// Graphs

TF_CAPI_EXPORT const char *TF_Version(void);
TF_CAPI_EXPORT TF_Graph *TF_NewGraph(void);
TF_CAPI_EXPORT void TF_DeleteGraph(TF_Graph *graph);
TF_CAPI_EXPORT TF_Operation *TF_GraphOperationByName(TF_Graph *graph, const char *name);
TF_CAPI_EXPORT TF_Operation *TF_GraphNextOperation(TF_Graph *graph, size_t *position);
TF_CAPI_EXPORT void TF_GraphToGraphDef(TF_Graph *graph, TF_Buffer *graph_def, TF_Status *status);
TF_CAPI_EXPORT void TF_GraphGetOpDef(TF_Graph *graph, const char *op_type, TF_Buffer *op_def,
                                     TF_Status *status);
TF_CAPI_EXPORT void TF_GraphVersions(TF_Graph *graph, TF_Buffer *version_def, TF_Status *status);
TF_CAPI_EXPORT void TF_GraphSetTensorShape(TF_Graph *graph, TF_Output output, const int64_t *dims,
                                           int num_dims, TF_Status *status);
TF_CAPI_EXPORT int TF_GraphGetTensorNumDims(TF_Graph *graph, TF_Output output, TF_Status *status);
TF_CAPI_EXPORT void TF_GraphGetTensorShape(TF_Graph *graph, TF_Output output, int64_t *dims,
                                           int num_dims, TF_Status *status);
TF_CAPI_EXPORT void TF_SetRequireShapeInferenceFns(TF_Graph *graph, bool require);
TF_CAPI_EXPORT TF_Buffer *TF_GetHandleShapeAndType(TF_Graph *graph, TF_Output output);
TF_CAPI_EXPORT void TF_SetHandleShapeAndType(TF_Graph *graph, TF_Output output, const void *proto,
                                             size_t length, TF_Status *status);
TF_CAPI_EXPORT unsigned char TF_TryEvaluateConstant(TF_Graph *graph, TF_Output output,
                                                    TF_Tensor **result, TF_Status *status);
TF_CAPI_EXPORT TF_Buffer *TF_GetAllOpList(void);
TF_CAPI_EXPORT TF_Buffer *TF_GetAllRegisteredKernels(TF_Status *status);
TF_CAPI_EXPORT TF_Buffer *TF_GetRegisteredKernelsForOp(const char *op_type, TF_Status *status);

// Importing a GraphDef

TF_CAPI_EXPORT TF_ImportGraphDefOptions *TF_NewImportGraphDefOptions(void);
TF_CAPI_EXPORT void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions *options);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions *options,
                                                      const char *prefix);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions *options,
                                                             const char *device);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions *options,
                                                             unsigned char on);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions *options,
                                                              unsigned char on);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions *options,
                                                            const char *name, int index,
                                                            TF_Output replacement);
TF_CAPI_EXPORT void
TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions *options, const char *name,
                                               TF_Operation *replacement);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions *options,
                                                                 TF_Operation *operation);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions *options,
                                                            const char *name, int index);
TF_CAPI_EXPORT int
TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions *options);
TF_CAPI_EXPORT void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions *options,
                                                               const char *name);
TF_CAPI_EXPORT int
TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions *options);
TF_CAPI_EXPORT void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults *results,
                                                          int *count, TF_Output **outputs);
TF_CAPI_EXPORT void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults *results,
                                                             int *count,
                                                             TF_Operation ***operations);
TF_CAPI_EXPORT void
TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults *results, int *count,
                                                   const char ***names, int **indices);
TF_CAPI_EXPORT void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults *results);
TF_CAPI_EXPORT TF_ImportGraphDefResults *
TF_GraphImportGraphDefWithResults(TF_Graph *graph, const TF_Buffer *graph_def,
                                  const TF_ImportGraphDefOptions *options, TF_Status *status);
TF_CAPI_EXPORT void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph *graph,
                                                            const TF_Buffer *graph_def,
                                                            const TF_ImportGraphDefOptions *options,
                                                            TF_Output *outputs, int count,
                                                            TF_Status *status);
TF_CAPI_EXPORT void TF_GraphImportGraphDef(TF_Graph *graph, const TF_Buffer *graph_def,
                                           const TF_ImportGraphDefOptions *options,
                                           TF_Status *status);

// Loops

TF_CAPI_EXPORT TF_WhileParams TF_NewWhile(TF_Graph *graph, TF_Output *inputs, int count,
                                          TF_Status *status);
TF_CAPI_EXPORT void TF_AbortWhile(const TF_WhileParams *params);
TF_CAPI_EXPORT void TF_FinishWhile(const TF_WhileParams *params, TF_Status *status,
                                   TF_Output *outputs);

// Functions

TF_CAPI_EXPORT TF_Function *TF_FunctionImportFunctionDef(const void *proto, size_t length,
                                                         TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteFunction(TF_Function *function);
TF_CAPI_EXPORT const char *TF_FunctionName(TF_Function *function);
TF_CAPI_EXPORT void TF_FunctionToFunctionDef(TF_Function *function, TF_Buffer *function_def,
                                             TF_Status *status);
TF_CAPI_EXPORT void TF_FunctionSetAttrValueProto(TF_Function *function, const char *name,
                                                 const void *proto, size_t length,
                                                 TF_Status *status);
TF_CAPI_EXPORT void TF_FunctionGetAttrValueProto(TF_Function *function, const char *name,
                                                 TF_Buffer *proto, TF_Status *status);
TF_CAPI_EXPORT TF_Function *TF_GraphToFunctionWithControlOutputs(
    const TF_Graph *graph, const char *name, unsigned char append_hash, int num_operations,
    const TF_Operation *const *operations, int num_inputs, const TF_Output *inputs, int num_outputs,
    const TF_Output *outputs, const char *const *output_names, int num_control_outputs,
    const TF_Operation *const *control_outputs, const char *const *control_output_names,
    const TF_FunctionOptions *options, const char *description, TF_Status *status);
TF_CAPI_EXPORT TF_Function *
TF_GraphToFunction(const TF_Graph *graph, const char *name, unsigned char append_hash,
                   int num_operations, const TF_Operation *const *operations, int num_inputs,
                   const TF_Output *inputs, int num_outputs, const TF_Output *outputs,
                   const char *const *output_names, const TF_FunctionOptions *options,
                   const char *description, TF_Status *status);
TF_CAPI_EXPORT void TF_GraphCopyFunction(TF_Graph *graph, const TF_Function *function,
                                         const TF_Function *gradient, TF_Status *status);
TF_CAPI_EXPORT int TF_GraphNumFunctions(TF_Graph *graph);
TF_CAPI_EXPORT int TF_GraphGetFunctions(TF_Graph *graph, TF_Function **functions, int capacity,
                                        TF_Status *status);

// Sessions

TF_CAPI_EXPORT TF_SessionOptions *TF_NewSessionOptions(void);
TF_CAPI_EXPORT void TF_SetTarget(TF_SessionOptions *options, const char *target);
TF_CAPI_EXPORT void TF_SetConfig(TF_SessionOptions *options, const void *proto, size_t length,
                                 TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteSessionOptions(TF_SessionOptions *options);
TF_CAPI_EXPORT TF_Session *TF_NewSession(TF_Graph *graph, const TF_SessionOptions *given,
                                         TF_Status *status);
TF_CAPI_EXPORT TF_Session *
TF_LoadSessionFromSavedModel(const TF_SessionOptions *given, const TF_Buffer *run_options,
                             const char *folder, const char *const *tags, int tag_count,
                             TF_Graph *graph, TF_Buffer *meta_graph_def, TF_Status *status);
TF_CAPI_EXPORT void TF_CloseSession(TF_Session *session, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteSession(TF_Session *session, TF_Status *status);
TF_CAPI_EXPORT void TF_ExtendSession(TF_Session *session, TF_Status *status);
TF_CAPI_EXPORT void TF_SessionRun(TF_Session *session, const TF_Buffer *run_options,
                                  const TF_Output *inputs, TF_Tensor *const *input_values,
                                  int num_inputs, const TF_Output *outputs,
                                  TF_Tensor **output_values, int num_outputs,
                                  const TF_Operation *const *targets, int num_targets,
                                  TF_Buffer *run_metadata, TF_Status *status);
TF_CAPI_EXPORT void TF_SessionPRunSetup(TF_Session *session, const TF_Output *inputs,
                                        int num_inputs, const TF_Output *outputs, int num_outputs,
                                        const TF_Operation *const *targets, int num_targets,
                                        const char **handle, TF_Status *status);
TF_CAPI_EXPORT void TF_SessionPRun(TF_Session *session, const char *handle, const TF_Output *inputs,
                                   TF_Tensor *const *input_values, int num_inputs,
                                   const TF_Output *outputs, TF_Tensor **output_values,
                                   int num_outputs, const TF_Operation *const *targets,
                                   int num_targets, TF_Status *status);
TF_CAPI_EXPORT void TF_DeletePRunHandle(const char *handle);
TF_CAPI_EXPORT TF_DeviceList *TF_SessionListDevices(TF_Session *session, TF_Status *status);

// Devices

TF_CAPI_EXPORT void TF_DeleteDeviceList(TF_DeviceList *list);
TF_CAPI_EXPORT int TF_DeviceListCount(const TF_DeviceList *list);
TF_CAPI_EXPORT const char *TF_DeviceListName(const TF_DeviceList *list, int index,
                                             TF_Status *status);
TF_CAPI_EXPORT const char *TF_DeviceListType(const TF_DeviceList *list, int index,
                                             TF_Status *status);
TF_CAPI_EXPORT int64_t TF_DeviceListMemoryBytes(const TF_DeviceList *list, int index,
                                                TF_Status *status);
TF_CAPI_EXPORT uint64_t TF_DeviceListIncarnation(const TF_DeviceList *list, int index,
                                                 TF_Status *status);

// Sessions of the oldest kind, which are given GraphDefs and names

TF_CAPI_EXPORT TF_DeprecatedSession *TF_NewDeprecatedSession(const TF_SessionOptions *options,
                                                             TF_Status *status);
TF_CAPI_EXPORT void TF_CloseDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteDeprecatedSession(TF_DeprecatedSession *session, TF_Status *status);
TF_CAPI_EXPORT void TF_ExtendGraph(TF_DeprecatedSession *session, const void *proto, size_t length,
                                   TF_Status *status);
TF_CAPI_EXPORT TF_DeviceList *TF_DeprecatedSessionListDevices(TF_DeprecatedSession *session,
                                                              TF_Status *status);
TF_CAPI_EXPORT void TF_Run(TF_DeprecatedSession *session, const TF_Buffer *run_options,
                           const char **input_names, TF_Tensor **inputs, int num_inputs,
                           const char **output_names, TF_Tensor **outputs, int num_outputs,
                           const char **target_names, int num_targets, TF_Buffer *run_metadata,
                           TF_Status *status);
TF_CAPI_EXPORT void TF_PRunSetup(TF_DeprecatedSession *session, const char **input_names,
                                 int num_inputs, const char **output_names, int num_outputs,
                                 const char **target_names, int num_targets, const char **handle,
                                 TF_Status *status);
TF_CAPI_EXPORT void TF_PRun(TF_DeprecatedSession *session, const char *handle,
                            const char **input_names, TF_Tensor **inputs, int num_inputs,
                            const char **output_names, TF_Tensor **outputs, int num_outputs,
                            const char **target_names, int num_targets, TF_Status *status);

// Tensors

TF_CAPI_EXPORT void TF_TensorFromProto(const TF_Buffer *from, TF_Tensor *to, TF_Status *status);

// Not implemented: each of these that has a status fails with TF_UNIMPLEMENTED

TF_CAPI_EXPORT void TF_AddGradients(TF_Graph *graph, TF_Output *y, int ny, TF_Output *x, int nx,
                                    TF_Output *dx, TF_Status *status, TF_Output *dy);
TF_CAPI_EXPORT void TF_AddGradientsWithPrefix(TF_Graph *graph, const char *prefix, TF_Output *y,
                                              int ny, TF_Output *x, int nx, TF_Output *dx,
                                              TF_Status *status, TF_Output *dy);
TF_CAPI_EXPORT void TF_AddWhileInputHack(TF_Graph *graph, TF_Output source, TF_Operation *loop,
                                         TF_Status *status);
TF_CAPI_EXPORT TF_ImportGraphDefResults *
TF_GraphImportGraphDefWithResultsNoSerialization(TF_Graph *graph, const TF_Buffer *graph_def,
                                                 const TF_ImportGraphDefOptions *options,
                                                 TF_Status *status);
TF_CAPI_EXPORT void TF_Reset(const TF_SessionOptions *options, const char **containers, int count,
                             TF_Status *status);
TF_CAPI_EXPORT TF_Library *TF_LoadLibrary(const char *path, TF_Status *status);
TF_CAPI_EXPORT TF_Buffer TF_GetOpList(TF_Library *library);
TF_CAPI_EXPORT void TF_DeleteLibraryHandle(TF_Library *library);
TF_CAPI_EXPORT void TF_RegisterFilesystemPlugin(const char *path, TF_Status *status);
TF_CAPI_EXPORT void TF_RegisterLogListener(void (*listener)(const char *message));
TF_CAPI_EXPORT TF_ApiDefMap *TF_NewApiDefMap(TF_Buffer *op_list, TF_Status *status);
TF_CAPI_EXPORT void TF_DeleteApiDefMap(TF_ApiDefMap *map);
TF_CAPI_EXPORT void TF_ApiDefMapPut(TF_ApiDefMap *map, const char *text, size_t length,
                                    TF_Status *status);
TF_CAPI_EXPORT TF_Buffer *TF_ApiDefMapGet(TF_ApiDefMap *map, const char *name, size_t length,
                                          TF_Status *status);
TF_CAPI_EXPORT TF_Server *TF_NewServer(const void *proto, size_t length, TF_Status *status);
TF_CAPI_EXPORT void TF_ServerStart(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT void TF_ServerStop(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT void TF_ServerJoin(TF_Server *server, TF_Status *status);
TF_CAPI_EXPORT const char *TF_ServerTarget(TF_Server *server);
TF_CAPI_EXPORT void TF_DeleteServer(TF_Server *server);

#ifdef __cplusplus
}
#endif

#endif
