// The limits of control groups, read from made-up copies of /proc and /sys.

#include "base/system.h"

#include <sys/stat.h>

#include "support/check.h"

// Writes a file, and makes the folders on the way to it.
static void put(const char *root, const char *name, const char *text) {
  FLOE_SCOPED_ARENA(arena);
  for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
    const char *folder;
    assert_ok(floe_arena_printf(&arena, &folder, "%s/%.*s", root, (int)(slash - name), name));
    mkdir(folder, 0700);
  }
  write_file(path_in(&arena, root, name), floe_bytes_of(text));
}

static void the_tightest_limit_above_a_group_counts(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *root = scratch_folder(&arena);
  put(root, "proc/self/cgroup", "0::/a/b/c\n");
  put(root, "sys/fs/cgroup/a/b/c/cpu.max", "max 100000\n");
  put(root, "sys/fs/cgroup/a/b/c/memory.max", "max\n");
  assert_int_equal(floe_processor_quota(root), INT64_MAX);
  assert_int_equal(floe_memory_quota(root), INT64_MAX);

  put(root, "sys/fs/cgroup/a/b/cpu.max", "350000 100000\n");
  put(root, "sys/fs/cgroup/a/b/memory.max", "5000\n");
  put(root, "sys/fs/cgroup/a/b/memory.stat", "anon 1000\nfile 3000\ninactive_anon 7\n");
  assert_int_equal(floe_processor_quota(root), 4);
  assert_int_equal(floe_memory_quota(root), 4000);

  // A larger limit, of which other groups have used the most.
  put(root, "sys/fs/cgroup/a/memory.max", "9000\n");
  put(root, "sys/fs/cgroup/a/memory.stat", "anon 8500\n");
  put(root, "sys/fs/cgroup/cpu.max", "100000 50000\n");
  assert_int_equal(floe_processor_quota(root), 2);
  assert_int_equal(floe_memory_quota(root), 500);
}

static void version_1_has_a_group_for_each_controller(void **state) {
  FLOE_SCOPED_ARENA(arena);
  const char *root = scratch_folder(&arena);
  put(root, "proc/self/cgroup", "4:cpuset:/other\n3:cpuacct,cpu:/a/b\n2:memory:/m/n\n0::/\n");
  put(root, "sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n");
  put(root, "sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
  put(root, "sys/fs/cgroup/cpu/a/b/cpu.cfs_quota_us", "-1\n");
  put(root, "sys/fs/cgroup/cpu/a/cpu.cfs_quota_us", "300000\n");
  put(root, "sys/fs/cgroup/cpu/a/cpu.cfs_period_us", "100000\n");
  put(root, "sys/fs/cgroup/memory/m/n/memory.limit_in_bytes", "9223372036854771712\n");
  put(root, "sys/fs/cgroup/memory/m/memory.limit_in_bytes", "5000\n");
  put(root, "sys/fs/cgroup/memory/m/memory.stat", "rss 10\ntotal_rss 2000\ntotal_rss_huge 0\n");
  assert_int_equal(floe_processor_quota(root), 3);
  assert_int_equal(floe_memory_quota(root), 3000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_tightest_limit_above_a_group_counts),
      cmocka_unit_test(version_1_has_a_group_for_each_controller),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
