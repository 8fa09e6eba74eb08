// Inspecting and drawing models, and watching the progress of work.

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "floe/floe.h"
#include "support/command.h"

#define TRAINED "models/checkpoint_with_optimizer/model/model.ckpt-7"

// Inputs "x" and "labels", and a layer "logits".
#define NETWORK                                                                                    \
  "tfg.graph {\n"                                                                                  \
  "  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?x4>}\n"                                \
  "  %labels = Placeholder {dtype = f32}\n"                                                        \
  "  %w = VariableV2 {dtype = f32, shape = #tf_type.shape<4x3>}\n"                                 \
  "  %zero = Const {value = dense<0> : tensor<i32>}\n"                                             \
  "  %logits = MatMul(%x, %w) {T = f32}\n"

static void free_inspection(void *inspection) {
  floe_inspection_free(inspection);
}

static const floe_inspection *inspect(const char *path, const floe_options *options) {
  floe_inspection *inspection = NULL;
  assert_ok(floe_inspect(path, options, NULL, &inspection));
  assert_ok(floe_arena_own(test_arena(), inspection, free_inspection));
  return inspection;
}

static const floe_graph_summary *inspect_text(const char *text) {
  write_text("g.mlir", text);
  return inspect("g.mlir", NULL)->graphs;
}

static void assert_keys(floe_tensor_specs specs, const char *expected) {
  FLOE_SCOPED_BUFFER(keys);
  for (size_t i = 0; i < specs.count; i++) {
    floe_buffer_printf(&keys, "%s%s", i ? " " : "", specs.items[i].key);
  }
  assert_string_equal(floe_buffer_text(&keys), expected);
}

static void assert_obstacle(const floe_graph_summary *graph, const char *kind,
                            const char *subject) {
  assert_int_equal(graph->obstacle_count, 1);
  assert_string_equal(graph->obstacles[0].kind, kind);
  assert_holds(graph->obstacles[0].subject, subject);
}

static size_t count_of(const floe_graph_summary *graph, const char *op) {
  for (size_t i = 0; i < graph->op_count; i++) {
    if (floe_text_equal(graph->ops[i].op, op)) {
      return graph->ops[i].count;
    }
  }
  return 0;
}

static void signatures_that_repeat_each_other_count_once(void **state) {
  const floe_graph_summary *graph = inspect("digits/model", NULL)->graphs;
  assert_int_equal(graph->signature_count, 2);
  assert_int_equal(count_of(graph, "Conv2D"), 2);
  // Two convolutions and a dense layer with biases, and two batch norms.
  uint64_t parameters = (9 * 8 + 8) + (9 * 8 * 16 + 16) + (96 * 10 + 10) + 4 * (8 + 16);
  assert_int_equal(graph->weights.parameters, parameters);
  assert_int_equal(graph->weights.bytes, 4 * parameters);
}

static void every_graph_of_a_saved_model_is_described(void **state) {
  mkdir("two", 0700);
  write_text("two/saved_model.pbtxt",
             "meta_graphs { meta_info_def { tags: 'train' tags: 'gpu' }\n"
             "  graph_def { node { name: 'a' op: 'NoOp' } node { name: 'b' op: 'NoOp' } } }\n"
             "meta_graphs { graph_def { node { name: 'c' op: 'NoOp' } } }\n");
  const floe_inspection *all = inspect("two", NULL);
  assert_int_equal(all->graph_count, 2);
  assert_string_equal(all->graphs[0].tags, "train,gpu");
  assert_int_equal(all->graphs[0].node_count, 2);
  assert_string_equal(all->graphs[1].tags, "");
  assert_int_equal(all->graphs[1].node_count, 1);
  assert_int_equal(inspect("two", &(floe_options){WORDS("gpu", "train")})->graph_count, 1);
}

static void the_prediction_is_what_the_loss_reads(void **state) {
  const floe_graph_summary *graph = inspect_text(NETWORK "  %p = Softmax(%logits)\n"
                                                         "  %log = Log(%p)\n"
                                                         "  %product = Mul(%labels, %log)\n"
                                                         "  %total = Mean(%product, %zero)\n}");
  assert_keys(graph->inputs, "x");
  assert_keys(graph->outputs, "p");
  assert_int_equal(graph->outputs.items[0].rank, 2);
  assert_int_equal(graph->outputs.items[0].dims[1], 3);
  graph = inspect_text(NETWORK "  %e:2 = SoftmaxCrossEntropyWithLogits(%logits, %labels)\n}");
  assert_keys(graph->outputs, "logits");
  assert_keys(inspect(TRAINED ".meta", NULL)->graphs->outputs, "y");
}

static void a_second_input_is_no_label_without_a_loss(void **state) {
  const floe_graph_summary *graph = inspect_text(NETWORK "  %masked = Mul(%logits, %labels)\n}");
  assert_keys(graph->inputs, "x labels");
  assert_keys(graph->outputs, "masked");
}

static void the_predicate_of_an_empty_branch_is_no_output(void **state) {
  const char *text =
      NETWORK "  %training = Placeholder {dtype = i1}\n  %cond.pred_id = Identity(%training)\n}";
  assert_keys(inspect_text(text)->outputs, "logits");
}

static void an_iterator_stands_for_the_inputs(void **state) {
  const floe_graph_summary *graph =
      inspect_text("tfg.graph {\n"
                   "  %files = Placeholder {dtype = !tf_type.resource}\n"
                   "  %next:2 = IteratorGetNext(%files) {output_types = [f32, f32],\n"
                   "      output_shapes = [#tf_type.shape<?x3>, #tf_type.shape<?x4>]}\n"
                   "  %w = Const {value = dense<1.0> : tensor<4x30xf32>}\n"
                   "  %zero = Const {value = dense<0> : tensor<i32>}\n"
                   "  %y = MatMul(%next#1, %w)\n"
                   "  %error = SquaredDifference(%y, %next#0)\n"
                   "  %total = Sum(%error, %zero)\n}");
  assert_keys(graph->inputs, "next:1");
  assert_int_equal(graph->inputs.items[0].dims[1], 4);
  assert_keys(graph->outputs, "y");
  assert_int_equal(graph->weights.parameters, 4 * 30);
  assert_int_equal(graph->obstacle_count, 0);
}

static void obstacles_are_those_that_the_outputs_meet(void **state) {
  assert_obstacle(inspect_text(NETWORK "}"), "checkpoint", "w");
  assert_obstacle(inspect("models/counter/model", NULL)->graphs, "state", "Variable_1");
  assert_obstacle(inspect_text("tfg.graph {\n%x = Placeholder {dtype = f32}\n"
                               "%y = Mystery(%x) : (f32) -> (f32)\n%z = Neg(%y) {T = f32}\n}"),
                  "op", "Mystery");
  write_text("g.mlir", "tfg.graph {\n%x = Placeholder {dtype = f32}\n"
                       "%rate = Placeholder {dtype = f32}\n%y = Mul(%x, %rate)\n}");
  floe_options options = {.inputs = WORDS("x")};
  assert_obstacle(inspect("g.mlir", &options)->graphs, "placeholder", "rate");
  options.values = WORDS("rate=1");
  assert_int_equal(inspect("g.mlir", &options)->graphs->obstacle_count, 0);
  const floe_graph_summary *switched_off =
      inspect("models/ref_updated_only_in_training/model/model.ckpt-7.meta", NULL)->graphs;
  assert_keys(switched_off->optional_inputs, "training");
  assert_int_equal(switched_off->obstacle_count, 0);
}

static void weights_are_never_read_but_missing_files_are_noticed(void **state) {
  const char *data = "copy/variables/variables.data-00000-of-00001";
  SUCCEEDS("", "opt", "digits/model", "-o", "copy");
  assert_int_equal(truncate(data, 0), 0);
  assert_int_equal(inspect("copy", NULL)->graphs->weights.count, 14);
  assert_string_equal(inspect("copy/variables", NULL)->kind, "checkpoint");
  unlink(data);
  assert_obstacle(inspect("copy", NULL)->graphs, "checkpoint", "variables");
  write_text("copy/saved_model.pb", "");
  assert_error(floe_inspect("copy", NULL, NULL, &(floe_inspection *){0}), "empty");
  mkdir("empty", 0700);
  assert_obstacle(
      inspect("models/table_from_asset/model", &(floe_options){.assets = "empty"})->graphs, "asset",
      "");
}

static void what_fails_to_freeze_or_load_is_in_the_way(void **state) {
  assert_obstacle(
      inspect_text("tfg.graph {\n%x = Placeholder {dtype = f32}\n%a = Sin(%x)\n%b = Cos(%x)\n}"),
      "selection", "g.mlir");
  assert_obstacle(
      inspect_text(
          "tfg.graph {\n%x = Placeholder {dtype = f32}\n"
          "%y = MaxPool(%x) {ksize = [1, 2], strides = [1, 1, 1, 1], padding = \"SAME\"}\n}"),
      "invalid", "g.mlir");
  const floe_graph_summary *graph =
      inspect("digits/model", &(floe_options){.checkpoint = TRAINED})->graphs;
  assert_obstacle(graph, "invalid", "digits/model");
  const char *data = "copy/variables/variables.data-00000-of-00001";
  SUCCEEDS("", "opt", "digits/model", "-o", "copy");
  assert_int_equal(truncate(data, 2000), 0);
  assert_int_equal(inspect("copy", NULL)->graphs->obstacle_count, 1);
  write_text(data, "version https://git-lfs.github.com/spec/v1\n");
  SUCCEEDS("git lfs pull", "show", "copy");
}

static void a_table_that_nothing_fills_is_named(void **state) {
  const char *text = "tfg.graph {\n"
                     "  %x = Placeholder {dtype = i64}\n"
                     "  %words = HashTableV2 {key_dtype = i64, value_dtype = i64}\n"
                     "  %none = Const {value = dense<0> : tensor<i64>}\n"
                     "  %y = LookupTableFindV2(%words, %x, %none)\n"
                     "  %keys = Const {value = dense<[1]> : tensor<1xi64>}\n"
                     "  %fill = LookupTableImportV2(%words, %keys, %keys)\n}";
  assert_obstacle(inspect_text(text), "table", "words");
  assert_int_equal(
      inspect("g.mlir", &(floe_options){.initializers = WORDS("fill")})->graphs->obstacle_count, 0);
}

static void a_dropout_is_in_training_mode_if_its_rate_is_fixed_above_zero(void **state) {
  const char *text = "tfg.graph {\n"
                     "  %x = Placeholder {dtype = f32}\n"
                     "  %rate = Placeholder {dtype = f32}\n"
                     "  %shape = Shape(%x)\n"
                     "  %noise = RandomUniform(%shape) {dtype = f32}\n"
                     "  %dropout.mask = GreaterEqual(%noise, %rate)\n"
                     "  %kept = Cast(%dropout.mask) {DstT = f32}\n"
                     "  %y = Mul(%x, %kept)\n}";
  assert_int_equal(inspect_text(text)->obstacle_count, 0);
  assert_obstacle(inspect("g.mlir", &(floe_options){.values = WORDS("rate=0.5")})->graphs,
                  "training", "mask");
  assert_int_equal(
      inspect("g.mlir", &(floe_options){.values = WORDS("rate=0")})->graphs->obstacle_count, 0);
}

static void a_batch_norm_is_in_training_mode_unless_an_input_can_switch_it_off(void **state) {
  const char *text = "tfg.graph {\n"
                     "  %x = Placeholder {dtype = f32}\n"
                     "  %training = Placeholder {dtype = i1}\n"
                     "  %one = Const {value = dense<[1.0]> : tensor<1xf32>}\n"
                     "  %way:2 = Switch(%x, %training)\n"
                     "  %norm:6 = FusedBatchNormV3(%way#1, %one, %one, %one, %one)\n"
                     "  %y:2 = Merge(%way#0, %norm#0)\n}";
  assert_int_equal(inspect_text(text)->obstacle_count, 0);
  assert_obstacle(inspect("g.mlir", &(floe_options){.values = WORDS("training=true")})->graphs,
                  "training", "norm");
}

static void what_cannot_be_shown_is_called_what_it_is(void **state) {
  write_text("m.tflite", "\x1c\x01\x01\x01TFL3");
  FAILS("this is a TFLite file", "show", "m.tflite");
  write_text("m.pb", "\x0a\x7f\x01");
  assert_lacks(FAILS("truncated", "show", "m.pb").err, "checkpoint");
  write_text("m.mlir", "tfg.graph {\n%mean = Const {value = dense<0.0> : tensor<f32>}\n"
                       "%p = Placeholder {dtype = i1}\n%way:2 = RefSwitch(%mean, %p) {T = f32}\n}");
  FAILS("freeze from the checkpoint", "show", "m.mlir");
}

static void a_checkpoint_lists_its_tensors_by_name(void **state) {
  floe_weights tensors = inspect(TRAINED ".index", NULL)->tensors;
  // A 3 by 2 matrix and its bias, each with Adam's two slots, and Adam's two powers.
  assert_int_equal(tensors.parameters, 3 * (6 + 2) + 2);
  assert_string_equal(tensors.items[1].tensor.name, "Variable/Adam");
}

static const char *draw(const char *path, int depth) {
  char *dot = NULL;
  assert_ok(floe_draw(path, NULL, &(floe_view){.depth = depth}, &dot));
  assert_ok(floe_arena_own(test_arena(), dot, free));
  return dot;
}

static size_t count_boxes(const char *dot) {
  size_t count = 0;
  for (; (dot = strstr(dot, "fillcolor")); dot++) {
    count++;
  }
  return count;
}

static void a_loop_shows_its_body_and_no_cell_that_gives_only_a_shape(void **state) {
  const char *dot = draw("models/keras_lstm_with_dropout/model", 0);
  assert_holds(dot, "while\\n2 MatMul");
  assert_holds(dot, "[label=\" loop\"");
  write_text("m.mlir", "tfg.graph {\n%x = Placeholder {dtype = f32}\n%cell = Tanh(%x)\n"
                       "%zeros = ZerosLike(%cell)\n%step = Sin(%x)\n%y = AddV2(%step, %zeros)\n}");
  assert_holds(draw("m.mlir", 0), "Sin");
  assert_lacks(draw("m.mlir", 0), "Tanh");
}

// A chain whose node `i` is named by `format` with i / 100, i / 10 % 10 and i % 10.
static void write_chain(const char *format, int length) {
  FLOE_SCOPED_BUFFER(text);
  floe_buffer_append_text(&text, "tfg.graph {\n%n0 = Placeholder {dtype = f32}\n");
  for (int i = 0; i < length; i++) {
    floe_buffer_printf(&text, "%%n%d = Sin(%%n%d) name(\"", i + 1, i);
    floe_buffer_printf(&text, format, i / 100, i / 10 % 10, i % 10);
    floe_buffer_append_text(&text, "\")\n");
  }
  floe_buffer_append_text(&text, "}");
  write_file("g.mlir", floe_buffer_bytes(&text));
}

static void a_picture_has_inlined_layers_and_no_constants(void **state) {
  const char *dot = draw("digits/model", 0);
  assert_holds(dot, "Conv2D");
  assert_holds(dot, "[?,12,8,1]");
  assert_lacks(dot, "Const");
  assert_lacks(dot, "Variable");
  assert_lacks(dot, "PartitionedCall");
}

static void flat_names_group_by_their_words(void **state) {
  write_chain("net/stage%d_block%d_step%d", 300);
  assert_int_equal(count_boxes(draw("g.mlir", 1)), 3 + 2);
  assert_int_equal(count_boxes(draw("g.mlir", 0)), 30 + 2);
  assert_holds(draw("g.mlir", 0), "stage2_block9\\n10 Sin");
  write_chain("n%dx%dx%d", 2000);
  assert_in_range(count_boxes(draw("g.mlir", 0)), 20, 60);
}

static void a_scope_that_is_left_and_entered_again_is_two_boxes(void **state) {
  write_text("g.mlir", "tfg.graph {\n%x = Placeholder {dtype = f32}\n%dense.a = Sin(%x)\n"
                       "%norm = Cos(%dense.a)\n%dense_1.a = Sin(%norm)\n%y = Neg(%dense_1.a)\n}");
  assert_int_equal(count_boxes(draw("g.mlir", 1)), 4 + 2);
}

static void data_is_followed_around_a_loop(void **state) {
  const floe_graph_summary *graph =
      inspect_text("tfg.graph {\n"
                   "  %x = Placeholder {dtype = f32}\n"
                   "  %start = Const {value = dense<0.0> : tensor<f32>}\n"
                   "  %in = Enter(%start) {frame_name = \"f\"}\n"
                   "  %step = Enter(%x) {frame_name = \"f\", is_constant = true}\n"
                   "  %sum:2 = Merge(%in, %next) {T = f32, N = 2}\n"
                   "  %same = Equal(%sum#0, %in)\n"
                   "  %go = LoopCond(%same)\n"
                   "  %way:2 = Switch(%sum#0, %go)\n"
                   "  %more = AddV2(%way#1, %step)\n"
                   "  %next = NextIteration(%more)\n"
                   "  %out = Exit(%way#0)\n"
                   "  %after = Cos(%out)\n"
                   "  %y = Sin(%after)\n"
                   "  %unused = Neg(%start)\n}");
  assert_keys(graph->outputs, "y");
  assert_holds(draw("g.mlir", 0), "after\\nCos");
}

static void progress_counts_the_bytes_read_and_written(void **state) {
  floe_options options = {0};
  assert_ok(floe_progress_create(&options.progress));
  assert_ok(floe_freeze("digits/model", "a.pb", &options, NULL));
  floe_byte_counts counts = floe_progress_counts(options.progress);
  floe_progress_destroy(options.progress);
  assert_int_equal(counts.written, read_file(test_arena(), "a.pb").size);
  assert_int_equal(counts.output_total, counts.written);
  assert_in_range(counts.read, 0, counts.checkpoint_total);
  assert_true(counts.checkpoint_total > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(signatures_that_repeat_each_other_count_once),
      COMMAND_TEST(every_graph_of_a_saved_model_is_described),
      COMMAND_TEST(the_prediction_is_what_the_loss_reads),
      COMMAND_TEST(a_second_input_is_no_label_without_a_loss),
      COMMAND_TEST(the_predicate_of_an_empty_branch_is_no_output),
      COMMAND_TEST(an_iterator_stands_for_the_inputs),
      COMMAND_TEST(obstacles_are_those_that_the_outputs_meet),
      COMMAND_TEST(weights_are_never_read_but_missing_files_are_noticed),
      COMMAND_TEST(what_fails_to_freeze_or_load_is_in_the_way),
      COMMAND_TEST(a_table_that_nothing_fills_is_named),
      COMMAND_TEST(a_dropout_is_in_training_mode_if_its_rate_is_fixed_above_zero),
      COMMAND_TEST(a_batch_norm_is_in_training_mode_unless_an_input_can_switch_it_off),
      COMMAND_TEST(what_cannot_be_shown_is_called_what_it_is),
      COMMAND_TEST(a_checkpoint_lists_its_tensors_by_name),
      COMMAND_TEST(a_picture_has_inlined_layers_and_no_constants),
      COMMAND_TEST(flat_names_group_by_their_words),
      COMMAND_TEST(a_scope_that_is_left_and_entered_again_is_two_boxes),
      COMMAND_TEST(a_loop_shows_its_body_and_no_cell_that_gives_only_a_shape),
      COMMAND_TEST(data_is_followed_around_a_loop),
      COMMAND_TEST(progress_counts_the_bytes_read_and_written),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
