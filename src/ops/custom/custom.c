#include "ops/custom/custom.h"

#include <stdarg.h>

#include "base/buffer.h"
#include "ops/call.h"
#include "ops/custom/attribute.h"

typedef enum {
  PREPARING,
  INFERRING_SHAPES,
  EVALUATING
} stage;

// A floe_custom_call, with what its member functions need.
typedef struct {
  floe_custom_call visible; // First, so that the op's pointer leads here.
  stage stage;
  const floe_kernel *kernel;
  floe_call *call; // NULL while preparing.
  floe_arena *scratch;
  floe_status failure; // The first.
} bridge;

static bridge *bridge_of(floe_custom_call *call) {
  return (bridge *)call;
}

static const floe_custom_op *op_of(const floe_kernel *kernel) {
  return kernel->op->variant;
}

// Keeps the first failure for when the op returns. Returns whether `status` is a success.
static bool note(bridge *self, floe_status status) {
  if (self->failure) {
    floe_status_free(status);
  } else {
    self->failure = status;
  }
  return status == FLOE_OK;
}

static floe_status find_attribute(const bridge *self, const char *name, floe_dtype dtype,
                                  floe_custom_tensor **tensor) {
  const floe_attr_value *value = floe_node_attr(self->kernel->node, name);
  FLOE_REQUIRE(value, "the op asks for attribute '%s', which the node lacks", name);
  FLOE_TRY(FLOE_NEW(self->scratch, *tensor, 1));
  FLOE_TRY_IN(floe_attr_as_custom_tensor(self->scratch, value, dtype, *tensor), "attribute '%s'",
              name);
  return FLOE_OK;
}

static const floe_custom_tensor *attribute(floe_custom_call *call, const char *name,
                                           floe_dtype dtype) {
  bridge *self = bridge_of(call);
  floe_custom_tensor *tensor = NULL;
  return note(self, find_attribute(self, name, dtype, &tensor)) ? tensor : NULL;
}

static floe_status check_output_index(const bridge *self, int index) {
  FLOE_REQUIRE(index >= 0 && index < self->kernel->out_count,
               "the op names output %d, but the node has %d", index, self->kernel->out_count);
  return FLOE_OK;
}

static floe_status merge_shape(const bridge *self, int index, int rank, const int64_t *dims) {
  FLOE_REQUIRE(self->stage != PREPARING, "the op sets a shape while it is being prepared");
  FLOE_TRY(check_output_index(self, index));
  FLOE_REQUIRE(rank >= 0 && rank <= FLOE_MAX_RANK, "the op gives output %d the rank %d", index,
               rank);
  floe_shape shape = {rank};
  for (int axis = 0; axis < rank; axis++) {
    FLOE_REQUIRE(dims[axis] >= FLOE_UNKNOWN, "the op gives output %d the dimension %" PRId64, index,
                 dims[axis]);
    shape.dims[axis] = dims[axis];
  }
  floe_shape *known = &self->call->shapes[index];
  FLOE_REQUIRE(floe_shape_compatible(known, &shape),
               "the op gives output %d the shape %s, after it gave it %s", index,
               floe_shape_show(&shape).text, floe_shape_show(known).text);
  return floe_shape_merge(known, &shape);
}

static bool set_shape(floe_custom_call *call, int index, int rank, const int64_t *dims) {
  bridge *self = bridge_of(call);
  return note(self, merge_shape(self, index, rank, dims));
}

static floe_status make_output(const bridge *self, int index) {
  FLOE_REQUIRE(self->stage == EVALUATING, "the op asks for an output before it is evaluated");
  FLOE_TRY(check_output_index(self, index));
  floe_call *call = self->call;
  if (call->out[index]) {
    return FLOE_OK;
  }
  FLOE_REQUIRE(floe_shape_is_known(&call->shapes[index]),
               "the op asks for output %d before it has set its whole shape", index);
  FLOE_TRY(floe_call_allocate(call, index, &call->shapes[index]));
  // The memory may hold the values of an earlier run, which an op that skips elements would leak.
  if (call->out_types[index] != FLOE_STRING) {
    memset(call->out[index]->data, 0, floe_tensor_size(call->out[index]));
  }
  return FLOE_OK;
}

static void *output(floe_custom_call *call, int index) {
  bridge *self = bridge_of(call);
  return note(self, make_output(self, index)) ? self->call->out[index]->data : NULL;
}

static void *scratch(floe_custom_call *call, size_t size) {
  bridge *self = bridge_of(call);
  char *memory = NULL;
  return note(self, FLOE_NEW(self->scratch, memory, size)) ? memory : NULL;
}

typedef struct {
  floe_custom_task *task;
  void *argument;
} parallel_job;

static void run_task(void *argument, int64_t begin, int64_t end, int worker) {
  (void)worker;
  const parallel_job *job = argument;
  job->task(job->argument, begin, end);
}

static void parallel(floe_custom_call *call, int64_t count, int64_t grain, floe_custom_task *task,
                     void *argument) {
  const bridge *self = bridge_of(call);
  floe_threads *threads = self->call ? floe_call_machine(self->call)->threads : NULL;
  floe_parallel(threads, count, FLOE_MAX(grain, 1), run_task, &(parallel_job){task, argument});
}

FLOE_PRINTF(2) static bool report_error(floe_custom_call *call, const char *format, ...) {
  FLOE_SCOPED_BUFFER(message);
  va_list arguments;
  va_start(arguments, format);
  floe_buffer_vprintf(&message, format, arguments);
  va_end(arguments);
  bridge *self = bridge_of(call);
  return note(self, floe_buffer_status(&message)) &&
         note(self, floe_fail(FLOE_INVALID, "%s", floe_buffer_text(&message)));
}

// A kernel's `attrs` holds the node's data.
static bridge open_bridge(const floe_kernel *kernel, stage at, floe_arena *arena) {
  floe_custom_call visible = {
      .op_data = op_of(kernel)->data,
      .node_data = kernel->attrs,
      .input_count = kernel->in_count,
      .output_count = kernel->out_count,
      .output_types = kernel->out_types,
      .attribute = attribute,
      .set_shape = set_shape,
      .output = output,
      .scratch = scratch,
      .parallel = parallel,
      .report_error = report_error,
  };
  return (bridge){visible, at, kernel, .scratch = arena};
}

static floe_status invoke(bridge *self, floe_custom_function *function) {
  bool has_succeeded = function(&self->visible);
  FLOE_TRY(self->failure);
  FLOE_REQUIRE(has_succeeded, "the op failed, and did not say why");
  return FLOE_OK;
}

static floe_status invoke_on_inputs(floe_call *call, stage at, floe_custom_function *function) {
  bridge self = open_bridge(call->kernel, at, floe_call_scratch(call));
  floe_custom_tensor *inputs;
  FLOE_TRY(FLOE_NEW(self.scratch, inputs, (size_t)call->in_count));
  for (int i = 0; i < call->in_count; i++) {
    const floe_shape *shape = floe_call_shape(call, i);
    const floe_tensor *value;
    FLOE_TRY(floe_call_value(call, i, &value));
    inputs[i] = (floe_custom_tensor){call->in[i]->dtype, shape->rank, shape->dims,
                                     floe_shape_count(shape), value ? value->data : NULL};
  }
  self.call = call;
  self.visible.inputs = inputs;
  return invoke(&self, function);
}

static floe_status prepare_custom(floe_kernel *kernel) {
  const floe_custom_op *op = op_of(kernel);
  if (!op->prepare) {
    return FLOE_OK;
  }
  FLOE_SCOPED_ARENA(arena);
  bridge self = open_bridge(kernel, PREPARING, &arena);
  self.failure = invoke(&self, op->prepare);
  kernel->attrs = self.visible.node_data;
  // Even a preparation that failed may have made something.
  if (kernel->attrs && op->release) {
    note(&self, floe_arena_own(kernel->arena, kernel->attrs, op->release));
  }
  return self.failure;
}

static floe_status custom_shape(floe_call *call) {
  const floe_custom_op *op = op_of(call->kernel);
  return op->shape ? invoke_on_inputs(call, INFERRING_SHAPES, op->shape) : FLOE_OK;
}

// Other ops rely on a bool being 0 or 1.
static void normalize_bools(floe_tensor *tensor) {
  uint8_t *bytes = tensor->data;
  for (int64_t i = 0; i < tensor->count; i++) {
    bytes[i] = bytes[i] != 0;
  }
}

static floe_status evaluate_custom(floe_call *call) {
  FLOE_TRY(invoke_on_inputs(call, EVALUATING, op_of(call->kernel)->evaluate));
  for (int i = 0; i < call->out_count; i++) {
    FLOE_REQUIRE(call->out[i], "the op did not make output %d", i);
    if (call->out_types[i] == FLOE_BOOL) {
      normalize_bools(call->out[i]);
    }
  }
  return FLOE_OK;
}

floe_op floe_custom_entry(const floe_custom_op *op) {
  return (floe_op){
      .name = op->name,
      .shape = custom_shape,
      .evaluate = evaluate_custom,
      .traits = FLOE_OP_OWN_RESULTS,
      .prepare = prepare_custom,
      .variant = op,
  };
}

bool floe_node_is_registered(const floe_node *node) {
  const floe_op *op = floe_op_of(node);
  return op && op->evaluate == evaluate_custom;
}
