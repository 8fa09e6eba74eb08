#include "support/command.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/path.h"

static floe_arena arena;
static const char *root;

floe_arena *test_arena(void) {
  return &arena;
}

int enter_scratch(void **state) {
  assert_ok(floe_path_resolve(&arena, ".", &root));
  return chdir(scratch_folder(&arena)) ||
         symlink(path_in(&arena, root, "examples/digits"), "digits") ||
         symlink(path_in(&arena, root, "tests/models"), "models");
}

int leave_scratch(void **state) {
  int result = unlink("digits") | unlink("models") | chdir(root);
  floe_arena_free(&arena);
  return result;
}

pid_t start_floe(const char **words, int out, int err) {
  floe_names all = {0};
  posix_spawn_file_actions_t actions;
  pid_t child;
  assert_ok(FLOE_PUSH(&arena, &all, "floe"));
  do {
    assert_ok(FLOE_PUSH(&arena, &all, *words));
  } while (*words++);
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);
  assert_int_equal(posix_spawn(&child, FLOE_COMMAND, &actions, NULL, (char **)all.items, environ),
                   0);
  posix_spawn_file_actions_destroy(&actions);
  return child;
}

int wait_for_floe(pid_t child) {
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static const char *take_contents(FILE *file) {
  size_t size = (size_t)lseek(fileno(file), 0, SEEK_END);
  char *text;
  assert_ok(FLOE_NEW(&arena, text, size + 1));
  assert_int_equal(pread(fileno(file), text, size, 0), size);
  fclose(file);
  return text;
}

outcome run_words(const char **words) {
  FILE *out = tmpfile();
  FILE *err = tmpfile();
  assert_true(out && err);
  int status = wait_for_floe(start_floe(words, fileno(out), fileno(err)));
  return (outcome){status, take_contents(out), take_contents(err)};
}

outcome check_outcome(outcome result, int status, const char *part, const char *file, int line) {
  if (result.status != status || !strstr(status ? result.err : result.out, part) ||
      (status && *result.out)) {
    print_error("expected status %d and \"%s\", got %d\nstdout: %s\nstderr: %s\n", status, part,
                result.status, result.out, result.err);
    _fail(file, line);
  }
  return result;
}

void check_holds(const char *text, const char *part, bool holds, const char *file, int line) {
  if ((strstr(text, part) != NULL) != holds) {
    print_error("\"%s\" is %s in:\n%s\n", part, holds ? "missing" : "unwanted", text);
    _fail(file, line);
  }
}

static void release_json(void *value) {
  json_decref(value);
}

json_t *parse_json(const char *text) {
  json_t *value = json_loads(text, 0, NULL);
  assert_non_null(value);
  assert_ok(floe_arena_own(&arena, value, release_json));
  return value;
}

void write_text(const char *path, const char *text) {
  write_file(path, floe_bytes_of(text));
}

const char *read_text(const char *path) {
  return read_file(&arena, path).data;
}

const char *scratch_contents(void) {
  floe_names names = {0};
  const char *all = "";
  assert_ok(floe_path_list(&arena, ".", &names));
  for (size_t i = 0; i < names.count; i++) {
    if (!floe_path_is_link(names.items[i])) {
      assert_ok(floe_arena_printf(&arena, &all, "%s%s ", all, names.items[i]));
    }
  }
  return all;
}
