#include "common/child.h"

#include "common/fd.h"
#include "tests/unit/unit.h"

#include <string.h>
#include <unistd.h>

#define AUTO_RESULT CLEANUP(child_result_clear)

static bool run_script(const char *script, struct child_spec spec, struct child_result *result,
                       struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-c", script);
    spec.argv = &argv;
    spec.timeout_ms = spec.timeout_ms ? spec.timeout_ms : 60 * 1000;
    return child_run(&spec, result, error);
}

TEST(large_input_and_output_pass_at_once)
{
    AUTO_ERROR struct error error = {0};
    AUTO_RESULT struct child_result result = {0};
    AUTO_BUFFER struct buffer input = {0};
    memset(buffer_reserve(&input, 4 * MIB), 'x', 4 * MIB);
    buffer_commit(&input, 4 * MIB);
    struct child_spec spec = {.input = &input};
    ASSERT_OK(run_script("cat; echo done >&2; exit 3", spec, &result, &error), error);
    ck_assert_int_eq(result.status, 3);
    ck_assert_uint_eq(result.out.length, input.length);
    ck_assert_str_eq(result.err.data, "done\n");
}

TEST(a_signal_is_not_success)
{
    AUTO_ERROR struct error error = {0};
    AUTO_RESULT struct child_result result = {0};
    ASSERT_OK(run_script("kill -PIPE $$", (struct child_spec){0}, &result, &error), error);
    ck_assert_int_eq(result.status, 128 + 13);
}

TEST(a_deadline_or_a_flood_ends_the_child)
{
    AUTO_ERROR struct error error = {0};
    AUTO_RESULT struct child_result result = {0};
    ASSERT_FAILS(run_script("sleep 600", (struct child_spec){.timeout_ms = 20}, &result, &error),
                 error, ERROR_TIMEOUT, "sh did not finish");
    ASSERT_FAILS(run_script("yes", (struct child_spec){.output_max = KIB}, &result, &error), error,
                 ERROR_LIMIT, "more than 1024");
}

TEST(a_background_process_does_not_hold_the_run_open)
{
    AUTO_ERROR struct error error = {0};
    AUTO_RESULT struct child_result result = {0};
    int ends[2];
    ASSERT_OK(fd_pipe(ends, &error), error);
    struct child_spec spec = {.extra_fds = &ends[0], .extra_fd_count = 1};
    ASSERT_OK(run_script("cat <&3 & echo gone", spec, &result, &error), error);
    ck_assert_str_eq(result.out.data, "gone\n");
}

TEST(a_child_inherits_no_variable_or_descriptor)
{
    AUTO_ERROR struct error error = {0};
    AUTO_RESULT struct child_result result = {0};
    ck_assert(dup2(STDERR_FILENO, 7) == 7);
    ASSERT_OK(run_script("echo \"[$HOME]\"; true >&7", (struct child_spec){0}, &result, &error),
              error);
    ck_assert_str_eq(result.out.data, "[]\n");
    ck_assert_int_ne(result.status, 0);
}

static void collect(void *lines, const char *line)
{
    strlist_add(lines, line);
}

TEST(lines_arrive_whole)
{
    AUTO_ERROR struct error error = {0};
    AUTO_RESULT struct child_result result = {0};
    AUTO_STRLIST struct strlist lines = {0};
    struct child_spec spec = {.on_line = collect, .context = &lines};
    ASSERT_OK(run_script("printf o; sleep 0.02; printf 'ne\\ntwo\\0more'", spec, &result, &error),
              error);
    AUTO_FREE char *joined = strlist_join(&lines, "|");
    ck_assert_str_eq(joined, "one|two more");
}
