#include "cli/verbs/net.h"

#include "cli/output.h"
#include "cli/table.h"
#include "common/text.h"

#include <string.h>

enum {
    SUGGESTED_HOSTS_MAX = 3
};

static char *destination_of(const struct json *entry)
{
    const char *host = json_get_string(entry, "host");
    int port = (int)json_get_int(entry, "port", 0);

    if (!host || port == 0)
        return text_copy(host);
    return text_printf(strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);
}

static void add_log_row(struct table *table, const struct json *entry)
{
    AUTO_FREE char *when = output_local_time(json_get_int(entry, "time", 0));
    bool denied = text_equal(json_get_string(entry, "decision"), "deny");
    AUTO_FREE char *destination = destination_of(entry);

    TABLE_ROW(table, when, denied ? "denied" : "allowed", destination,
              json_get_string(entry, "reason"));
}

/* One command for each host: the guest chose these names, so each deserves its own look. */
static void suggest_allowing(const struct json *reply)
{
    const struct json *blocked = json_get(reply, "blocked");
    const char *address = json_get_string(reply, "address");

    for (size_t i = 0; address && i < json_count(blocked) && i < SUGGESTED_HOSTS_MAX; i++) {
        const char *host = json_string(blocked->items[i]);
        output_print(stderr, STYLE_DIM, "%s  brig net allow %s %s%s\n",
                     i == 0 ? "To allow a host:\n" : "", address, host[0] == '-' ? "-- " : "",
                     host);
    }
}

static void show_log(struct invocation *invocation, const struct json *reply)
{
    const struct json *entries = json_get(reply, "entries");
    CLEANUP(table_clear) struct table table = {0};

    if (json_count(entries) == 0) {
        output_print(stderr, STYLE_DIM, "No connections%s.\n",
                     json_get_bool(invocation->request, "denied") ? " were denied" : " yet");
        return;
    }
    TABLE_ROW(&table, "LAST", "DECISION", "DESTINATION", "DETAIL");
    for (size_t i = 0; i < entries->count; i++)
        add_log_row(&table, entries->items[i]);
    table_print(&table, stdout);
    fflush(stdout);
    suggest_allowing(reply);
}

static bool require_hosts(struct invocation *invocation, struct error *error)
{
    return json_count(json_get(invocation->request, "hosts")) > 0 ||
           error_set(error, ERROR_USAGE, "name a host: `brig %s AGENT example.com`",
                     invocation->verb->name);
}

static void show_change(struct invocation *invocation, const struct json *reply)
{
    AUTO_STRLIST struct strlist hosts = {0};
    json_to_strings(json_get(invocation->request, "hosts"), &hosts);
    AUTO_FREE char *list = strlist_join(&hosts, ", ");

    if (!invocation->quiet)
        output_print(stdout, STYLE_PLAIN, "%s %s reach %s%s\n", json_get_string(reply, "vm"),
                     text_equal(invocation->verb->op, "net.allow") ? "can" : "cannot", list,
                     json_get_bool(reply, "running") ? "" : " from its next start");
}

/* `ports AGENT [add|rm PORT…]` is one verb for three ops. */
static bool choose_ports_op(struct invocation *invocation, struct error *error)
{
    AUTO_JSON struct json *word = json_take(invocation->request, "action");
    const char *action = word ? json_string(word) : "ls";
    bool lists = text_equal(action, "ls");

    if (lists ? json_count(json_get(invocation->request, "ports")) > 0
              : !text_equal(action, "add") && !text_equal(action, "rm"))
        return error_set(error, ERROR_USAGE,
                         "write `brig ports AGENT`, `brig ports AGENT add HOSTPORT:GUESTPORT` or "
                         "`brig ports AGENT rm HOSTPORT`");
    if (!lists)
        json_ensure(invocation->request, "ports", JSON_ARRAY);
    AUTO_FREE char *op = text_printf("ports.%s", action);
    json_set_string(invocation->request, "op", op);
    return true;
}

static void show_ports(struct invocation *invocation, const struct json *reply)
{
    const struct json *network = json_get(reply, "network");
    const struct json *published = json_get(network, "publish");
    const struct json *shown = json_get(network, "hostPorts");
    CLEANUP(table_clear) struct table table = {0};
    (void)invocation;

    if (json_count(published) + json_count(shown) == 0) {
        output_print(stderr, STYLE_DIM, "No ports. `brig ports AGENT add 8080:3000` adds one.\n");
        return;
    }
    TABLE_ROW(&table, "HOST", "", "GUEST");
    for (size_t i = 0; i < json_count(published); i++) {
        const char *entry = json_string(published->items[i]);
        const char *last_colon = strrchr(entry, ':');
        AUTO_FREE char *host = text_slice(entry, last_colon - entry);
        AUTO_FREE char *guest = text_printf("localhost%s", last_colon);
        TABLE_ROW(&table, host, "->", guest);
    }
    for (size_t i = 0; i < json_count(shown); i++) {
        AUTO_FREE char *host = text_printf("localhost:%s", json_string(shown->items[i]));
        AUTO_FREE char *guest = text_printf("host.brig.internal:%s", json_string(shown->items[i]));
        TABLE_ROW(&table, host, "<-", guest);
    }
    table_print(&table, stdout);
    if (!json_get_bool(reply, "running"))
        output_print(stderr, STYLE_DIM, "%s is stopped; these open when it starts.\n",
                     json_get_string(reply, "vm"));
}

static const struct param hosts_params[] = {
    {"AGENT", "agent", PARAM_REQUIRED},
    {"HOST", "hosts", PARAM_REST},
    {0},
};

static const struct param ports_params[] = {
    {"AGENT", "agent", PARAM_REQUIRED},
    {"add|rm", "action", PARAM_OPTIONAL},
    {"PORT", "ports", PARAM_REST},
    {0},
};

static const struct flag log_flags[] = {
    {.name = "denied", .field = "denied", .summary = "leave out what was allowed"},
    {0},
};

const struct verb net_verbs[] = {
    {
        .name = "net log",
        .summary = "show which connections were allowed and denied",
        .traits = VERB_ADDRESSES | VERB_REPORTS,
        .params = verb_agent_params,
        .flags = log_flags,
        .op = "net.log",
        .show = show_log,
    },
    {
        .name = "net allow",
        .summary = "allow hosts, at once and from now on",
        .traits = VERB_ADDRESSES | VERB_REPORTS,
        .params = hosts_params,
        .op = "net.allow",
        .prepare = require_hosts,
        .show = show_change,
    },
    {
        .name = "net deny",
        .summary = "deny hosts, and cut their connections",
        .traits = VERB_ADDRESSES | VERB_REPORTS,
        .params = hosts_params,
        .op = "net.deny",
        .prepare = require_hosts,
        .show = show_change,
    },
    {
        .name = "ports",
        .summary = "list, publish or withdraw a sandbox's ports",
        .traits = VERB_ADDRESSES | VERB_REPORTS,
        .params = ports_params,
        .op = "ports.ls",
        .prepare = choose_ports_op,
        .show = show_ports,
    },
    {0},
};
