#include "daemon/ops/runbook/runbook.h"

#include "common/text.h"
#include "daemon/ops/runbook/step_log.h"
#include "daemon/receipts/ledger.h"
#include "tests/unit/unit.h"

#include <string.h>

#define ALLOWED "[\"echo\",\"cat\",\"git status\",\"bash\",\"env\",\"eval\",\"[\"]"

static bool parse_step(struct runbook *runbook, const char *run, const char *allowed,
                       struct error *error)
{
    AUTO_JSON struct json *quoted = json_new_string(run);
    AUTO_BUFFER struct buffer text = {0};
    buffer_add_text(&text, "{\"steps\":[{\"run\":");
    json_write(quoted, &text);
    buffer_printf(&text, "}]%s%s}", allowed ? ",\"allowed_commands\":" : "",
                  allowed ? allowed : "");
    return runbook_parse(runbook, text.data, text.length, error);
}

TEST(allowed_commands_passes_what_it_lists)
{
    static const char *const lines[] = {
        "echo hello",
        "echo 'a; touch x' \"b | $HOME ${USER}\" c\\;d '$(x)' \"\\$(x)\" \"cost$\"",
        "echo a | cat && git status --short || echo no; echo b\necho c",
        "git \\\n  'status' 2>&1 >/dev/null",
        "echo a # ; touch x",
        "e'c'ho *.c",
        "[ -f x ]",
        "bash -eu ./build.sh -c",
        "echo bash -c",
    };
    for (size_t i = 0; i < ARRAY_COUNT(lines); i++) {
        AUTO_ERROR struct error error = {0};
        CLEANUP(runbook_clear) struct runbook runbook;
        ck_assert_msg(parse_step(&runbook, lines[i], ALLOWED, &error), "%s: %s", lines[i],
                      error.message);
    }
}

TEST(allowed_commands_judges_the_whole_line)
{
    static const char *const cases[][2] = {
        {"touch x", "not in allowed_commands"},
        {"echo a | touch x", "`touch x` is not"},
        {"echo a;touch x", "`touch x` is not"},
        {"echo a&&touch x", "`touch x` is not"},
        {"echo a\ntouch x", "`touch x` is not"},
        {"echo a#;touch x", "`touch x` is not"},
        {"echo a #\\\ntouch x", "`touch x` is not"},
        {"echo '\\'; touch x", "`touch x` is not"},
        {"git push", "`git push` is not"},
        {"git $status", "is not"},
        {"./echo", "is not"},
        {"ech? a", "is not"},
        {"echo a & echo b", "a background job"},
        {"echo $(touch x)", "a command substitution"},
        {"echo \"$(touch x)\"", "a command substitution"},
        {"echo \"`touch x`\"", "a command substitution"},
        {"echo `touch x`", "a command substitution"},
        {"echo \"$\\\n(touch x)\"", "an expansion"},
        {"echo ${a:=b}", "an expansion"},
        {"echo $'\\''; touch x #'", "an expansion"},
        {"echo a > x", "a redirection"},
        {"echo a >/dev/null.x", "a redirection"},
        {"cat <(touch x)", "a redirection"},
        {"(echo a)", "a subshell"},
        {"echo() { touch x; }", "a subshell"},
        {"PATH=. echo", "a variable assignment"},
        {"if echo; then echo; fi", "a compound command"},
        {"echo 'a", "an unclosed quote"},
        {"bash -c 'touch x'", "to a shell"},
        {"bash -ec 'touch x'", "to a shell"},
        {"bash -o errexit -c x", "to a shell"},
        {"bash $option 'touch x'", "to a shell"},
        {"env A=b /bin/sh -c 'touch x'", "to a shell"},
        {"echo touch x | bash", "to a shell"},
        {"echo touch x | bash /dev/stdin", "to a shell"},
        {"eval touch x", "to a shell"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        CLEANUP(runbook_clear) struct runbook runbook;
        ck_assert_msg(!parse_step(&runbook, cases[i][0], ALLOWED, &error), "%s", cases[i][0]);
        unit_assert_error(&error, ERROR_INVALID, cases[i][1]);
    }
}

TEST(programs_are_found_in_unrestricted_steps)
{
    AUTO_ERROR struct error error = {0};
    CLEANUP(runbook_clear) struct runbook runbook;
    const char *run =
        "CI=1 make >log 2>&1; for f in a b; do ./check $(date) | make; done; $EDITOR\n"
        "cat <<END\nrm x\nEND";
    ASSERT_OK(parse_step(&runbook, run, NULL, &error), error);
    AUTO_FREE char *programs = strlist_join(&runbook.steps[0].programs, " ");
    ck_assert_str_eq(programs, "make ./check date cat");
}

TEST(mistakes_are_named_with_their_line)
{
    static const char *const cases[][2] = {
        {"", "such as \"steps: "},
        {"- run: make", "such as \"steps: "},
        {"steps: []", "needs `steps`"},
        {"steps: make", "line 1: \"steps\" must be a list"},
        {"steps:\n- make", "line 2: a step must be a mapping, with lines such as \"run: "},
        {"steps:\n- run: ''", "line 2: \"run\" has an empty value"},
        {"steps:\n- run: [make]", "line 2: \"run\" wants a single value"},
        {"steps:\n- run: a\n  timeout_seconds: 0", "line 3: \"timeout_seconds\""},
        {"steps:\n- run: a\nallowed_command: [b]", "did you mean"},
        {"steps:\n- run: a\nallowed_commands:", "line 3: \"allowed_commands\" must be a list"},
        {"steps:\n- run: a\nallowed_commands: []", "line 2: `a` is not"},
        {"steps:\n- run: a\nallowed_commands: ['a *']", "line 3: an allowed command"},
        {"steps:\n- run: a\n  version_cmd: b\nallowed_commands: [a]", "line 3: `b` is not"},
        {"version: 2\nsteps:\n- cmd: a", "line 1: version: this brig reads"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        CLEANUP(runbook_clear) struct runbook runbook;
        ASSERT_FAILS(runbook_parse(&runbook, cases[i][0], strlen(cases[i][0]), &error), error,
                     ERROR_INVALID, cases[i][1]);
    }
}

TEST(a_long_log_keeps_its_end_and_no_secret)
{
    AUTO_STRLIST struct strlist secrets = {0};
    STRLIST_ADD(&secrets, "first-half\nsecond-half", "1");
    CLEANUP(step_log_clear) struct step_log log = {&secrets};
    AUTO_FREE char *filler = text_printf("%0*d", (int)(LEDGER_LOG_MAX / 100), 0);
    for (size_t i = 0; i < 400; i++) {
        step_log_add(&log, filler);
        step_log_add(&log, "key first-half");
        step_log_add(&log, "second-half 1");
    }
    step_log_add(&log, "the end");
    step_log_finish(&log);

    ck_assert_uint_eq(log.text.length, LEDGER_LOG_MAX);
    ck_assert_int_gt(log.dropped_bytes, 0);
    ck_assert(text_ends_with(log.text.data, "key [masked] 1\nthe end\n"));
    ck_assert_ptr_null(strstr(log.text.data, "half"));
}

TEST(a_secret_that_holds_another_is_masked_whole)
{
    AUTO_STRLIST struct strlist secrets = {0};
    STRLIST_ADD(&secrets, "a-user-name", "a-user-name:password");
    CLEANUP(step_log_clear) struct step_log log = {&secrets};
    step_log_add(&log, "a-user-name has a-user-name:password");
    step_log_finish(&log);
    ck_assert_str_eq(log.text.data, "[masked] has [masked]\n");
}
