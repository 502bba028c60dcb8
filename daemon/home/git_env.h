/* What git in the guest gets from the host: the commit identity and, when asked for, HTTPS in place
 * of SSH. All of it travels as variables, and none of it is secret. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

struct target;

/* The host git's answers, each kept until one of its files changes. Safe to use from any thread. */
struct git_cache *git_cache_new(void);
void git_cache_free(struct git_cache *cache);

/* Adds git's variables to a command's environment; call it after the profile's bindings are in.
 * Fails only for a bad setting. A host without git has no identity to pass on. */
bool git_env_add(const struct target *target, struct strlist *env, struct error *error);
