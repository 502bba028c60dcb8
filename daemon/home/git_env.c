#include "daemon/home/git_env.h"

#include "common/env.h"
#include "common/text.h"
#include "daemon/home/git_env_host.h"
#include "daemon/sandbox/sandbox.h"

#include <inttypes.h>
#include <string.h>

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_"

/* It reads the token when git asks, so the configuration holds no secret. */
#define CREDENTIAL_HELPER                                       \
    "!f() { if [ \"$1\" = get ] && [ -n \"$GH_TOKEN\" ]; then " \
    "printf 'password=%s\\n' \"$GH_TOKEN\"; fi; }; f"

enum {
    CONFIG_COUNT_MAX = 10000
};

/* Each variable of the identity, and its sources in git's own order after brig's setting. */
static const struct identity_part {
    const char *variable;
    enum setting_id setting;
    enum git_fact specific, general;
    const char *last_resort;
} identity[] = {
    {"GIT_AUTHOR_NAME", SETTING_GIT_NAME, GIT_AUTHOR_NAME, GIT_USER_NAME},
    {"GIT_AUTHOR_EMAIL", SETTING_GIT_EMAIL, GIT_AUTHOR_EMAIL, GIT_USER_EMAIL, "EMAIL"},
    {"GIT_COMMITTER_NAME", SETTING_GIT_NAME, GIT_COMMITTER_NAME, GIT_USER_NAME},
    {"GIT_COMMITTER_EMAIL", SETTING_GIT_EMAIL, GIT_COMMITTER_EMAIL, GIT_USER_EMAIL, "EMAIL"},
};

/* A profile's own binding for the variable wins, and so does its denial. */
static void offer(const struct target *target, struct strlist *env, const char *name,
                  const char *value)
{
    if (value && !env_get(env, name) && !strlist_has(&target->profile->deny, name))
        env_set(env, name, value);
}

static void add_identity(const struct target *target, const struct git_facts *facts,
                         struct strlist *env)
{
    const struct strlist *caller = &target->call->request->env;
    for (size_t i = 0; i < ARRAY_COUNT(identity); i++) {
        const struct identity_part *part = &identity[i];
        const char *sources[] = {
            settings_text(&target->settings, part->setting),
            env_get(caller, part->variable),
            facts->values[part->specific],
            facts->values[part->general],
            part->last_resort ? env_get(caller, part->last_resort) : NULL,
        };
        for (size_t j = 0; j < ARRAY_COUNT(sources); j++)
            offer(target, env, part->variable, sources[j]);
    }
}

/* Adds one entry to the configuration that git reads from its environment. */
static void configure(struct strlist *env, const char *key, const char *value)
{
    int64_t count = 0;
    const char *present = env_get(env, "GIT_CONFIG_COUNT");
    if (!present || !text_to_int(present, 0, CONFIG_COUNT_MAX, &count))
        count = 0;

    AUTO_FREE char *key_name = text_printf("GIT_CONFIG_KEY_%" PRId64, count);
    AUTO_FREE char *value_name = text_printf("GIT_CONFIG_VALUE_%" PRId64, count);
    AUTO_FREE char *new_count = text_printf("%" PRId64, count + 1);
    env_set(env, key_name, key);
    env_set(env, value_name, value);
    env_set(env, "GIT_CONFIG_COUNT", new_count);
}

static bool add_host(const char *host, const char *user, struct strlist *env, struct error *error)
{
    int64_t port;
    int length = (int)strspn(host, HOST_CHARACTERS);
    if (length == 0 ||
        (host[length] && (host[length] != ':' || !text_to_int(host + length + 1, 1, 65535, &port))))
        return error_set(error, ERROR_INVALID,
                         "BRIG_GIT_HOSTS: \"%s\" is not a host; write it as github.com or "
                         "git.example.com:8443",
                         host);

    /* The empty helper drops the guest's own, such as `store`, which would save the token. */
    AUTO_FREE char *helper = text_printf("credential.https://%s.helper", host);
    AUTO_FREE char *username = text_printf("credential.https://%s.username", host);
    configure(env, helper, "");
    configure(env, helper, CREDENTIAL_HELPER);
    configure(env, username, user);

    AUTO_FREE char *rewrite = text_printf("url.https://%s/.insteadOf", host);
    AUTO_FREE char *scp_form = text_printf("git@%.*s:", length, host);
    AUTO_FREE char *url_form = text_printf("ssh://git@%.*s/", length, host);
    AUTO_FREE char *port_form = text_printf("ssh://git@%.*s:22/", length, host);
    configure(env, rewrite, scp_form);
    configure(env, rewrite, url_form);
    configure(env, rewrite, port_form);
    return true;
}

static bool add_https(const struct target *target, const struct git_facts *facts,
                      struct strlist *env, struct error *error)
{
    const struct call *call = target->call;
    const struct strlist *hosts = settings_list(&target->settings, SETTING_GIT_HOSTS);
    const char *chosen = settings_text(&target->settings, SETTING_GIT_USER);
    if (!chosen)
        chosen = facts->values[GIT_GITHUB_USER];

    for (size_t i = 0; i < hosts->count; i++) {
        const char *host = hosts->items[i];
        AUTO_FREE char *user =
            chosen ? text_copy(chosen)
                   : git_cache_gh_user(call->services->git_cache, &call->request->env, host);
        if (!add_host(host, user ? user : "x-access-token", env, error))
            return false;
    }
    return true;
}

bool git_env_add(const struct target *target, struct strlist *env, struct error *error)
{
    const struct call *call = target->call;
    const char *prompt = env_get(&call->request->env, "GIT_TERMINAL_PROMPT");
    offer(target, env, "GIT_TERMINAL_PROMPT", prompt ? prompt : "0");

    bool wants_identity = settings_on(&target->settings, SETTING_GIT_IDENTITY);
    bool wants_https = settings_on(&target->settings, SETTING_GIT_CONFIG);
    if (!wants_identity && !wants_https)
        return true;

    struct git_question question = {call->request->cwd, &call->request->env, &target->plan,
                                    call->progress};
    CLEANUP(git_facts_clear) struct git_facts facts = {0};
    git_cache_ask(call->services->git_cache, &question, &facts);

    if (wants_identity)
        add_identity(target, &facts, env);
    return !wants_https || add_https(target, &facts, env, error);
}
