#include "daemon/helpers/shim/net/policy.h"

#include "common/text.h"
#include "daemon/lib/http/url.h"

#define REASON_HOST "the host itself"

bool policy_load_boot(struct policy *policy, const struct json *boot, struct error *error)
{
    const struct json *mirrors = json_get(boot, "mirrors");

    for (size_t i = 0; i < json_count(mirrors); i++) {
        AUTO_URL struct url url = {0};
        const char *text = json_string(mirrors->items[i]);
        if (!text || !url_parse(text, &url))
            continue;
        AUTO_FREE char *rule = host_format(&url.host, url.port);
        if (!net_rules_add(&policy->mirrors, rule, error))
            return false;
    }

    AUTO_STRLIST struct strlist standard = {0};
    json_to_strings(json_get(boot, "standardHosts"), &standard);
    return net_rules_add_all(&policy->standard, &standard, error);
}

static void clear_plan(struct policy *policy)
{
    net_rules_clear(&policy->allow);
    net_rules_clear(&policy->deny);
    net_rules_clear(&policy->login);
    strlist_clear(&policy->host_ports);
}

bool policy_load_plan(struct policy *policy, const struct net_plan *plan, struct error *error)
{
    struct policy next = {
        .offline = plan->mode == NET_OFFLINE,
        .open = plan->egress == EGRESS_OPEN,
        .standard = policy->standard,
        .mirrors = policy->mirrors,
    };

    if (!net_rules_add_all(&next.allow, &plan->allow, error) ||
        !net_rules_add_all(&next.allow, &plan->agent_hosts, error) ||
        !net_rules_add_all(&next.deny, &plan->deny, error) ||
        !net_rules_add_all(&next.login, &plan->login_hosts, error)) {
        clear_plan(&next);
        return false;
    }
    strlist_extend(&next.host_ports, &plan->host_ports);
    clear_plan(policy);
    *policy = next;
    return true;
}

void policy_clear(struct policy *policy)
{
    clear_plan(policy);
    net_rules_clear(&policy->standard);
    net_rules_clear(&policy->mirrors);
}

static bool is_listed(const struct policy *policy, const struct host *host, uint16_t port)
{
    const struct net_rules *lists[] = {&policy->allow, &policy->standard, &policy->mirrors};

    for (size_t i = 0; i < ARRAY_COUNT(lists); i++) {
        if (port ? net_rules_match(lists[i], host, port) : net_rules_mention(lists[i], host))
            return true;
    }
    return false;
}

const char *policy_judge_denied(const struct policy *policy, const struct host *host, uint16_t port)
{
    return net_rules_match(&policy->deny, host, port) ? "on the deny list" : NULL;
}

static const char *judge_host_port(const struct policy *policy, uint16_t port)
{
    AUTO_FREE char *text = text_printf("%u", port);
    bool shown = port ? strlist_has(&policy->host_ports, text) : policy->host_ports.count > 0;
    return shown ? NULL : "not shown by --host-port";
}

const char *policy_judge_host(const struct policy *policy, const struct host *host, uint16_t port)
{
    const char *denied = policy_judge_denied(policy, host, port);

    if (denied)
        return denied;
    if (host_is_alias(host))
        return judge_host_port(policy, port);
    if (policy->offline)
        return "the sandbox is offline";
    if (host_is_localhost(host))
        return REASON_HOST;
    return policy->open || is_listed(policy, host, port) ? NULL : NET_REASON_UNLISTED;
}

const char *policy_judge_address(const struct policy *policy, const struct host *host,
                                 uint16_t port, const struct candidate *candidate)
{
    struct host dialled = host_from_address(&candidate->address);
    const char *denied = policy_judge_denied(policy, &dialled, port);

    if (denied)
        return denied;
    switch (candidate->class) {
    case ADDRESS_PUBLIC:
        return NULL;
    case ADDRESS_PRIVATE:
        return is_listed(policy, host, port) || net_rules_match(&policy->allow, &dialled, port)
                   ? NULL
                   : NET_REASON_PRIVATE;
    case ADDRESS_HOST:
        /* A package cache may well run on the host. No entry of the user's opens it. */
        return net_rules_match(&policy->mirrors, host, port) ? NULL : REASON_HOST;
    case ADDRESS_LINK_LOCAL:
        break;
    }
    return "a link-local address";
}

bool policy_binds(const struct policy *policy, const struct host *host, uint16_t port,
                  const struct candidate *candidate)
{
    if (host->is_address)
        return false;
    if (!candidate)
        return !policy->open;

    struct host dialled = host_from_address(&candidate->address);
    if (candidate->class == ADDRESS_PUBLIC && policy->open)
        return false;
    return candidate->class == ADDRESS_HOST || !net_rules_match(&policy->allow, &dialled, port);
}
