#include "daemon/receipts/receipt_key.h"

#include "common/text.h"
#include "daemon/lib/stored.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdef"

enum {
    SECRET_BYTES = DIGEST_HEX_LENGTH / 2,
};

static const struct stored_format key_format = {
    .version = 1, .size_max = 4 * KIB, .is_indented = true};

/* Takes `secret` over. The text itself is the HMAC's key, so any tool can check a signature. */
static struct receipt_key *key_from_secret(char *secret)
{
    struct receipt_key *key = memory_new(sizeof *key);
    key->secret = secret;
    struct digest fingerprint = digest_of(secret, strlen(secret));
    memcpy(key->id, fingerprint.hex, RECEIPT_KEY_ID_LENGTH);

    char sha256[] = "SHA256";
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, sha256, 0),
        OSSL_PARAM_construct_end(),
    };
    EVP_MAC *hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
    key->mac = hmac ? EVP_MAC_CTX_new(hmac) : NULL;
    EVP_MAC_free(hmac);
    if (!key->mac || !EVP_MAC_init(key->mac, (unsigned char *)secret, strlen(secret), parameters))
        abort(); /* out of memory */
    return key;
}

struct receipt_key *receipt_key_new(void)
{
    return key_from_secret(digest_random_hex(SECRET_BYTES));
}

void receipt_key_free(struct receipt_key *key)
{
    if (!key)
        return;
    EVP_MAC_CTX_free(key->mac);
    memory_wipe(key->secret, strlen(key->secret));
    free(key->secret);
    free(key);
}

struct receipt_key *receipt_key_load(const char *path, struct error *error)
{
    AUTO_JSON struct json *file = stored_read(&key_format, path, error);
    if (!file && error->code != ERROR_INVALID)
        return NULL;

    const char *secret = json_get_string(file, "secret");
    const char *after_hash = json_get_string(file, "afterHash");
    int64_t after_seq = json_get_int(file, "afterSeq", -1);
    if (!receipt_is_hash(secret) || !receipt_is_hash(after_hash) || after_seq < 0) {
        error_set(error, ERROR_INVALID,
                  "%s is not a receipt key; restore it, or replace it with "
                  "`brig receipts keygen --force`",
                  path);
        return NULL;
    }

    struct receipt_key *key = key_from_secret(text_copy(secret));
    key->anchor.seq = after_seq;
    memcpy(key->anchor.hash.hex, after_hash, DIGEST_HEX_LENGTH);
    return key;
}

bool receipt_key_save(const struct receipt_key *key, const char *path, struct error *error)
{
    AUTO_JSON struct json *file = stored_new(&key_format);
    json_set_string(file, "secret", key->secret);
    json_set_int(file, "afterSeq", key->anchor.seq);
    json_set_string(file, "afterHash", key->anchor.hash.hex);
    return stored_write(&key_format, path, file, FILE_DURABLE, error);
}

struct digest receipt_key_sign(struct receipt_key *key, const char hash[DIGEST_HEX_LENGTH])
{
    unsigned char bytes[SECRET_BYTES];
    size_t length;
    if (!EVP_MAC_init(key->mac, NULL, 0, NULL) ||
        !EVP_MAC_update(key->mac, (const unsigned char *)hash, DIGEST_HEX_LENGTH) ||
        !EVP_MAC_final(key->mac, bytes, &length, sizeof bytes))
        abort(); /* out of memory */

    struct digest mac = {0};
    for (size_t i = 0; i < sizeof bytes; i++) {
        mac.hex[2 * i] = HEX_DIGITS[bytes[i] >> 4];
        mac.hex[2 * i + 1] = HEX_DIGITS[bytes[i] & 15];
    }
    return mac;
}
