// Sets up the allocators before any library's constructor uses them, which Swift code cannot.

#include <malloc.h>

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
