#include "support/trial.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "runtime/plan.h"

static void destroy_model(void *model) {
  floe_model_destroy(model);
}

static floe_tensor *own(floe_arena *arena, floe_tensor *tensor) {
  assert_ok(floe_arena_own(arena, tensor, floe_tensor_disown));
  return tensor;
}

trial open_trial(floe_arena *arena, const char *text, const char *const *inputs,
                 const char *const *outputs, int threads) {
  return open_narrow_trial(arena, text, inputs, outputs, threads, NULL);
}

trial open_narrow_trial(floe_arena *arena, const char *text, const char *const *inputs,
                        const char *const *outputs, int threads, const char *precision) {
  trial self = {arena, NULL, parse_mlir(arena, text), inputs, outputs};
  const char *path = path_in(arena, scratch_folder(arena), "model.mlir");
  write_file(path, floe_bytes_of(text));
  floe_options options = {
      .inputs = inputs, .outputs = outputs, .threads = threads, .precision = precision};
  assert_ok(floe_model_load(path, &options, &self.model));
  assert_ok(floe_arena_own(arena, self.model, destroy_model));
  return self;
}

static floe_values values_named(const trial *self, const char *const *names) {
  floe_values values = {0};
  for (; *names; names++) {
    assert_ok(FLOE_PUSH(self->arena, &values, node_named(self->module->main, *names)->outputs));
  }
  return values;
}

static void run_as_written(const trial *self, floe_tensor *const *inputs, floe_tensor **outputs) {
  floe_plan_request request = {self->module->main, values_named(self, self->inputs),
                               values_named(self, self->outputs)};
  floe_environment environment = {0};
  floe_plan *plan;
  assert_ok(floe_isa_choose(&environment.isa));
  FLOE_SCOPED_CONTEXT(context, &environment);
  assert_ok(floe_plan_create(&request, &plan));
  assert_ok(floe_plan_run(plan, &context, inputs, outputs));
  floe_plan_destroy(plan);
}

static void assert_close(const floe_tensor *got, const floe_tensor *wanted, float tolerance) {
  assert_string_equal(floe_shape_show(&got->shape).text, floe_shape_show(&wanted->shape).text);
  assert_true(got->dtype == FLOE_FLOAT32 || floe_tensor_equal(got, wanted));
  for (int64_t i = 0; got->dtype == FLOE_FLOAT32 && i < got->count; i++) {
    assert_true(fabsf(((float *)got->data)[i] - ((float *)wanted->data)[i]) <= tolerance);
  }
}

const floe_tensor *assert_same_results(const trial *self, floe_tensor *const *inputs,
                                       float tolerance) {
  floe_tensor *wanted[TRIAL_TENSORS];
  floe_tensor *got[TRIAL_TENSORS] = {0};
  run_as_written(self, inputs, wanted);
  // The second run has packed weights, and tensors that were used before.
  for (int run = 0; run < 2; run++) {
    assert_ok(floe_model_run(self->model, inputs, got));
    for (int i = 0; self->outputs[i]; i++) {
      assert_close(own(self->arena, got[i]), run ? wanted[i] : own(self->arena, wanted[i]),
                   tolerance);
    }
  }
  return got[0];
}

floe_status run_trial(const trial *self, floe_tensor *const *inputs) {
  floe_tensor *outputs[TRIAL_TENSORS];
  FLOE_TRY(floe_model_run(self->model, inputs, outputs));
  for (int i = 0; self->outputs[i]; i++) {
    floe_tensor_release(outputs[i]);
  }
  return FLOE_OK;
}

int count_calls(const trial *self, floe_tensor *const *inputs, const char *op) {
  floe_profile *profile;
  double calls = 0;
  assert_ok(floe_model_profile(self->model, inputs, 2, &profile));
  for (size_t i = 0; i < profile->ops.count; i++) {
    calls += floe_text_equal(profile->ops.items[i].op, op) ? profile->ops.items[i].calls : 0;
  }
  floe_profile_destroy(profile);
  return (int)calls;
}

floe_tensor *random_tensor(floe_arena *arena, floe_dtype dtype, const floe_shape *shape) {
  static uint64_t seed;
  floe_tensor *tensor;
  assert_ok(floe_tensor_new(dtype, shape, &tensor));
  for (int64_t i = 0; i < tensor->count; i++) {
    if (dtype == FLOE_BOOL) {
      ((bool *)tensor->data)[i] = random_below(&seed, 4) > 0;
    } else {
      ((float *)tensor->data)[i] = random_float(&seed);
    }
  }
  return own(arena, tensor);
}

floe_tensor *int_tensor(floe_arena *arena, int32_t value) {
  floe_tensor *tensor;
  assert_ok(floe_tensor_from(FLOE_INT32, FLOE_SCALAR, &value, &tensor));
  return own(arena, tensor);
}

const char *random_matrix_text(floe_arena *arena, int rows, int columns) {
  const float *values = random_tensor(arena, FLOE_FLOAT32, FLOE_SHAPE(rows, columns))->data;
  FLOE_SCOPED_BUFFER(items);
  for (int i = 0; i < rows * columns; i++) {
    floe_buffer_printf(&items, "%s%.3f", i == 0 ? "" : i % columns ? ", " : "], [", values[i]);
  }
  const char *text;
  assert_ok(floe_arena_printf(arena, &text, "{value = dense<[[%s]]> : tensor<%dx%dxf32>}",
                              floe_buffer_text(&items), rows, columns));
  return text;
}

void on_each_isa(void (*test)(void)) {
  for (int level = 0; level < floe_isa_level_count(); level++) {
    floe_isa isa = floe_isa_level(level);
    setenv("FLOE_ISA", floe_isa_name(isa), 1);
    test();
  }
  unsetenv("FLOE_ISA");
}

#define LAYER_ARGUMENTS                                                                            \
  "(%%i: i32, %%out: !tf_type.variant, %%h: f32, %%c: f32, %%count: i32, %%xs: !tf_type.variant, " \
  "%%masks: !tf_type.variant)"

const char *bidirectional_text(floe_arena *arena) {
  const char *text;
  assert_ok(floe_arena_printf(
      arena, &text,
      "tfg.graph {\n"
      "  %%count = Placeholder {dtype = i32, shape = #tf_type.shape<>}\n"
      "  %%mask = Placeholder {dtype = i1, shape = #tf_type.shape<?x?x1>}\n"
      "  %%state = Placeholder {dtype = f32, shape = #tf_type.shape<?x5>}\n"
      "  %%x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}\n"
      "  %%zero = Const {value = dense<0> : tensor<i32>}\n"
      "  %%time = Const {value = dense<0> : tensor<1xi32>}\n"
      "  %%of_x = Const {value = dense<[-1, 3]> : tensor<2xi32>}\n"
      "  %%of_mask = Const {value = dense<[-1, 1]> : tensor<2xi32>}\n"
      "  %%of_h = Shape(%%state)\n"
      "  %%back = ReverseV2(%%x, %%time)\n"
      "  %%xs = TensorListFromTensor(%%x, %%of_x)\n"
      "  %%backs = TensorListFromTensor(%%back, %%of_x)\n"
      "  %%masks = TensorListFromTensor(%%mask, %%of_mask)\n"
      "  %%empty = TensorListReserve(%%of_h, %%count) {element_dtype = f32}\n"
      "  %%a:7 = While(%%zero, %%empty, %%state, %%state, %%count, %%xs, %%masks)"
      " {cond = @more, body = @step}\n"
      "  %%b:7 = While(%%zero, %%empty, %%state, %%state, %%count, %%backs, %%masks)"
      " {cond = @more, body = @step}\n"
      "  %%first = TensorListStack(%%a#1, %%of_h) {element_dtype = f32}\n"
      "  %%second = TensorListStack(%%b#1, %%of_h) {element_dtype = f32}\n"
      "  %%sequence = Sub(%%first, %%second)\n"
      "  %%last = Sub(%%a#3, %%b#2)\n"
      "}\n"
      "tfg.func @more" LAYER_ARGUMENTS " -> (i1) {\n"
      "  %%less = Less(%%i, %%count)\n"
      "  return(%%less)\n"
      "}\n"
      "tfg.func @step" LAYER_ARGUMENTS
      " -> (i32, !tf_type.variant, f32, f32, i32, !tf_type.variant, !tf_type.variant) {\n"
      "  %%one = Const {value = dense<1> : tensor<i32>}\n"
      "  %%any = Const {value = dense<-1> : tensor<2xi32>}\n"
      "  %%w = Const %s\n"
      "  %%u = Const %s\n"
      "  %%bias = Const {value = dense<0.25> : tensor<20xf32>}\n"
      "  %%x = TensorListGetItem(%%xs, %%i, %%any) {element_dtype = f32}\n"
      "  %%keep = TensorListGetItem(%%masks, %%i, %%any) {element_dtype = i1}\n"
      "  %%xw = MatMul(%%x, %%w)\n"
      "  %%biased = BiasAdd(%%xw, %%bias)\n"
      "  %%hu = MatMul(%%h, %%u)\n"
      "  %%sum = AddV2(%%biased, %%hu)\n"
      "  %%z = BiasAdd(%%sum, %%bias)\n"
      "  %%gates:4 = Split(%%one, %%z) {num_split = 4}\n"
      "  %%input = Sigmoid(%%gates#0)\n"
      "  %%forget = Sigmoid(%%gates#1)\n"
      "  %%candidate = Tanh(%%gates#2)\n"
      "  %%output = Sigmoid(%%gates#3)\n"
      "  %%kept = Mul(%%forget, %%c)\n"
      "  %%added = Mul(%%input, %%candidate)\n"
      "  %%cell = AddV2(%%kept, %%added)\n"
      "  %%squashed = Tanh(%%cell)\n"
      "  %%hidden = Mul(%%output, %%squashed)\n"
      "  %%next_h = SelectV2(%%keep, %%hidden, %%h)\n"
      "  %%next_c = SelectV2(%%keep, %%cell, %%c)\n"
      "  %%written = TensorListSetItem(%%out, %%i, %%next_h)\n"
      "  %%next = AddV2(%%i, %%one)\n"
      "  return(%%next, %%written, %%next_h, %%next_c, %%count, %%xs, %%masks)\n"
      "}\n",
      random_matrix_text(arena, 3, 20), random_matrix_text(arena, 5, 20)));
  return text;
}
