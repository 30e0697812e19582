#pragma once

#include <libnotify/notify.h>

#if !NOTIFY_CHECK_VERSION(0, 8, 0)
#error "ckbell needs libnotify 0.8 or later"
#endif
