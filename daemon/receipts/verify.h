/* Checks the ledger from end to end, in constant memory. */
#pragma once

#include "daemon/receipts/ledger.h"

/* From best to worst. */
enum verdict {
    VERDICT_OK,
    VERDICT_SIGNED_OK,
    VERDICT_UNVERIFIABLE_SIGNATURE,
    VERDICT_SIGNATURE_MISMATCH,
    VERDICT_DIGEST_MISMATCH,
};

const char *verdict_name(enum verdict verdict);

struct verification {
    enum verdict verdict;
    int64_t receipts;
    int64_t signed_receipts; /* by the given key */
    int64_t unverifiable;    /* signed by another */
    int64_t logs;
    int64_t gaps;
    int64_t first; /* the number of the oldest receipt */
    struct link head;
    int64_t problem_count;
    struct strlist problems; /* the first few, as sentences */
};

void verification_clear(struct verification *verification);

/* `key` may be NULL. So may `witness`, the hash of a receipt that must still be there. It fails
 * only when it cannot read; damage is a verdict. */
bool verify_ledger(struct ledger *ledger, struct receipt_key *key, const char *witness,
                   struct verification *result, struct error *error);
