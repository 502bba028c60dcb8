#include "daemon/helpers/attach/browser.h"

#include "common/child.h"
#include "common/env.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/lib/contract/attach.h"

#include <string.h>
#include <unistd.h>

/* $BROWSER is a list of commands, in which %s may stand for the link. */
static void make_argv(const char *setting, const char *url, struct strlist *argv)
{
    AUTO_FREE char *first = setting ? text_slice(setting, strcspn(setting, ":")) : NULL;

    if (first && access(first, X_OK) == 0)
        strlist_add(argv, first);
    else if (first)
        strlist_split(argv, first, " ");
    if (argv->count > 0 && text_equal(argv->items[argv->count - 1], "%s"))
        strlist_remove(argv, argv->count - 1);
    if (argv->count == 0)
        strlist_add(argv, "xdg-open");
    strlist_add(argv, url);
}

void browser_open(const char *url)
{
    AUTO_ERROR struct error ignored = {0}; /* the agent shows its link too */
    AUTO_STRLIST struct strlist env = {0};
    AUTO_STRLIST struct strlist words = {0};
    AUTO_STRLIST struct strlist argv = {0};

    for (char **variable = environ; *variable; variable++)
        if (!text_after(*variable, ATTACH_VARIABLE_PREFIX))
            strlist_add(&env, *variable);
    make_argv(env_get(&env, "BROWSER"), url, &words);

    program_set_state_dir(env_get(&env, ATTACH_STATE_DIR_VARIABLE));

    char *program = program_find(words.items[0], "xdg-utils", &env, &ignored);
    if (!program)
        return;
    strlist_take(&argv, program);
    strlist_add_array(&argv, (const char *const *)words.items + 1);
    child_start(&(struct child_spec){.argv = &argv, .env = &env, .cwd = "/"},
                (const int[]){-1, -1, -1}, &ignored);
}
