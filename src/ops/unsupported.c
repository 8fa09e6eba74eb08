#include "ops/unsupported.h"

#include <fnmatch.h>

#include "ir/op_def.h"

#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

const floe_unsupported_kind floe_unsupported_kinds[] = {
    {"JAX programs",
     "it holds a whole program in StableHLO, as JAX exports them, which only XLA runs",
     PATTERNS("XlaCallModule")},
    {"Python functions", "it calls Python code that the model's files do not hold",
     PATTERNS("*PyFunc*")},
    {"XLA and TPUs", "it needs XLA or a TPU",
     PATTERNS("*Xla*", "*TPU*", "*Tpu*", "Infeed*", "Outfeed*", "Prelinearize*", "*Dedup*",
              "*CooTensor*", "*Minibatch*", "GlobalIterId", "KthOrderStatistic", "MakeUnique",
              "TopK*Unique", "UpdateTaskId*", "MlirPassthroughOp")},
    {"Several devices or machines", "it talks to other devices or machines",
     PATTERNS("Collective*", "*Nccl*", "DTensor*", "CopyToMesh*", "Relayout*", "*Rpc*",
              "RemoteCall", "AllToAll", "CrossReplicaSum", "Send", "Recv", "_Send", "_Recv",
              "_HostSend", "_HostRecv", "WorkerHeartbeat", "SyncDevice", "CheckPinned")},
    {"Input pipelines", "it belongs to an input pipeline, whose results you can feed instead",
     PATTERNS("*Dataset*", "*Iterator*", "*Queue*", "*Reader*", "*SeedGenerator", "*MemoryCache",
              "Barrier*", "Stage*", "Unstage", "Map[CIPSU]*", "OrderedMap*", "RecordInput",
              "*ompressElement", "ComputeBatchSize", "DistributedSave", "DummyIterationCounter",
              "GetElementAtIndex", "GetOptions", "*ThreadPoolHandle", "WindowOp",
              "*StatsAggregator*", "*SparseToTensorsMap", "*SparseFromTensorsMap")},
    {"Summaries and debugging", "it serves TensorBoard or TensorFlow's debugger",
     PATTERNS("*Summary", "*SummaryV2", "*Summary*Writer", "SummaryWriter", "ImportEvent", "Debug*",
              "Copy", "CopyHost", "DumpTensor")},
    {"Boosted trees",
     "it belongs to the boosted trees of tf.estimator, which TensorFlow has retired",
     PATTERNS("*BoostedTrees*")},
    {"Training", "it serves only training, of which floe runs the common layers and optimizers",
     PATTERNS("*Grad", "*Grad[A-Z]*", "*Gradient", "*Backprop*", "*Accumulator*",
              "*CandidateSampler", "ComputeAccidentalHits", "CTCLoss*", "Sdca*", "NegTrain",
              "Skipgram", "KMC2*", "Kmeans*", "GenerateVocabRemapping", "LoadAndRemapMatrix",
              "*SampleDistortedBoundingBox*", "Save", "SaveSlices", "*TemporaryVariable",
              "CalibrationStatisticsSaver", "CustomAggregator")},
    {"TensorFlow's own rewrites",
     "TensorFlow makes it for its own runtime, and does not save it in models",
     PATTERNS("_*", "Risc*", "TfLiteSubgraphExecute")},
    {"Intel's quantized ops", "only Intel's oneDNN build of TensorFlow runs it",
     PATTERNS("Quantized*WithBias*", "QuantizedConv2DAnd*", "QuantizedConv2DPerChannel",
              "QuantizedDepthwiseConv2D", "QuantizedConcatV2", "Requantiz*PerChannel")},
    {"Retired ops", "TensorFlow has retired it",
     PATTERNS("AdjustContrast", "BatchCholesky", "Batch*FFT*", "BatchMatrix*",
              "BatchSelfAdjointEig*", "BatchSvd", "MatrixExponential", "RandomCrop",
              "RandomPoisson", "SelfAdjointEig", "StatefulStandardNormal")},
    {"TensorFlow's tests", "it exists only for TensorFlow's own tests",
     PATTERNS("A", "B", "Attr*", "*Attr", "*Attrs", "Binary", "Unary", "*Struct", "Simple",
              "ConstructionFails", "CopyOp", "DevicePlacementOp", "DtypeWithDefaultOp", "Fact",
              "FiveFloatOutputs", "Float*put", "Int*put", "Int*puts", "Foo?", "GetDeadline",
              "GraphDefVersion", "*Polymorphic*", "IsResourceHandleRefCounting",
              "IsTensorFloat32Enabled", "KernelLabel*", "List*put", "MakeWeakResourceHandle",
              "NIn*", "None", "Old", "OutT*", "Ref*put", "RefIn", "RefOut",
              "RequiresOlderGraphVersion", "ReservedInput", "ResourceCreateOp",
              "ResourceInitializedOp", "ResourceUsingOp", "Restrict", "Sleep*Op",
              "StubResourceHandleOp", "*Test*", "Two*", "TypeList*")},
    {0},
};

const floe_unsupported_kind *floe_unsupported_kind_of(const char *op) {
  if (!floe_op_def_find(op)) {
    return NULL;
  }
  for (const floe_unsupported_kind *kind = floe_unsupported_kinds; kind->title; kind++) {
    for (const char *const *pattern = kind->patterns; *pattern; pattern++) {
      if (fnmatch(*pattern, op, 0) == 0) {
        return kind;
      }
    }
  }
  return NULL;
}

void floe_describe_unsupported(floe_buffer *text, const char *op, const char *node) {
  const floe_unsupported_kind *kind = floe_unsupported_kind_of(op);
  floe_buffer_printf(text, "%s (node '%s'%s%s)", op, node, kind ? ": " : "",
                     kind ? kind->reason : "");
}
