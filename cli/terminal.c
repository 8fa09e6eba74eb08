#include "terminal.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "format.h"

#define TICKS_PER_SECOND 10
#define NANOSECONDS 1000000000
#define BAR_WIDTH 24
// The columns of a line with a bar. A line that wrapped could not be erased.
#define LINE_WIDTH 64

static struct {
  bool is_running;
  pthread_t thread;
  sem_t stop;
  const floe_progress *progress;
  floe_byte_counts before; // What earlier work had counted.
  const char *activity;
} ticker;

bool is_terminal(FILE *file) {
  const char *kind = getenv("TERM");
  return isatty(fileno(file)) && kind && strcmp(kind, "dumb") != 0;
}

bool is_reader_gone(FILE *file) {
  struct pollfd state = {fileno(file)};
  return ferror(file) && poll(&state, 1, 0) == 1 && state.revents & POLLERR;
}

void set_style(FILE *file, text_style style) {
  static const int codes[] = {[STYLE_BOLD] = 1,
                              [STYLE_FAINT] = 2,
                              [STYLE_RED] = 31,
                              [STYLE_GREEN] = 32,
                              [STYLE_YELLOW] = 33};
  const char *refusal = getenv("NO_COLOR");
  if (!(refusal && *refusal) && is_terminal(file)) {
    fprintf(file, "\033[%dm", codes[style]);
  }
}

void print_styled(FILE *file, text_style style, const char *text) {
  set_style(file, style);
  floe_print_text(file, text);
  set_style(file, STYLE_PLAIN);
}

static void draw_progress(int seconds) {
  floe_byte_counts now = floe_progress_counts(ticker.progress);
  bool writes = now.written > ticker.before.written;
  uint64_t done = writes ? now.written - ticker.before.written : now.read - ticker.before.read;
  uint64_t total = writes ? now.output_total - ticker.before.output_total
                          : now.checkpoint_total - ticker.before.checkpoint_total;
  struct winsize window;
  bool is_narrow =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col && window.ws_col < LINE_WIDTH;
  fprintf(stderr, "\r%s", writes ? "writing" : ticker.activity);
  if (!is_narrow && done && done <= total) {
    int filled = (int)((double)done / (double)total * BAR_WIDTH);
    fprintf(stderr, " [%-*.*s] %s of %s", BAR_WIDTH, filled,
            "========================", show_size(done).text, show_size(total).text);
  } else if (!is_narrow && done) {
    fprintf(stderr, " %s", show_size(done).text);
  }
  fprintf(stderr, "  %d s\033[K", seconds);
}

static void *tick(void *argument) {
  struct timespec next;
  int ticks = 0;
  for (;;) {
    clock_gettime(CLOCK_REALTIME, &next);
    next.tv_nsec += NANOSECONDS / TICKS_PER_SECOND;
    next.tv_sec += next.tv_nsec / NANOSECONDS;
    next.tv_nsec %= NANOSECONDS;
    if (sem_timedwait(&ticker.stop, &next) == 0 || (errno != ETIMEDOUT && errno != EINTR)) {
      break;
    }
    if (++ticks >= TICKS_PER_SECOND) {
      draw_progress(ticks / TICKS_PER_SECOND);
    }
  }
  fputs(ticks >= TICKS_PER_SECOND ? "\r\033[K" : "", stderr);
  return argument;
}

void start_progress(const cli_arguments *arguments, const char *activity) {
  if (arguments->quiet || !is_terminal(stderr) || sem_init(&ticker.stop, 0, 0) != 0) {
    return;
  }
  ticker.progress = arguments->options.progress;
  ticker.before = floe_progress_counts(ticker.progress);
  ticker.activity = activity;
  ticker.is_running = pthread_create(&ticker.thread, NULL, tick, NULL) == 0;
}

floe_status end_progress(floe_status status) {
  if (ticker.is_running) {
    sem_post(&ticker.stop);
    pthread_join(ticker.thread, NULL);
    sem_destroy(&ticker.stop);
    ticker.is_running = false;
  }
  return status;
}
