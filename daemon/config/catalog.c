#include "daemon/config/catalog.h"

#include "common/file.h"
#include "common/path.h"
#include "common/suggest.h"
#include "common/text.h"
#include "daemon/config/profile_dir.h"
#include "specs/specs.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Nearly everyone has one profile directory. The oldest of more than this many is read again. */
enum {
    DIRS_MAX = 8
};

struct catalog {
    const struct profile **built_ins;
    size_t built_in_count;

    pthread_mutex_t lock; /* guards the rest */
    struct profile_dir dirs[DIRS_MAX];
    size_t next_dir;
};

struct catalog *catalog_new(void)
{
    struct catalog *catalog = memory_new(sizeof *catalog);
    pthread_mutex_init(&catalog->lock, NULL);
    for (const struct spec *spec = spec_table; spec->path; spec++) {
        if (!text_after(spec->path, "profiles/"))
            continue;
        struct error error = {0};
        const struct profile *profile = profile_parse(spec->text, spec->length, NULL, &error);
        if (!profile) {
            fprintf(stderr, "this build of brig is broken: %s: %s\n", spec->path, error.message);
            abort();
        }
        *ARRAY_PUSH(catalog->built_ins, catalog->built_in_count) = profile;
    }
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < DIRS_MAX; i++)
        profile_dir_clear(&catalog->dirs[i]);
    for (size_t i = 0; i < catalog->built_in_count; i++)
        profile_release(catalog->built_ins[i]);
    free(catalog->built_ins);
    pthread_mutex_destroy(&catalog->lock);
    free(catalog);
}

const struct profile *catalog_built_in(const struct catalog *catalog, const char *name)
{
    for (size_t i = 0; i < catalog->built_in_count; i++) {
        if (text_equal(catalog->built_ins[i]->name, name))
            return catalog->built_ins[i];
    }
    return NULL;
}

/* The directory as it is now. The lock must be held. */
static const struct profile_dir *current_dir(struct catalog *catalog, const char *dir_path,
                                             struct error *error)
{
    struct profile_dir *dir = NULL;
    for (size_t i = 0; i < DIRS_MAX && !dir; i++) {
        if (text_equal(catalog->dirs[i].path, dir_path))
            dir = &catalog->dirs[i];
    }
    if (!dir) {
        dir = &catalog->dirs[catalog->next_dir++ % DIRS_MAX];
        profile_dir_clear(dir);
        dir->path = text_copy(dir_path);
    }
    return profile_dir_refresh(dir, error) ? dir : NULL;
}

/* The name that an alias stands for, or else `name` itself. A name beats an alias, and a built-in
 * alias beats the user's, which is likely left over from the profile that theirs began as. */
static const char *resolve_alias(const struct catalog *catalog, const struct profile_dir *dir,
                                 const char *name, struct error *error)
{
    if (profile_dir_find(dir, name) || catalog_built_in(catalog, name))
        return name;
    for (size_t i = 0; i < catalog->built_in_count; i++) {
        if (strlist_has(&catalog->built_ins[i]->aliases, name))
            return catalog->built_ins[i]->name;
    }

    const struct profile_file *owner = NULL;
    for (size_t i = 0; i < dir->count; i++) {
        const struct profile_file *entry = &dir->entries[i];
        if (!entry->profile || !strlist_has(&entry->profile->aliases, name))
            continue;
        if (owner) {
            error_set(error, ERROR_INVALID, "both %s and %s have the alias \"%s\"; keep one",
                      owner->path, entry->path, name);
            return NULL;
        }
        owner = entry;
    }
    return owner ? owner->name : name;
}

static void offer_profile(struct suggestion *guess, const struct profile *profile)
{
    suggestion_offer(guess, profile->name);
    for (size_t i = 0; i < profile->aliases.count; i++)
        suggestion_offer(guess, profile->aliases.items[i]);
}

static void fail_unknown(const struct catalog *catalog, const struct profile_dir *dir,
                         const char *name, struct error *error)
{
    struct suggestion guess = {.typed = name};
    for (size_t i = 0; i < catalog->built_in_count; i++)
        offer_profile(&guess, catalog->built_ins[i]);
    for (size_t i = 0; i < dir->count; i++) {
        if (dir->entries[i].profile)
            offer_profile(&guess, dir->entries[i].profile);
    }
    error_set(error, ERROR_NOT_FOUND, "there is no profile \"%s\"%s", name,
              guess.best ? "" : "; `brig profiles` lists them");
    suggestion_explain(&guess, error);
}

static const struct profile *find_in(const struct catalog *catalog, const struct profile_dir *dir,
                                     const char *typed, struct error *error)
{
    const char *name = resolve_alias(catalog, dir, typed, error);
    if (!name)
        return NULL;

    const struct profile_file *entry = profile_dir_find(dir, name);
    if (entry)
        return profile_dir_check(dir, entry, error) ? profile_retain(entry->profile) : NULL;

    const struct profile *built_in = catalog_built_in(catalog, name);
    if (built_in)
        return profile_retain(built_in);
    fail_unknown(catalog, dir, name, error);
    return NULL;
}

const struct profile *catalog_find(struct catalog *catalog, const char *dir_path, const char *name,
                                   struct error *error)
{
    pthread_mutex_lock(&catalog->lock);
    const struct profile_dir *dir = current_dir(catalog, dir_path, error);
    const struct profile *profile = dir ? find_in(catalog, dir, name, error) : NULL;
    pthread_mutex_unlock(&catalog->lock);
    return profile;
}

static int compare_profiles(const void *left, const void *right)
{
    const struct profile *const *a = left;
    const struct profile *const *b = right;
    return strcmp((*a)->name, (*b)->name);
}

static void list_in(const struct catalog *catalog, const struct profile_dir *dir,
                    struct catalog_listing *listing)
{
    for (size_t i = 0; i < catalog->built_in_count; i++) {
        if (!profile_dir_find(dir, catalog->built_ins[i]->name))
            *ARRAY_PUSH(listing->profiles, listing->count) = profile_retain(catalog->built_ins[i]);
    }
    for (size_t i = 0; i < dir->count; i++) {
        const struct profile_file *entry = &dir->entries[i];
        AUTO_ERROR struct error problem = {0};
        if (profile_dir_check(dir, entry, &problem))
            *ARRAY_PUSH(listing->profiles, listing->count) = profile_retain(entry->profile);
        else
            *ARRAY_PUSH(listing->problems, listing->problem_count) = (struct catalog_problem){
                text_copy(entry->name), text_copy(entry->path), text_copy(problem.message)};
    }
    if (listing->count)
        qsort(listing->profiles, listing->count, sizeof *listing->profiles, compare_profiles);
}

bool catalog_list(struct catalog *catalog, const char *dir_path, struct catalog_listing *listing,
                  struct error *error)
{
    *listing = (struct catalog_listing){0};
    pthread_mutex_lock(&catalog->lock);
    const struct profile_dir *dir = current_dir(catalog, dir_path, error);
    if (dir)
        list_in(catalog, dir, listing);
    pthread_mutex_unlock(&catalog->lock);
    return dir != NULL;
}

void catalog_listing_clear(struct catalog_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        profile_release(listing->profiles[i]);
    for (size_t i = 0; i < listing->problem_count; i++) {
        free(listing->problems[i].name);
        free(listing->problems[i].path);
        free(listing->problems[i].message);
    }
    free(listing->profiles);
    free(listing->problems);
    *listing = (struct catalog_listing){0};
}

bool catalog_files_of(struct catalog *catalog, const char *dir_path, const char *name,
                      struct strlist *paths, struct error *error)
{
    pthread_mutex_lock(&catalog->lock);
    const struct profile_dir *dir = current_dir(catalog, dir_path, error);
    const char *resolved = dir ? resolve_alias(catalog, dir, name, error) : NULL;
    for (size_t i = 0; resolved && i < dir->count; i++) {
        if (text_equal(dir->entries[i].name, resolved))
            strlist_add(paths, dir->entries[i].path);
    }
    pthread_mutex_unlock(&catalog->lock);
    return resolved != NULL;
}
