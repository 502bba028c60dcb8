/* The key that signs receipts. Its file also says where in the chain the key came into force, so
 * that nobody without it can pass later receipts off as unsigned, or as another key's. */
#pragma once

#include "daemon/receipts/receipt.h"

enum {
    RECEIPT_KEY_ID_LENGTH = 16
};

/* For one thread at a time. */
struct receipt_key {
    char id[RECEIPT_KEY_ID_LENGTH + 1];
    struct link anchor; /* the last receipt before those that it signs */
    char *secret;
    struct evp_mac_ctx_st *mac;
};

/* A new random key, whose anchor the caller sets. */
struct receipt_key *receipt_key_new(void);
void receipt_key_free(struct receipt_key *key);

/* A missing file is ERROR_NOT_FOUND. */
struct receipt_key *receipt_key_load(const char *path, struct error *error);
bool receipt_key_save(const struct receipt_key *key, const char *path, struct error *error);

/* The HMAC-SHA-256 of a receipt's hash. */
struct digest receipt_key_sign(struct receipt_key *key, const char hash[DIGEST_HEX_LENGTH]);
