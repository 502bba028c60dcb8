#include "tests/unit/unit.h"

#include "common/file.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    TIMEOUT_S = 120
};

/* Constructors register the tests before main runs, so these cannot be passed around. */
static SRunner *runner;
static TCase *current_case;
static const char *current_file;
static char *run_dir;
static char *test_dir;

static void enter_scratch_dir(void)
{
    test_dir = path_join(run_dir, "XXXXXX");
    ck_assert(mkdtemp(test_dir) && chdir(test_dir) == 0);
    program_set_state_dir(test_dir);
}

void unit_register(const char *file, const TTest *test)
{
    if (!runner)
        runner = srunner_create(NULL);
    if (!text_equal(file, current_file)) {
        Suite *suite = suite_create(path_base(file));
        current_file = file;
        current_case = tcase_create(path_base(file));
        tcase_set_timeout(current_case, TIMEOUT_S);
        tcase_add_checked_fixture(current_case, enter_scratch_dir, NULL);
        suite_add_tcase(suite, current_case);
        srunner_add_suite(runner, suite);
    }
    tcase_add_test(current_case, test);
}

const char *unit_dir(void)
{
    return test_dir;
}

void unit_write(const char *path, const char *text)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *parent = path_parent(path);
    AUTO_BUFFER struct buffer contents = {0};
    buffer_add_text(&contents, text);
    ASSERT_OK(file_make_dirs(parent, 0755, &error), error);
    ASSERT_OK(file_replace(AT_FDCWD, path, &contents, 0644, FILE_VOLATILE, &error), error);
}

void unit_assert_error(const struct error *error, enum error_code code, const char *words)
{
    const char *message = error->message ? error->message : "";
    ck_assert_msg(error->code == code && strstr(message, words),
                  "expected %s with \"%s\", but got %s: %s", error_code_name(code), words,
                  error_code_name(error->code), message);
}

int main(void)
{
    AUTO_ERROR struct error error = {0};
    char template[] = "/tmp/brig-unit-XXXXXX";
    run_dir = mkdtemp(template) ? realpath(template, NULL) : NULL;
    if (!run_dir || !runner)
        return EXIT_FAILURE;
    signal(SIGPIPE, SIG_IGN);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return file_remove_tree(AT_FDCWD, run_dir, &error) && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
