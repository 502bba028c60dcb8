#include "daemon/config/image_reference.h"
#include "tests/unit/unit.h"

#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static bool parse(struct reference *reference, const char *text, struct error *error)
{
    return reference_parse(reference, text, "/no such/cwd", "/no such/home", error);
}

TEST(each_image_has_one_spelling)
{
    static const char *const cases[][2] = {
        {"debian", "docker.io/library/debian:latest"},
        {"debian:13", "docker.io/library/debian:13"},
        {"team/app", "docker.io/team/app:latest"},
        {"index.docker.io/debian", "docker.io/library/debian:latest"},
        {"docker://Example.TEST:443/a/b:V1", "example.test:443/a/b:V1"},
        {"localhost/app", "localhost/app:latest"},
        {"host:5000/app", "host:5000/app:latest"},
        {"example.test/app:1@" DIGEST, "example.test/app@" DIGEST},
        {"oci:dir:tag", "oci:/no such/cwd/dir:tag"},
        {"oci-archive:~/a.tar", "oci-archive:/no such/home/a.tar"},
        {"docker-archive:/no such/a.tar:app:1", "docker-archive:/no such/a.tar:app:1"},
        {"rootfs:a:b.tar", "rootfs:/no such/cwd/a:b.tar"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_REFERENCE struct reference reference = {0};
        ASSERT_OK(parse(&reference, cases[i][0], &error), error);
        ck_assert_str_eq(reference.name, cases[i][1]);
    }
}

TEST(a_malformed_reference_is_explained)
{
    static const char *const cases[][2] = {
        {"", "repository"},
        {"Debian", "repository"},
        {"--help", "repository"},
        {"a b", "repository"},
        {"a.test/x/../y", "repository"},
        {"a.test/", "repository"},
        {"./image.tar", "rootfs:TAR"},
        {"-a.test/x", "host name"},
        {"app:", "a tag"},
        {"app:a b", "a tag"},
        {"app@sha256:12", "a digest"},
        {"oci:", "a path must follow"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_REFERENCE struct reference reference = {0};
        ASSERT_FAILS(parse(&reference, cases[i][0], &error), error, ERROR_INVALID, cases[i][1]);
    }
}

static bool is_under(const char *text, const char *prefix)
{
    AUTO_ERROR struct error error = {0};
    AUTO_REFERENCE struct reference reference = {0};
    ASSERT_OK(parse(&reference, text, &error), error);
    return reference_is_under(&reference, prefix);
}

TEST(a_prefix_matches_whole_parts)
{
    ck_assert(is_under("a.test/team/app", "a.test/team/"));
    ck_assert(is_under("A.TEST/team/app", "a.test/team"));
    ck_assert(is_under("a.test/team:1", "a.test/team"));
    ck_assert(!is_under("a.test/team-evil/app", "a.test/team"));
    ck_assert(!is_under("a.test.evil.test/team/app", "a.test"));
    ck_assert(!is_under("rootfs:/a.test/team/app", "a.test/team"));
}

TEST(only_this_machine_is_loopback)
{
    static const struct {
        const char *text;
        bool on_loopback;
    } cases[] = {
        {"localhost:5000/a", true},       {"127.1.2.3/a", true},
        {"127.0.0.1.evil.test/a", false}, {"localhost.evil.test/a", false},
        {"192.0.2.1:5000/a", false},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_REFERENCE struct reference reference = {0};
        ASSERT_OK(parse(&reference, cases[i].text, &error), error);
        ck_assert_msg(reference.on_loopback == cases[i].on_loopback, "%s", cases[i].text);
    }
}
