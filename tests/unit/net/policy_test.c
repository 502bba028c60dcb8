#include "daemon/helpers/shim/net/policy.h"

#include "daemon/helpers/shim/net/login_link.h"
#include "tests/unit/net/sample.h"
#include "tests/unit/unit.h"

#define AUTO_POLICY CLEANUP(policy_clear)

static struct policy policy_of(const char *plan_text)
{
    AUTO_JSON struct json *json = sample_json(plan_text);
    AUTO_PLAN struct plan plan = {0};
    AUTO_JSON struct json *boot =
        sample_json("{'mirrors': ['http://mirror.test:3142/debian', 'file:/srv']}");
    AUTO_ERROR struct error error = {0};
    struct policy policy = {0};

    ASSERT_OK(policy_load_boot(&policy, boot, &error), error);
    ASSERT_OK(plan_network_from_json(&plan, json, &error), error);
    ASSERT_OK(policy_load_plan(&policy, &plan.network, &error), error);
    return policy;
}

static const char *judge(const struct policy *policy, const char *name, uint16_t port,
                         const char *address)
{
    struct host host = sample_host(name);
    struct candidate candidate = {sample_host(address).address};
    const char *refusal = policy_judge_host(policy, &host, port);

    candidate.class = address_classify(&candidate.address);
    return refusal ? refusal : policy_judge_address(policy, &host, port, &candidate);
}

TEST(open_egress_stops_at_private_addresses)
{
    AUTO_POLICY struct policy policy =
        policy_of("{'mode': 'isolated', 'egress': 'open', 'allow': ['db.test', '10.2.0.0/16']}");

    ck_assert_pstr_eq(judge(&policy, "a.test", 80, "192.0.2.1"), NULL);
    ck_assert_pstr_eq(judge(&policy, "a.test", 80, "10.1.0.1"), NET_REASON_PRIVATE);
    ck_assert_pstr_eq(judge(&policy, "a.test", 80, "10.2.0.1"), NULL);
    ck_assert_pstr_eq(judge(&policy, "db.test", 80, "10.1.0.1"), NULL);
    ck_assert_pstr_eq(judge(&policy, "app.localhost", 80, "192.0.2.1"), "the host itself");
}

TEST(no_entry_opens_the_host_or_the_link)
{
    AUTO_POLICY struct policy policy =
        policy_of("{'mode': 'isolated', 'egress': 'open', 'allow': ['a.test', '0.0.0.0/0']}");

    ck_assert_pstr_eq(judge(&policy, "a.test", 80, "127.0.0.1"), "the host itself");
    ck_assert_pstr_eq(judge(&policy, "a.test", 80, "169.254.0.1"), "a link-local address");
}

TEST(a_mirror_is_open_at_its_own_port_alone)
{
    AUTO_POLICY struct policy policy = policy_of("{'mode': 'isolated', 'egress': 'open'}");

    ck_assert_pstr_eq(judge(&policy, "mirror.test", 3142, "10.0.0.1"), NULL);
    ck_assert_pstr_eq(judge(&policy, "mirror.test", 22, "10.0.0.1"), NET_REASON_PRIVATE);
    ck_assert_pstr_eq(judge(&policy, "10.0.0.1", 3142, "10.0.0.1"), NET_REASON_PRIVATE);
    ck_assert_pstr_eq(judge(&policy, "mirror.test", 3142, "169.254.0.1"), "a link-local address");
}

TEST(a_denial_wins)
{
    AUTO_POLICY struct policy policy =
        policy_of("{'mode': 'isolated', 'egress': 'locked', 'allow': ['*.a.test'],"
                  " 'deny': ['x.a.test', 'y.a.test:22', '192.0.2.9']}");

    ck_assert_pstr_eq(judge(&policy, "x.a.test", 80, "192.0.2.1"), "on the deny list");
    ck_assert_pstr_eq(judge(&policy, "y.a.test", 22, "192.0.2.1"), "on the deny list");
    ck_assert_pstr_eq(judge(&policy, "y.a.test", 80, "192.0.2.9"), "on the deny list");
    ck_assert_pstr_eq(judge(&policy, "y.a.test", 80, "192.0.2.1"), NULL);
    ck_assert_pstr_eq(judge(&policy, "y.a.test", 0, "192.0.2.1"), NULL);
    ck_assert_pstr_eq(judge(&policy, "b.test", 0, "192.0.2.1"), NET_REASON_UNLISTED);
}

TEST(offline_has_host_ports_and_nothing_else)
{
    AUTO_POLICY struct policy policy = policy_of(
        "{'mode': 'offline', 'egress': 'open', 'allow': ['a.test'], 'hostPorts': ['81']}");
    struct host alias = sample_host("host.docker.internal");

    ck_assert_pstr_eq(judge(&policy, "a.test", 81, "192.0.2.1"), "the sandbox is offline");
    ck_assert_ptr_null(policy_judge_host(&policy, &alias, 81));
    ck_assert_ptr_nonnull(policy_judge_host(&policy, &alias, 82));
}

TEST(a_bad_plan_leaves_the_policy_as_it_was)
{
    AUTO_POLICY struct policy policy = policy_of("{'mode': 'isolated', 'egress': 'locked'}");
    AUTO_PLAN struct plan bad = {.network = {NET_ISOLATED, EGRESS_OPEN}};
    AUTO_ERROR struct error error = {0};

    strlist_add(&bad.network.deny, "*");
    ASSERT_FAILS(policy_load_plan(&policy, &bad.network, &error), error, ERROR_INVALID,
                 "not a host");
    ck_assert_pstr_eq(judge(&policy, "a.test", 80, "192.0.2.1"), NET_REASON_UNLISTED);
}

TEST(a_login_link_gives_its_callback_port)
{
    AUTO_POLICY struct policy policy =
        policy_of("{'mode': 'isolated', 'egress': 'open', 'loginHosts': ['login.test']}");
    AUTO_ERROR struct error error = {0};
    struct login_link link;

    ASSERT_OK(login_link_parse("https://login.test/a?x=1&redirect_uri=http%3A%2F%2Flocalhost%3A1455"
                               "%2Fdone&y=2",
                               &policy, &link, &error),
              error);
    ck_assert_uint_eq(link.callback_port, 1455);
    ASSERT_OK(login_link_parse("https://login.test/?redirect_uri=https://other.test:1455/", &policy,
                               &link, &error),
              error);
    ck_assert_uint_eq(link.callback_port, 0);
}

TEST(any_other_link_is_refused)
{
    static const char *const links[] = {
        "http://login.test/",
        "file:///etc/passwd",
        "--new-window",
        "https://login.test.evil.test/",
        "https://evil.test\\@login.test/",
        "https://login.test@evil.test/",
        "https://evil.test#@login.test/",
        "https://login.test/ https://evil.test/",
        "https://denied.test/",
    };
    AUTO_POLICY struct policy policy =
        policy_of("{'mode': 'isolated', 'egress': 'open', 'deny': ['denied.test'],"
                  " 'loginHosts': ['login.test', 'denied.test']}");

    for (size_t i = 0; i < ARRAY_COUNT(links); i++) {
        AUTO_ERROR struct error error = {0};
        struct login_link link;
        ck_assert_msg(!login_link_parse(links[i], &policy, &link, &error), "%s", links[i]);
    }
}
