// The fused ops as ordinary IR: written by hand, refused where they are malformed, and sharing
// their packed weights. Expected values are worked out by hand.

#include "base/buffer.h"
#include "ops/fused/weight_cache.h"
#include "support/graph_text.h"
#include "support/model_case.h"
#include "tensor/tensor.h"

#define CONSTANT(name, value, type)                                                                \
  "%" name " = Const {value = dense<" value "> : tensor<" type ">}\n"

static const char operands[] = "%x = Placeholder {dtype = f32, shape = #tf_type.shape<*>}\n" //
    CONSTANT("matrix", "[[1.0, 2.0], [3.0, 4.0]]", "2x2xf32")                                //
    CONSTANT("pair", "[10.0, -1.0]", "2xf32")                                                //
    CONSTANT("triple", "1.0", "3xf32")                                                       //
    CONSTANT("empty", "", "2x0xf32")                                                         //
    CONSTANT("image", "1.0", "1x2x2x2xf32")                                                  //
    CONSTANT("pointwise", "1.0", "1x1x2x2xf32")                                              //
    CONSTANT("depthwise", "1.0", "1x1x2x1xf32")                                              //
    CONSTANT("heads", "1.0", "1x2x2xf32");

static const char *write_model(floe_arena *arena, const char *node) {
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_printf(&text, "tfg.graph {\n%s%%y = %s\n}\n", operands, node);
  const char *path = path_in(arena, scratch_folder(arena), "model.mlir");
  write_file(path, floe_buffer_bytes(&text));
  return path;
}

static floe_status run(floe_model *model, const float x[4], floe_tensor **y) {
  FLOE_SCOPED_TENSOR(input);
  FLOE_TRY(floe_tensor_from(FLOE_FLOAT32, FLOE_SHAPE(2, 2), x, &input));
  return floe_model_run(model, &input, y);
}

static const floe_options ends = {.inputs = LIST("x"), .outputs = LIST("y")};

static void assert_gives(floe_model *model, const float x[4], const float expected[4]) {
  FLOE_SCOPED_TENSOR(y);
  assert_ok(run(model, x, &y));
  assert_int_equal(y->count, 4);
  assert_memory_equal(y->data, expected, 4 * sizeof(float));
}

static void a_product_does_all_that_its_attributes_say(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *path = write_model(
      &arena, "_FloeProduct(%x, %matrix, %pair, %pair, %x) {has_scale = 1, has_bias = 1, "
              "has_residual = 1, activation = \"clamp\", activation_args = [-4.0, 30.0]}");
  floe_model *model = load_model(&arena, path, &ends);
  for (int call = 0; call < 3; call++) {
    assert_gives(model, (float[]){1, 0, 0, 1}, (float[]){21, -3, 30, -4});
  }
}

static void weights_that_are_no_constant_are_read_anew_in_each_call(void **state) {
  FLOE_SCOPED_ARENA(arena);
  floe_model *model = load_model(&arena, write_model(&arena, "_FloeProduct(%x, %x)"), &ends);
  for (int call = 1; call < 5; call++) {
    float n = (float)call;
    assert_gives(model, (float[]){n, 0, 0, n}, (float[]){n * n, 0, 0, n * n});
  }
}

static floe_status load_and_run(const char *path) {
  floe_model *model;
  FLOE_SCOPED_TENSOR(y);
  FLOE_TRY(floe_model_load(path, &ends, &model));
  floe_status status = run(model, (float[4]){0}, &y);
  floe_model_destroy(model);
  return status;
}

#define AXES(query)                                                                                \
  "{query_axes = " query ", key_axes = [0, 1, 2], value_axes = [0, 1, 2], output_axes = [0, 1, "   \
  "2]}"
#define PROGRAM(operation, operands)                                                               \
  "_FloeElementwise(%x) {Tin = [f32], Tout = [f32], operations = [\"" operation                    \
  "\"], operands = " operands ", immediates = [0.0], outputs = [1], nodes = [\"n\"]}"

static void malformed_nodes_are_refused(void **state) {
  static const char *const cases[][2] = {
      {"_FloeOther(%x)", "is no op"},
      {"_FloeProduct(%x, %matrix, %pair)", "its signature asks for 2"},
      {"_FloeProduct(%x, %matrix, %pair, %pair) {has_bias = 2}", "'has_bias' cannot be"},
      {"_FloeProduct(%x, %matrix, %triple) {has_bias = 1}", "each of 2 channels"},
      {"_FloeProduct(%x, %matrix) {activation = \"mish\"}", "no activation 'mish'"},
      {"_FloeProduct(%x, %matrix) {activation = \"clamp\"}", "takes 2 arguments"},
      {"_FloeProduct(%x, %matrix) {summed_axes = 3, max_rank = 8}", "cannot be multiplied"},
      {"_FloeProduct(%x, %matrix) {unit_axes = 1}", "cannot be multiplied"},
      {"_FloeProduct(%x, %empty)", "cannot be multiplied"},
      {"_FloeProduct(%x, %matrix) {squeeze_dims = [5]}", "cannot be squeezed"},
      {"_FloeConvolution(%x, %pointwise)", "must have rank 4"},
      {"_FloeConvolution(%image, %matrix)", "rank 4"},
      {"_FloeConvolution(%image, %pointwise) {strides = [1, 0, 1, 1]}", "positive"},
      {"_FloeInvertedResidual(%image, %pointwise, %pointwise)", "no filter for its place"},
      {"_FloeInvertedResidual(%image, %depthwise, %image)", "no filter for its place"},
      {"_FloeInvertedResidual(%image, %pair, %depthwise, %pointwise) {expand_has_bias = 1}",
       "an expansion that it lacks"},
      {"_FloeInvertedResidual(%image, %depthwise, %matrix, %pair, %pointwise) {has_gate = 1}",
       "do not fit 2 channels"},
      {"_FloeLayerNorm(%x, %triple) {has_gain = 1}", "does not fit the norm"},
      {"_FloeAttention(%heads, %heads, %heads) " AXES("[0, 1, 7]"), "permutation"},
      {"_FloeAttention(%heads, %heads, %heads) " AXES("[0, 2, 1]"), "must be its last axis"},
      {PROGRAM("cube", "[0, -1, -1]"), "no operation 'cube'"},
      {PROGRAM("abs", "[4294967296, -1, -1]"), "does not precede it"},
      {PROGRAM("abs", "[0]"), "differ in length"},
  };
  for (size_t i = 0; i < FLOE_COUNT(cases); i++) {
    FLOE_SCOPED_ARENA(arena);
    assert_error(load_and_run(write_model(&arena, cases[i][0])), cases[i][1]);
  }
}

static void only_the_text_form_holds_fused_ops(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *source = write_model(&arena, "_FloeProduct(%x, %matrix)");
  const char *folder = scratch_folder(&arena);
  for (const char *const *name = LIST("a.pb", "a.pbtxt", "saved"); *name; name++) {
    assert_error(floe_freeze(source, path_in(&arena, folder, *name), &ends, NULL),
                 "only an .mlir file can hold");
  }
  const char *copy = path_in(&arena, folder, "a.mlir");
  assert_ok(floe_freeze(source, copy, &ends, NULL));
  assert_gives(load_model(&arena, copy, &ends), (float[]){1, 0, 0, 1}, (float[]){1, 2, 3, 4});
}

// The entry of a new node, which goes with `plan`.
static floe_cached_weights *find_entry(floe_arena *plan, floe_context *context,
                                       floe_packing packing) {
  floe_weights_slot *slot;
  floe_cached_weights *entry;
  assert_ok(FLOE_NEW(plan, slot, 1));
  assert_ok(floe_weights_slot_prepare(&(floe_kernel){.arena = plan}, slot));
  assert_ok(floe_weights_find(&(floe_call){.context = context}, slot, &packing, &entry));
  return entry;
}

static void count_release(void *count) {
  ++*(int *)count;
}

static void packed_weights_are_shared_until_their_last_plan_goes(void **state) {
  floe_environment environment = {0};
  assert_ok(floe_weight_cache_create(&environment.weight_cache));
  FLOE_SCOPED_CONTEXT(context, &environment);
  FLOE_SCOPED_TENSOR(weights);
  assert_ok(floe_tensor_from(FLOE_FLOAT32, FLOE_SHAPE(2, 2), (float[4]){0}, &weights));
  floe_packing plain = {{weights}, FLOE_LAYOUT_MATRIX, 2, FLOE_FLOAT32};
  floe_packing transposed = {{weights}, FLOE_LAYOUT_TRANSPOSED_MATRIX, 2, FLOE_FLOAT32};
  floe_arena plans[2] = {0};
  int releases = 0;

  floe_cached_weights *first = find_entry(&plans[0], &context, plain);
  assert_false(floe_weights_claim_packing(first, 1));
  assert_true(floe_weights_claim_packing(first, 1));
  floe_weights_publish(first, &releases, count_release);
  floe_cached_weights *second = find_entry(&plans[1], &context, plain);
  assert_false(floe_weights_claim_packing(second, 1));
  assert_ptr_equal(floe_weights_packed(second), &releases);
  assert_null(floe_weights_packed(find_entry(&plans[1], &context, transposed)));

  floe_arena_free(&plans[0]);
  assert_int_equal(releases, 0);
  floe_arena_free(&plans[1]);
  assert_int_equal(releases, 1);
  assert_true(floe_tensor_is_unique(weights));
  floe_object_release(environment.weight_cache);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_product_does_all_that_its_attributes_say),
      cmocka_unit_test(weights_that_are_no_constant_are_read_anew_in_each_call),
      cmocka_unit_test(malformed_nodes_are_refused),
      cmocka_unit_test(only_the_text_form_holds_fused_ops),
      cmocka_unit_test(packed_weights_are_shared_until_their_last_plan_goes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
