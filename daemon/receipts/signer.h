/* Which key signs the ledger. There is one at a time, whatever each request's settings say, because
 * a shim's events come with no request. For one thread at a time. */
#pragma once

#include "daemon/receipts/receipt_key.h"

struct signer {
    char *choice_file; /* remembers `path` */
    char *path;        /* of the key's file, which need not exist */
    bool expected;     /* a key has been made or found there */
    struct receipt_key *key;
};

/* The choice is kept outside the ledger's directory, or a forged ledger could name its own key. */
void signer_init(struct signer *signer, const char *state_dir, const char *default_path);
void signer_clear(struct signer *signer);

/* NULL when there is none. A key stays in use when its file goes away. */
struct receipt_key *signer_key(struct signer *signer);

/* Signs with `key`, which it takes over, from now on, and remembers where its file is. */
bool signer_switch(struct signer *signer, const char *path, struct receipt_key *key,
                   struct error *error);

/* Takes note of a key file that a request names: the key may have been moved there. Fails when
 * receipts are not being signed as that request expects. `named` may be NULL. */
bool signer_check(struct signer *signer, const char *named, struct error *error);
