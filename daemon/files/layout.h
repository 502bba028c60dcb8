/* A view, worked out down to the directories that are mounted. brigd makes it before a boot and
 * leaves it in the sandbox's directory, where the runtime finds it. */
#pragma once

#include "common/json.h"

/* Below the sandbox's directory. */
#define LAYOUT_DIR "view"

/* In the guest: the private git configurations, and what else brig mounts for git's sake. */
#define LAYOUT_GUEST_DIR "/var/lib/brig"

enum tree_kind {
    TREE_FILES,      /* a project or a --mount: its files are hidden and protected */
    TREE_GIT,        /* the git directory of one, which lies outside it */
    TREE_REPOSITORY, /* in the workspace, so mounted already; its files are only protected */
    TREE_WORKSPACE,  /* the same, where the workspace itself is the repository */
    TREE_PLAIN,      /* mounted as it is */
    TREE_OVERLAY,    /* seen through a layer that takes the guest's changes */
};

struct tree {
    enum tree_kind kind;
    char *source; /* on the host */
    char *target; /* in the guest */
    char *layer;  /* of an overlay: the directory that holds "upper" and "work" */
    bool read_only;
    /* Set once a guest has been able to write the tree, its git index and .gitignore too. The lists
     * are sorted, and say what the last boot found, which is not the guest's to undo. */
    bool was_shared;
    struct strlist tracked;
    struct strlist covered; /* hidden or protected */
};

struct layout {
    struct tree *trees; /* parents first */
    size_t tree_count;
    char *git;             /* the program; NULL when no tree needs it */
    char *home;            /* the user's, for git's configuration; or NULL */
    char *scratch_dir;     /* for whoever scans; it is emptied first */
    struct json *patterns; /* as in specs/patterns.yaml */
    struct strlist excludes;
    struct strlist exposed;
};

#define AUTO_LAYOUT CLEANUP(layout_clear)

void layout_clear(struct layout *layout);

/* The tree lasts until the next one is added. */
struct tree *layout_add(struct layout *layout, enum tree_kind kind, const char *source,
                        const char *target);

/* Whether a tree is searched for files to hide or protect. */
bool tree_is_guarded(const struct tree *tree);

bool tree_is_in_workspace(const struct tree *tree);

/* The guarded tree that has a host path in it, or NULL. */
const struct tree *layout_tree_holding(const struct layout *layout, const char *path);

/* The trees alone, as an array. False for one that is damaged. */
struct json *layout_trees_to_json(const struct layout *layout);
bool layout_add_trees(struct layout *layout, const struct json *trees);

/* A layout that was never saved is an empty one. */
bool layout_save(const struct layout *layout, const char *sandbox_dir, struct error *error);
bool layout_load(struct layout *layout, const char *sandbox_dir, struct error *error);
bool layout_remove(const char *sandbox_dir, struct error *error);

/* A new string: the path of `name` in the view's part of the sandbox's directory. */
char *layout_path(const char *sandbox_dir, const char *name);
