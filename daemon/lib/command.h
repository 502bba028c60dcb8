/* A command to run in a guest. */
#pragma once

#include "common/strlist.h"

/* All of it is borrowed. */
struct command {
    const struct strlist *argv;
    const struct strlist *env;    /* over the image's own; may hold secrets */
    const struct strlist *stored; /* the names in `env` whose values came from the secret store */
    const char *cwd;
    bool terminal;
    bool as_root;
};

/* What the areas add to one command. */
struct command_env {
    struct strlist variables;
    struct strlist stored;     /* as in struct command */
    struct strlist agent_args; /* for the agent alone, after those that it always gets */
};

#define AUTO_COMMAND_ENV CLEANUP(command_env_clear)

void command_env_clear(struct command_env *env);
