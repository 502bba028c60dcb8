#include "daemon/sandbox/address.h"

#include "common/path.h"
#include "common/suggest.h"
#include "common/text.h"
#include "daemon/config/catalog.h"
#include "daemon/config/project_record.h"
#include "daemon/sandbox/inventory.h"
#include "daemon/sandbox/naming.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void add_flag(struct buffer *words, const char *flag, const char *value)
{
    if (!value)
        return;
    AUTO_FREE char *word = text_shell_word(value);
    AUTO_FREE char *shown = text_printable(word);
    buffer_printf(words, " %s%c%s", flag, value[0] == '-' ? '=' : ' ', shown);
}

/* False of a name that BRIG_NAME chose, for which the usual words would reach another sandbox. */
static bool has_default_name(const char *sandbox, const struct record *record)
{
    static const struct settings none;
    AUTO_ERROR struct error unusable = {0};
    AUTO_FREE char *suffix = record->project ? project_suffix_of(record->project) : NULL;
    const struct identity identity = {record->agent, suffix, record->name};
    AUTO_FREE char *name = naming_sandbox(&identity, &none, &unusable);
    return text_equal(name, sandbox);
}

char *address_of(const char *sandbox, const struct record *record)
{
    if (record->health != RECORD_SOUND || !has_default_name(sandbox, record))
        return NULL;
    struct buffer words = {0};
    buffer_add_text(&words, record->agent);
    add_flag(&words, "--project", record->project);
    add_flag(&words, "--name", record->name);
    return buffer_steal(&words);
}

static bool has_profile_and_name(const struct target *target, const struct record *record)
{
    const char *name = target->call->request->name;
    bool same_name =
        name && record->name ? strcasecmp(name, record->name) == 0 : name == record->name;
    return same_name && text_equal(record->agent, target->profile->name);
}

/* Whether the request has said which sandbox it means, beyond the profile and --name. */
static bool is_specific(const struct target *target)
{
    const struct settings *settings = &target->settings;
    return target->project || settings_chosen(settings, SETTING_HERE) ||
           settings_text(settings, SETTING_NAME) ||
           settings->values[SETTING_WORKSPACE].source == SOURCE_FLAG;
}

char *address_project_here(const struct target *target)
{
    const char *cwd = target->call->request->cwd;
    AUTO_FREE char *real =
        cwd && target->profile && !is_specific(target) ? realpath(cwd, NULL) : NULL;
    if (!real)
        return NULL;

    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};
    inventory_list(target->call->services->inventory, NULL, &listing);
    const char *nearest = NULL;
    for (size_t i = 0; i < listing.count; i++) {
        const struct record *record = listing.entries[i].record;
        if (record->project && path_within(real, record->project) &&
            (!nearest || path_within(record->project, nearest)) &&
            has_profile_and_name(target, record) &&
            has_default_name(listing.entries[i].name, record))
            nearest = record->project;
    }
    return text_copy(nearest);
}

/* A new string: the words for the sandbox that address_project_here finds, or NULL. */
static char *address_here(const struct target *target)
{
    AUTO_FREE char *root = address_project_here(target);
    if (!root)
        return NULL;
    AUTO_FREE char *cwd = realpath(target->call->request->cwd, NULL);
    bool is_root = text_equal(cwd, root);
    struct buffer words = {0};
    buffer_printf(&words, "%s%s", target->call->request->agent, is_root ? " --here" : "");
    add_flag(&words, "--project", is_root ? NULL : root);
    add_flag(&words, "--name", target->call->request->name);
    return buffer_steal(&words);
}

bool address_point_here(const struct target *target)
{
    AUTO_FREE char *address = address_here(target);
    if (address)
        progress_say(target->call->progress, PROGRESS_NOTE,
                     "this is %s; for this project's own sandbox, use `%s`", target->name, address);
    return address != NULL;
}

static bool check_own_record(const struct target *target, struct error *error)
{
    const struct record *record = target->record;
    if (record->health != RECORD_SOUND || has_profile_and_name(target, record))
        return true;
    return error_set(error, ERROR_EXISTS,
                     "%s is the sandbox of %s%s%s; choose another --name, or remove that one",
                     target->name, record->agent, record->name ? " named " : "",
                     record->name ? record->name : "");
}

/* With profiles "a" and "a-b", `a --name b` and `a --name b-c` would take the homes of "a-b". */
static bool check_other_profiles(const struct target *target, struct error *error)
{
    const char *own = text_after(target->name, SANDBOX_PREFIX);
    if (!target->call->request->name || !text_after(own, target->profile->name))
        return true;
    for (size_t length = strlen(target->profile->name) + 1; length <= strlen(own); length++) {
        if (own[length] != '-' && own[length] != '\0')
            continue;
        AUTO_ERROR struct error absent = {0};
        AUTO_FREE char *other = text_slice(own, length);
        const struct profile *profile =
            catalog_find(target->call->services->catalog, target->profile_dir, other, &absent);
        bool is_taken = profile && text_equal(profile->name, other);
        profile_release(profile);
        if (is_taken)
            return error_set(error, ERROR_REFUSED,
                             "%s would be a sandbox of the profile %s; choose another --name",
                             target->name, other);
    }
    return true;
}

bool address_check_free(const struct target *target, struct error *error)
{
    return target->record ? check_own_record(target, error) : check_other_profiles(target, error);
}

/* A new string: the words for a sandbox whose --name is near the one asked for, or NULL. */
static char *address_misspelt(const struct target *target)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};
    inventory_list(target->call->services->inventory, NULL, &listing);

    /* Whole names share so much that they would all be near, so the --names are compared. */
    const char *own = text_after(target->name, SANDBOX_PREFIX);
    const char *typed = own ? target->call->request->name : NULL;
    struct suggestion guess = {.typed = typed};
    const struct inventory_entry *meant = NULL;
    for (size_t i = 0; typed && i < listing.count; i++) {
        const struct record *record = listing.entries[i].record;
        if (!record->name || !text_after(own, record->agent))
            continue;
        suggestion_offer(&guess, record->name);
        if (guess.best == record->name)
            meant = &listing.entries[i];
    }
    return meant ? address_of(meant->name, meant->record) : NULL;
}

bool address_explain_missing(const struct target *target, struct error *error)
{
    AUTO_FREE char *address = address_here(target);
    if (!address)
        address = address_misspelt(target);
    if (address)
        error_set(error, ERROR_NOT_FOUND, "there is no sandbox %s; did you mean `%s`?",
                  target->name, address);
    else
        error_set(error, ERROR_NOT_FOUND, "there is no sandbox %s; `brig ls` lists them",
                  target->name);
    return address != NULL;
}
