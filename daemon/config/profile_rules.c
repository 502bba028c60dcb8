#include "daemon/config/profile_rules.h"

#include "common/path.h"
#include "common/suggest.h"
#include "common/text.h"
#include "daemon/config/profile.h"
#include "daemon/config/recipe.h"
#include "daemon/lib/form.h"
#include "daemon/lib/yaml.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

#define TMPFS_DEFAULT_BYTES (64 * MIB)

bool rule_profile_name(const char *text, struct error *error)
{
    size_t length = strspn(text, LOWER DIGITS "._-");
    if (text[length] || !isalnum((unsigned char)*text) || length > PROFILE_NAME_MAX)
        return error_set(error, ERROR_INVALID,
                         "\"%s\" cannot name a profile; use up to %d of a-z, 0-9, \".\", \"_\" and "
                         "\"-\", starting with a letter or digit",
                         text, PROFILE_NAME_MAX);
    return true;
}

/* The home's path goes into the guest's /etc/passwd, so it cannot hold that file's separators. */
bool rule_guest_home(const char *text, struct error *error)
{
    if (*text != '/' || !path_is_plain(text + 1) || strpbrk(text, ":\n"))
        return error_set(error, ERROR_INVALID,
                         "\"%s\" must be an absolute path such as /home/agent, with no \"..\", "
                         "\":\" or trailing \"/\"",
                         text);
    return true;
}

bool rule_relative_path(const char *text, struct error *error)
{
    if (!path_is_plain(text) || *text == '~')
        return error_set(error, ERROR_INVALID,
                         "\"%s\" must be a relative path such as .config/agent, with no \"~\", "
                         "\".\" or \"..\" part and no trailing \"/\"",
                         text);
    return true;
}

/* A relative path would name a different file in each directory, perhaps one that a guest wrote. */
bool rule_host_path(const char *text, struct error *error)
{
    return *text == '/' || text_after(text, "~/") ||
           error_set(error, ERROR_INVALID, "\"%s\" must start with \"/\" or \"~/\"", text);
}

static bool check_variable(const char *text, bool allow_prefix, struct error *error)
{
    const char *rest = text + strspn(text, LOWER UPPER DIGITS "_");
    if (rest > text && !isdigit((unsigned char)*text) &&
        (!*rest || (allow_prefix && text_equal(rest, "*"))))
        return true;
    /* NAME=VALUE is the likely slip, and the value may be a secret. */
    return error_set(error, ERROR_INVALID,
                     "\"%.*s%s\" is not a variable's name; use letters, digits and \"_\"%s",
                     (int)strcspn(text, "="), text, strchr(text, '=') ? "=…" : "",
                     allow_prefix ? ", and perhaps a final \"*\"" : "");
}

bool rule_variable(const char *text, struct error *error)
{
    return check_variable(text, false, error);
}

bool rule_variable_pattern(const char *text, struct error *error)
{
    return check_variable(text, true, error);
}

bool rule_origin(void *record, const struct json *node, const void *root, struct error *error)
{
    static const struct {
        const char *key;
        enum origin_kind from;
        bool required;
    } owners[] = {
        {"service", ORIGIN_KEYCHAIN, true},
        {"account", ORIGIN_KEYCHAIN, false},
        {"path", ORIGIN_FILE, true},
        {"var", ORIGIN_ENV, true},
    };
    (void)root;
    const struct secret_origin *origin = record;
    const char *from = json_get_string(node, "from");
    for (size_t i = 0; i < ARRAY_COUNT(owners); i++) {
        const struct json *given = form_given(node, owners[i].key);
        if (given && owners[i].from != origin->from)
            return yaml_fail(given, error, "\"%s\" does not go with \"from: %s\"", given->key,
                             from);
        if (!given && owners[i].from == origin->from && owners[i].required)
            return yaml_fail(node, error, "\"from: %s\" needs \"%s\"", from, owners[i].key);
    }
    return true;
}

bool rule_secret(void *record, const struct json *node, const void *root, struct error *error)
{
    const struct profile_secret *secret = record;
    return profile_find_secret(root, secret->name) == secret ||
           yaml_fail(node, error, "the secret \"%s\" is declared twice", secret->name);
}

static bool check_declared(const struct profile *profile, const char *name, const struct json *node,
                           struct error *error)
{
    if (profile_find_secret(profile, name))
        return true;
    struct suggestion guess = {.typed = name};
    for (size_t i = 0; i < profile->secret_count; i++)
        suggestion_offer(&guess, profile->secrets[i].name);
    yaml_fail(node, error, "the secret \"%s\" is not declared under \"secrets\"", name);
    return suggestion_explain(&guess, error);
}

static bool check_ref(const struct profile *profile, const char *ref, const struct json *node,
                      struct error *error)
{
    const char *secret = text_after(ref, REF_SECRET);
    if (secret)
        return check_declared(profile, secret, node, error);
    const char *variable = text_after(ref, REF_ENV);
    if (!variable)
        return yaml_fail(node, error, "a ref must be env.NAME or secrets.NAME");
    return rule_variable(variable, error) || yaml_fail(node, error, "%s", error->message);
}

static bool check_secret_ref(const struct profile *profile, const struct json *node,
                             struct error *error)
{
    const char *secret = text_after(node->text, REF_SECRET);
    if (!secret)
        return yaml_fail(node, error, "here \"%s\" must be secrets.NAME", node->key);
    return check_declared(profile, secret, node, error);
}

/* A record is checked as soon as it is read, so it is the last of its list. */
static bool check_bound_once(const struct profile *profile, const struct binding *binding,
                             const struct json *node, struct error *error)
{
    for (const struct binding *other = profile->bindings; other < binding; other++) {
        if (text_equal(other->name, binding->name))
            return yaml_fail(node, error, "%s is bound twice; keep one, under \"env\"",
                             binding->name);
    }
    return true;
}

bool rule_binding(void *record, const struct json *node, const void *root, struct error *error)
{
    const struct binding *binding = record;
    const struct json *ref = form_given(node, "ref");
    const struct json *refs = form_given(node, "refs");
    if ((binding->value != NULL) + (ref != NULL) + (json_count(refs) > 0) != 1)
        return yaml_fail(node, error, "%s needs exactly one of \"value\", \"ref\" and \"refs\"",
                         binding->name);
    if (binding->value && binding->hosts.count)
        return yaml_fail(node, error,
                         "%s has \"hosts\", so it is a secret and cannot be written in a profile; "
                         "use \"ref\"",
                         binding->name);
    if (json_get(node, "hosts") && !binding->hosts.count)
        return yaml_fail(node, error,
                         "%s has an empty \"hosts\"; name a host, or leave the field out to put "
                         "the value itself in the guest",
                         binding->name);

    for (size_t i = 0; i < binding->refs.count; i++) {
        if (!check_ref(root, binding->refs.items[i], ref ? ref : refs->items[i], error))
            return false;
    }
    return (!binding->when || check_secret_ref(root, json_get(node, "when"), error)) &&
           check_bound_once(root, binding, node, error);
}

bool rule_forward(void *record, const struct json *node, const void *root, struct error *error)
{
    struct binding *binding = record;
    strlist_printf(&binding->refs, REF_ENV "%s", binding->name);
    return check_bound_once(root, binding, node, error);
}

bool rule_volume(void *record, const struct json *node, const void *root, struct error *error)
{
    struct volume *volume = record;
    if (volume->kind == VOLUME_TMPFS && volume->file)
        return yaml_fail(node, error, "\"file\" goes with a hostmount; a tmpfs is a directory");
    if (volume->kind == VOLUME_HOSTMOUNT && volume->size_bytes)
        return yaml_fail(node, error, "\"size\" goes with a tmpfs, not a hostmount");
    if (volume->kind == VOLUME_TMPFS && !volume->size_bytes)
        volume->size_bytes = TMPFS_DEFAULT_BYTES;

    const struct profile *profile = root;
    for (const struct volume *other = profile->volumes; other < volume; other++) {
        if (other->kind == volume->kind &&
            (path_within(other->path, volume->path) || path_within(volume->path, other->path)))
            return yaml_fail(node, error, "the volumes %s and %s overlap; keep one", other->path,
                             volume->path);
    }
    return true;
}

/* The volume of this kind that is `path` or holds it. */
static const struct volume *volume_over(const struct profile *profile, enum volume_kind kind,
                                        const char *path)
{
    for (size_t i = 0; i < profile->volume_count; i++) {
        if (profile->volumes[i].kind == kind && path_within(path, profile->volumes[i].path))
            return &profile->volumes[i];
    }
    return NULL;
}

static bool is_below_tmpfs(const struct profile *profile, const char *path)
{
    const struct volume *tmpfs = volume_over(profile, VOLUME_TMPFS, path);
    return tmpfs && !text_equal(tmpfs->path, path);
}

static bool check_in_memory(const struct profile *profile, const struct json *path,
                            struct error *error)
{
    if (!is_below_tmpfs(profile, path->text))
        return yaml_fail(path, error,
                         "%s would be written to disk; add a tmpfs over its directory to "
                         "\"volumes\"",
                         path->text);
    const struct volume *hostmount = volume_over(profile, VOLUME_HOSTMOUNT, path->text);
    if (hostmount)
        return yaml_fail(path, error, "%s would be written to disk by way of the hostmount %s",
                         path->text, hostmount->path);

    size_t uses = 0;
    for (size_t i = 0; i < profile->file_count; i++)
        uses += text_equal(profile->files[i].path, path->text);
    for (size_t i = 0; i < profile->host_file_count; i++)
        uses += text_equal(profile->host_files[i].path, path->text);
    return uses == 1 || yaml_fail(path, error, "the file %s is given twice", path->text);
}

bool rule_file(void *record, const struct json *node, const void *root, struct error *error)
{
    (void)record;
    return check_secret_ref(root, json_get(node, "ref"), error) &&
           check_in_memory(root, json_get(node, "path"), error);
}

bool rule_host_file(void *record, const struct json *node, const void *root, struct error *error)
{
    const struct host_file *file = record;
    const struct json *mappings[] = {file->starter, file->set};
    for (size_t i = 0; i < ARRAY_COUNT(mappings); i++) {
        if (json_is(mappings[i], JSON_STRING))
            return yaml_fail(mappings[i], error, "\"%s\" must be a mapping", mappings[i]->key);
    }
    return check_in_memory(root, json_get(node, "path"), error);
}

/* For a file that brig writes into the workspace; `path` may be NULL. */
static bool check_visible(const struct profile *profile, const struct json *path,
                          struct error *error)
{
    return !path || !volume_over(profile, VOLUME_TMPFS, path->text) ||
           volume_over(profile, VOLUME_HOSTMOUNT, path->text) ||
           yaml_fail(path, error,
                     "a tmpfs hides %s from the agent; add a hostmount for it to \"volumes\"",
                     path->text);
}

bool rule_onboarding(void *record, const struct json *node, const void *root, struct error *error)
{
    const struct onboarding *onboarding = record;
    if (onboarding->trust_key.count != 0 && onboarding->trust_key.count != 2)
        return yaml_fail(json_get(node, "trustKey"), error,
                         "\"trustKey\" must be two keys: [outer, inner]");
    if (onboarding->trust_key.count && onboarding->trust_text)
        return yaml_fail(node, error, "give \"trustKey\" or \"trustText\", not both");
    if (onboarding->trust_text && !strstr(onboarding->trust_text, "{dir}"))
        return yaml_fail(json_get(node, "trustText"), error, "\"trustText\" must hold {dir}");
    return check_visible(root, json_get(node, "file"), error);
}

static int compare_volumes(const void *left, const void *right)
{
    const struct volume *a = left;
    const struct volume *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->path, b->path);
}

static bool order_volumes(struct profile *profile, const struct json *list, struct error *error)
{
    for (size_t i = 0; i < profile->volume_count; i++) {
        const struct volume *volume = &profile->volumes[i];
        if (volume->kind == VOLUME_HOSTMOUNT && !is_below_tmpfs(profile, volume->path))
            return yaml_fail(list->items[i], error,
                             "the hostmount %s is not below a tmpfs; all else in the home persists "
                             "already",
                             volume->path);
    }
    if (profile->volume_count)
        qsort(profile->volumes, profile->volume_count, sizeof *profile->volumes, compare_volumes);
    return true;
}

bool rule_profile(void *record, const struct json *node, const void *root, struct error *error)
{
    (void)root;
    struct profile *profile = record;
    if (profile->image && profile->build)
        return yaml_fail(profile->build, error, "give \"image\" or \"build\", not both");
    if (profile->build && !recipe_check(profile->build, error))
        return false;
    if (!profile->image && !profile->build && !profile->unpublished)
        return yaml_fail(node, error,
                         "a profile needs \"image\" or \"build\", such as \"build: debian\"");
    if (profile->kind == PROFILE_AGENT && !profile->binary)
        return yaml_fail(node, error,
                         "an agent needs \"binary\"; for a plain shell, write \"kind: shell\"");
    if (profile->project_paths.count && !profile->host_config_dir)
        return yaml_fail(json_get(node, "projectPaths"), error,
                         "\"projectPaths\" needs \"hostConfigDir\"");
    if (profile->config_path_count &&
        (!profile->host_config_dir || !text_after(profile->host_config_dir, "~/") ||
         !path_is_plain(text_after(profile->host_config_dir, "~/"))))
        return yaml_fail(json_get(node, "configPaths"), error,
                         "\"configPaths\" needs a \"hostConfigDir\" such as ~/.agent");

    if (!form_given(node, "runAsRoot"))
        profile->run_as_root = path_within(profile->guest_home, "/root") != NULL;
    if (profile->run_as_root && !profile->sudo)
        return yaml_fail(json_get(node, "sudo"), error,
                         "\"sudo: false\" locks root, but this profile runs as root");
    return check_visible(profile, form_given(node, "noteFile"), error) &&
           order_volumes(profile, json_get(node, "volumes"), error);
}
