#include "daemon/secret/variables.h"

#include "common/text.h"
#include "daemon/config/profile_rules.h"
#include "daemon/lib/url.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* What git's credential helper in the guest sends to each of the git_hosts. */
#define GIT_TOKEN "GH_TOKEN"

static bool matches_any(const struct strlist *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        size_t length = strcspn(pattern, "*");
        if (strncmp(name, pattern, length) == 0 && (pattern[length] || !name[length]))
            return true;
    }
    return false;
}

/* `forwarded` is the user's own list, which replaces every env.X of the profile's; or NULL. */
static void add_binding(struct variables *variables, const struct binding *binding,
                        const struct strlist *forwarded)
{
    struct variable *variable = ARRAY_PUSH(variables->items, variables->count);
    variable->name = text_copy(binding->name);
    variable->literal = binding->value;
    variable->needs = binding->when ? text_after(binding->when, REF_SECRET) : NULL;
    strlist_extend(&variable->hosts, &binding->hosts);

    if (forwarded && matches_any(forwarded, binding->name))
        strlist_printf(&variable->refs, REF_ENV "%s", binding->name);
    for (size_t i = 0; i < binding->refs.count; i++) {
        if (!forwarded || !text_after(binding->refs.items[i], REF_ENV))
            strlist_add(&variable->refs, binding->refs.items[i]);
    }
}

static struct variable *find_want(const struct variables *variables, const char *name)
{
    for (size_t i = 0; i < variables->count; i++) {
        if (text_equal(variables->items[i].name, name))
            return &variables->items[i];
    }
    return NULL;
}

static bool add_matches(struct variables *variables, const struct strlist *patterns,
                        const struct strlist *env, struct error *error)
{
    for (size_t i = 0; patterns->count && i < env->count; i++) {
        AUTO_FREE char *name = text_slice(env->items[i], strcspn(env->items[i], "="));
        if (!matches_any(patterns, name) || find_want(variables, name))
            continue;
        if (variables->count >= VARIABLES_MAX)
            return error_set(error, ERROR_LIMIT,
                             "more than %d variables would be forwarded; use a longer prefix",
                             VARIABLES_MAX);
        struct variable *variable = ARRAY_PUSH(variables->items, variables->count);
        strlist_printf(&variable->refs, REF_ENV "%s", name);
        variable->name = STEAL(name);
    }
    return true;
}

static void add_referenced(struct variables *variables, const struct strlist *names)
{
    for (size_t i = 0; i < names->count; i++) {
        if (find_want(variables, names->items[i]))
            continue;
        struct variable *variable = ARRAY_PUSH(variables->items, variables->count);
        variable->name = text_copy(names->items[i]);
        strlist_printf(&variable->refs, REF_DOTENV "%s", variable->name);
        strlist_printf(&variable->refs, REF_ENV "%s", variable->name);
    }
}

static bool check_forwarded(const struct strlist *forwarded, struct error *error)
{
    if (forwarded->count > VARIABLES_MAX)
        return error_set(error, ERROR_LIMIT, "forward_env has more than %d names", VARIABLES_MAX);
    for (size_t i = 0; i < forwarded->count; i++) {
        if (!rule_variable_pattern(forwarded->items[i], error))
            return error_wrap(error, "forward_env");
    }
    return true;
}

static void add_git_hosts(struct variables *variables, const struct settings *settings)
{
    struct variable *token = find_want(variables, GIT_TOKEN);
    if (!token || !token->hosts.count || !settings_on(settings, SETTING_GIT_CONFIG))
        return;
    const struct strlist *hosts = settings_list(settings, SETTING_GIT_HOSTS);
    for (size_t i = 0; i < hosts->count; i++)
        strlist_add_unique(&token->hosts, hosts->items[i]);
}

bool variables_make(struct variables *variables, const struct profile *profile,
                    const struct settings *settings, const struct strlist *env,
                    const struct strlist *referenced, struct error *error)
{
    const struct strlist *forwarded = settings_chosen(settings, SETTING_FORWARD_ENV)
                                          ? settings_list(settings, SETTING_FORWARD_ENV)
                                          : NULL;
    if (forwarded && !check_forwarded(forwarded, error))
        return false;

    AUTO_STRLIST struct strlist prefixes = {0};
    for (size_t i = 0; i < profile->binding_count; i++) {
        if (strchr(profile->bindings[i].name, '*'))
            strlist_add(&prefixes, profile->bindings[i].name);
        else
            add_binding(variables, &profile->bindings[i], forwarded);
    }
    add_referenced(variables, referenced);
    if (!add_matches(variables, forwarded ? forwarded : &prefixes, env, error))
        return false;
    add_git_hosts(variables, settings);

    for (size_t i = 0; !settings_on(settings, SETTING_ALLOW_DENIED) && i < variables->count; i++)
        variables->items[i].denied = matches_any(&profile->deny, variables->items[i].name);
    return true;
}

void variables_clear(struct variables *variables)
{
    for (size_t i = 0; i < variables->count; i++) {
        free(variables->items[i].name);
        strlist_clear(&variables->items[i].refs);
        strlist_clear(&variables->items[i].hosts);
    }
    free(variables->items);
    *variables = (struct variables){0};
}

size_t variables_reference_scheme(const char *value)
{
    /* "http" is the start of "https", so one comparison covers both. */
    size_t length = url_scheme_length(value);
    return length >= strlen("http") && strncasecmp(value, "https", length) == 0 ? 0 : length;
}
