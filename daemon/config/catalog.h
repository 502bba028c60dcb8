/* The profiles on offer: the built-in ones, and over them the files of a profile directory. Files
 * are read again only when they have changed. Safe on any thread. */
#pragma once

#include "daemon/config/profile.h"

struct catalog;

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);

/* Finds a profile by name or alias, for profile_release. ERROR_NOT_FOUND comes with a suggestion.
 * A broken file that claims the name is an error, and never gives way to a built-in. */
const struct profile *catalog_find(struct catalog *catalog, const char *dir_path, const char *name,
                                   struct error *error);

/* NULL when there is none. It lasts as long as the catalog. */
const struct profile *catalog_built_in(const struct catalog *catalog, const char *name);

/* A file of the profile directory that cannot be used. */
struct catalog_problem {
    char *name; /* the profile that it seems meant to be */
    char *path;
    char *message; /* starts with the path */
};

struct catalog_listing {
    const struct profile **profiles; /* sorted by name */
    size_t count;
    struct catalog_problem *problems;
    size_t problem_count;
};

bool catalog_list(struct catalog *catalog, const char *dir_path, struct catalog_listing *listing,
                  struct error *error);
void catalog_listing_clear(struct catalog_listing *listing);

/* Appends the files of `dir_path` that claim a name or alias, whether they can be used or not. */
bool catalog_files_of(struct catalog *catalog, const char *dir_path, const char *name,
                      struct strlist *paths, struct error *error);
