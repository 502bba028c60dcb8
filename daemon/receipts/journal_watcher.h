/* A thread that polls the importer whenever a journal has grown, and sleeps otherwise. It has a
 * loop of its own, because taking in a long journal would hold up the daemon's. */
#pragma once

#include "daemon/receipts/journal_importer.h"

struct journal_watcher *journal_watcher_new(const char *journal_dir,
                                            struct journal_importer *importer, struct error *error);
void journal_watcher_free(struct journal_watcher *watcher);
