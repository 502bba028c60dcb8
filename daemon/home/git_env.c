#include "daemon/home/git_env.h"

#include "common/env.h"
#include "common/text.h"
#include "daemon/home/git_env_host.h"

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
static void offer(const struct home *home, struct strlist *env, const char *name, const char *value)
{
    if (value && !env_get(env, name) && !strlist_has(&home->profile->deny, name))
        env_set(env, name, value);
}

static void add_identity(const struct home *home, const struct settings *settings,
                         const struct git_facts *facts, struct strlist *env)
{
    const struct strlist *caller = &home->call->request->env;
    for (size_t i = 0; i < ARRAY_COUNT(identity); i++) {
        const struct identity_part *part = &identity[i];
        const char *sources[] = {
            settings_text(settings, part->setting),
            env_get(caller, part->variable),
            facts->values[part->specific],
            facts->values[part->general],
            part->last_resort ? env_get(caller, part->last_resort) : NULL,
        };
        for (size_t j = 0; j < ARRAY_COUNT(sources); j++)
            offer(home, env, part->variable, sources[j]);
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

bool git_env_check(const struct settings *settings, struct error *error)
{
    const struct strlist *hosts = settings_list(settings, SETTING_GIT_HOSTS);

    for (size_t i = 0; settings_on(settings, SETTING_GIT_CONFIG) && i < hosts->count; i++) {
        const char *host = hosts->items[i], *rest = host + strspn(host, HOST_CHARACTERS);
        int64_t port;

        if (rest == host || (*rest && (*rest != ':' || !text_to_int(rest + 1, 1, 65535, &port))))
            return error_set(error, ERROR_INVALID,
                             "BRIG_GIT_HOSTS: \"%s\" is not a host; write it as github.com or "
                             "git.example.com:8443",
                             host);
    }
    return true;
}

static void add_host(const char *host, const char *user, struct strlist *env)
{
    int length = (int)strcspn(host, ":");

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
}

static void add_https(struct file_cache *cache, const struct call *call,
                      const struct settings *settings, const struct git_facts *facts,
                      struct strlist *env)
{
    const struct strlist *hosts = settings_list(settings, SETTING_GIT_HOSTS);
    const char *chosen = settings_text(settings, SETTING_GIT_USER);
    if (!chosen)
        chosen = facts->values[GIT_GITHUB_USER];

    for (size_t i = 0; i < hosts->count; i++) {
        const char *host = hosts->items[i];
        AUTO_FREE char *user =
            chosen ? text_copy(chosen) : git_host_gh_user(cache, &call->request->env, host);
        add_host(host, user ? user : "x-access-token", env);
    }
}

void git_env_add(struct file_cache *cache, const struct home *home, const struct settings *settings,
                 struct strlist *env)
{
    const struct call *call = home->call;
    const char *prompt = env_get(&call->request->env, "GIT_TERMINAL_PROMPT");
    offer(home, env, "GIT_TERMINAL_PROMPT", prompt ? prompt : "0");

    bool wants_identity = settings_on(settings, SETTING_GIT_IDENTITY);
    bool wants_https = settings_on(settings, SETTING_GIT_CONFIG);
    if (!wants_identity && !wants_https)
        return;

    struct git_question question = {call->request->cwd, &call->request->env, call->progress};
    CLEANUP(git_facts_clear) struct git_facts facts = {0};
    git_host_ask(cache, &question, &facts);

    if (wants_identity)
        add_identity(home, settings, &facts, env);
    if (wants_https)
        add_https(cache, call, settings, &facts, env);
}
