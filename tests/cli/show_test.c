// floe show: its text, its JSON and its pictures.

#include <stdlib.h>
#include <sys/stat.h>

#include "support/command.h"

static void a_saved_model_shows_its_signatures_and_weights(void **state) {
  outcome result = SUCCEEDS("Signature serving_default", "show", "digits/model/");
  assert_holds(result.out, "  input   image  float32 [?,12,8,1]  as serving_default_image:0\n");
  assert_holds(result.out, "4.6 kB  float32 [3,3,8,16]");
  assert_holds(result.out, "Nothing found in the way");
  assert_string_equal(result.err, "");
  SUCCEEDS("state: variable 'Variable_1'", "show", "models/counter/model");
  FAILS("it has 'serve', 'serving_default'; pick one with --signature", "show", "digits/model",
        "--signature", "absent");
  FAILS("the model has 'serve'; pick one with --tags", "show", "digits/model", "--tags", "train");
  FAILS("'absent'", "show", "absent");
}

static void json_has_null_for_what_is_unknown(void **state) {
  const char *key;
  int height;
  json_t *root = parse_json(SUCCEEDS("", "show", "digits/model", "--json").out);
  assert_int_equal(json_unpack(root, "{s[{s[{s[{ss s[ni]}]}]}]}", "graphs", "signatures", "inputs",
                               "key", &key, "shape", &height),
                   0);
  assert_string_equal(key, "image");
  assert_int_equal(height, 12);
}

static void a_checkpoint_shows_its_tensors(void **state) {
  SUCCEEDS("24 B  float32 [3,2]             Variable/Adam_1\n", "show",
           "models/checkpoint_with_optimizer/model/model.ckpt-7");
}

static void a_models_text_stays_text(void **state) {
  write_text("g.mlir", "tfg.graph {\n"
                       "  %x = Placeholder name(\"a\\1B[2J\\FF\\22\\5CN&lt;\") {dtype = f32}\n"
                       "  %y = Neg(%x)\n"
                       "}\n");
  SUCCEEDS("a\\x1b[2J\\xff\"\\N&lt;", "show", "g.mlir");
  const char *key;
  json_t *root = parse_json(SUCCEEDS("", "show", "g.mlir", "--json").out);
  assert_int_equal(json_unpack(root, "{s[{s[{ss}]}]}", "graphs", "inputs", "key", &key), 0);
  assert_string_equal(key, "a\\x1b[2J\\xff\"\\N&lt;");
  SUCCEEDS("", "show", "g.mlir", "--all", "-o", "g.dot");
  assert_holds(read_text("g.dot"), "label=\"a\\\\x1b[2J\\\\xff\\\"\\\\N&amp;lt;\\n");
}

static void a_picture_is_an_output_like_any_other(void **state) {
  assert_string_equal(SUCCEEDS("", "show", "digits/model", "-o", "g.dot").out, "");
  FAILS("--force", "show", "digits/model", "-o", "g.dot");
  SUCCEEDS("", "show", "digits/model", "-o", "g.dot", "--force", "--depth", "1");
  MISUSED(".svg", "show", "digits/model", "-o", "g.jpeg");
  MISUSED("--depth is for a picture", "show", "digits/model", "--depth", "1");
  write_text("model.dot", "tfg.graph {\n%x = Placeholder {dtype = f32}\n}");
  FAILS("never overwritten", "show", "model.dot", "-fo", "./model.dot");
}

// With a stand-in for Graphviz, which echoes its flag and its first line.
static void only_dot_is_started_and_no_shell_sees_the_name(void **state) {
  setenv("PATH", ".", true);
  FAILS("install Graphviz", "show", "digits/model", "-o", "g.svg");
  write_text("dot", "#!/bin/sh\nread -r line\necho \"$* $line\"\n");
  chmod("dot", 0700);
  SUCCEEDS("", "show", "digits/model", "-o", "a b;$c.svg");
  assert_string_equal(read_text("a b;$c.svg"), "-Tsvg digraph model {\n");
  write_text("dot", "#!/bin/sh\necho half\nexit 1\n");
  FAILS("'dot' failed", "show", "digits/model", "-o", "g.svg");
  assert_string_equal(scratch_contents(), "a b;$c.svg dot ");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(a_saved_model_shows_its_signatures_and_weights),
      COMMAND_TEST(json_has_null_for_what_is_unknown),
      COMMAND_TEST(a_checkpoint_shows_its_tensors),
      COMMAND_TEST(a_models_text_stays_text),
      COMMAND_TEST(a_picture_is_an_output_like_any_other),
      COMMAND_TEST(only_dot_is_started_and_no_shell_sees_the_name),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
