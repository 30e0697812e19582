// GLib and GIO, with functions in place of the macros and variadics that Swift cannot import.
#pragma once

#include <fcntl.h>
#include <gio/gdesktopappinfo.h>
#include <gio/gio.h>
#include <gio/gunixfdlist.h>
#include <glib-unix.h>
#include <libintl.h>
#include <malloc.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/timerfd.h>

#if !GLIB_CHECK_VERSION(2, 74, 0)
#error "ckbell needs GLib 2.74 or later"
#endif

// From GLib 2.88 on, Swift imports flags as option sets, without their C names.
static const GConnectFlags shim_connect_swapped = G_CONNECT_SWAPPED;
static const GSubprocessFlags shim_merge_errors = G_SUBPROCESS_FLAGS_STDERR_MERGE;
static const GIOCondition shim_io_in = G_IO_IN;
static const GDBusCallFlags shim_call_no_auto_start = G_DBUS_CALL_FLAGS_NO_AUTO_START;
static const GDBusConnectionFlags shim_connection_to_bus =
    G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT | G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION;
static const GUriFlags shim_uri_encoded_relaxed = G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED;
static const GTlsCertificateFlags shim_tls_unknown_ca = G_TLS_CERTIFICATE_UNKNOWN_CA;
static const GTlsCertificateFlags shim_tls_bad_identity = G_TLS_CERTIFICATE_BAD_IDENTITY;
static const GTlsCertificateFlags shim_tls_expired = G_TLS_CERTIFICATE_EXPIRED;
static const GTlsCertificateFlags shim_tls_not_activated = G_TLS_CERTIFICATE_NOT_ACTIVATED;

static inline void shim_set_int(gpointer object, const char *name, int value) {
  g_object_set(object, name, value, NULL);
}

static inline int shim_get_int(gpointer object, const char *name) {
  int value = 0;
  g_object_get(object, name, &value, NULL);
  return value;
}

static inline gpointer shim_new_like(gpointer object) {
  return g_object_new(G_OBJECT_TYPE(object), NULL);
}

// A descriptor that becomes readable when the wall clock is set or the machine resumes.
static inline int shim_clock_jump_descriptor(void) {
  int descriptor = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);
  struct itimerspec never = {.it_value = {.tv_sec = 9000000000}};
  timerfd_settime(descriptor, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &never, NULL);
  return descriptor;
}

// Runs between fork and exec, where Swift code must not.
static inline void shim_detach_child(gpointer unused) {
  setsid();
  // Ignored and blocked signals would outlast exec.
  signal(SIGPIPE, SIG_DFL);
  signal(SIGXFSZ, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

static inline void shim_detach_children(GSubprocessLauncher *launcher) {
  g_subprocess_launcher_set_child_setup(launcher, shim_detach_child, NULL, NULL);
}

static inline void shim_reap(GPid process, gint status, gpointer unused) {}

static inline void shim_note_launch(GDesktopAppInfo *entry, GPid process, gpointer noted) {
  *(GPid *)noted = process;
  g_child_watch_add(process, shim_reap, NULL);
}

// Starts an application in a session of its own, and returns its process id.
static inline GPid shim_launch_detached(GDesktopAppInfo *entry, const char *uri,
                                        GAppLaunchContext *context, GError **error) {
  GList uris = {.data = (gpointer)uri};
  GPid process = 0;
  g_desktop_app_info_launch_uris_as_manager(entry, &uris, context,
                                            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                            shim_detach_child, NULL, shim_note_launch, &process, error);
  return process;
}

static inline void shim_raise_descriptor_limit(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}
