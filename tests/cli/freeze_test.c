// floe freeze and floe opt: selecting, writing, and refusing.

#include <sys/stat.h>
#include <unistd.h>

#include "platform/path.h"
#include "support/command.h"

#define TRAINED "models/checkpoint_with_optimizer/model/model.ckpt-7"
#define TRAINED_META (TRAINED ".meta")
#define TWO_SIGNATURES "models/signatures_that_feed_different_tensors/model"
#define VOCABULARY "models/table_from_asset/model"

static const char scaled[] = "tfg.graph {\n"
                             "  %x = Placeholder {dtype = f32, shape = #tf_type.shape<?>}\n"
                             "  %scale = Placeholder {dtype = f32, shape = #tf_type.shape<>}\n"
                             "  %hidden = Mul(%x, %scale)\n"
                             "  %y = Neg(%hidden)\n"
                             "  %size = Shape(%x)\n"
                             "}\n";

static void the_summary_goes_to_stderr_and_json_to_stdout(void **state) {
  outcome plain = SUCCEEDS("", "freeze", "digits/model", "-o", "a.pb");
  assert_string_equal(plain.out, "");
  assert_holds(plain.err, "input   image  float32 [?,12,8,1]\n");
  outcome quiet = SUCCEEDS("", "freeze", "digits/model", "-o", "b.pb", "--json", "--quiet");
  const char *input;
  const char *output;
  assert_string_equal(quiet.err, "");
  assert_int_equal(json_unpack(parse_json(quiet.out), "{s{ss} s{ss}}", "inputs", "image", &input,
                               "outputs", "scores", &output),
                   0);
  assert_string_equal(input, "image:0");
  assert_string_equal(output, "scores:0");
  assert_true(floe_bytes_equal(read_file(test_arena(), "a.pb"), read_file(test_arena(), "b.pb")));
}

static void the_name_of_the_output_picks_its_form(void **state) {
  const char *const forms[][2] = {{"a.pb", "GraphDef"},    {"a.graphdef", "GraphDef"},
                                  {"a.pbtxt", "GraphDef"}, {"a.mlir", "MLIR"},
                                  {"B.PB", "GraphDef"},    {"a/", "SavedModel"}};
  for (size_t i = 0; i < FLOE_COUNT(forms); i++) {
    SUCCEEDS("", "freeze", "digits/model", "-o", forms[i][0]);
    SUCCEEDS(forms[i][1], "show", forms[i][0]);
    SUCCEEDS("scores  largest difference", "compare", "digits/model", forms[i][0]);
  }
  assert_holds(read_text("a.pbtxt"), "op: \"Conv2D\"");
  FAILS("ONNX", "freeze", "digits/model", "-o", "a.onnx");
}

static void an_existing_output_needs_force(void **state) {
  write_text("a.pb", "precious");
  FAILS("--force", "freeze", "digits/model", "-o", "a.pb");
  FAILS("'nothing'", "freeze", "digits/model", "-o", "a.pb", "--force", "--outputs", "nothing");
  assert_string_equal(read_text("a.pb"), "precious");
  SUCCEEDS("", "freeze", "digits/model", "-o", "a.pb", "-f");
  SUCCEEDS("GraphDef", "show", "a.pb");
  mkdir("photos", 0700);
  write_text("photos/cat", "precious");
  FAILS("SavedModel or empty", "freeze", "digits/model", "-o", "photos", "--force");
  assert_string_equal(read_text("photos/cat"), "precious");
}

static void an_input_is_never_overwritten(void **state) {
  SUCCEEDS("", "opt", "digits/model", "-o", "copy");
  assert_int_equal(symlink("copy/saved_model.pb", "link.pb"), 0);
  floe_bytes before = read_file(test_arena(), "copy/saved_model.pb");
  const char *const outputs[] = {"copy", "./copy/", "copy/saved_model.pb", "link.pb"};
  for (size_t i = 0; i < FLOE_COUNT(outputs); i++) {
    FAILS("input", "freeze", "copy", "-o", outputs[i], "--force");
    FAILS("input", "opt", "copy", "-o", outputs[i], "--force");
  }
  assert_true(floe_bytes_equal(before, read_file(test_arena(), "copy/saved_model.pb")));
}

static void a_failure_names_its_cause_and_leaves_nothing(void **state) {
  FAILS("'missing'", "freeze", "missing", "-o", "a.pb");
  FAILS("variable 'Variable_1'", "freeze", "models/counter/model", "-o", "a.pb");
  FAILS("the model has 'serve'; pick one with --tags", "freeze", "digits/model", "--tags", "train",
        "-o", "a");
  FAILS("'serve', 'serving_default'", "freeze", "digits/model", "--signature", "x", "-o", "a");
  FAILS("did you mean 'Tanh'", "freeze", TWO_SIGNATURES, "--outputs", "Tahn", "-o", "a");
  FAILS("'absent'", "freeze", TRAINED_META, "--checkpoint", "absent", "-o", "a.pb");
  FAILS("'absent'", "freeze", VOCABULARY, "--assets", "absent", "-o", "a.pb");
  FAILS("'absent'", "freeze", "digits/model", "-o", "absent/a.pb");
  assert_string_equal(scratch_contents(), "");
  write_text("a.pb", "version https://git-lfs.github.com/spec/v1\n");
  FAILS("git lfs pull", "freeze", "a.pb", "-o", "b.pb");
  write_text("a.h5", "\x89HDF\r\n\x1a\n");
  FAILS("HDF5 file is damaged", "freeze", "a.h5", "-o", "b.pb");
}

static void a_saved_model_keeps_all_signatures_unless_one_is_named(void **state) {
  SUCCEEDS("", "freeze", TWO_SIGNATURES, "--tags", "serve", "-o", "all");
  assert_holds(SUCCEEDS("Signature head", "show", "all").out, "Signature serving_default");
  SUCCEEDS("", "freeze", TWO_SIGNATURES, "--signature", "head", "-o", "one");
  assert_lacks(SUCCEEDS("Signature head", "show", "one").out, "serving_default");
}

static void the_default_signature_gets_the_plain_names(void **state) {
  outcome result = SUCCEEDS("", "freeze", "digits/model", "-o", "a");
  assert_holds(result.err, "input   image  float32 [?,12,8,1]\noutput  scores  float32 [?,10]\n");
}

static void any_tensor_may_be_an_input(void **state) {
  write_text("g.mlir", scaled);
  write_text("two.mlir",
             "tfg.graph {\n%x = Placeholder {dtype = f32}\n%a = Neg(%x)\n%b = Abs(%x)\n}");
  FAILS("likely ones are 'a' (Neg), 'b' (Abs)", "freeze", "two.mlir", "-o", "a.pb");
  SUCCEEDS("", "freeze", "g.mlir", "--inputs", "hidden:0", "--outputs", "y", "-o", "a.pb");
  SUCCEEDS("y  float32 [2]  -1, 2\n", "run", "a.pb", "--feed", "hidden=[1,-2]");
}

static void set_and_shape_turn_unknowns_into_constants(void **state) {
  write_text("g.mlir", scaled);
  FAILS("'scale' (float32), which is no input; add it to --inputs, or fix it with --set", "freeze",
        "g.mlir", "--inputs", "x", "--outputs", "y", "-o", "a.pb");
  FAILS("did you mean 'scale'", "freeze", "g.mlir", "--outputs", "y", "--set", "scal=3", "-o", "a");
  SUCCEEDS("", "freeze", "g.mlir", "--outputs", "y,size", "--set", "scale=3", "--shape", "x=2",
           "-o", "a.mlir");
  assert_lacks(read_text("a.mlir"), "Shape(");
  SUCCEEDS("y  float32 [2]  -3, -6\nsize  int32 [1]  2\n", "run", "a.mlir", "--outputs", "y,size",
           "--feed", "x=[1,2]");
  FAILS("the shape 'x=2,2'", "freeze", "g.mlir", "--outputs", "y", "--shape", "x=2,2", "-o",
        "b.pb");
}

static void a_checkpoint_is_its_prefix_a_file_or_its_folder(void **state) {
  const char *const names[] = {TRAINED, TRAINED ".index", TRAINED ".data-00000-of-00001",
                               "models/checkpoint_with_optimizer/model"};
  SUCCEEDS("", "opt", TRAINED_META, "--graph-only", "-o", "graph.pb");
  FAILS("--checkpoint", "freeze", "graph.pb", "--outputs", "y", "-o", "a.pb");
  for (size_t i = 0; i < FLOE_COUNT(names); i++) {
    SUCCEEDS("", "freeze", "graph.pb", "--checkpoint", names[i], "--outputs", "y", "-fo", "a.pb");
    SUCCEEDS("largest difference 0\n", "compare", TRAINED_META, "a.pb", "--outputs", "y");
  }
}

static void a_vocabulary_is_embedded_from_the_assets_that_are_named(void **state) {
  floe_names names = {0};
  assert_ok(floe_path_list(test_arena(), VOCABULARY "/assets", &names));
  mkdir("words", 0700);
  write_text(path_in(test_arena(), "words", names.items[0]), "elm\r\nfir\r\nyew\r\n");
  SUCCEEDS("", "freeze", VOCABULARY, "--assets", "words", "-o", "a.pb");
  SUCCEEDS("[3]  2, -1, 0\n", "run", "a.pb", "--feed", "x=[\"yew\",\"ash\",\"elm\"]");
}

static void variables_are_kept_all_or_by_name(void **state) {
  FAILS("SavedModel", "freeze", TWO_SIGNATURES, "--keep-variables", "-o", "a.pb");
  FAILS("SavedModel", "freeze", TWO_SIGNATURES, "--keep", "Variable", "-o", "a.pb");
  FAILS("did you mean 'Variable", "freeze", TWO_SIGNATURES, "--keep", "Variabel", "-o", "a");
  SUCCEEDS("", "freeze", TWO_SIGNATURES, "--keep-variables", "-o", "all");
  SUCCEEDS("", "freeze", TWO_SIGNATURES, "--keep", "Variable_1", "-o", "one");
  assert_int_not_equal(access("all/variables/variables.index", F_OK), 0);
  SUCCEEDS("2 VarHandleOp", "show", "all");
  SUCCEEDS("1 VarHandleOp", "show", "one");
  SUCCEEDS("", "compare", TWO_SIGNATURES, "all");
  SUCCEEDS("", "compare", TWO_SIGNATURES, "one");
}

static void named_initializers_run_before_freezing(void **state) {
  write_text("g.mlir",
             "tfg.graph {\n"
             "  %x = Placeholder {dtype = f32}\n"
             "  %v = VarHandleOp {dtype = f32, shape = #tf_type.shape<>, shared_name = \"v\"}\n"
             "  %five = Const {value = dense<5.0> : tensor<f32>}\n"
             "  %setup = AssignVariableOp(%v, %five) {dtype = f32}\n"
             "  %read = ReadVariableOp(%v) {dtype = f32}\n"
             "  %y = Mul(%x, %read)\n"
             "}\n");
  FAILS("variable 'v' has no value", "freeze", "g.mlir", "-o", "a.pb");
  FAILS("did you mean 'setup'", "freeze", "g.mlir", "--initializers", "set_up", "-o", "a.pb");
  SUCCEEDS("", "freeze", "g.mlir", "--initializers", "setup", "--verify", "-o", "a.pb");
  SUCCEEDS("y  float32 []  10\n", "run", "a.pb", "--feed", "x=2");
}

static void verify_writes_nothing_if_the_result_cannot_be_confirmed(void **state) {
  outcome result = SUCCEEDS("", "freeze", "digits/model", "--verify", "--feed",
                            "image=digits/in0.npy", "-o", "a.pb");
  assert_holds(result.err, "verified against the source");
  FAILS("takes float32", "freeze", "digits/model", "--verify", "--feed", "image=1", "-o", "b.pb");
  assert_string_equal(scratch_contents(), "a.pb ");
}

static void exact_leaves_scales_out_of_weights(void **state) {
  SUCCEEDS("", "freeze", "digits/model", "-o", "folded.mlir");
  SUCCEEDS("", "freeze", "digits/model", "--exact", "--threads", "1", "-o", "exact.mlir");
  assert_lacks(read_text("folded.mlir"), "= Mul(");
  assert_holds(read_text("exact.mlir"), "= Mul(");
}

static void opt_runs_only_the_named_passes(void **state) {
  write_text("g.mlir", "tfg.graph {\n"
                       "  %two = Const {value = dense<2.0> : tensor<f32>}\n"
                       "  %four = Square(%two)\n"
                       "  %y = Neg(%four)\n"
                       "}\n");
  SUCCEEDS("readonly-references-to-resources", "opt", "--list-passes");
  SUCCEEDS("Square(", "opt", "g.mlir");
  FAILS("did you mean 'constant-fold'", "opt", "g.mlir", "--passes", "constant_fold");
  outcome folded = SUCCEEDS("dense<-4.0>", "opt", "g.mlir", "--passes", "constant-fold,prune",
                            "--outputs", "y", "--print-after-all");
  assert_lacks(folded.out, "Square(");
  assert_holds(folded.err, "// After constant-fold\n");
  assert_holds(folded.err, "// After prune\n");
  SUCCEEDS("Neg(", "opt", "g.mlir", "--passes", "constant-fold", "--inputs", "four");
}

static void opt_leaves_a_variable_that_never_gets_a_value(void **state) {
  SUCCEEDS("VarHandleOp", "opt", "models/keras_lstm_with_dropout/model", "--passes",
           "inline,prune,freeze-variables", "--graph-only");
}

static void opt_leaves_no_checkpoint_behind_unasked(void **state) {
  FAILS("no signature 'absent'", "opt", "digits/model", "--signature", "absent");
  FAILS("--graph-only", "opt", "digits/model", "-o", "a.mlir");
  SUCCEEDS("", "opt", "digits/model", "--graph-only", "-o", "a.mlir");
  SUCCEEDS("", "opt", "a.mlir", "--checkpoint", "digits/model/variables/variables", "-o", "back");
  SUCCEEDS("largest difference 0\n", "compare", "digits/model", "back");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(the_summary_goes_to_stderr_and_json_to_stdout),
      COMMAND_TEST(the_name_of_the_output_picks_its_form),
      COMMAND_TEST(an_existing_output_needs_force),
      COMMAND_TEST(an_input_is_never_overwritten),
      COMMAND_TEST(a_failure_names_its_cause_and_leaves_nothing),
      COMMAND_TEST(a_saved_model_keeps_all_signatures_unless_one_is_named),
      COMMAND_TEST(the_default_signature_gets_the_plain_names),
      COMMAND_TEST(any_tensor_may_be_an_input),
      COMMAND_TEST(set_and_shape_turn_unknowns_into_constants),
      COMMAND_TEST(a_checkpoint_is_its_prefix_a_file_or_its_folder),
      COMMAND_TEST(a_vocabulary_is_embedded_from_the_assets_that_are_named),
      COMMAND_TEST(variables_are_kept_all_or_by_name),
      COMMAND_TEST(named_initializers_run_before_freezing),
      COMMAND_TEST(verify_writes_nothing_if_the_result_cannot_be_confirmed),
      COMMAND_TEST(exact_leaves_scales_out_of_weights),
      COMMAND_TEST(opt_runs_only_the_named_passes),
      COMMAND_TEST(opt_leaves_a_variable_that_never_gets_a_value),
      COMMAND_TEST(opt_leaves_no_checkpoint_behind_unasked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
