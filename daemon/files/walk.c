/* One pass over a tree, which decides what each entry is. */
#include "daemon/files/walk.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/repository.h"
#include "daemon/files/scan_steps.h"
#include "daemon/lib/contract/project.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

static bool visit(struct scan *scan, const struct walk_item *item, struct error *error);

void walk_add(struct scan *scan, enum finding_kind kind, const struct walk_item *item)
{
    findings_add(&scan->findings, (struct finding){kind, item->path, item->type});
}

static void add_secret(struct scan *scan, const struct walk_item *item)
{
    findings_add(&scan->findings,
                 (struct finding){FOUND_HIDDEN, item->path, item->type, .by_default = true});
}

bool walk_is_new(const struct scan *scan, const char *path)
{
    return scan->baseline && !sorted_has(scan->baseline, path);
}

void walk_add_control(struct scan *scan, enum finding_kind kind, const struct walk_item *item)
{
    if (!rules_expose(scan->rules, item->path))
        walk_add(scan, walk_is_new(scan, item->path) ? FOUND_PLANTED : kind, item);
}

static bool list(struct scan *scan, int dir_fd, const char *dir, unsigned zone, struct error *error)
{
    AUTO_ENTRIES struct entries entries = {0};
    if ((scan->on_directory && !scan->on_directory(scan->context, dir_fd, dir, zone, error)) ||
        (!entries_read(&entries, dir_fd, dir, error) && !error_forgive(error, ERROR_NOT_FOUND)))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = &entries.items[i];
        AUTO_FREE char *path = relative_join(dir, entry->name);
        struct walk_item item = {dir_fd, zone, entry->name, path, entry->type, entry->inode};
        if (!visit(scan, &item, error) && !scan_presses_on(scan, error))
            return false;
    }
    return true;
}

static bool leads_to_gitlink(const struct scan *scan, const char *path)
{
    return sorted_has(&scan->gitlinks, path) || sorted_has_below(&scan->gitlinks, path);
}

bool walk_descend(struct scan *scan, const struct walk_item *item, unsigned zone,
                  struct error *error)
{
    if (!relative_check_depth(item->path, error))
        return false;
    AUTO_CLOSE int fd = entries_open_dir(item->dir_fd, item->name);
    if (fd >= 0)
        return list(scan, fd, item->path, zone, error);
    if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
        return true;

    /* A directory that cannot be listed may still let a guest, or git, open what is in it. */
    bool is_gits = !(zone & (ZONE_FILES | ZONE_REPOSITORIES));
    if (errno != EACCES ||
        (scan->hidden_at_boot && (is_gits || leads_to_gitlink(scan, item->path))))
        return error_errno(error, "cannot open %s", item->path);
    walk_add(scan, scan->tree->kind == TREE_FILES ? FOUND_HIDDEN : FOUND_PROTECTED, item);
    return true;
}

/* Whether a hidden link leads to the path or, with `or_below`, to something in it. */
static bool is_implied_secret(const struct scan *scan, const char *path, bool or_below)
{
    for (size_t i = 0; i < scan->implied.count; i++) {
        const struct finding *implied = &scan->implied.items[i];
        if (implied->kind == FOUND_HIDDEN &&
            (or_below ? relative_within(implied->path, path) : text_equal(implied->path, path)))
            return true;
    }
    return false;
}

/* Leaves in `reason` why an entry is to be hidden: ZONE_EXCLUDED, ZONE_SECRET, or 0. */
static bool find_reason(struct scan *scan, const struct walk_item *item, unsigned *reason,
                        struct error *error)
{
    bool excluded = item->zone & ZONE_EXCLUDED, secret = item->zone & ZONE_SECRET;
    if ((!excluded &&
         !rules_match(scan->rules, RULES_EXCLUDED, item->path, item->type, &excluded, error)) ||
        (!secret &&
         !rules_match(scan->rules, RULES_SECRET, item->path, item->type, &secret, error)))
        return false;
    secret = secret || is_implied_secret(scan, item->path, false);
    if (!secret && S_ISREG(item->type))
        secret = secret_copies_has_link(&scan->copies, scan->root_fd, item->path, item->inode) ||
                 rules_match_content(scan->rules, item->dir_fd, item->name);
    *reason = excluded ? ZONE_EXCLUDED : secret ? ZONE_SECRET : 0;
    return true;
}

/* An editor's copy of a hidden file is a secret too. */
static bool find_reason_of_copy(struct scan *scan, const struct walk_item *item, unsigned *reason,
                                struct error *error)
{
    AUTO_FREE char *name = S_ISREG(item->type) ? secret_copies_original_name(item->name) : NULL;
    if (!name)
        return true;
    AUTO_FREE char *dir = relative_parent(item->path);
    AUTO_FREE char *path = relative_join(dir, name);
    if (rules_expose(scan->rules, path) || sorted_has(&scan->tracked, path) || !path_is_plain(path))
        return true;
    const struct walk_item original = {item->dir_fd, item->zone, name, path, S_IFREG};
    if (!find_reason(scan, &original, reason, error))
        return false;
    if (*reason || rules_match_content_as(scan->rules, item->dir_fd, item->name, name))
        *reason = ZONE_SECRET;
    return true;
}

/* What a link or a configuration led to at boot is git's to obey, so it is planted if it appears.
 * What they have led to since may be any file of the user's. */
static void add_implied(struct scan *scan, size_t index, const struct walk_item *item)
{
    if (rules_expose(scan->rules, item->path))
        return;
    if (scan->implied.items[index].kind == FOUND_HIDDEN) {
        if (!sorted_has(&scan->tracked, item->path))
            add_secret(scan, item);
    } else if (index < scan->implied_at_boot) {
        walk_add_control(scan, FOUND_PROTECTED, item);
    } else {
        walk_add(scan, FOUND_PROTECTED, item);
    }
}

/* A link on the way to a protected path would stand for it. */
static void visit_implied(struct scan *scan, const struct walk_item *item)
{
    for (size_t i = 0; i < scan->implied.count; i++) {
        const struct finding *implied = &scan->implied.items[i];
        if (implied->kind == FOUND_PROTECTED &&
            (S_ISLNK(item->type) ? relative_within(implied->path, item->path)
                                 : text_equal(implied->path, item->path)))
            add_implied(scan, i, item);
    }
}

/* Adds what is found of the entry itself. If it is a directory whose entries are to be judged one
 * by one, `zone` becomes theirs; if it is hidden whole, 0. */
static bool judge(struct scan *scan, const struct walk_item *item, unsigned *zone,
                  struct error *error)
{
    bool is_protected;
    if (!rules_match(scan->rules, RULES_PROTECTED, item->path, item->type, &is_protected, error))
        return false;
    if (is_protected)
        walk_add(scan, FOUND_PROTECTED, item);
    if (scan->hidden_at_boot) {
        *zone = sorted_has(scan->hidden_at_boot, item->path) ? 0 : ZONE_FILES;
        return true;
    }

    unsigned reason;
    if (!find_reason(scan, item, &reason, error) ||
        (!reason && !find_reason_of_copy(scan, item, &reason, error)))
        return false;
    bool is_opened = (S_ISDIR(item->type) && rules_expose_below(scan->rules, item->path)) ||
                     (reason == ZONE_SECRET && sorted_has(&scan->tracked, item->path));
    *zone = reason && !is_opened ? 0 : ZONE_FILES | reason;
    if (*zone == 0 && reason == ZONE_SECRET)
        add_secret(scan, item);
    else if (*zone == 0)
        walk_add(scan, FOUND_HIDDEN, item);
    return true;
}

static bool find_skipped(struct scan *scan, const struct walk_item *item, bool *is_skipped,
                         struct error *error)
{
    const struct rules *rules = scan->rules;
    if (sorted_has(&scan->tracked, item->path) || leads_to_gitlink(scan, item->path) ||
        sorted_has_below(&scan->tree->covered, item->path) ||
        is_implied_secret(scan, item->path, true) || rules_exclude_below(rules, item->name))
        return true;
    *is_skipped = rules_match_name(rules, "packages", item->name);
    return *is_skipped ||
           !(rules_match_name(rules, "dependencies", item->name) ||
             rules_match_name(rules, "caches", item->name)) ||
           ignores_ask(&scan->ignores, item->path, true, is_skipped, error);
}

static bool enter(struct scan *scan, const struct walk_item *item, unsigned zone,
                  struct error *error)
{
    bool is_skipped = false;
    if (zone == ZONE_FILES && !find_skipped(scan, item, &is_skipped, error))
        return false;
    if (is_skipped)
        walk_add(scan,
                 rules_match_name(scan->rules, "caches", item->name) ? FOUND_CACHE
                                                                     : FOUND_DEPENDENCIES,
                 item);
    else if (scan->lists_files)
        strlist_add(&scan->files, item->path);
    return is_skipped || walk_descend(scan, item, zone, error);
}

/* The guest may have filled a directory before it came to be hidden. */
static bool look_for_repositories(struct scan *scan, const struct walk_item *item,
                                  struct error *error)
{
    bool is_wanted = scan->hidden_at_boot || leads_to_gitlink(scan, item->path);
    return !S_ISDIR(item->type) || !is_wanted || !walk_is_new(scan, item->path) ||
           walk_descend(scan, item, ZONE_REPOSITORIES, error);
}

static bool visit_in_files(struct scan *scan, const struct walk_item *item, struct error *error)
{
    if (text_equal(item->name, PROJECT_FILE) || text_equal(item->name, RULES_FILE))
        walk_add(scan, FOUND_PROTECTED, item); /* nothing lifts these */
    else if (text_equal(item->name, "HEAD") && !S_ISDIR(item->type))
        walk_git_head(scan, item);
    else if (strstr(item->name, SET_ASIDE_SUFFIX))
        walk_add(scan, FOUND_SET_ASIDE, item);

    unsigned zone = ZONE_FILES;
    if (!rules_expose(scan->rules, item->path) && !judge(scan, item, &zone, error))
        return false;
    if (!zone)
        return look_for_repositories(scan, item, error);
    if (S_ISDIR(item->type))
        return enter(scan, item, zone, error);
    if (scan->lists_files)
        strlist_add(&scan->files, item->path);
    return true;
}

static bool visit(struct scan *scan, const struct walk_item *item, struct error *error)
{
    visit_implied(scan, item);
    if (!walk_git_entry(scan, item, error))
        return false;
    if (!(item->zone & (ZONE_FILES | ZONE_REPOSITORIES)))
        return true;
    if (text_equal(item->name, GIT_DIR_NAME)) {
        if (!walk_git_marker(scan, item, error))
            return false;
        if (S_ISDIR(item->type))
            return true;
    }
    return item->zone & ZONE_FILES ? visit_in_files(scan, item, error)
                                   : look_for_repositories(scan, item, error);
}

bool walk_tree(struct scan *scan, struct error *error)
{
    bool is_bare = entries_type(scan->root_fd, GIT_DIR_NAME) == 0 &&
                   S_ISREG(entries_type(scan->root_fd, "config")) &&
                   S_ISDIR(entries_type(scan->root_fd, "hooks")) &&
                   S_ISDIR(entries_type(scan->root_fd, "objects"));
    unsigned zone = scan->tree->kind == TREE_GIT ? ZONE_GIT : ZONE_FILES | (is_bare ? ZONE_GIT : 0);
    return list(scan, scan->root_fd, "", zone, error) || scan_presses_on(scan, error);
}

/* Opens the directory of an entry that may be gone by now, and then has type 0. */
static int find_spot(const struct scan *scan, char *path, struct walk_item *item,
                     struct error *error)
{
    AUTO_FREE char *dir = relative_parent(path);
    *item = (struct walk_item){confined_open_dir(scan->root_fd, dir, false, error),
                               .name = path_base(path), .path = path};
    struct stat status;
    if (item->dir_fd >= 0 && fstatat(item->dir_fd, item->name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        item->type = status.st_mode & S_IFMT;
        item->inode = status.st_ino;
    }
    return item->dir_fd;
}

bool walk_entry(struct scan *scan, const char *dir, unsigned zone, const char *name,
                struct error *error)
{
    AUTO_FREE char *path = relative_join(dir, name);
    struct walk_item item;
    AUTO_CLOSE int dir_fd = find_spot(scan, path, &item, error);
    if (dir_fd < 0)
        return error_forgive(error, ERROR_NOT_FOUND) || error_forgive(error, ERROR_REFUSED);
    item.zone = zone;
    if (walk_git_completes_dir(&item)) {
        AUTO_FREE char *above = relative_parent(dir);
        return walk_entry(scan, above, zone, path_base(dir), error);
    }
    return item.type == 0 || visit(scan, &item, error);
}

/* For those that lie where no walk goes, such as in a git directory. */
void walk_implied(struct scan *scan)
{
    for (size_t i = 0; i < scan->implied.count; i++) {
        AUTO_ERROR struct error ignored = {0};
        struct walk_item item;
        AUTO_CLOSE int dir_fd = find_spot(scan, scan->implied.items[i].path, &item, &ignored);
        if (dir_fd >= 0 && item.type != 0)
            add_implied(scan, i, &item);
    }
}

void walk_skipped(struct scan *scan, char *path)
{
    AUTO_ERROR struct error error = {0};
    struct walk_item item;
    AUTO_CLOSE int dir_fd = find_spot(scan, path, &item, &error);
    if (dir_fd >= 0 && !walk_descend(scan, &item, ZONE_REPOSITORIES, &error))
        scan_presses_on(scan, &error);
}
