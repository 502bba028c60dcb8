/* What git in the guest gets from the host: the commit identity and, when asked for, HTTPS in place
 * of SSH. All of it travels as variables, and none of it is secret. */
#pragma once

#include "daemon/config/settings.h"
#include "daemon/home/home.h"
#include "daemon/lib/file_cache.h"

/* Fails for a bad setting. */
bool git_env_check(const struct settings *settings, struct error *error);

/* Adds git's variables to a command's environment; call it after the profile's bindings are in.
 * A host without git has no identity to pass on. `cache` keeps the host's answers. */
void git_env_add(struct file_cache *cache, const struct home *home, const struct settings *settings,
                 struct strlist *env);
