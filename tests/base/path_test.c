#include "platform/path.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support/samples.h"

static void paths_split_and_join(void **state) {
  FLOE_SCOPED_ARENA(arena);
  // A path, its folder, its base, and it joined with "x".
  const char *cases[][4] = {{"a", ".", "a", "a/x"},       {"a/b//", "a", "b", "a/b/x"},
                            {"/a", "/", "a", "/a/x"},     {"/", "/", "", "/x"},
                            {"a//b", "a", "b", "a//b/x"}, {".", ".", ".", "x"}};
  for (size_t i = 0; i < FLOE_COUNT(cases); i++) {
    const char *path = NULL;
    assert_ok(floe_path_folder(&arena, cases[i][0], &path));
    assert_string_equal(path, cases[i][1]);
    assert_true(floe_bytes_is(floe_path_base(cases[i][0]), cases[i][2]));
    assert_ok(floe_path_join(&arena, cases[i][0], "x", &path));
    assert_string_equal(path, cases[i][3]);
  }
}

// Makes each of "folder/", "file" and "link>target" in a scratch folder, which it returns.
static const char *make_tree(floe_arena *arena, const char *const *names) {
  const char *root = scratch_folder(arena);
  for (; *names; names++) {
    char *path = (char *)path_in(arena, root, *names);
    char *arrow = strchr(path, '>');
    if (arrow) {
      *arrow = '\0';
      assert_int_equal(symlink(arrow + 1, path), 0);
    } else if (floe_bytes_ends_with(floe_bytes_of(path), "/")) {
      assert_int_equal(mkdir(path, 0777), 0);
    } else {
      write_file(path, LITERAL(""));
    }
  }
  return root;
}

static void links_are_followed_when_comparing(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *root = make_tree(&arena, (const char *[]){"a/", "a/x", "ab", "link>a", NULL});
  const char *folder = path_in(&arena, root, "a");
  assert_true(floe_path_same(path_in(&arena, root, "link/"), folder));
  assert_false(floe_path_same(root, folder));
  assert_true(floe_path_lies_under(path_in(&arena, root, "link/x"), folder));
  assert_true(floe_path_lies_under(folder, folder));
  assert_false(floe_path_lies_under(path_in(&arena, root, "ab"), folder));
}

static floe_status contain(const char *root, const char *model, const char *name, bool is_chosen) {
  FLOE_SCOPED_ARENA(arena);
  model = path_in(&arena, root, model);
  floe_asset_rule rule = {path_in(&arena, model, "assets"), is_chosen,
                          path_in(&arena, model, "model.pb")};
  const char *real;
  return floe_path_contain(&arena, &rule, path_in(&arena, rule.folder, name), &real);
}

static void assets_stay_under_their_folder(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *root = make_tree(&arena, (const char *[]){"secret", "m/", "m/model.pb", "m/assets/",
                                                        "m/assets/words", "m/assets/alias>words",
                                                        "m/assets/out>../../secret", "linked>m",
                                                        "sly/", "sly/assets>..", NULL});
  assert_ok(contain(root, "m", "alias", false));
  assert_ok(contain(root, "linked", "words", false));
  assert_error(contain(root, "m", "out", true), "leads outside");
  assert_error(contain(root, "m", "../model.pb", false), "leads outside");
  assert_error(contain(root, "m", "none", false), "cannot open");
  assert_error(contain(root, "sly", "secret", false), "leads outside");
  assert_ok(contain(root, "sly", "secret", true));
}

static void assets_may_link_into_the_store_of_a_linked_model(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *root = make_tree(
      &arena, (const char *[]){"store/", "store/1", "store/2", "store/sub/", "store/sub/3", "m/",
                               "m/model.pb>../store/1", "m/assets/", "m/assets/words>../../store/2",
                               "m/assets/deep>../../store/sub/3", NULL});
  assert_ok(contain(root, "m", "words", false));
  assert_error(contain(root, "m", "deep", false), "leads outside");
  assert_error(contain(root, "m", "../../store/2", false), "leads outside");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(paths_split_and_join),
      cmocka_unit_test(links_are_followed_when_comparing),
      cmocka_unit_test(assets_stay_under_their_folder),
      cmocka_unit_test(assets_may_link_into_the_store_of_a_linked_model),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
