#include "daemon/lib/proxy_env.h"

#include "common/env.h"

#include <strings.h>

const char *proxy_env_get(const struct strlist *env, const char *name)
{
    static const char *const spellings[] = {PROXY_ENV_ALL};
    const char *value = NULL;

    for (size_t i = 0; !value && i < ARRAY_COUNT(spellings); i++)
        if (strcasecmp(spellings[i], name) == 0)
            value = env_get(env, spellings[i]);
    return value;
}
