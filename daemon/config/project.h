/* A project: a directory of the user's that has sandboxes of its own, and perhaps a .brig.yaml. */
#pragma once

#include "common/json.h"
#include "daemon/lib/contract/project.h"
#include "daemon/lib/file_cache.h"

struct call;
struct settings;

struct project {
    char *root;            /* absolute, with links resolved */
    char *suffix;          /* for sandbox names: its base name and a hash of its path */
    char *file;            /* the path of its .brig.yaml; NULL when it has none */
    char *digest;          /* of that file's contents */
    struct json *document; /* that file's settings, whether trusted or not */
    bool trusted;          /* the user has accepted exactly these contents */
};

/* Finds the project that a request means: by `project`, by `here`, or by a .brig.yaml at or above
 * its directory. `settings` need hold only the request's flags and variables. Leaves NULL in
 * `project` when it means none. With `cache`, a warm command parses no file. */
bool project_find(struct file_cache *cache, const struct call *call,
                  const struct settings *settings, struct project **project, struct error *error);

/* The root of the project whose .brig.yaml governs `start`, as a new string; NULL if none does. */
char *project_marked_root(const struct call *call, const char *start);

/* The project at `root`, which is absolute and resolved. A directory that is gone has no file. */
struct project *project_open(struct file_cache *cache, const char *state_dir, const char *root,
                             struct error *error);

/* Refuses a directory that may not be a project. */
bool project_check_root(const struct call *call, const char *root, struct error *error);

void project_free(struct project *project);

/* The entries of the project's file that are in force, as a new object for settings_apply: all of
 * them when it is trusted, and otherwise those that size the sandbox or tighten `settings`, which
 * must already hold the user's own file. The keys of the others are added to `withheld`, which may
 * be NULL. An unknown key is an error. */
struct json *project_settings(const struct project *project, const struct settings *settings,
                              struct strlist *withheld, struct error *error);

/* Whether the sandbox's home is the profile's default workspace, as opposed to one that is named
 * with the project's suffix. */
bool project_shares_home(const struct settings *settings);
/* Whether it has a home of its own, in which the package caches are shared. */
bool project_shares_caches(const struct settings *settings);
