#include "cli/verbs/config.h"

#include "cli/output.h"
#include "common/text.h"

#include <inttypes.h>

static void show_pushed_file(struct invocation *invocation, const struct json *line)
{
    AUTO_FREE char *path = text_printable(json_get_string(line, "path"));
    if (!invocation->quiet && !invocation->json)
        output_print(stdout, STYLE_PLAIN, "%-7s %s\n", json_get_string(line, "outcome"), path);
}

static bool prepare_push(struct invocation *invocation, struct error *error)
{
    (void)error;
    invocation->on_line = show_pushed_file;
    return true;
}

static void show_pushed(struct invocation *invocation, const struct json *reply)
{
    AUTO_FREE char *workspace = text_printable(json_get_string(reply, "workspace"));
    output_print(stdout, STYLE_PLAIN, "%" PRId64 " %s to %s, %" PRId64 " unchanged\n",
                 json_get_int(reply, "copied", 0),
                 json_get_bool(invocation->request, "dryRun") ? "would be copied" : "copied",
                 workspace, json_get_int(reply, "unchanged", 0));
}

const struct verb config_verbs[] = {
    {
        .name = "config push",
        .summary = "copy your instructions, commands and plugins for an agent into its home",
        .traits = VERB_ADDRESSES | VERB_REPORTS,
        .params = verb_agent_params,
        .flags =
            (const struct flag[]){
                {"dry-run", 0, NULL, "dryRun", "say what would be copied, and copy nothing"},
                {"include-memory", 0, NULL, "includeMemory", "also what the agent has remembered"},
                {0},
            },
        .op = "config.push",
        .prepare = prepare_push,
        .show = show_pushed,
    },
    {0},
};
