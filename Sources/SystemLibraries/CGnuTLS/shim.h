#pragma once

#include <gnutls/abstract.h>
#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>

#if GNUTLS_VERSION_NUMBER < 0x030700
#error "ckbell needs GnuTLS 3.7 or later"
#endif

static inline void shim_gnutls_free(void *memory) { gnutls_free(memory); }
