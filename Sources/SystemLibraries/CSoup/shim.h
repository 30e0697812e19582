#pragma once

#include <libsoup/soup.h>

#if !SOUP_CHECK_VERSION(3, 2, 0)
#error "ckbell needs libsoup 3.2 or later"
#endif

// With no timers of its own, since deadlines belong to the caller's clock.
static inline SoupSession *shim_session_new(int connections) {
  return soup_session_new_with_options("max-conns", connections, "max-conns-per-host", connections,
                                       "timeout", 0, "idle-timeout", 0, "user-agent", "ckbell",
                                       NULL);
}

static inline SoupServer *shim_server_new(void) { return soup_server_new("raw-paths", TRUE, NULL); }
