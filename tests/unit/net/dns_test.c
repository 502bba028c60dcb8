#include "common/text.h"
#include "daemon/helpers/shim/net/dns_message.h"
#include "daemon/helpers/shim/net/names.h"
#include "tests/unit/net/sample.h"
#include "tests/unit/unit.h"

#define HEADER "\x12\x34\1\0\0\1\0\0\0\0\0\0"
#define TYPE_A "\0\1\0\1"
#define PARSE(bytes, query) dns_query_parse((bytes), sizeof(bytes) - 1, (query))

TEST(a_reply_repeats_the_question_as_it_was_asked)
{
    static const char expected[] = "\x12\x34\x81\x80\0\1\0\1\0\0\0\0\3WwW\4test\0" TYPE_A
                                   "\xc0\x0c" TYPE_A "\0\0\0\x1e\0\4\xc6\x13\0\7";
    const struct address address = ADDRESS_V4(198, 19, 0, 7);
    AUTO_BUFFER struct buffer reply = {0};
    struct dns_query query;

    ck_assert(PARSE(HEADER "\3WwW\4test\0" TYPE_A "additional records", &query));
    ck_assert(query.has_host);
    ck_assert_str_eq(query.host.text, "www.test");
    dns_reply(&query, ns_r_noerror, &address, &reply);
    ck_assert_uint_eq(reply.length, sizeof expected - 1);
    ck_assert_mem_eq(reply.data, expected, reply.length);
}

TEST(a_label_cannot_pass_for_another_name)
{
    struct dns_query query;

    ck_assert(PARSE(HEADER "\7ok.test\0" TYPE_A, &query) && !query.has_host);
    ck_assert(PARSE(HEADER "\2ok\6test\0x\4vile\0" TYPE_A, &query) && !query.has_host);
    ck_assert(PARSE(HEADER "\0" TYPE_A, &query) && !query.has_host);
}

TEST(a_malformed_query_is_dropped)
{
    struct dns_query query;

    ck_assert(!PARSE(HEADER, &query));
    ck_assert(!PARSE(HEADER "\4test", &query));
    ck_assert(!PARSE(HEADER "\4test\0\0\1", &query));
    ck_assert(!PARSE(HEADER "\xc0\x0c" TYPE_A, &query));
    ck_assert(!PARSE("\x12\x34\x81\0\0\1\0\0\0\0\0\0\4test\0" TYPE_A, &query));
}

TEST(a_name_keeps_its_address_in_both_families)
{
    CLEANUP(names_clear) struct names names = {0};
    struct host name = sample_host("a.test");
    struct host found;

    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        struct address address = names_address_of(&names, &name, family);
        ck_assert(names_host_at(&names, &address, &found));
        ck_assert_str_eq(found.text, "a.test");
        ck_assert(!names_host_at(&names, &layouts[family].gateway, &found));
    }
    ck_assert_uint_eq(names.count, 1);
}

TEST(an_evicted_names_address_leads_nowhere)
{
    CLEANUP(names_clear) struct names names = {0};
    struct host idle = sample_host("idle.test");
    struct host busy = sample_host("busy.test");
    struct address busy_address = names_address_of(&names, &busy, FAMILY_V4);
    struct address idle_address = names_address_of(&names, &idle, FAMILY_V4);
    struct host found;

    for (int i = 0; i < NAMES_MAX; i++) {
        AUTO_FREE char *text = text_printf("n%d.test", i);
        struct host name = sample_host(text);
        names_address_of(&names, &name, FAMILY_V4);
        ck_assert(names_host_at(&names, &busy_address, &found));
    }
    ck_assert_str_eq(found.text, "busy.test");
    ck_assert(!names_host_at(&names, &idle_address, &found));
    ck_assert_uint_eq(names.count, NAMES_MAX);
}
