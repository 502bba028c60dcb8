#include "common/text.h"
#include "daemon/config/profile.h"
#include "daemon/lib/journal.h"
#include "daemon/lib/net_rule.h"
#include "daemon/lib/yaml.h"
#include "daemon/ops/net_log.h"
#include "daemon/plan/describe.h"
#include "daemon/plan/make.h"
#include "specs/specs.h"
#include "tests/unit/unit.h"

static bool plan_with(struct plan *plan, enum setting_id id, const char *entries,
                      struct error *error)
{
    AUTO_SETTINGS struct settings settings = {0};

    strlist_split(&settings.values[id].list, entries, " ");
    return plan_make_network(&plan->network, &(struct profile){0}, &settings, error);
}

TEST(order_and_spelling_do_not_change_a_plan)
{
    AUTO_PLAN struct plan plan = {0};
    AUTO_ERROR struct error error = {0};

    ASSERT_OK(plan_with(&plan, SETTING_ALLOW_HOST, "b.test A.test. B.TEST", &error), error);
    plan.network.mode = NET_ISOLATED;
    plan.network.egress = EGRESS_OPEN;
    AUTO_FREE char *description = plan_describe_network(&plan.network);
    ck_assert_str_eq(description, "isolated, open egress; also a.test, b.test");
}

TEST(a_bad_entry_names_its_flag)
{
    static const struct {
        enum setting_id id;
        const char *entries;
        const char *words;
    } cases[] = {
        {SETTING_DENY_HOST, "a.test http://b.test", "--deny-host: \"http://b.test\""},
        {SETTING_HOST_PORT, "http", "--host-port: \"http\" is not a port"},
        {SETTING_PUBLISH, "8080:1 8080:2", "host port 8080 would lead to guest ports 1 and 2"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_PLAN struct plan plan = {0};
        AUTO_ERROR struct error error = {0};
        ASSERT_FAILS(plan_with(&plan, cases[i].id, cases[i].entries, &error), error, ERROR_INVALID,
                     cases[i].words);
    }
}

TEST(the_standard_hosts_are_rules)
{
    const struct spec *spec = spec_find("hosts.yaml");
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *groups = yaml_parse(spec->text, spec->length, &error);
    AUTO_STRLIST struct strlist hosts = {0};
    AUTO_NET_RULES struct net_rules rules = {0};

    for (size_t i = 0; i < json_count(groups); i++)
        ck_assert(json_to_strings(groups->items[i], &hosts));
    ASSERT_OK(net_rules_add_all(&rules, &hosts, &error), error);
    ck_assert(strlist_has(&hosts, "github.com"));
}

static void add_denial(struct journal *journal, const char *host, const char *reason)
{
    struct json *event = json_new(JSON_OBJECT);

    json_set_string(event, "event", "egress");
    json_set_string(event, "decision", "deny");
    json_set_string(event, "host", host);
    json_set_string(event, "reason", reason);
    journal_append(journal, event);
}

TEST(the_log_keeps_the_latest_of_each_and_suggests_what_would_help)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *path = journal_path(unit_dir(), "brig-test");
    struct journal *journal = journal_open(path, &error);
    AUTO_STRLIST struct strlist allow = {0};
    AUTO_STRLIST struct strlist suggested = {0};

    for (int i = 0; i < NET_LOG_ENTRIES_MAX; i++) {
        AUTO_FREE char *host = text_printf("n%d.test", i);
        add_denial(journal, host, "on the deny list");
    }
    add_denial(journal, "a.test", NET_REASON_UNLISTED);
    add_denial(journal, "b.test", NET_REASON_PRIVATE);
    add_denial(journal, "since-allowed.test", NET_REASON_UNLISTED);
    add_denial(journal, "a.test", NET_REASON_UNLISTED);
    journal_close(journal);

    AUTO_JSON struct json *entries = net_log_read(path, true, &error);
    ck_assert_uint_eq(json_count(entries), NET_LOG_ENTRIES_MAX);
    ck_assert_str_eq(json_get_string(entries->items[0], "host"), "n3.test");
    strlist_add(&allow, "since-allowed.test");
    net_log_suggest(entries, &allow, &suggested);
    AUTO_FREE char *joined = strlist_join(&suggested, " ");
    ck_assert_str_eq(joined, "a.test b.test");
}
