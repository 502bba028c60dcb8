#include "daemon/driver/external/exec.h"

#include "common/env.h"
#include "common/text.h"
#include "daemon/driver/engine/dialect.h"
#include "daemon/driver/external/process.h"
#include "daemon/driver/hull/program.h"
#include "tests/unit/drivers/words.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define AUTO_ENV CLEANUP(exec_env_clear)

/* GH_TOKEN is from the store. */
static bool sort(struct exec_env *sorted, const char *engine, bool in_argv,
                 const char *const *variables, struct error *error)
{
    AUTO_STRLIST struct strlist env = {0};
    AUTO_STRLIST struct strlist stored = {0};
    strlist_add_array(&env, variables);
    strlist_add(&stored, "GH_TOKEN");
    struct command command = {.env = &env, .stored = &stored};
    return exec_env_sort(sorted, &dialect_find(engine)->cli, &(struct strlist){0}, &command,
                         in_argv, error);
}

TEST(docker_is_given_everything_in_one_variable)
{
    AUTO_ERROR struct error error = {0};
    AUTO_ENV struct exec_env env = {0};
    ASSERT_OK(sort(&env, "docker", false, WORDS("GH_TOKEN=it's", "LD_PRELOAD=x"), &error), error);
    ck_assert_str_eq(env.carried.data, "export 'GH_TOKEN=it'\\''s'\nexport 'LD_PRELOAD=x'\n");
    ck_assert_uint_eq(env.filed.length + env.arguments.count, 0);
}

TEST(podman_is_given_only_what_it_may_store)
{
    AUTO_ERROR struct error error = {0};
    AUTO_ENV struct exec_env env = {0};
    ASSERT_OK(sort(&env, "podman", false, WORDS("TERM=vt100", "GH_TOKEN=a", "KEY=b"), &error),
              error);
    ck_assert_str_eq(env.carried.data, "export 'TERM=vt100'\n");
    ck_assert_str_eq(env.filed.data, "export 'GH_TOKEN=a'\nexport 'KEY=b'\n");
}

TEST(env_argv_never_applies_to_a_stored_secret)
{
    AUTO_ERROR struct error error = {0};
    AUTO_ENV struct exec_env env = {0};
    ASSERT_OK(sort(&env, "docker", true, WORDS("GH_TOKEN=a", "KEY=b", "LIST=c,d"), &error), error);
    ck_assert_uint_eq(env.arguments.count, 1);
    ck_assert_str_eq(env.arguments.items[0], "KEY=b");
    ck_assert_str_eq(env.filed.data, "export 'GH_TOKEN=a'\nexport 'LIST=c,d'\n");
    ck_assert_uint_eq(env.carried.length, 0);
}

TEST(what_one_variable_cannot_hold_goes_in_the_file)
{
    AUTO_ERROR struct error error = {0};
    AUTO_ENV struct exec_env env = {0};
    AUTO_FREE char *first = text_printf("A=%20000s", "");
    AUTO_FREE char *quotes = text_printf("B=%30000s", "");
    memset(quotes + 2, '\'', 30000);
    ASSERT_OK(sort(&env, "docker", false, WORDS(first, quotes), &error), error);
    ck_assert_uint_lt(env.carried.length, 128 * KIB);
    ck_assert_ptr_nonnull(text_after(buffer_text(&env.filed), "export 'B="));
}

TEST(a_name_that_the_shell_would_drop_is_refused)
{
    AUTO_ERROR struct error error = {0};
    AUTO_ENV struct exec_env env = {0};
    ASSERT_FAILS(sort(&env, "docker", false, WORDS("a.b=1"), &error), error, ERROR_INVALID, "a.b");
}

TEST(the_shell_prints_every_byte_back)
{
    char bytes[256];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)('-' + i);
    AUTO_BUFFER struct buffer script = {0};
    exec_add_print(&script, bytes, sizeof bytes);

    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist argv = {0};
    strlist_add(&argv, "/bin/sh");
    AUTO_BUFFER struct buffer out = {0};
    struct child_spec spec = {.argv = &argv, .input = &script, .timeout_ms = 60000};
    ASSERT_OK(child_check(&spec, &out, &error), error);
    ck_assert_uint_eq(out.length, sizeof bytes);
    ck_assert_mem_eq(out.data, bytes, sizeof bytes);
}

TEST(each_runtime_spells_exec_its_own_way)
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist variables = {0};
    AUTO_STRLIST struct strlist words = {0};
    STRLIST_ADD(&argv, "ls", "-l");
    strlist_add(&variables, "KEY");
    struct command command = {.argv = &argv, .cwd = "/w", .terminal = true};
    exec_words(&hull_kind, "box", "1:2", &command, &variables, &words);
    ASSERT_WORDS(words, "exec|--tty|--user|1:2|--cwd|/w|--env|KEY|box|--|ls|-l");
    exec_words(&dialect_find("nerdctl")->cli, "box", "1:2", &command, &variables, &words);
    ASSERT_WORDS(words, "exec|--interactive|--tty|--user|1:2|--workdir|/w|--env|KEY|box|ls|-l");
}

TEST(a_process_loses_its_stamp_as_soon_as_it_dies)
{
    pid_t pid = fork();
    if (pid == 0)
        _exit(pause());
    int64_t age_ms = -1;
    AUTO_FREE char *alive = process_stamp(pid, &age_ms);
    kill(pid, SIGKILL);
    ck_assert(alive && age_ms >= 0 && age_ms < 60000);

    siginfo_t end;
    ck_assert_int_eq(waitid(P_PID, pid, &end, WEXITED | WNOWAIT), 0);
    ck_assert_ptr_null(process_stamp(pid, &age_ms));
}
