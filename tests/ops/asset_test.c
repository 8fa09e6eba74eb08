// Which files a graph gets to read. The repository's own files stand in for a model's.

#include "ops/state/asset.h"
#include "support/check.h"

#define ASSETS "tests/ops/generated"

// Succeeds only if `path` gives the vocabulary among the assets. Any other file fails the test.
static floe_status read_asset(const char *assets, const char *path) {
  floe_environment environment = {.assets = assets};
  FLOE_SCOPED_CONTEXT(context, &environment);
  FLOE_SCOPED_TENSOR(name);
  floe_bytes text = floe_bytes_of(path);
  assert_ok(floe_tensor_from(FLOE_STRING, FLOE_SCALAR, &text, &name));
  floe_call call = {.context = &context, .in = &name, .in_count = 1};
  FLOE_TRY(floe_asset_read(&call, 0, &text));
  assert_true(floe_bytes_starts_with(text, "a,3,0.5"));
  return FLOE_OK;
}

static void a_stale_path_stands_for_the_asset_of_its_name(void **state) {
  assert_ok(read_asset(ASSETS, ASSETS "/vocabulary.bin"));
  assert_ok(read_asset(ASSETS, "gone/export/vocabulary.bin"));
}

static void files_outside_the_assets_are_refused(void **state) {
  assert_error(read_asset(ASSETS, "LICENSE"), "cannot open");
  assert_error(read_asset(ASSETS, ASSETS "/../asset_test.c"), "cannot open");
  assert_error(read_asset(ASSETS, ".."), "leads outside");
  assert_error(read_asset(ASSETS, ""), "is a folder");
}

static void a_model_without_assets_reads_nothing(void **state) {
  assert_error(read_asset(NULL, ASSETS "/vocabulary.bin"), "the model has no assets");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_stale_path_stands_for_the_asset_of_its_name),
      cmocka_unit_test(files_outside_the_assets_are_refused),
      cmocka_unit_test(a_model_without_assets_reads_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
