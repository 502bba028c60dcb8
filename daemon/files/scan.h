/* Searches one tree for what the guest must not read or write. brigd uses it to report and to copy,
 * and the shim to mount. All paths are relative to the tree. This is the brig_scan library. */
#pragma once

#include "daemon/files/ignores.h"
#include "daemon/files/rules.h"
#include "daemon/files/secret_copies.h"

/* The end of the name of a file that was moved aside, before a number. */
#define SET_ASIDE_SUFFIX ".brig-planted-"

/* The first three are covered by a mount. Where a path has several, the earliest counts. */
enum finding_kind {
    FOUND_HIDDEN,
    FOUND_CONFIG, /* a git configuration, of which the guest gets a copy */
    FOUND_PROTECTED,
    FOUND_PLANTED,      /* git would obey it, and it was not there at boot */
    FOUND_SET_ASIDE,    /* it was planted */
    FOUND_GIT_DIR,      /* a git directory, or a working tree's HEAD file that may make one */
    FOUND_DEPENDENCIES, /* these two were not searched */
    FOUND_CACHE,
};

struct finding {
    enum finding_kind kind;
    char *path;
    mode_t type;     /* as in struct entry */
    bool by_default; /* hidden only so long as git does not track it */
    bool tracked;    /* hidden although git tracks it */
    bool buried;     /* it lies in a hidden directory, whose cover serves for it too */
    bool forged;     /* planted, and to be moved aside whenever it was made */
};

struct findings {
    struct finding *items;
    size_t count;
};

#define AUTO_FINDINGS CLEANUP(findings_clear)

void findings_add(struct findings *findings, struct finding finding); /* copies the path */
void findings_clear(struct findings *findings);

/* Whether the finding at `index` of a sorted list is the one that says how its path is covered. */
bool finding_needs_cover(const struct findings *findings, size_t index);

/* Whether it is planted beyond doubt, whenever it was made. */
bool finding_is_forged(const struct finding *finding);

/* What a directory's entries are to the scan. */
enum zone {
    ZONE_FILES = 1 << 0,
    ZONE_SECRET = 1 << 1,   /* files, each hidden unless it is tracked or exposed */
    ZONE_EXCLUDED = 1 << 2, /* files, each hidden unless it is exposed */
    ZONE_GIT = 1 << 3,
    ZONE_GIT_DIRS = 1 << 4, /* a git directory's "modules" or "worktrees" */
    ZONE_NEW = 1 << 5,      /* with ZONE_GIT: the git directory was not there at boot */
    ZONE_NEW_HOOKS = 1 << 6,
    ZONE_REPOSITORIES = 1 << 7, /* files, among which only repositories are looked for */
    ZONE_HOOKS = 1 << 8,        /* of an old git directory: watched for new links, and not walked */
};

struct scan {
    /* The caller sets these, and zeroes the rest. All are borrowed. */
    const struct layout *layout;
    const struct tree *tree;
    struct matcher *matcher;
    /* Optional. Called for each directory before it is listed, and perhaps more than once. */
    bool (*on_directory)(void *context, int dir_fd, const char *path, unsigned zone,
                         struct error *error);
    void *context;
    /* Optional: scan_add_paths of the scan at boot. With it, what is new in an old git directory
     * is planted, and so is whatever in a new one would make git run something. */
    const struct strlist *baseline;
    /* For a sweep: the sorted paths that the boot hid. Then nothing else is, whatever the rules
     * have become, and what goes wrong in one place is kept in `failure` and ends nothing. */
    const struct strlist *hidden_at_boot;
    int64_t booted_ns; /* likewise for a sweep */
    bool lists_files;

    struct error failure;
    struct findings findings;
    struct strlist files;   /* with `lists_files`: the visible entries, outside git directories */
    struct strlist tracked; /* sorted: what would be hidden or passed over, did git not track it */

    int root_fd;
    struct rules *rules;
    struct ignores ignores;
    struct findings implied;  /* what links and git configurations lead to */
    size_t implied_at_boot;   /* how many of those were known before there was a baseline */
    struct strlist hook_dirs; /* sorted: the protected directories whose links were followed */
    struct secret_copies copies;
    struct strlist settled;   /* sorted: the paths that git's index was asked about */
    struct strlist worktrees; /* sorted: each directory that was seen to have a .git */
    struct strlist gitlinks;  /* sorted: the submodules in their indexes; always searched */
    struct file_cache *configs;
    struct strlist config; /* what scan_config last returned */
};

#define AUTO_SCAN CLEANUP(scan_clear)

void scan_clear(struct scan *scan);

/* Opens the tree and reads its rules, also for a second time. */
bool scan_open(struct scan *scan, struct error *error);

/* Opens and searches the tree. The findings are sorted, so parents come first. */
bool scan_run(struct scan *scan, struct error *error);

/* Replaces the findings with those for one entry that has changed, and all below it. `zone` is as
 * on_directory gave it. Git's index is not consulted. */
bool scan_update(struct scan *scan, const char *dir, unsigned zone, const char *name,
                 struct error *error);

/* Replaces the findings with those for an index that has changed, in a git directory that is given
 * in full. If `gitlinks` grows, here or in scan_update, the tree needs another scan_run. */
bool scan_update_index(struct scan *scan, const char *git_dir, struct error *error);

/* Moves to `tracked` the path of each of these hidden files that git has come to track. */
bool scan_settle(struct scan *scan, struct findings *hidden, struct error *error);

/* In a sweep: replaces the findings with those for the repositories in directories that were not
 * searched, each of which is judged as new. */
void scan_skipped(struct scan *scan);

/* In a sweep, takes the error over and returns true. */
bool scan_presses_on(struct scan *scan, struct error *error);

/* The entries of the git configuration at an absolute path, as read before unless it has changed.
 * They last until the next call. */
const struct strlist *scan_config(struct scan *scan, const char *file, struct error *error);

/* Adds the path of every finding to a list, and sorts it. */
void scan_add_paths(const struct scan *scan, struct strlist *paths);

/* Renames a planted entry, so that git no longer finds it. One that is gone is success. The
 * harmless entries of a new repository's configuration stay in its place. */
bool scan_set_aside(const struct scan *scan, const char *path, struct error *error);
