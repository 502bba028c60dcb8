#include "common/text.h"
#include "daemon/lib/net_port.h"
#include "daemon/lib/net_rule.h"
#include "daemon/ops/net_log.h"
#include "daemon/ops/tables.h"
#include "daemon/sandbox/address.h"
#include "daemon/sandbox/areas.h"
#include "daemon/sandbox/live.h"

/* A sandbox, with the choices that it is about to remember. */
struct draft {
    struct sandbox *sandbox;
    struct json *choices;
};

/* A change to a sandbox's remembered lists, by the entries that a request gives. */
struct change {
    const char *action; /* for the receipt */
    const char *field;
    char *(*canonical)(const char *text, struct error *error);
    bool (*amend)(struct draft *draft, const struct strlist *entries, struct error *error);
};

enum edit {
    EDIT_ADD,
    EDIT_DROP,
};

/* Changes one remembered setting and makes the plan again. Nothing is stored yet. */
static bool set_choice(struct draft *draft, enum setting_id id, struct json *value,
                       struct error *error)
{
    json_set(draft->choices, setting_table[id].key, value);
    return sandbox_replan(draft->sandbox, draft->choices, error);
}

static void add_others(struct strlist *to, const struct strlist *from, const struct strlist *but)
{
    for (size_t i = 0; i < from->count; i++) {
        if (!strlist_has(but, from->items[i]))
            strlist_add(to, from->items[i]);
    }
}

/* Changes the entries that the sandbox itself remembers. A settings file's are never copied there,
 * so that one taken out of that file is gone from the sandbox too. */
static bool edit_own(struct draft *draft, enum setting_id id, enum edit edit,
                     const struct strlist *entries, struct error *error)
{
    const struct json *choice = json_get(draft->choices, setting_table[id].key);
    bool is_plain = json_is(choice, JSON_ARRAY) || (setting_table[id].traits & SETTING_ADDITIVE);
    AUTO_STRLIST struct strlist typed = {0};
    AUTO_STRLIST struct strlist own = {0};

    json_to_strings(is_plain ? choice : json_get(choice, SETTINGS_ALSO), &typed);
    for (size_t i = 0; i < typed.count; i++) {
        AUTO_FREE char *entry = id == SETTING_PUBLISH ? publication_canonical(typed.items[i], error)
                                                      : net_rule_canonical(typed.items[i], error);
        if (!entry)
            return false;
        if (!strlist_has(entries, entry))
            strlist_add(&own, entry);
    }
    if (edit == EDIT_ADD)
        strlist_extend(&own, entries);
    else if (own.count == typed.count)
        return true;
    if (is_plain)
        return set_choice(draft, id, json_new_strings(&own), error);

    struct json *value = json_new(JSON_OBJECT);
    json_add(value, SETTINGS_ALSO, json_new_strings(&own));
    return set_choice(draft, id, value, error);
}

static bool check_reachable(const char *entry, struct error *error)
{
    struct host host;
    uint16_t port;

    if (!host_parse_with_port(entry, &host, &port))
        return true;
    enum address_class class = host.is_address ? address_classify(&host.address) : ADDRESS_PUBLIC;
    if (class == ADDRESS_LINK_LOCAL)
        return error_set(error, ERROR_REFUSED, "%s is link-local, and no sandbox reaches it",
                         entry);
    if (class == ADDRESS_HOST || host_is_localhost(&host) || host_is_alias(&host))
        return error_set(error, ERROR_REFUSED,
                         "%s is the host itself: show one of its ports with --host-port", entry);
    return true;
}

static bool explain_denial(const char *entry, const char *denial, struct error *error)
{
    if (text_equal(entry, denial))
        return error_set(error, ERROR_REFUSED,
                         "a settings file denies %s, and a denial wins: remove it there", entry);
    return error_set(error, ERROR_REFUSED,
                     "%s is denied by %s, and a denial wins: allow that entry to lift it", entry,
                     denial);
}

/* An allowance that would change nothing is refused. */
static bool amend_allow(struct draft *draft, const struct strlist *entries, struct error *error)
{
    if (draft->sandbox->plan.network.mode == NET_OFFLINE)
        return error_set(error, ERROR_REFUSED,
                         "%s is offline: run it with --network isolated to give it a way out",
                         draft->sandbox->name);
    if (!edit_own(draft, SETTING_ALLOW_HOST, EDIT_ADD, entries, error) ||
        !edit_own(draft, SETTING_DENY_HOST, EDIT_DROP, entries, error))
        return false;

    AUTO_NET_RULES struct net_rules allowed = {0};
    AUTO_NET_RULES struct net_rules denied = {0};
    const struct strlist *deny = &draft->sandbox->plan.network.deny;
    if (!net_rules_add_all(&allowed, entries, error) || !net_rules_add_all(&denied, deny, error))
        return false;
    for (size_t i = 0; i < entries->count; i++) {
        if (!check_reachable(entries->items[i], error))
            return false;
        for (size_t j = 0; j < deny->count; j++) {
            if (net_rule_includes(&denied.items[j], &allowed.items[i]))
                return explain_denial(entries->items[i], deny->items[j], error);
        }
    }
    return true;
}

static bool amend_deny(struct draft *draft, const struct strlist *entries, struct error *error)
{
    return edit_own(draft, SETTING_DENY_HOST, EDIT_ADD, entries, error) &&
           edit_own(draft, SETTING_ALLOW_HOST, EDIT_DROP, entries, error);
}

static bool amend_publish(struct draft *draft, const struct strlist *entries, struct error *error)
{
    return edit_own(draft, SETTING_PUBLISH, EDIT_ADD, entries, error);
}

/* An entry is a whole publication, or just its port on the host. */
static bool names_publication(const char *entry, const char *published)
{
    AUTO_ERROR struct error ignored = {0};
    struct publication publication;
    uint16_t port;

    return text_equal(entry, published) ||
           (net_port_parse(entry, &port) && publication_parse(published, &publication, &ignored) &&
            publication.host_port == port);
}

static bool amend_unpublish(struct draft *draft, const struct strlist *entries, struct error *error)
{
    const struct strlist *published = &draft->sandbox->plan.network.publish;
    AUTO_STRLIST struct strlist named = {0};
    AUTO_STRLIST struct strlist publish = {0};

    for (size_t i = 0; i < entries->count; i++) {
        size_t count_before = named.count;
        for (size_t j = 0; j < published->count; j++) {
            if (names_publication(entries->items[i], published->items[j]))
                strlist_add(&named, published->items[j]);
        }
        if (named.count == count_before)
            return error_set(error, ERROR_NOT_FOUND,
                             "%s does not publish %s; `brig ports` lists what it does",
                             draft->sandbox->name, entries->items[i]);
    }
    if (!edit_own(draft, SETTING_PUBLISH, EDIT_DROP, &named, error))
        return false;

    /* What is left of them is a file's, which only a whole list of the sandbox's own overrules. */
    add_others(&publish, published, &named);
    return publish.count == published->count ||
           set_choice(draft, SETTING_PUBLISH, json_new_strings(&publish), error);
}

static char *port_or_publication(const char *text, struct error *error)
{
    uint16_t port;
    return net_port_parse(text, &port) ? text_copy(text) : publication_canonical(text, error);
}

static bool read_entries(const struct call *call, const struct change *change,
                         struct strlist *entries, struct error *error)
{
    const struct json *given = json_get(call->request->body, change->field);

    if (json_count(given) == 0)
        return error_set(error, ERROR_USAGE, "name the %s to %s", change->field, change->action);
    if (json_count(given) > NET_PORTS_MAX)
        return error_set(error, ERROR_LIMIT, "give at most %d %s at once", NET_PORTS_MAX,
                         change->field);
    for (size_t i = 0; i < given->count; i++) {
        char *entry = change->canonical(json_string(given->items[i]), error);
        if (!entry)
            return false;
        strlist_take(entries, entry);
    }
    return true;
}

static void add_network(struct call *call, const struct sandbox *sandbox, bool running)
{
    json_set_string(call->reply, "vm", sandbox->name);
    json_set_bool(call->reply, "running", running);
    json_add(call->reply, "network", plan_network_to_json(&sandbox->plan));
}

static bool run_change(struct call *call, const struct change *change, struct error *error)
{
    AUTO_STRLIST struct strlist entries = {0};
    AUTO_SANDBOX struct sandbox sandbox = {0};
    bool running;

    if (!read_entries(call, change, &entries, error) ||
        !sandbox_open_existing(&sandbox, call, error))
        return false;

    AUTO_JSON struct json *choices = json_copy(sandbox.record->choices);
    if (!change->amend(&(struct draft){&sandbox, choices}, &entries, error) ||
        !live_amend(&sandbox, choices, &running, error))
        return false;

    struct json *details = json_new(JSON_OBJECT);
    AUTO_FREE char *subject = strlist_join(&entries, " ");
    json_set_string(details, "action", change->action);
    json_set_string(details, "subject", subject);
    areas_record(&sandbox, "policy", details);
    add_network(call, &sandbox, running);
    return true;
}

static bool run_allow(struct call *call, struct error *error)
{
    static const struct change change = {"allow", "hosts", net_rule_canonical, amend_allow};
    return run_change(call, &change, error);
}

static bool run_deny(struct call *call, struct error *error)
{
    static const struct change change = {"deny", "hosts", net_rule_canonical, amend_deny};
    return run_change(call, &change, error);
}

static bool run_ports_add(struct call *call, struct error *error)
{
    static const struct change change = {"publish", "ports", publication_canonical, amend_publish};
    return run_change(call, &change, error);
}

static bool run_ports_rm(struct call *call, struct error *error)
{
    static const struct change change = {"unpublish", "ports", port_or_publication,
                                         amend_unpublish};
    return run_change(call, &change, error);
}

static bool run_ports_ls(struct call *call, struct error *error)
{
    AUTO_SANDBOX struct sandbox sandbox = {0};
    bool running;

    if (!sandbox_open_existing(&sandbox, call, error) ||
        !sandbox_is_running(&sandbox, &running, error))
        return false;
    add_network(call, &sandbox, running);
    return true;
}

static bool run_log(struct call *call, struct error *error)
{
    AUTO_SANDBOX struct sandbox sandbox = {0};
    AUTO_STRLIST struct strlist blocked = {0};

    if (!sandbox_open_existing(&sandbox, call, error))
        return false;
    if (!plan_can(&sandbox.plan, CAN_FILTER_NETWORK))
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s runs on %s, whose connections brig does not see; the builtin runtime "
                         "keeps a log",
                         sandbox.name, sandbox.handle.driver->name);
    sandbox_yield(&sandbox);

    bool denied_only = json_get_bool(call->request->body, "denied");
    struct json *entries = net_log_read(sandbox.handle.journal, denied_only, error);
    if (!entries)
        return false;
    AUTO_FREE char *address = address_of(sandbox.name, sandbox.record);
    /* A host that the user has since allowed or denied needs no more thought. */
    AUTO_STRLIST struct strlist decided = {0};
    strlist_extend(&decided, &sandbox.plan.network.allow);
    strlist_extend(&decided, &sandbox.plan.network.deny);
    net_log_suggest(entries, &decided, &blocked);
    json_add(call->reply, "entries", entries);
    json_add(call->reply, "blocked", json_new_strings(&blocked));
    json_set_string(call->reply, "address", address);
    return true;
}

static const struct field log_fields[] = {
    {"denied", FIELD_BOOL, false, "Leave out what was allowed."},
    {0},
};

static const struct field log_returns[] = {
    {"entries", FIELD_OBJECTS, true,
     "The latest time, decision, host, port and reason for each destination, oldest first."},
    {"blocked", FIELD_STRINGS, true, "The hosts that net.allow would let through, latest first."},
    {"address", FIELD_STRING, false, "The words that address the sandbox on a command line."},
    {0},
};

static const struct field hosts_fields[] = {
    {"hosts", FIELD_STRINGS, true, "Each is HOST[:PORT], *.DOMAIN or a CIDR range."},
    {0},
};

static const struct field ports_fields[] = {
    {"ports", FIELD_STRINGS, true,
     "Each is [ADDRESS:]HOSTPORT:GUESTPORT; to remove one, its host port is enough."},
    {0},
};

static const struct field network_returns[] = {
    {"vm", FIELD_STRING, true, "The sandbox's name."},
    {"running", FIELD_BOOL, true, "Whether it is running, with this network in force."},
    {"network", FIELD_OBJECT, true, "The network's part of its plan."},
    {0},
};

const struct op net_ops[] = {
    {"net.log", "Says which connections were allowed and denied.", OP_NEEDS_AGENT, log_fields,
     log_returns, run_log},
    {"net.allow", "Allows hosts at once, and remembers it.", OP_NEEDS_AGENT, hosts_fields,
     network_returns, run_allow},
    {"net.deny", "Denies hosts, cuts their connections, and remembers it.", OP_NEEDS_AGENT,
     hosts_fields, network_returns, run_deny},
    {"ports.ls", "Lists a sandbox's ports.", OP_NEEDS_AGENT, NULL, network_returns, run_ports_ls},
    {"ports.add", "Publishes ports of the guest's on the host.", OP_NEEDS_AGENT, ports_fields,
     network_returns, run_ports_add},
    {"ports.rm", "Withdraws published ports.", OP_NEEDS_AGENT, ports_fields, network_returns,
     run_ports_rm},
    {0},
};
