#include "daemon/lib/command.h"

void command_env_clear(struct command_env *env)
{
    strlist_clear(&env->variables);
    strlist_clear(&env->stored);
    strlist_clear(&env->agent_args);
}
