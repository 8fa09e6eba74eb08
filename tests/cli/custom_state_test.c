// floe freeze on a model whose initializer runs custom ops, as Decision Forests' does.

#include <sys/stat.h>

#include "support/command.h"

// The path of an asset reaches the loading op through a variable, as in any model of TF2's. Another
// resource is loaded too, which no signature uses.
static const char forest[] =
    "module attributes {floe.version = 1, floe.tags = [\"serve\"],\n"
    "  floe.signatures = [{key = \"serving_default\",\n"
    "    inputs = [{key = \"x\", tensor = \"x:0\", dtype = f32}],\n"
    "    outputs = [{key = \"y\", tensor = \"y:0\", dtype = f32}]}],\n"
    "  floe.initializers = [\"init\"],\n"
    "  floe.assets = [{tensor = \"asset:0\", filename = \"done\"}]} {\n"
    "tfg.graph {\n"
    "  %x = Placeholder {dtype = f32}\n"
    "  %asset = Placeholder {dtype = !tf_type.string}\n"
    "  %file = VarHandleOp {dtype = !tf_type.string, shape = #tf_type.shape<>}\n"
    "  %store = AssignVariableOp(%file, %asset)\n"
    "  %path = ReadVariableOp(%file) [%store] {dtype = !tf_type.string}\n"
    "  %location = ReadVariableOp(%file) {dtype = !tf_type.string}\n"
    "  %trees = CreateForest {shared_name = \"trees\"}\n"
    "  %load = LoadForest(%trees, %path)\n"
    "  %spare = CreateForest {shared_name = \"spare\"}\n"
    "  %load_spare = LoadSpareForest(%spare, %path)\n"
    "  %gain = VarHandleOp {dtype = f32, shape = #tf_type.shape<>}\n"
    "  %two = Const {value = dense<2.0> : tensor<f32>}\n"
    "  %set = AssignVariableOp(%gain, %two)\n"
    "  %init = NoOp [%load, %load_spare, %set]\n"
    "  %read = ReadVariableOp(%gain) {dtype = f32}\n"
    "  %scaled = Mul(%x, %read)\n"
    "  %y = Predict(%scaled, %trees)\n"
    "}}\n";

static void save_forest(void) {
  write_text("forest.mlir", forest);
  SUCCEEDS("", "opt", "forest.mlir", "-o", "forest");
  assert_int_equal(mkdir("forest/assets", 0700), 0);
  write_text("forest/assets/done", "");
  write_text("forest/assets/nodes", "beside the asset");
}

static void a_saved_model_keeps_the_initializer_and_the_assets(void **state) {
  save_forest();
  SUCCEEDS("", "freeze", "forest", "-o", "once");
  SUCCEEDS("", "freeze", "once", "-o", "twice");
  const char *text = SUCCEEDS("LoadForest(", "opt", "twice", "--graph-only").out;
  assert_holds(text, "floe.initializers");
  assert_holds(text, "{tensor = \"asset:0\", filename = \"done\"}");
  assert_lacks(text, "LoadSpareForest");
  assert_lacks(text, "shared_name = \"gain\"");
  assert_lacks(text, "forest/assets");
  assert_string_equal(read_text("twice/assets/nodes"), "beside the asset");
}

static void a_graph_def_is_refused(void **state) {
  save_forest();
  FAILS("must run LoadForest 'load'", "freeze", "forest", "-o", "frozen.pb");
}

static void a_path_that_a_signature_needs_leads_to_the_frozen_assets(void **state) {
  save_forest();
  SUCCEEDS("", "freeze", "forest", "--outputs", "location", "-o", "once");
  SUCCEEDS("", "freeze", "once", "-o", "twice");
  SUCCEEDS("twice/assets/done", "run", "twice");
  assert_string_equal(read_text("twice/assets/nodes"), "beside the asset");
  FAILS("needs the path 'assets/done'", "freeze", "forest", "--outputs", "location", "-o", "a.pb");
}

static void an_output_that_needs_no_custom_state_needs_no_initializer(void **state) {
  save_forest();
  SUCCEEDS("", "freeze", "forest", "--outputs", "scaled", "-o", "frozen.pb");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(a_saved_model_keeps_the_initializer_and_the_assets),
      COMMAND_TEST(a_graph_def_is_refused),
      COMMAND_TEST(a_path_that_a_signature_needs_leads_to_the_frozen_assets),
      COMMAND_TEST(an_output_that_needs_no_custom_state_needs_no_initializer),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
