#include "base/system.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/buffer.h"

// Leaves `text` empty if the file cannot be read.
static void read_start(const char *path, char *text, size_t size) {
  FILE *file = fopen(path, "re");
  text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
  if (file) {
    fclose(file);
  }
}

// The number after `label` in a file of a folder, or 0 if there is none.
static int64_t read_number(const char *folder, const char *name, const char *label) {
  FLOE_SCOPED_BUFFER(path);
  char text[4096];
  floe_buffer_printf(&path, "%s/%s", folder, name);
  read_start(floe_buffer_text(&path), text, sizeof text);
  const char *found = strstr(text, label);
  return found ? strtoll(found + strlen(label), NULL, 10) : 0;
}

// What the control group in `folder` allows of a resource, or INT64_MAX. `is_unified` says that it
// is of version 2.
typedef int64_t allowance_reader(const char *folder, bool is_unified);

static int64_t read_processors(const char *folder, bool is_unified) {
  int64_t quota = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", "");
  if (quota <= 0) {
    return INT64_MAX;
  }
  int64_t period = is_unified ? read_number(folder, "cpu.max", " ")
                              : read_number(folder, "cpu.cfs_period_us", "");
  return period > 0 ? floe_divide_up(quota, period) : INT64_MAX;
}

// Cached files make way for new memory, so only anonymous memory counts as used.
static int64_t read_memory_left(const char *folder, bool is_unified) {
  int64_t limit = read_number(folder, is_unified ? "memory.max" : "memory.limit_in_bytes", "");
  // For no limit, version 2 has the word "max", and version 1 a number near INT64_MAX.
  if (limit <= 0 || limit > INT64_MAX / 2) {
    return INT64_MAX;
  }
  int64_t used = read_number(folder, "memory.stat", is_unified ? "anon " : "total_rss ");
  return FLOE_MAX(limit - used, 0);
}

static bool list_has(char *list, const char *wanted) {
  for (const char *item; (item = strsep(&list, ","));) {
    if (floe_text_equal(item, wanted)) {
      return true;
    }
  }
  return false;
}

// The least that any control group allows, from the process's own up to the top of the hierarchy.
static int64_t least_allowance(const char *root, const char *controller, allowance_reader *read) {
  FLOE_SCOPED_BUFFER(path);
  char text[16384];
  floe_buffer_printf(&path, "%s/proc/self/cgroup", root);
  read_start(floe_buffer_text(&path), text, sizeof text);
  int64_t least = INT64_MAX;
  char *rest = text;
  // Each line is "number:controllers:group", with no controllers in version 2.
  for (char *line; (line = strsep(&rest, "\n"));) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    if (!line) {
      continue;
    }
    bool is_unified = !*controllers;
    if (!is_unified && !list_has(controllers, controller)) {
      continue;
    }
    for (char *end = line + strlen(line); end; end = strrchr(line, '/')) {
      *end = '\0';
      FLOE_SCOPED_BUFFER(folder);
      floe_buffer_printf(&folder, "%s/sys/fs/cgroup/%s%s", root, is_unified ? "" : controller,
                         line);
      int64_t allowed = read(floe_buffer_text(&folder), is_unified);
      least = FLOE_MIN(least, allowed);
    }
  }
  return least;
}

int64_t floe_processor_quota(const char *root) {
  return least_allowance(root, "cpu", read_processors);
}

int64_t floe_memory_quota(const char *root) {
  return least_allowance(root, "memory", read_memory_left);
}

int floe_usable_processors(void) {
  cpu_set_t sets[8];
  int count = sched_getaffinity(0, sizeof sets, sets) == 0 ? CPU_COUNT_S(sizeof sets, sets) : 1;
  int64_t quota = floe_processor_quota("");
  return (int)FLOE_MIN(count, quota);
}

// The bytes that a line such as "MemAvailable: 12 kB" gives, or `otherwise`.
static int64_t find_size(const char *text, const char *label, int64_t otherwise) {
  const char *line = strstr(text, label);
  return line ? strtoll(line + strlen(label), NULL, 10) * 1024 : otherwise;
}

int64_t floe_available_memory(void) {
  char text[4096];
  read_start("/proc/meminfo", text, sizeof text);
  int64_t available = find_size(text, "MemAvailable:", INT64_MAX / 2);
  int64_t quota = floe_memory_quota("");
  return FLOE_MIN(available, quota) + find_size(text, "SwapFree:", 0);
}

int64_t floe_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}
