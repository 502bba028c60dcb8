#include "daemon/driver/hull/program.h"

#include "common/text.h"

enum hull_state hull_parse_state(const char *table, const char *name)
{
    AUTO_STRLIST struct strlist rows = {0};
    strlist_split(&rows, table, "\r\n");
    for (size_t i = 0; i < rows.count; i++) {
        AUTO_STRLIST struct strlist cells = {0};
        strlist_split(&cells, rows.items[i], " \t");
        if (cells.count >= 2 && text_equal(cells.items[0], name)) {
            const char *status = cells.items[1];
            bool live = text_equal(status, "running") || text_equal(status, "starting");
            return live ? HULL_LIVE : HULL_STOPPED;
        }
    }
    return HULL_ABSENT;
}

bool hull_find_state(const struct runtime_cli *cli, enum hull_state *state, struct error *error)
{
    AUTO_BUFFER struct buffer out = {0};
    if (!CLI_CALL(cli, &out, error, "ps"))
        return false;
    *state = hull_parse_state(buffer_text(&out), cli->handle->name);
    return true;
}

static bool find_process(const struct runtime_cli *cli, int64_t *pid, struct error *error)
{
    *pid = 0;
    enum hull_state state;
    if (!hull_find_state(cli, &state, error))
        return false;
    if (state != HULL_LIVE)
        return true;

    AUTO_BUFFER struct buffer out = {0};
    if (!CLI_CALL(cli, &out, error, "inspect", cli->handle->name))
        return false;
    AUTO_JSON struct json *details = cli_parse(cli, &out, error);
    *pid = json_get_int(details, "pid", 0);
    return details;
}

const struct cli_kind hull_kind = {
    .name = "hull",
    .package = "hull",
    .variables = WORDS("HOME", "HULL_VERIFY", "HULL_BOOT_ASSETS", "HULL_BOOT_ASSETS_ALLOW_FOREIGN"),
    .own_variables = WORDS("HULL_TELEMETRY_PRODUCT=brig"),
    /* Where it cannot ask for consent, it would count without it. */
    .unattended_variables = WORDS("HULL_TELEMETRY_SUPPRESS=1"),
    .workdir_flag = "--cwd",
    .separator = "--",
    .find_process = find_process,
};
