#include "daemon/image/host_setup.h"

#include "common/env.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "tests/unit/unit.h"

#include <string.h>

/* Has the real apt read nothing but the files of the scratch directory. */
static void configure_apt(struct strlist *env, const char *sources, const char *options)
{
    AUTO_FREE char *path = path_join(unit_dir(), "apt.conf");
    AUTO_FREE char *text = text_printf("Dir::Etc \"%s/etc\";\n%s", unit_dir(), options);
    unit_write("apt.conf", text);
    unit_write("etc/sources.list", sources);
    env_set(env, "APT_CONFIG", path);
    env_set(env, "HOME", unit_dir());
}

TEST(apts_mirrors_are_learned_without_credentials)
{
    AUTO_STRLIST struct strlist env = {0};
    AUTO_FREE char *sources = text_printf("deb https://me:secret@one.test/debian stable main\n"
                                          "deb mirror+file:%s/mirrors stable main\n",
                                          unit_dir());
    unit_write("mirrors", "# ours\r\nhttp://two.test/debian\tpriority:1\r\n");
    configure_apt(&env, sources,
                  "Acquire::http::Proxy \"http://me:secret@proxy.test:3142\";\n"
                  "Acquire::Check-Date \"false\";\nAcquire::Retries \"9\";\n");

    for (int from_cache = 0; from_cache <= 1; from_cache++) {
        AUTO_HOST_SETUP struct host_setup setup = {0};
        host_setup_load(&setup, ".", &env);
        ck_assert(strlist_has(&setup.mirrors, "https://one.test/debian/"));
        ck_assert(strlist_has(&setup.mirrors, "http://two.test/debian"));
        ck_assert_str_eq(setup.apt_proxy, "http://proxy.test:3142");
        ck_assert_uint_eq(setup.apt_options.count, 1);
        ck_assert_str_eq(setup.apt_options.items[0], "Acquire::Check-Date \"false\";");
    }

    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer cache = {0};
    ASSERT_OK(file_read("host-setup.json", MIB, &cache, &error), error);
    ck_assert_ptr_null(strstr(cache.data, "secret"));
}

TEST(npm_is_asked_again_only_when_its_configuration_changes)
{
    /* A stand-in, since the tests do not need Node: it prints ~/.npmrc, and counts its runs. */
    AUTO_STRLIST struct strlist env = {0};
    configure_apt(&env, "", "");
    env_set(&env, "PATH", unit_dir());
    unit_write("npm", "#!/bin/sh\necho >> ~/runs\n/bin/cat ~/.npmrc\n");
    ck_assert_int_eq(chmod("npm", S_IRWXU), 0);

    static const char *const configurations[][2] = {
        {"{\"registry\": \"https://me:secret@one.test/\"}", "https://one.test/"},
        {"{\"registry\": \"https://two.test/npm/\"}", "https://two.test/npm/"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(configurations); i++) {
        unit_write(".npmrc", configurations[i][0]);
        for (int again = 0; again <= 1; again++) {
            AUTO_HOST_SETUP struct host_setup setup = {0};
            host_setup_load(&setup, ".", &env);
            ck_assert_str_eq(setup.npm_registry, configurations[i][1]);
            ck_assert_uint_eq(file_stamp_of("runs").size, i + 1);
        }
    }
}

TEST(a_tool_that_was_killed_is_asked_again)
{
    AUTO_STRLIST struct strlist env = {0};
    configure_apt(&env, "", "");
    env_set(&env, "PATH", unit_dir());
    unit_write("npm", "#!/bin/sh\n/bin/cat ~/answer || kill -KILL $$\n");
    ck_assert_int_eq(chmod("npm", S_IRWXU), 0);

    AUTO_HOST_SETUP struct host_setup first = {0};
    host_setup_load(&first, ".", &env);
    ck_assert_ptr_null(first.npm_registry);

    unit_write("answer", "{\"registry\": \"https://one.test/\"}");
    AUTO_HOST_SETUP struct host_setup second = {0};
    host_setup_load(&second, ".", &env);
    ck_assert_pstr_eq(second.npm_registry, "https://one.test/");
}

TEST(the_callers_ca_bundle_comes_first)
{
    AUTO_STRLIST struct strlist env = {0};
    AUTO_FREE char *path = path_join(unit_dir(), "private.pem");
    unit_write(path, "");
    env_set(&env, "SSL_CERT_FILE", path);
    AUTO_FREE char *bundle = host_setup_ca_bundle(&env);
    ck_assert_str_eq(bundle, path);
}
