#include "daemon/helpers/broker/trust.h"

#include <openssl/x509v3.h>
#include <pthread.h>

struct trust {
    const char *bundle;
    pthread_mutex_t lock;
    SSL_CTX *context;
};

struct trust *trust_new(const char *bundle)
{
    struct trust *trust = memory_new(sizeof *trust);
    trust->bundle = bundle;
    pthread_mutex_init(&trust->lock, NULL);
    return trust;
}

static SSL_CTX *load(const char *bundle)
{
    static const unsigned char protocols[] = "\x08http/1.1";
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());

    if (context && SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) &&
        SSL_CTX_set_alpn_protos(context, protocols, sizeof protocols - 1) == 0 &&
        (bundle ? SSL_CTX_load_verify_file(context, bundle)
                : SSL_CTX_set_default_verify_paths(context))) {
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
        return context;
    }
    SSL_CTX_free(context);
    return NULL;
}

static bool expect(SSL *ssl, const struct host *host)
{
    if (host->is_address)
        return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host->text);
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return SSL_set1_host(ssl, host->text) && SSL_set_tlsext_host_name(ssl, host->text);
}

SSL *trust_approach(struct trust *trust, const struct host *host)
{
    pthread_mutex_lock(&trust->lock);
    if (!trust->context)
        trust->context = load(trust->bundle);
    SSL *ssl = trust->context ? SSL_new(trust->context) : NULL;
    pthread_mutex_unlock(&trust->lock);

    if (!ssl || !expect(ssl, host)) {
        SSL_free(ssl);
        return NULL;
    }
    SSL_set_connect_state(ssl);
    return ssl;
}
