/* Takes the events of the shims' journals in: each is published and gets a receipt. Safe to use
 * from any thread. */
#pragma once

#include "daemon/receipts/ledger.h"

struct events;

/* It borrows the ledger and the event stream. */
struct journal_importer *journal_importer_new(const char *state_dir, struct ledger *ledger,
                                              const struct events *events);
void journal_importer_free(struct journal_importer *importer);

/* Takes in what is new in every journal. */
void journal_importer_poll(struct journal_importer *importer);

/* As journal_importer_poll, for one sandbox or with NULL for all, and then says in the ledger how
 * many events got no receipt of their own. */
void journal_importer_settle(struct journal_importer *importer, const char *sandbox);

/* Deletes the journal of a sandbox that is gone. */
bool journal_importer_forget(struct journal_importer *importer, const char *sandbox,
                             struct error *error);
