#include "daemon/ops/net_log.h"

#include "common/text.h"
#include "daemon/lib/journal.h"
#include "daemon/lib/net_rule.h"

#include <string.h>

static const char *const kept_members[] = {"time", "decision", "host", "port", "reason"};

struct reading {
    struct json *entries;
    struct strlist keys; /* one for each entry */
    bool denied_only;
};

static void remove_entry(struct reading *reading, size_t index)
{
    struct json *entries = reading->entries;

    json_free(entries->items[index]);
    entries->count--;
    memmove(entries->items + index, entries->items + index + 1,
            (entries->count - index) * sizeof *entries->items);
    strlist_remove(&reading->keys, index);
}

static char *key_of(const struct json *entry)
{
    struct buffer key = {0};

    for (size_t i = 0; i < entry->count; i++) {
        if (!text_equal(entry->items[i]->key, "time"))
            json_write(entry->items[i], &key);
    }
    return buffer_steal(&key);
}

static bool visit(void *context, const struct json *event)
{
    struct reading *reading = context;

    if (!text_equal(json_get_string(event, "event"), "egress") ||
        (reading->denied_only && !text_equal(json_get_string(event, "decision"), "deny")))
        return true;

    struct json *entry = json_new(JSON_OBJECT);
    for (size_t i = 0; i < ARRAY_COUNT(kept_members); i++) {
        const struct json *member = json_get(event, kept_members[i]);
        if (member)
            json_add(entry, kept_members[i], json_copy(member));
    }
    char *key = key_of(entry);
    size_t index = 0;
    while (index < reading->keys.count && !text_equal(reading->keys.items[index], key))
        index++;
    if (index < reading->keys.count)
        remove_entry(reading, index);
    else if (index == NET_LOG_ENTRIES_MAX)
        remove_entry(reading, 0);
    strlist_take(&reading->keys, key);
    json_push(reading->entries, entry);
    return true;
}

struct json *net_log_read(const char *journal, bool denied_only, struct error *error)
{
    AUTO_JSON struct json *entries = json_new(JSON_ARRAY);
    struct reading reading = {.entries = entries, .denied_only = denied_only};
    bool done = journal_read(journal, &(struct journal_cursor){0}, visit, &reading, error);

    strlist_clear(&reading.keys);
    return done ? STEAL(entries) : NULL;
}

void net_log_suggest(const struct json *entries, const struct strlist *decided,
                     struct strlist *hosts)
{
    AUTO_NET_RULES struct net_rules rules = {0};
    AUTO_ERROR struct error checked_by_the_plan = {0};

    net_rules_add_all(&rules, decided, &checked_by_the_plan);
    for (size_t i = json_count(entries); i-- > 0;) {
        const char *reason = json_get_string(entries->items[i], "reason");
        const char *name = json_get_string(entries->items[i], "host");
        uint16_t port = json_get_int(entries->items[i], "port", 0);
        struct host host;

        if ((text_equal(reason, NET_REASON_UNLISTED) || text_equal(reason, NET_REASON_PRIVATE)) &&
            name && host_parse(name, strlen(name), &host) &&
            !(port ? net_rules_match(&rules, &host, port) : net_rules_mention(&rules, &host)))
            strlist_add_unique(hosts, host.text);
    }
}
