#pragma once

#include <gnutls/abstract.h>
#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>

static inline void shim_gnutls_free(void *memory) { gnutls_free(memory); }
