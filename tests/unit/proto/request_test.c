#include "proto/request.h"

#include "common/env.h"
#include "common/path.h"
#include "proto/locations.h"
#include "tests/unit/unit.h"

#include <string.h>

static void assert_refused(const char *line, const char *words)
{
    AUTO_ERROR struct error error = {0};
    CLEANUP(request_clear) struct request request;
    ASSERT_FAILS(request_parse(&request, line, strlen(line), &error), error, ERROR_USAGE, words);
}

TEST(a_request_is_checked_at_the_edge)
{
    assert_refused("[]", "object");
    assert_refused("{}", "\"op\" is missing");
    assert_refused("{\"op\":1}", "\"op\" must be a string");
    assert_refused("{\"op\":\"x\",\"id\":[]}", "\"id\"");
    assert_refused("{\"op\":\"x\",\"cwd\":\"here\"}", "absolute");
    assert_refused("{\"op\":\"x\",\"name\":\"a\\u0000b\"}", "without NUL");
    assert_refused("{\"op\":\"x\",\"env\":{\"A=B\":\"c\"}}", "A=B");
    assert_refused("{\"op\":\"x\",\"confirm\":[1]}", "array of strings");
}

TEST(null_and_an_empty_name_are_absent)
{
    static const char line[] =
        "{\"op\":\"x\",\"cwd\":null,\"name\":\"\",\"env\":{\"A\":\"\\udcff\"}}";
    AUTO_ERROR struct error error = {0};
    CLEANUP(request_clear) struct request request;
    ASSERT_OK(request_parse(&request, line, strlen(line), &error), error);
    ck_assert(!request.cwd && !request.name);
    ck_assert_str_eq(env_get(&request.env, "A"), "\xff");
}

static void assert_socket(const struct strlist *env, const char *expected)
{
    AUTO_ERROR struct error error = {0};
    CLEANUP(locations_clear) struct locations locations;
    ASSERT_OK(locations_init(&locations, env, unit_dir(), &error), error);
    ck_assert_pstr_eq(path_within(locations.socket, unit_dir()), expected);
}

TEST(the_socket_is_in_the_first_place_that_is_set)
{
    AUTO_STRLIST struct strlist env = {0};
    env_set(&env, "HOME", unit_dir());
    assert_socket(&env, ".brig/brigd.sock");
    strlist_printf(&env, "XDG_RUNTIME_DIR=%s/run", unit_dir());
    assert_socket(&env, ".brig/brigd.sock");
    unit_write("run/other", "");
    assert_socket(&env, "run/brigd.sock");
    env_set(&env, "BRIG_STATE_DIR", "state");
    assert_socket(&env, "state/brigd.sock");
    env_set(&env, "BRIG_SOCKET", "~/s");
    assert_socket(&env, "s");
}
