#pragma once

#include <libsecret/secret.h>

#if !SECRET_CHECK_VERSION(0, 20, 0)
#error "ckbell needs libsecret 0.20 or later"
#endif
