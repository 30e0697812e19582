#pragma once

#include <sqlite3.h>
#include <stddef.h>

#if SQLITE_VERSION_NUMBER < 3038000
#error "ckbell needs SQLite 3.38 or later"
#endif

// SQLITE_TRANSIENT is a cast, which Swift cannot import.
static inline int shim_bind_text(sqlite3_stmt *statement, int index, const char *text, int count) {
  return sqlite3_bind_text(statement, index, text, count, SQLITE_TRANSIENT);
}

static inline int shim_bind_blob(sqlite3_stmt *statement, int index, const void *bytes, int count) {
  return sqlite3_bind_blob(statement, index, count ? bytes : "", count, SQLITE_TRANSIENT);
}

static inline void shim_configure_sqlite(void) {
  // By default each temporary table of a query starts by allocating twenty pages.
  sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
  // Adding an item touches more than the 64 KiB of pages from which a statement's undo log goes to
  // disk. This must stay under 128 KiB, which is more than SQLite can write at once.
  sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, 120 << 10);
}
