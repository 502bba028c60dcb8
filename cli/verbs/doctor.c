#include "cli/verbs/doctor.h"

#include "cli/output.h"
#include "common/text.h"

enum {
    STATUS_WIDTH = 9,
    CHECK_WIDTH = 10,
    FINDING_COLUMN = STATUS_WIDTH + CHECK_WIDTH
};

static void show_check(const struct json *result)
{
    const char *status = json_get_string(result, "status");
    enum style style = text_equal(status, "ok")        ? STYLE_GREEN
                       : text_equal(status, "warning") ? STYLE_YELLOW
                                                       : STYLE_RED;
    output_print(stdout, style, "%-*s", STATUS_WIDTH, status);
    output_print(stdout, STYLE_BOLD, "%-*s", CHECK_WIDTH, json_get_string(result, "check"));

    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, json_get_string(result, "finding"), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        printf("%*s", i > 0 ? FINDING_COLUMN : 0, "");
        /* A command is left whole, to be copied. */
        if (text_after(lines.items[i], "$ "))
            output_print(stdout, STYLE_CYAN, "%s\n", lines.items[i]);
        else
            output_column(FINDING_COLUMN, lines.items[i]);
    }
}

static void show_checks(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    const struct json *results = json_get(reply, "checks");
    for (size_t i = 0; i < json_count(results); i++)
        show_check(results->items[i]);
}

static bool is_unhealthy(const struct json *reply)
{
    return !json_get_bool(reply, "healthy");
}

static const struct param doctor_params[] = {{"AGENT", "agent", PARAM_OPTIONAL}, {0}};

const struct verb doctor_verbs[] = {
    {"doctor", "check this host, and boot a sandbox to be sure", VERB_EVERYDAY | VERB_REPORTS,
     doctor_params, NULL, "doctor", .show = show_checks, .is_bad_news = is_unhealthy},
    {0},
};
