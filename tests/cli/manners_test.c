// Help, usage errors, and what only a terminal gets.

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "floe/floe.h"
#include "support/command.h"

static const char *const command_names[] = {
    "show", "freeze", "run", "bench", "compare", "opt", "libtensorflow", "completion", "man"};

static void every_command_has_help_with_examples(void **state) {
  const char *overview = SUCCEEDS("Usage: floe COMMAND", "--help").out;
  for (size_t i = 0; i < FLOE_COUNT(command_names); i++) {
    outcome help = SUCCEEDS("Examples:\n  ", command_names[i], "--help");
    assert_string_equal(help.err, "");
    assert_string_equal(help.out, SUCCEEDS("", "help", command_names[i]).out);
    assert_holds(overview, command_names[i]);
    for (const char *line = help.out; *line; line = strchr(line, '\n') + 1) {
      assert_in_range(strcspn(line, "\n"), 0, 80);
    }
  }
}

static void the_version_is_the_librarys(void **state) {
  SUCCEEDS(floe_version(), "--version");
}

static void wrong_usage_gives_status_2(void **state) {
  MISUSED("Usage: floe COMMAND", NULL);
  MISUSED("too few words for 'floe compare A B'", "compare", "digits/model");
  MISUSED("'extra' is one word too many", "run", "digits/model", "extra");
  MISUSED("-o is missing", "freeze", "digits/model");
  MISUSED("--signature needs a value", "run", "digits/model", "--signature");
  MISUSED("--json takes no value", "show", "digits/model", "--json=yes");
  MISUSED("--threads takes a number", "run", "digits/model", "--threads", "0");
  MISUSED("--tolerance takes a number", "compare", "a", "b", "--tolerance", "-1");
  MISUSED("'run' has no flag -z", "run", "digits/model", "-zq");
  MISUSED("'run' has no flag --verify", "run", "digits/model", "--verify");
  MISUSED("--feed is for --verify", "freeze", "digits/model", "-o", "x.pb", "--feed", "image=1");
  MISUSED("bash|zsh|fish", "completion", "csh");
}

static void a_misspelt_word_gets_the_nearest(void **state) {
  MISUSED("did you mean 'freeze'?", "freez", "digits/model");
  MISUSED("did you mean 'show'?", "help", "shwo");
  MISUSED("did you mean '--version'?", "--verison");
  MISUSED("did you mean --keep-variables?", "freeze", "digits/model", "--keep_variables");
  MISUSED("no flag --signatrue; did you mean --signature?", "run", "a", "--signatrue=x");
  assert_lacks(MISUSED("no command 'xylophone'", "xylophone").err, "did you mean");
}

static void the_man_page_and_completion_know_every_flag_of_the_help(void **state) {
  const char *man = SUCCEEDS(".TH FLOE 1", "man").out;
  const char *bash = SUCCEEDS("complete -o default -F _floe floe", "completion", "bash").out;
  const char *zsh = SUCCEEDS("#compdef floe", "completion", "zsh").out;
  const char *fish = SUCCEEDS("complete -c floe", "completion", "fish").out;
  int count = 0;
  for (size_t i = 0; i < FLOE_COUNT(command_names); i++) {
    const char *help = SUCCEEDS("", command_names[i], "--help").out;
    for (const char *at = help; (at = strstr(at, "\n      --")); count++) {
      const char *flag;
      const char *word;
      at += strlen("\n      ");
      assert_ok(floe_arena_text(test_arena(), (floe_bytes){at, strcspn(at, " \n")}, &flag));
      assert_ok(floe_arena_printf(test_arena(), &word, "\\-\\-%.*s", (int)strcspn(flag + 2, "-"),
                                  flag + 2));
      assert_holds(bash, flag);
      assert_holds(zsh, flag);
      assert_holds(fish, flag + 2);
      assert_holds(man, word);
    }
  }
  assert_true(count > 50);
}

static void a_failed_write_to_stdout_is_a_failure(void **state) {
  int unwritable = open("digits/case.json", O_RDONLY);
  int err = open("err", O_WRONLY | O_CREAT, 0600);
  assert_int_equal(wait_for_floe(start_floe(WORDS("show", "digits/model"), unwritable, err)), 1);
  assert_holds(read_text("err"), "cannot write to standard output");
  close(unwritable);
  close(err);
}

// What floe prints to a terminal. It is interrupted once it has printed `awaited`, if that is set.
static outcome run_on_terminal(const char **words, const char *awaited) {
  FLOE_SCOPED_BUFFER(screen);
  int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  assert_true(master >= 0 && grantpt(master) == 0 && unlockpt(master) == 0);
  int terminal = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC);
  pid_t child = start_floe(words, terminal, terminal);
  close(terminal);
  char bytes[256];
  for (ssize_t count; (count = read(master, bytes, sizeof bytes)) > 0;) {
    floe_buffer_append(&screen, bytes, (size_t)count);
    if (awaited && strstr(floe_buffer_text(&screen), awaited)) {
      kill(child, SIGINT);
      awaited = NULL;
    }
  }
  close(master);
  outcome result = {wait_for_floe(child)};
  assert_ok(floe_arena_text(test_arena(), floe_buffer_bytes(&screen), &result.out));
  return result;
}

static void colour_is_only_for_a_terminal_without_no_color(void **state) {
  const char **words = WORDS("show", "digits/model");
  assert_lacks(run_words(words).out, "\033");
  assert_holds(run_on_terminal(words, NULL).out, "\033[1mimage\033[0m");
  setenv("NO_COLOR", "1", true);
  const char *plain = run_on_terminal(words, NULL).out;
  unsetenv("NO_COLOR");
  assert_holds(plain, "image  float32");
  assert_lacks(plain, "\033");
}

static void long_work_shows_progress_and_an_interrupt_leaves_nothing(void **state) {
  write_text("endless.mlir", "tfg.graph {\n"
                             "  %x = Placeholder {dtype = f32}\n"
                             "  %y = While(%x) {cond = @below, body = @step}\n"
                             "}\n"
                             "tfg.func @below(%x: f32) -> (i1) {\n"
                             "  %same = Equal(%x, %x)\n  return(%same)\n}\n"
                             "tfg.func @step(%x: f32) -> (f32) {\n"
                             "  %y = Neg(%x)\n  return(%y)\n}\n");
  outcome result =
      run_on_terminal(WORDS("run", "endless.mlir", "--feed", "x=1", "-o", "y.npz"), "\rrunning");
  assert_int_equal(result.status, 128 + SIGINT);
  assert_holds(result.out, "\r\033[K");
  assert_string_equal(scratch_contents(), "endless.mlir ");
}

int main(void) {
  setenv("TERM", "xterm", true);
  unsetenv("NO_COLOR");
  signal(SIGINT, SIG_DFL);
  const struct CMUnitTest tests[] = {
      COMMAND_TEST(every_command_has_help_with_examples),
      COMMAND_TEST(the_version_is_the_librarys),
      COMMAND_TEST(wrong_usage_gives_status_2),
      COMMAND_TEST(a_misspelt_word_gets_the_nearest),
      COMMAND_TEST(the_man_page_and_completion_know_every_flag_of_the_help),
      COMMAND_TEST(a_failed_write_to_stdout_is_a_failure),
      COMMAND_TEST(colour_is_only_for_a_terminal_without_no_color),
      COMMAND_TEST(long_work_shows_progress_and_an_interrupt_leaves_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
