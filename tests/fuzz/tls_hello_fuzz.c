/* Sources: daemon/helpers/shim/net/tls_hello.c daemon/lib/net_rule.c */
/* Libraries: brig_net */
#include "daemon/helpers/shim/net/tls_hello.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

/* A verdict on part of a stream is never changed by the rest of it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct host early_name;
    struct host name;
    enum tls_hello early = tls_hello_parse((const char *)data, size * 3 / 4, &early_name);
    enum tls_hello verdict = tls_hello_parse((const char *)data, size, &name);

    if (early != TLS_HELLO_INCOMPLETE && early != verdict)
        abort();
    if (early == TLS_HELLO_NAMED && strcmp(early_name.text, name.text) != 0)
        abort();
    return 0;
}
