#include "daemon/helpers/broker/authority.h"

#include "common/text.h"

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <string.h>

enum {
    BACKDATED_DAYS = 1, /* for a guest whose clock is behind */
    VALID_DAYS = 800,
    LEAVES_KEPT = 16,
};

struct extension {
    int id;
    const char *value;
};

struct authority {
    EVP_PKEY *key;
    X509 *certificate;
    EVP_PKEY *leaf_key; /* one serves for every host */
    SSL_CTX *context;

    pthread_mutex_t lock;
    struct leaf {
        struct host host;
        X509 *certificate;
    } leaves[LEAVES_KEPT];
    size_t next_leaf;
};

static bool add_name(X509 *certificate, const char *field, const char *text)
{
    return X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), field, MBSTRING_ASC,
                                      (const unsigned char *)text,
                                      (int)strnlen(text, ub_common_name), -1, 0);
}

static bool add_extensions(X509 *certificate, X509 *issuer, const struct extension *extensions)
{
    X509V3_CTX context = {0};

    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (const struct extension *each = extensions; each->id; each++) {
        X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, &context, each->id, each->value);
        bool added = extension && X509_add_ext(certificate, extension, -1);
        X509_EXTENSION_free(extension);
        if (!added)
            return false;
    }
    return true;
}

/* The first that it issues is its own. `extensions` ends with a zeroed row. */
static X509 *issue(const struct authority *authority, const char *unit, const char *name,
                   EVP_PKEY *key, const struct extension *extensions)
{
    X509 *certificate = X509_new();
    X509 *issuer = authority->certificate ? authority->certificate : certificate;
    uint64_t serial;

    if (certificate && X509_set_version(certificate, X509_VERSION_3) &&
        RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
        ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1) &&
        X509_time_adj_ex(X509_getm_notBefore(certificate), -BACKDATED_DAYS, 0, NULL) &&
        X509_time_adj_ex(X509_getm_notAfter(certificate), VALID_DAYS, 0, NULL) &&
        add_name(certificate, "O", unit) && add_name(certificate, "CN", name) &&
        X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
        X509_set_pubkey(certificate, key) && add_extensions(certificate, issuer, extensions) &&
        X509_sign(certificate, authority->key, EVP_sha256()))
        return certificate;
    X509_free(certificate);
    return NULL;
}

static X509 *issue_leaf(const struct authority *authority, const struct host *host)
{
    AUTO_FREE char *name = text_printf("%s:%s", host->is_address ? "IP" : "DNS", host->text);
    const struct extension extensions[] = {
        {NID_basic_constraints, "critical,CA:FALSE"},
        {NID_key_usage, "critical,digitalSignature"},
        {NID_ext_key_usage, "serverAuth"},
        {NID_authority_key_identifier, "keyid"},
        {NID_subject_alt_name, name},
        {0},
    };
    return issue(authority, "brig credential broker", host->text, authority->leaf_key, extensions);
}

/* The gate reads HTTP/1 alone. A client that offers no such thing is not told of any protocol. */
static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_length,
                           const unsigned char *offered, unsigned offered_length, void *context)
{
    static const unsigned char ours[] = "\x08http/1.1";
    (void)ssl;
    (void)context;

    return SSL_select_next_proto((unsigned char **)chosen, chosen_length, ours, sizeof ours - 1,
                                 offered, offered_length) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_NOACK;
}

struct authority *authority_new(const char *sandbox, struct error *error)
{
    static const struct extension extensions[] = {
        {NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
        {NID_key_usage, "critical,keyCertSign"},
        {NID_subject_key_identifier, "hash"},
        {0},
    };
    struct authority *authority = memory_new(sizeof *authority);

    pthread_mutex_init(&authority->lock, NULL);
    authority->key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    authority->leaf_key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    authority->context = SSL_CTX_new(TLS_server_method());
    if (authority->key && authority->leaf_key && authority->context)
        authority->certificate =
            issue(authority, "brig sandbox authority", sandbox, authority->key, extensions);
    if (!authority->certificate) {
        error_set(error, ERROR_FAILED, "OpenSSL cannot make a certificate: %s",
                  ERR_error_string(ERR_get_error(), NULL));
        authority_free(authority);
        return NULL;
    }
    SSL_CTX_set_min_proto_version(authority->context, TLS1_2_VERSION);
    SSL_CTX_set_session_cache_mode(authority->context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(authority->context, SSL_OP_NO_TICKET);
    SSL_CTX_set_num_tickets(authority->context, 0);
    SSL_CTX_set_alpn_select_cb(authority->context, choose_protocol, NULL);
    return authority;
}

void authority_free(struct authority *authority)
{
    if (!authority)
        return;
    for (size_t i = 0; i < LEAVES_KEPT; i++)
        X509_free(authority->leaves[i].certificate);
    SSL_CTX_free(authority->context);
    EVP_PKEY_free(authority->leaf_key);
    X509_free(authority->certificate);
    EVP_PKEY_free(authority->key);
    pthread_mutex_destroy(&authority->lock);
    free(authority);
}

char *authority_pem(const struct authority *authority)
{
    BIO *memory = BIO_new(BIO_s_mem());
    char *data;

    if (!memory || !PEM_write_bio_X509(memory, authority->certificate))
        abort();
    long length = BIO_get_mem_data(memory, &data);
    char *pem = text_slice(data, length);
    BIO_free(memory);
    return pem;
}

/* Borrowed, for as long as the lock is held. */
static X509 *leaf_for(struct authority *authority, const struct host *host)
{
    for (size_t i = 0; i < LEAVES_KEPT; i++) {
        const struct leaf *kept = &authority->leaves[i];
        if (kept->certificate && text_equal(kept->host.text, host->text))
            return kept->certificate;
    }
    struct leaf *leaf = &authority->leaves[authority->next_leaf++ % LEAVES_KEPT];
    X509_free(leaf->certificate);
    *leaf = (struct leaf){*host, issue_leaf(authority, host)};
    return leaf->certificate;
}

SSL *authority_impersonate(struct authority *authority, const struct host *host)
{
    SSL *ssl = SSL_new(authority->context);

    pthread_mutex_lock(&authority->lock);
    X509 *certificate = leaf_for(authority, host);
    bool ready = ssl && certificate &&
                 SSL_use_cert_and_key(ssl, certificate, authority->leaf_key, NULL, true) == 1;
    pthread_mutex_unlock(&authority->lock);

    if (!ready) {
        SSL_free(ssl);
        return NULL;
    }
    SSL_set_accept_state(ssl);
    return ssl;
}
