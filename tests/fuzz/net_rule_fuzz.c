/* Sources: daemon/lib/net_rule.c daemon/lib/net_address.c daemon/lib/net_port.c */
/* Sources: daemon/helpers/shim/net/login_link.c daemon/lib/http/url.c */
/* Libraries: brig_net */
#include "common/text.h"
#include "daemon/helpers/shim/net/login_link.h"
#include "daemon/lib/net_port.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static void check_stable(char *(*canonical)(const char *, struct error *), const char *text)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *once = canonical(text, &error);
    AUTO_FREE char *twice = once ? canonical(once, &error) : NULL;

    if (!text_equal(once, twice))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = text_slice((const char *)data, size);
    CLEANUP(policy_clear) struct policy policy = {.open = true};
    AUTO_ERROR struct error error = {0};
    struct login_link link;

    check_stable(net_rule_canonical, text);
    check_stable(publication_canonical, text);
    net_rules_add(&policy.login, "login.test", &error);
    if (login_link_parse(text, &policy, &link, &error) && !text_equal(link.host.text, "login.test"))
        abort();
    return 0;
}
