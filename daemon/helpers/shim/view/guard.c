#include "daemon/helpers/shim/view/guard.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/files/boot_record.h"
#include "daemon/files/entries.h"
#include "daemon/helpers/shim/view/cover.h"
#include "daemon/helpers/shim/view/watches.h"
#include "daemon/lib/journal.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EVENTS_READ_SIZE = 16 * 1024
};

#define APPEARS (IN_CREATE | IN_MOVED_TO)

struct guarded_tree {
    struct guard *guard;
    struct scan scan;
    struct covers covers;
    struct strlist baseline;
    struct findings late; /* hidden since boot by default, and perhaps about to be tracked */
};

struct guard {
    struct layout layout;
    const char *instance_dir;
    struct journal *journal;
    struct matcher *matcher;
    struct watches watches;
    int masks_fd;
    struct guarded_tree **trees;
    size_t tree_count;
    bool has_failed;
};

struct guard *guard_new(struct layout *layout, const char *instance_dir, struct journal *journal,
                        struct error *error)
{
    AUTO_FREE struct guard *guard = memory_new(sizeof *guard);
    *guard = (struct guard){*layout, instance_dir, journal};
    guard->masks_fd = covers_open_masks(instance_dir, error);
    if (guard->masks_fd < 0 || !watches_init(&guard->watches, error))
        return NULL;
    guard->matcher = matcher_new(layout->git, layout->scratch_dir);
    *layout = (struct layout){0};
    return STEAL(guard);
}

const struct layout *guard_layout(const struct guard *guard)
{
    return &guard->layout;
}

static bool on_directory(void *context, int dir_fd, const char *path, unsigned zone,
                         struct error *error)
{
    struct guarded_tree *tree = context;
    /* A file in a git directory is obeyed before it is closed, so each write to one counts. */
    uint32_t mask = APPEARS | IN_CLOSE_WRITE | (zone & ZONE_GIT ? IN_MODIFY : 0);
    return watches_add(&tree->guard->watches, dir_fd, mask, tree, path, zone, error);
}

static bool set_aside(struct guarded_tree *tree, const char *path, struct error *error)
{
    /* What a read-only tree gains is the host's own work. */
    if (tree->scan.tree->read_only)
        return true;
    if (!scan_set_aside(&tree->scan, path, error))
        return false;
    struct json *event = json_new(JSON_OBJECT);
    AUTO_FREE char *file = relative_join(tree->scan.tree->source, path);
    json_set_string(event, "event", "planted");
    json_push(json_set(event, "files", json_new(JSON_ARRAY)), json_new_string(file));
    journal_append(tree->guard->journal, event);
    return true;
}

static bool has_path(const struct findings *findings, const char *path)
{
    for (size_t i = 0; i < findings->count; i++)
        if (text_equal(findings->items[i].path, path))
            return true;
    return false;
}

static bool act_on_findings(struct guarded_tree *tree, struct error *error)
{
    const struct findings *findings = &tree->scan.findings;
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        if (finding->kind == FOUND_PLANTED && !set_aside(tree, finding->path, error))
            return false;
        if (!finding_needs_cover(findings, i))
            continue;
        if (!covers_add(&tree->covers, finding, error))
            return false;
        if (tree->scan.baseline && finding->by_default &&
            !sorted_has(&tree->baseline, finding->path) && !has_path(&tree->late, finding->path))
            findings_add(&tree->late, *finding);
    }
    return true;
}

bool guard_add(struct guard *guard, const struct tree *tree, int lower_fd, int upper_fd,
               struct json *record, struct error *error)
{
    struct guarded_tree *added = memory_new(sizeof *added);
    *ARRAY_PUSH(guard->trees, guard->tree_count) = added;
    added->guard = guard;
    added->scan = (struct scan){&guard->layout, tree, guard->matcher, on_directory, added};
    added->covers =
        (struct covers){guard->instance_dir, &added->scan, upper_fd, lower_fd, guard->masks_fd};
    if (!scan_run(&added->scan, error) || !act_on_findings(added, error))
        return false;
    boot_record_add(record, &added->scan);
    scan_add_paths(&added->scan, &added->baseline);
    added->scan.baseline = &added->baseline;
    return true;
}

static bool rescan(struct guarded_tree *tree, struct error *error)
{
    return scan_run(&tree->scan, error) && act_on_findings(tree, error);
}

/* A checkout writes its files first and the index last, so a tracked file such as a test's key is
 * hidden for a moment. It comes back when the index shows what it is. */
static bool uncover_tracked(struct guarded_tree *tree, struct error *error)
{
    if (tree->late.count == 0)
        return true;
    AUTO_FINDINGS struct findings late = tree->late;
    tree->late = (struct findings){0};
    if (!scan_settle(&tree->scan, &late, error))
        return false;

    bool has_lifted = false;
    for (size_t i = 0; i < late.count; i++) {
        const struct finding *finding = &late.items[i];
        if (!sorted_has(&tree->scan.tracked, finding->path) || !S_ISREG(finding->type))
            findings_add(&tree->late, *finding);
        else if (covers_lift(&tree->covers, finding->path, error))
            has_lifted = true;
        else
            return false;
    }
    return !has_lifted || rescan(tree, error); /* one of them may be protected too */
}

/* A new submodule may lie in a directory that has not been searched. */
static bool act_on_update(struct guarded_tree *tree, size_t gitlinks_before, struct error *error)
{
    return act_on_findings(tree, error) &&
           (tree->scan.gitlinks.count == gitlinks_before || rescan(tree, error));
}

static bool on_index(struct guarded_tree *tree, const char *git_dir, struct error *error)
{
    size_t gitlinks = tree->scan.gitlinks.count;
    return uncover_tracked(tree, error) && scan_update_index(&tree->scan, git_dir, error) &&
           act_on_update(tree, gitlinks, error);
}

static bool on_change(struct guard *guard, const struct watch *watch, const char *name,
                      struct error *error)
{
    struct guarded_tree *tree = watch->owner;
    unsigned zone = watch->zone;
    AUTO_FREE char *dir = text_copy(watch->path); /* a scan moves the watches */
    if (!*dir && text_equal(name, RULES_FILE))
        return rescan(tree, error);
    size_t gitlinks = tree->scan.gitlinks.count;
    if (!scan_update(&tree->scan, dir, zone, name, error) || !act_on_update(tree, gitlinks, error))
        return false;
    if (!(zone & ZONE_GIT) || !text_equal(name, "index"))
        return true;
    AUTO_FREE char *git_dir = path_join(tree->scan.tree->source, dir);
    for (size_t i = 0; i < guard->tree_count; i++)
        if (!on_index(guard->trees[i], git_dir, error))
            return false;
    return true;
}

static bool restore(struct guard *guard, const struct inotify_event *event, struct error *error)
{
    const struct watch *watch = watches_find(&guard->watches, event->wd);
    if (!watch || !(event->mask & APPEARS))
        return true;
    struct guarded_tree *tree = watch->owner;
    AUTO_FREE char *path = relative_join(watch->path, event->name);
    return covers_restore(&tree->covers, path, error);
}

static bool examine(struct guard *guard, const struct inotify_event *event, struct error *error)
{
    if (event->mask & IN_Q_OVERFLOW) {
        for (size_t i = 0; i < guard->tree_count; i++)
            if (!rescan(guard->trees[i], error))
                return false;
        return true;
    }
    if (event->mask & IN_IGNORED)
        watches_forget(&guard->watches, event->wd);
    const struct watch *watch = watches_find(&guard->watches, event->wd);
    return !watch || event->len == 0 || on_change(guard, watch, event->name, error);
}

/* Ends the sandbox. The guest has a moment's grace, so the guard goes on doing what it can. */
static void give_up(struct guard *guard, const struct error *error)
{
    if (guard->has_failed)
        return;
    guard->has_failed = true;
    struct json *event = json_new(JSON_OBJECT);
    json_set_string(event, "event", "unguarded");
    json_set_string(event, "reason", error->message);
    journal_append(guard->journal, event);
    fprintf(stderr, "%s\n", error->message); /* a boot that fails quotes this */
    kill(getpid(), SIGTERM);
}

static void for_each_event(struct guard *guard, const char *events, size_t size,
                           bool (*handle)(struct guard *, const struct inotify_event *,
                                          struct error *))
{
    for (size_t at = 0; at < size;) {
        AUTO_ERROR struct error error = {0};
        const struct inotify_event *event = (const struct inotify_event *)(events + at);
        if (!handle(guard, event, &error))
            give_up(guard, &error);
        at += sizeof *event + event->len;
    }
}

/* Replaced files come first, since they need no question to git. Returns only if reading fails. */
static void serve(struct guard *guard, struct error *error)
{
    alignas(struct inotify_event) char events[EVENTS_READ_SIZE];
    ssize_t size;
    while ((size = read(guard->watches.fd, events, sizeof events)) >= 0 || errno == EINTR) {
        if (size <= 0)
            continue;
        for_each_event(guard, events, (size_t)size, restore);
        for_each_event(guard, events, (size_t)size, examine);
    }
    error_errno(error, "cannot read file events");
}

/* Has git running before the first new secret needs judging. */
static bool warm_up(struct guard *guard, struct error *error)
{
    bool matches;
    return guard->trees[0]->scan.tree->kind != TREE_FILES ||
           matcher_ask(guard->matcher, 0, "any", false, &matches, error);
}

static void *run(void *context)
{
    struct guard *guard = context;
    AUTO_ERROR struct error error = {0};
    if (warm_up(guard, &error))
        serve(guard, &error);
    give_up(guard, &error);
    return NULL;
}

bool guard_start(struct guard *guard, struct error *error)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, run, guard);
    if (errno != 0)
        return error_errno(error, "cannot start a thread");
    pthread_detach(thread);
    return true;
}
