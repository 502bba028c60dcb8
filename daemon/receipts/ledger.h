/* The ledger: a hash chain of receipts, bounded in size. Safe to use from any thread, and has one
 * process for a writer. */
#pragma once

#include "daemon/receipts/receipt.h"

#define LEDGER_LOG_MAX (2 * MIB)

/* When it has more segments than this, the oldest is deleted. */
struct ledger_limits {
    size_t segment_bytes; /* with its logs; its last receipt may take it over */
    size_t segments;
};

#define LEDGER_LIMITS ((struct ledger_limits){4 * MIB, 64})

/* Touches nothing until it is first used. */
struct ledger *ledger_new(const char *state_dir, struct ledger_limits limits);
void ledger_free(struct ledger *ledger);

const char *ledger_dir(const struct ledger *ledger);

/* A receipt that cannot be written leaves no trace but a RECEIPT_GAP before the next that can. */
bool ledger_append(struct ledger *ledger, const struct receipt *receipt, struct error *error);

/* Stores `log` too, and adds "log":{file,bytes,sha256} to `details`, which are the receipt's. */
bool ledger_append_with_log(struct ledger *ledger, const struct receipt *receipt,
                            struct json *details, const struct buffer *log, struct error *error);

/* Gives the last receipt written, and deletes nothing until ledger_release. */
bool ledger_hold(struct ledger *ledger, struct link *head, struct error *error);
void ledger_release(struct ledger *ledger);

/* Where the signing key is or would be, as a new string. */
char *ledger_key_path(struct ledger *ledger);

/* As signer_check. */
bool ledger_check_key(struct ledger *ledger, const char *named, struct error *error);

/* Writes a new key to `path` and signs with it from now on. Returns its id, as a new string. */
char *ledger_change_key(struct ledger *ledger, const char *path, struct error *error);
