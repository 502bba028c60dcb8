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

/* Whether these settings, by way of BRIG_NAME or without it, lead to the name that a sandbox has.
 */
static bool is_named_by(const struct settings *settings, const char *own_name,
                        const struct record *record)
{
    AUTO_ERROR struct error unusable = {0};
    AUTO_FREE char *suffix = record->project ? project_suffix_of(record->project) : NULL;
    const struct identity identity = {record->agent, suffix, record->name};
    AUTO_FREE char *name = naming_sandbox(&identity, settings, &unusable);

    return text_equal(name, own_name);
}

char *address_of(const char *name, const struct record *record)
{
    static const struct settings none;

    if (record->health != RECORD_SOUND || !is_named_by(&none, name, record))
        return NULL;
    struct buffer words = {0};
    buffer_add_text(&words, record->agent);
    add_flag(&words, "--project", record->project);
    add_flag(&words, "--name", record->name);
    return buffer_steal(&words);
}

static bool has_profile_and_name(const struct sandbox *sandbox, const struct record *record)
{
    const char *name = sandbox->label;
    bool same_name =
        name && record->name ? strcasecmp(name, record->name) == 0 : name == record->name;
    return same_name && text_equal(record->agent, sandbox->agent);
}

/* Whether the request has said which sandbox it means, beyond the profile and --name. */
static bool is_specific(const struct sandbox *sandbox)
{
    const struct settings *settings = &sandbox->settings;
    return sandbox->project || text_equal(sandbox->name, sandbox->call->request->agent) ||
           settings_chosen(settings, SETTING_HERE) ||
           settings->values[SETTING_WORKSPACE].source == SOURCE_FLAG;
}

char *address_project_here(const struct sandbox *sandbox)
{
    const char *cwd = sandbox->call->request->cwd;
    AUTO_FREE char *real =
        cwd && sandbox->profile && !is_specific(sandbox) ? realpath(cwd, NULL) : NULL;
    if (!real)
        return NULL;

    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};
    inventory_list(sandbox->services->inventory, NULL, &listing);
    const char *nearest = NULL;
    for (size_t i = 0; i < listing.count; i++) {
        const struct record *record = listing.entries[i].record;
        if (record->project && path_within(real, record->project) &&
            (!nearest || path_within(record->project, nearest)) &&
            has_profile_and_name(sandbox, record) &&
            is_named_by(&sandbox->settings, listing.entries[i].name, record))
            nearest = record->project;
    }
    return text_copy(nearest);
}

/* A new string: the words for the sandbox that address_project_here finds, or NULL. */
static char *address_here(const struct sandbox *sandbox)
{
    AUTO_FREE char *root = address_project_here(sandbox);
    if (!root)
        return NULL;
    AUTO_FREE char *cwd = realpath(sandbox->call->request->cwd, NULL);
    bool is_root = text_equal(cwd, root);
    struct buffer words = {0};
    buffer_printf(&words, "%s%s", sandbox->call->request->agent, is_root ? " --here" : "");
    add_flag(&words, "--project", is_root ? NULL : root);
    add_flag(&words, "--name", sandbox->label);
    return buffer_steal(&words);
}

bool address_point_here(const struct sandbox *sandbox)
{
    AUTO_FREE char *address = address_here(sandbox);
    if (address)
        progress_say(sandbox->call->progress, PROGRESS_NOTE,
                     "this is %s; for this project's own sandbox, use `%s`", sandbox->name,
                     address);
    return address != NULL;
}

static bool check_own_record(const struct sandbox *sandbox, struct error *error)
{
    const struct record *record = sandbox->record;
    if (record->health != RECORD_SOUND || has_profile_and_name(sandbox, record))
        return true;
    return error_set(error, ERROR_EXISTS,
                     "%s is the sandbox of %s%s%s; choose another --name, or remove that one",
                     sandbox->name, record->agent, record->name ? " named " : "",
                     record->name ? record->name : "");
}

/* With profiles "a" and "a-b", `a --name b` and `a --name b-c` would take the homes of "a-b". */
static bool check_other_profiles(const struct sandbox *sandbox, struct error *error)
{
    const char *own = text_after(sandbox->name, SANDBOX_PREFIX);
    if (!sandbox->label || !text_after(own, sandbox->profile->name))
        return true;
    for (size_t length = strlen(sandbox->profile->name) + 1; length <= strlen(own); length++) {
        if (own[length] != '-' && own[length] != '\0')
            continue;
        AUTO_ERROR struct error absent = {0};
        AUTO_FREE char *other = text_slice(own, length);
        const struct profile *profile =
            catalog_find(sandbox->services->catalog, sandbox->profile_dir, other, &absent);
        bool is_taken = profile && text_equal(profile->name, other);
        profile_release(profile);
        if (is_taken)
            return error_set(error, ERROR_REFUSED,
                             "%s would be a sandbox of the profile %s; choose another --name",
                             sandbox->name, other);
    }
    return true;
}

bool address_check_free(const struct sandbox *sandbox, struct error *error)
{
    return sandbox->record ? check_own_record(sandbox, error)
                           : check_other_profiles(sandbox, error);
}

/* A new string: the words for a sandbox whose --name is near the one asked for, or NULL. */
static char *address_misspelt(const struct sandbox *sandbox)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};
    inventory_list(sandbox->services->inventory, NULL, &listing);

    /* Whole names share so much that they would all be near, so the --names are compared. */
    const char *own = text_after(sandbox->name, SANDBOX_PREFIX);
    const char *typed = own ? sandbox->label : NULL;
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

bool address_explain_missing(const struct sandbox *sandbox, struct error *error)
{
    AUTO_FREE char *address = address_here(sandbox);
    if (!address)
        address = address_misspelt(sandbox);
    if (address)
        error_set(error, ERROR_NOT_FOUND, "there is no sandbox %s; did you mean `%s`?",
                  sandbox->name, address);
    else
        error_set(error, ERROR_NOT_FOUND, "there is no sandbox %s; `brig ls` lists them",
                  sandbox->name);
    return address != NULL;
}
