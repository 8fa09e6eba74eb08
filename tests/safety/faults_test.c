// Writing an output goes wrong at each call to the file system in turn. The linker sends those
// calls here.

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "platform/path.h"
#include "support/graph_text.h"
#include "support/model_case.h"
#include "support/samples.h"
#include "support/wrap.h"

#define SOURCE MODELS "/table_from_asset/model"
#define OTHER_SOURCE MODELS "/call_marked_noinline/model"
#define NOBODY 65534

typedef enum {
  FULL_DISK,
  INTERRUPT,
  KILL
} fault;

static int countdown = -1; // The call that finds this at 0 meets the fault.
static fault coming;
static floe_cancel *cancel;

static bool fails(void) {
  if (countdown < 0 || countdown-- > 0) {
    return false;
  }
  if (coming == KILL) {
    raise(SIGKILL);
  }
  floe_cancel_set(cancel, coming == INTERRUPT);
  errno = ENOSPC;
  return coming == FULL_DISK;
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming)
FAIL_WHEN(fails(), -1, ssize_t, pwrite, (int file, const void *data, size_t size, off_t offset),
          (file, data, size, offset))
FAIL_WHEN(fails(), -1, int, mkdir, (const char *path, mode_t mode), (path, mode))
FAIL_WHEN(fails(), NULL, char *, mkdtemp, (char *pattern), (pattern))
FAIL_WHEN(fails(), -1, int, linkat, (int a, const char *from, int b, const char *to, int flags),
          (a, from, b, to, flags))
FAIL_WHEN(fails(), -1, int, renameat2,
          (int a, const char *from, int b, const char *to, unsigned flags), (a, from, b, to, flags))
// NOLINTEND(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming)

static floe_status freeze(const char *source, const char *output) {
  return floe_freeze(source, output, &(floe_options){.force = true, .threads = 1, .cancel = cancel},
                     NULL);
}

static floe_bytes read_output(floe_arena *arena, const char *path) {
  bool is_folder = floe_path_kind_of(path) == FLOE_PATH_FOLDER;
  return read_file(arena, is_folder ? path_in(arena, path, "saved_model.pb") : path);
}

// Freezes in a child, which exits with the code of its status.
static pid_t start_freeze(const char *source, const char *output, int fault_at, uid_t user) {
  pid_t child = fork();
  if (child == 0) {
    countdown = fault_at;
    _exit(setuid(user) ? EXIT_FAILURE : (int)floe_status_code(freeze(source, output)));
  }
  return child;
}

// The code of the child's status, or -1 if it was killed.
static int outcome_of(pid_t child) {
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void meet_fault_everywhere(fault kind, const char *name, int code) {
  coming = kind;
  for (int index = 0;; index++) {
    FLOE_SCOPED_ARENA(arena);
    const char *folder = scratch_folder(&arena);
    const char *output = path_in(&arena, folder, name);
    assert_ok(freeze(OTHER_SOURCE, output));
    floe_bytes old = read_output(&arena, output);
    int outcome = outcome_of(start_freeze(SOURCE, output, index, getuid()));
    assert_true(kind == KILL || count_names(folder) == 1);
    if (outcome == FLOE_NO_ERROR) {
      assert_true(index > 0 || kind == INTERRUPT);
      assert_false(floe_bytes_equal(read_output(&arena, output), old));
      load_model(&arena, output, NULL);
      return;
    }
    assert_int_equal(outcome, code);
    assert_same_bytes(read_output(&arena, output), old);
  }
}

static void a_full_disk_leaves_the_old_output_and_nothing_else(void **state) {
  meet_fault_everywhere(FULL_DISK, "frozen.pb", FLOE_IO);
  meet_fault_everywhere(FULL_DISK, "frozen.mlir", FLOE_IO);
  meet_fault_everywhere(FULL_DISK, "frozen", FLOE_IO);
}

static void an_interrupt_leaves_one_whole_output_and_nothing_else(void **state) {
  meet_fault_everywhere(INTERRUPT, "frozen.pb", FLOE_CANCELLED);
  meet_fault_everywhere(INTERRUPT, "frozen", FLOE_CANCELLED);
}

static void a_kill_leaves_the_old_output(void **state) {
  meet_fault_everywhere(KILL, "frozen.pb", -1);
  meet_fault_everywhere(KILL, "frozen", -1);
}

static void two_writers_leave_the_output_of_one(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  const char *output = path_in(&arena, folder, "frozen");
  assert_ok(freeze(SOURCE, output));
  floe_bytes first = read_output(&arena, output);
  assert_ok(freeze(OTHER_SOURCE, output));
  floe_bytes second = read_output(&arena, output);
  for (int round = 0; round < 20; round++) {
    pid_t child = start_freeze(SOURCE, output, -1, getuid());
    assert_ok(freeze(OTHER_SOURCE, output));
    assert_int_equal(outcome_of(child), FLOE_NO_ERROR);
    floe_bytes left = read_output(&arena, output);
    assert_true(floe_bytes_equal(left, first) || floe_bytes_equal(left, second));
    assert_int_equal(count_names(folder), 1);
  }
}

static void a_read_only_model_is_read_and_a_read_only_folder_is_refused(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  const char *source = path_in(&arena, folder, "model");
  // Permissions do not bind root.
  uid_t user = getuid() ?: NOBODY;
  mode_t mask = umask(0);
  assert_ok(freeze(SOURCE, source));
  umask(mask);
  assert_int_equal(chmod(folder, 0777) | chmod(source, 0555), 0);
  assert_int_equal(outcome_of(start_freeze(source, path_in(&arena, folder, "a.pb"), -1, user)),
                   FLOE_NO_ERROR);
  assert_int_equal(outcome_of(start_freeze(source, path_in(&arena, source, "a.pb"), -1, user)),
                   FLOE_IO);
  assert_int_equal(chmod(source, 0755), 0);
}

static void no_output_replaces_a_part_of_its_source(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *folder = scratch_folder(&arena);
  const char *source = copy_folder(&arena, SOURCE, path_in(&arena, folder, "model"));
  assert_int_equal(symlink("model", path_in(&arena, folder, "link")), 0);
  const char *const *outputs =
      LIST("model", "model/", "link", "link/saved_model.pb", "model/variables",
           "model/variables/variables.index", "model/assets", "model/assets/vocabulary.txt");
  for (; *outputs; outputs++) {
    assert_error(freeze(source, path_in(&arena, folder, *outputs)), "would overwrite");
  }
  assert_ok(freeze(source, path_in(&arena, source, "frozen.pb")));
  assert_same_bytes(read_output(&arena, source), read_output(&arena, SOURCE));
}

static void the_command_reports_a_closed_pipe(void **state) {
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  close(ends[0]);
  pid_t child = fork();
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    execl(FLOE_COMMAND, "floe", "bench", SOURCE, "--seconds", "0.001", NULL);
    _exit(127);
  }
  close(ends[1]);
  assert_int_equal(outcome_of(child), 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_full_disk_leaves_the_old_output_and_nothing_else),
      cmocka_unit_test(an_interrupt_leaves_one_whole_output_and_nothing_else),
      cmocka_unit_test(a_kill_leaves_the_old_output),
      cmocka_unit_test(two_writers_leave_the_output_of_one),
      cmocka_unit_test(a_read_only_model_is_read_and_a_read_only_folder_is_refused),
      cmocka_unit_test(no_output_replaces_a_part_of_its_source),
      cmocka_unit_test(the_command_reports_a_closed_pipe),
  };
  assert_ok(floe_cancel_create(&cancel));
  return cmocka_run_group_tests(tests, NULL, NULL);
}
