#include "common/text.h"
#include "daemon/lib/net_port.h"
#include "daemon/lib/net_rule.h"
#include "daemon/plan/make.h"

static char *canonical_port(const char *text, struct error *error)
{
    uint16_t port;
    if (net_port_parse(text, &port))
        return text_printf("%u", port);

    AUTO_FREE char *shown = text_printable(text);
    error_set(error, ERROR_INVALID, "\"%s\" is not a port: give a number from 1 to 65535", shown);
    return NULL;
}

/* Sorted and without repeats, so that the same choice in another order is the same plan. */
static bool make_list(struct strlist *list, const struct strlist *entries, const char *label,
                      size_t limit, char *(*canonical)(const char *, struct error *),
                      struct error *error)
{
    AUTO_STRLIST struct strlist all = {0};

    if (entries->count > limit)
        return error_set(error, ERROR_LIMIT, "%s has %zu entries, and may have %zu", label,
                         entries->count, limit);
    for (size_t i = 0; i < entries->count; i++) {
        char *entry = canonical(entries->items[i], error);
        if (!entry)
            return error_wrap(error, "%s", label);
        strlist_take(&all, entry);
    }
    strlist_sort(&all);
    for (size_t i = 0; i < all.count; i++) {
        if (i == 0 || !text_equal(all.items[i], all.items[i - 1]))
            strlist_add(list, all.items[i]);
    }
    return true;
}

static bool make_rules(struct strlist *list, const struct strlist *entries, const char *label,
                       struct error *error)
{
    return make_list(list, entries, label, NET_RULES_MAX, net_rule_canonical, error);
}

/* In sorted order, entries for one socket are neighbours. */
static bool check_publications(const struct strlist *list, struct error *error)
{
    struct publication previous = {0};
    for (size_t i = 0; i < list->count; i++) {
        struct publication current;
        if (!publication_parse(list->items[i], &current, error))
            return false;
        if (publication_collides(&previous, &current))
            return error_set(error, ERROR_INVALID,
                             "host port %u would lead to guest ports %u and %u: choose another "
                             "host port for one of them",
                             current.host_port, previous.guest_port, current.guest_port);
        previous = current;
    }
    return true;
}

bool plan_make_network(struct net_plan *plan, const struct profile *profile,
                       const struct settings *settings, struct error *error)
{
    AUTO_STRLIST struct strlist agent_hosts = {0};
    strlist_extend(&agent_hosts, &profile->egress_hosts);
    strlist_extend(&agent_hosts, &profile->login_hosts);

    return make_rules(&plan->allow, settings_list(settings, SETTING_ALLOW_HOST), "--allow-host",
                      error) &&
           make_rules(&plan->deny, settings_list(settings, SETTING_DENY_HOST), "--deny-host",
                      error) &&
           make_rules(&plan->agent_hosts, &agent_hosts, "the profile's hosts", error) &&
           make_rules(&plan->login_hosts, &profile->login_hosts, "the profile's hosts", error) &&
           make_list(&plan->host_ports, settings_list(settings, SETTING_HOST_PORT), "--host-port",
                     NET_PORTS_MAX, canonical_port, error) &&
           make_list(&plan->publish, settings_list(settings, SETTING_PUBLISH), "--publish",
                     NET_PORTS_MAX, publication_canonical, error) &&
           check_publications(&plan->publish, error);
}
