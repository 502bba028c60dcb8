#include "daemon/lib/net_port.h"
#include "daemon/lib/net_rule.h"
#include "tests/unit/unit.h"

#include <string.h>

static bool matches(const char *rule, const char *destination)
{
    AUTO_NET_RULES struct net_rules rules = {0};
    AUTO_ERROR struct error error = {0};
    struct host host;
    uint16_t port;

    ASSERT_OK(net_rules_add(&rules, rule, &error), error);
    ck_assert_msg(host_parse_with_port(destination, &host, &port), "%s", destination);
    return net_rules_match(&rules, &host, port);
}

static enum address_class class_of(const char *text)
{
    struct address address;
    ck_assert_msg(address_parse(text, &address), "%s", text);
    return address_classify(&address);
}

TEST(a_rule_has_one_spelling)
{
    static const char *const pairs[][2] = {
        {" Example.COM. ", "example.com"},
        {"*.Example.com:443\r", "*.example.com:443"},
        {"10.1.2.3/16", "10.1.0.0/16"},
        {"10.1.2.3/32:22", "10.1.2.3:22"},
        {"::FFFF:10.1.2.3", "10.1.2.3"},
        {"[2001:DB8:0::1]:80", "[2001:db8::1]:80"},
        {"2001:db8::ff/121:80", "2001:db8::80/121:80"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(pairs); i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_FREE char *canonical = net_rule_canonical(pairs[i][0], &error);
        ck_assert_pstr_eq(canonical, pairs[i][1]);
    }
}

TEST(a_bad_rule_gets_advice)
{
    static const char *const pairs[][2] = {
        {"https://example.com/x", "just the URL's host"},
        {"*", "--egress open"},
        {"b\xc3\xbc"
         "cher.example",
         "xn--"},
        {"", "HOST[:PORT]"},
        {"a..b", "HOST[:PORT]"},
        {"a.*.b", "HOST[:PORT]"},
        {"a:0", "HOST[:PORT]"},
        {"a:65536", "HOST[:PORT]"},
        {"10.0.0.0/33", "HOST[:PORT]"},
        {"*.10.0.0.1", "HOST[:PORT]"},
        {"a\033[2J", "\\"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(pairs); i++) {
        AUTO_ERROR struct error error = {0};
        ASSERT_FAILS(net_rule_check(pairs[i][0], &error), error, ERROR_INVALID, pairs[i][1]);
    }
}

TEST(a_name_that_could_be_read_as_an_address_is_no_host)
{
    static const char *const texts[] = {"2130706433", "0x7f.1", "127.1", "0177.0.0.1", "a.0X1"};
    struct host host;

    for (size_t i = 0; i < ARRAY_COUNT(texts); i++)
        ck_assert_msg(!host_parse(texts[i], strlen(texts[i]), &host), "%s", texts[i]);
    ck_assert(!host_parse("allowed.com\0.evil.test", 22, &host));
}

TEST(names_match_whole)
{
    ck_assert(matches("allowed.com", "ALLOWED.com.:22"));
    ck_assert(!matches("allowed.com", "allowed.com.evil.test"));
    ck_assert(!matches("allowed.com", "www.allowed.com"));
    ck_assert(matches("*.allowed.com", "a.b.allowed.com"));
    ck_assert(!matches("*.allowed.com", "allowed.com"));
    ck_assert(!matches("*.allowed.com", "notallowed.com"));
    ck_assert(matches("allowed.com:443", "allowed.com:443"));
    ck_assert(!matches("allowed.com:443", "allowed.com:80"));
}

TEST(a_rule_for_one_of_the_hosts_names_covers_the_other)
{
    ck_assert(matches("host.brig.internal", "host.docker.internal:80"));
    ck_assert(!matches("192.0.2.1", "host.docker.internal:80"));
}

TEST(ranges_match_their_own_family)
{
    ck_assert(matches("192.0.2.128/25", "192.0.2.255"));
    ck_assert(!matches("192.0.2.128/25", "192.0.2.127"));
    ck_assert(!matches("::/0", "192.0.2.1"));
    ck_assert(!matches("0.0.0.0/0", "2001:db8::1"));
    ck_assert(!matches("0.0.0.0/0", "example.com"));
    ck_assert(matches("192.0.2.0/24", "64:ff9b::192.0.2.1"));
}

TEST(addresses_are_classified_in_every_disguise)
{
    static const struct {
        enum address_class class;
        const char *texts[10];
    } groups[] = {
        {ADDRESS_HOST, {"127.9.9.9", "0.0.0.0", "::", "::1", "::ffff:127.0.0.1", "2002:7f00:1::"}},
        {ADDRESS_LINK_LOCAL, {"169.254.0.1", "fe80::1", "224.0.0.1", "64:ff9b::169.254.0.1"}},
        {ADDRESS_PRIVATE,
         {"10.0.0.1", "172.31.0.1", "192.168.0.1", "100.127.0.1", "fd00::1", "64:ff9b::10.0.0.1"}},
        {ADDRESS_PUBLIC, {"192.0.2.1", "172.32.0.1", "100.128.0.1", "2001:db8::1", "198.18.0.9"}},
    };
    for (size_t i = 0; i < ARRAY_COUNT(groups); i++) {
        for (const char *const *text = groups[i].texts; *text; text++)
            ck_assert_msg(class_of(*text) == groups[i].class, "%s", *text);
    }
}

TEST(a_publication_is_on_loopback_unless_told)
{
    static const char *const pairs[][2] = {
        {"3000", "127.0.0.1:3000:3000"},
        {"8080:80", "127.0.0.1:8080:80"},
        {"localhost:8080:80", "127.0.0.1:8080:80"},
        {"0.0.0.0:8080:80", "0.0.0.0:8080:80"},
        {"[::1]:8080:80", "[::1]:8080:80"},
        {"::1:8080:80", NULL},
        {"example.com:8080:80", NULL},
        {"8080:", NULL},
        {":80", NULL},
        {"8080:80/udp", NULL},
    };
    for (size_t i = 0; i < ARRAY_COUNT(pairs); i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_FREE char *canonical = publication_canonical(pairs[i][0], &error);
        ck_assert_pstr_eq(canonical, pairs[i][1]);
    }
}

TEST(a_rule_includes_those_that_are_no_wider)
{
    static const struct {
        const char *outer, *inner;
        bool includes;
    } cases[] = {
        {"*.a.test", "*.a.test:443", true},   {"*.a.test", "*.b.a.test", true},
        {"*.a.test", "a.test", false},        {"a.test", "*.a.test", false},
        {"a.test:443", "a.test", false},      {"10.0.0.0/8", "10.1.0.0/16", true},
        {"10.0.0.0/16", "10.0.0.0/8", false}, {"0.0.0.0/0", "a.test", false},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_NET_RULES struct net_rules rules = {0};
        AUTO_ERROR struct error error = {0};
        ck_assert(net_rules_add(&rules, cases[i].outer, &error));
        ck_assert(net_rules_add(&rules, cases[i].inner, &error));
        ck_assert_msg(net_rule_includes(&rules.items[0], &rules.items[1]) == cases[i].includes,
                      "case %zu", i);
    }
}
