#include "base/system.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"

// Leaves `text` empty if the file cannot be read.
static void read_start(const char *path, char *text, size_t size) {
  FILE *file = fopen(path, "re");
  text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
  if (file) {
    fclose(file);
  }
}

// Number `index` of a group's file; 0 where there is none, or the word "max".
static int64_t read_number(const char *root, floe_bytes group, const char *name, int index) {
  FLOE_SCOPED_BUFFER(path);
  char text[64];
  floe_buffer_printf(&path, "%s%.*s/%s", root, (int)group.size, group.data, name);
  read_start(floe_buffer_text(&path), text, sizeof text);
  char *rest;
  int64_t first = strtoll(text, &rest, 10);
  return index ? strtoll(rest, NULL, 10) : first;
}

int floe_processor_quota(const char *root, const char *group) {
  int64_t least = INT_MAX;
  for (const char *end = group + strlen(group); end; end = memrchr(group, '/', end - group)) {
    floe_bytes part = {group, end - group};
    // Version 2 of control groups has one file, and version 1 two.
    int64_t quota = read_number(root, part, "cpu.max", 0);
    bool is_unified = quota > 0;
    quota = is_unified ? quota : read_number(root, part, "cpu.cfs_quota_us", 0);
    if (quota > 0) {
      int64_t period =
          read_number(root, part, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified);
      least = period > 0 ? FLOE_MIN(least, floe_divide_up(quota, period)) : least;
    }
  }
  return (int)least;
}

int floe_usable_processors(void) {
  cpu_set_t sets[8];
  int count = sched_getaffinity(0, sizeof sets, sets) == 0 ? CPU_COUNT_S(sizeof sets, sets) : 1;
  // Each line is "number:controllers:group", with no controllers in version 2.
  char text[4096];
  read_start("/proc/self/cgroup", text, sizeof text);
  char *rest = text;
  for (char *line; (line = strsep(&rest, "\n"));) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (line && (!*controllers || strstr(controllers, "cpu"))) {
      int quota =
          floe_processor_quota(*controllers ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup", line);
      count = FLOE_MIN(count, quota);
    }
  }
  return count;
}

// The bytes that a line such as "MemAvailable: 12 kB" gives, or `otherwise`.
static int64_t find_size(const char *text, const char *label, int64_t otherwise) {
  const char *line = strstr(text, label);
  return line ? strtoll(line + strlen(label), NULL, 10) * 1024 : otherwise;
}

int64_t floe_available_memory(void) {
  char text[4096];
  read_start("/proc/meminfo", text, sizeof text);
  int64_t swap = find_size(text, "SwapFree:", 0);
  int64_t available = find_size(text, "MemAvailable:", INT64_MAX / 2);
  // A container sees its own control group at the root.
  floe_bytes root = floe_bytes_of("");
  int64_t limit = read_number("/sys/fs/cgroup", root, "memory.max", 0)
                      ?: read_number("/sys/fs/cgroup/memory", root, "memory.limit_in_bytes", 0);
  if (limit > 0) {
    read_start("/proc/self/status", text, sizeof text);
    available = FLOE_MIN(available, FLOE_MAX(limit - find_size(text, "RssAnon:", 0), 0));
  }
  return available + swap;
}
