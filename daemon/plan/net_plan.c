#include "daemon/plan/net_plan.h"

#include "common/text.h"
#include "daemon/config/profile.h"
#include "daemon/lib/net_port.h"
#include "daemon/lib/net_rule.h"

enum {
    DESCRIBED_ENTRIES_MAX = 6
};

static const char *const mode_names[] = {
    [NET_SHARED] = "shared",
    [NET_ISOLATED] = "isolated",
    [NET_OFFLINE] = "offline",
};

static const char *const egress_names[] = {
    [EGRESS_OPEN] = "open",
    [EGRESS_STANDARD] = "standard",
    [EGRESS_LOCKED] = "locked",
};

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

static unsigned choice_of(const struct settings *settings, enum setting_id id,
                          const char *const *names, unsigned count, unsigned fallback)
{
    for (unsigned i = 0; i < count; i++) {
        if (text_equal(settings_text(settings, id), names[i]))
            return i;
    }
    return fallback;
}

bool net_plan_make(struct net_plan *plan, const struct profile *profile,
                   const struct settings *settings, struct error *error)
{
    AUTO_STRLIST struct strlist agent_hosts = {0};
    strlist_extend(&agent_hosts, &profile->egress_hosts);
    strlist_extend(&agent_hosts, &profile->login_hosts);

    *plan = (struct net_plan){
        .mode =
            choice_of(settings, SETTING_NETWORK, mode_names, ARRAY_COUNT(mode_names), NET_ISOLATED),
        .egress = choice_of(settings, SETTING_EGRESS, egress_names, ARRAY_COUNT(egress_names),
                            EGRESS_OPEN),
    };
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

void net_plan_for_build(struct net_plan *plan)
{
    *plan = (struct net_plan){.mode = NET_ISOLATED, .egress = EGRESS_OPEN};
}

struct json *net_plan_to_json(const struct net_plan *plan)
{
    struct json *json = json_new(JSON_OBJECT);
    json_add(json, "mode", json_new_string(mode_names[plan->mode]));
    json_add(json, "egress", json_new_string(egress_names[plan->egress]));
    json_add(json, "allow", json_new_strings(&plan->allow));
    json_add(json, "deny", json_new_strings(&plan->deny));
    json_add(json, "agentHosts", json_new_strings(&plan->agent_hosts));
    json_add(json, "loginHosts", json_new_strings(&plan->login_hosts));
    json_add(json, "publish", json_new_strings(&plan->publish));
    json_add(json, "hostPorts", json_new_strings(&plan->host_ports));
    return json;
}

static void describe_list(struct buffer *out, const char *label, const struct strlist *list)
{
    for (size_t i = 0; i < list->count && i < DESCRIBED_ENTRIES_MAX; i++)
        buffer_printf(out, "%s%s", i == 0 ? label : ", ", list->items[i]);
    if (list->count > DESCRIBED_ENTRIES_MAX)
        buffer_printf(out, " and %zu more", list->count - DESCRIBED_ENTRIES_MAX);
}

char *net_plan_describe(const struct net_plan *plan)
{
    struct buffer out = {0};

    buffer_add_text(&out, mode_names[plan->mode]);
    if (plan->mode != NET_OFFLINE) {
        buffer_printf(&out, ", %s egress", egress_names[plan->egress]);
        describe_list(&out, "; also ", &plan->allow);
        describe_list(&out, "; never ", &plan->deny);
    }
    describe_list(&out, "; host port ", &plan->host_ports);
    describe_list(&out, "; publishes ", &plan->publish);
    return buffer_steal(&out);
}

void net_plan_clear(struct net_plan *plan)
{
    strlist_clear(&plan->allow);
    strlist_clear(&plan->deny);
    strlist_clear(&plan->agent_hosts);
    strlist_clear(&plan->login_hosts);
    strlist_clear(&plan->publish);
    strlist_clear(&plan->host_ports);
}
