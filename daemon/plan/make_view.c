#include "common/path.h"
#include "common/text.h"
#include "daemon/plan/make.h"

#include <string.h>

static void add_mount(struct view_plan *plan, const char *entry)
{
    bool read_only = text_ends_with(entry, ":ro");
    size_t mode_length = read_only || text_ends_with(entry, ":rw") ? strlen(":ro") : 0;
    AUTO_FREE char *path = text_slice(entry, strlen(entry) - mode_length);

    for (size_t i = 0; i < plan->mount_count; i++) {
        if (text_equal(plan->mounts[i].path, path)) {
            plan->mounts[i].read_only |= read_only;
            return;
        }
    }
    *ARRAY_PUSH(plan->mounts, plan->mount_count) = (struct view_mount){STEAL(path), read_only};
}

/* The rest of an absolute path below the project or a mount, or NULL. */
static const char *path_in_view(const struct view_plan *plan, const char *path)
{
    const char *inner = plan->project ? path_within(path, plan->project) : NULL;
    for (size_t i = 0; !inner && i < plan->mount_count; i++)
        inner = path_within(path, plan->mounts[i].path);
    return inner;
}

/* A path as a shell completes it would match nothing in gitignore syntax, and so hide nothing. */
static bool add_exclude(struct view_plan *plan, const char *glob, const char *home,
                        struct error *error)
{
    const char *in_home = home ? text_after(glob, "~/") : NULL;
    AUTO_FREE char *path = in_home ? path_join(home, in_home) : text_copy(glob);
    const char *from_root = text_after(glob, "./");
    if (!from_root)
        from_root = path_in_view(plan, path);
    if (strchr(glob, '\n') || text_after(glob, "../") || (from_root && !*from_root))
        return error_set(error, ERROR_INVALID,
                         "--exclude %s can match nothing; give a pattern from the project's root",
                         glob);
    if (strchr(glob, '{') && !strchr(glob, '}'))
        return error_set(error, ERROR_INVALID,
                         "--exclude %s: a pattern has no {a,b} lists; write each one out", glob);
    if (from_root)
        strlist_printf(&plan->excludes, "/%s", from_root);
    else
        strlist_printf(&plan->excludes, "%s%s", *glob == '#' || *glob == '!' ? "\\" : "", glob);
    return true;
}

static bool add_excludes(struct view_plan *plan, const struct strlist *entries, const char *home,
                         struct error *error)
{
    AUTO_STRLIST struct strlist globs = {0};
    for (size_t i = 0; i < entries->count; i++)
        strlist_split(&globs, entries->items[i], ",");
    for (size_t i = 0; i < globs.count; i++)
        if (*text_trim(globs.items[i]) && !add_exclude(plan, globs.items[i], home, error))
            return false;
    return true;
}

/* No link below `base` is resolved: a guest could have made one that leads to any hidden file. */
static bool add_exposed(struct view_plan *plan, const char *entry, const char *base,
                        const char *home, struct error *error)
{
    if (path_goes_up(entry))
        return error_set(error, ERROR_INVALID,
                         "--expose %s has \"..\" in it; give the path that `brig info` lists",
                         entry);

    const char *in_home = home ? text_after(entry, "~/") : NULL;
    AUTO_FREE char *path =
        in_home ? path_fold(home, in_home + strspn(in_home, "/")) : path_fold(base, entry);
    strlist_add_unique(&plan->exposed, path);
    return true;
}

/* A settings file may hold these for whichever sandboxes do have a project. */
static bool check_needs_project(const struct view_plan *plan, const struct settings *settings,
                                struct error *error)
{
    const struct {
        enum setting_id id;
        bool is_unmet;
    } needs[] = {
        {SETTING_REVIEW, settings_on(settings, SETTING_REVIEW)},
        {SETTING_SAVE, true},
        {SETTING_EXCLUDE, plan->mount_count == 0},
    };
    for (size_t i = 0; i < ARRAY_COUNT(needs) && !plan->project; i++)
        if (needs[i].is_unmet && settings->values[needs[i].id].source == SOURCE_FLAG)
            return error_set(error, ERROR_USAGE,
                             "--%s is for a project; add --here or --project DIR",
                             setting_table[needs[i].id].flag);
    return true;
}

bool plan_make_view(struct view_plan *plan, const struct plan_sources *sources, struct error *error)
{
    const struct settings *settings = sources->settings;
    const char *project = sources->project, *home = sources->home;

    plan->project = text_copy(project);
    plan->review = project && settings_on(settings, SETTING_REVIEW);
    plan->shares_caches = project && sources->cache_dir;
    plan->cache_dir = plan->shares_caches ? text_copy(sources->cache_dir) : NULL;

    const struct strlist *mounts = settings_list(settings, SETTING_MOUNT);
    for (size_t i = 0; i < mounts->count; i++)
        add_mount(plan, mounts->items[i]);

    /* A relative --expose starts at the project, or else at the workspace. */
    const struct strlist *exposed = settings_list(settings, SETTING_EXPOSE);
    for (size_t i = 0; i < exposed->count; i++)
        if (!add_exposed(plan, exposed->items[i], project ? project : sources->workspace, home,
                         error))
            return false;

    return add_excludes(plan, settings_list(settings, SETTING_EXCLUDE), home, error) &&
           check_needs_project(plan, settings, error);
}
