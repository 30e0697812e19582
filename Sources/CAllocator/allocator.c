// Sets up the allocators before any library's constructor uses them, which Swift code cannot.

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

// Deprecated in GLib 2.76, which always uses malloc.
extern void g_slice_set_config(int key, long long value) __attribute__((weak));

static void set_up_allocators(void) {
  // GSlice keeps its peak for good: a megabyte after one backlog.
  enum { G_SLICE_CONFIG_ALWAYS_MALLOC = 1 };
  if (g_slice_set_config) g_slice_set_config(G_SLICE_CONFIG_ALWAYS_MALLOC, 1);
  // Each further arena would keep pages of its own, for threads that hardly ever run.
  mallopt(M_ARENA_MAX, 1);
}

__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = set_up_allocators;

// Each thread keeps 448 freed chunks out of malloc_trim's reach, and after a backlog each holds a page.
// glibc reads the limit only from the environment at the start, so the agent starts again with it.
__attribute__((constructor)) static void limit_thread_caches(int count, char **arguments) {
  static const char limit[] = "glibc.malloc.tcache_max=64";
  if (count < 2 || strcmp(arguments[1], "run") != 0) return;
  const char *given = getenv("GLIBC_TUNABLES");
  if (given && strcmp(given, limit) != 0) return;
  if (!given) {
    setenv("GLIBC_TUNABLES", limit, 1);
    execv((const char *)getauxval(AT_EXECFN), arguments);
  }
  // Handlers must not inherit it.
  unsetenv("GLIBC_TUNABLES");
}
