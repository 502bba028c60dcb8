/* Sources: daemon/helpers/shim/net/dns_message.c daemon/lib/net_rule.c */
/* Libraries: brig_net */
#include "daemon/helpers/shim/net/dns_message.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

/* The name that is judged is the one that the C library finds in the reply. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct address address = ADDRESS_V4(198, 19, 0, 1);
    AUTO_BUFFER struct buffer reply = {0};
    AUTO_BUFFER struct buffer upstream = {0};
    AUTO_BUFFER struct buffer relayed = {0};
    struct dns_query query;
    ns_msg message;
    ns_rr record;

    if (!dns_query_parse(data, size, &query))
        return 0;
    dns_reply(&query, ns_r_noerror, &address, &reply);
    if (ns_initparse((const uint8_t *)reply.data, (int)reply.length, &message) < 0 ||
        ns_parserr(&message, ns_s_an, 0, &record) < 0 ||
        (query.has_host && strcasecmp(record.name, query.host.text) != 0))
        abort();

    buffer_add(&upstream, data + query.length, size - query.length);
    dns_reply_from(&query, &upstream, NS_PACKETSZ, &relayed);
    if (relayed.length > NS_PACKETSZ)
        abort();
    return 0;
}
