#include "daemon/plan/view_plan.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/config/project.h"
#include "daemon/config/settings.h"

#include <string.h>

void view_plan_clear(struct view_plan *plan)
{
    for (size_t i = 0; i < plan->mount_count; i++)
        memory_release(&plan->mounts[i].path);
    memory_release(&plan->mounts);
    memory_release(&plan->project);
    strlist_clear(&plan->excludes);
    strlist_clear(&plan->exposed);
    *plan = (struct view_plan){0};
}

static bool add_mount(struct view_plan *plan, const char *entry, const char *cwd, const char *home,
                      struct error *error)
{
    bool read_only = text_ends_with(entry, ":ro");
    size_t mode_length = read_only || text_ends_with(entry, ":rw") ? strlen(":ro") : 0;
    AUTO_FREE char *typed = text_slice(entry, strlen(entry) - mode_length);
    AUTO_FREE char *path = path_resolve(typed, cwd, home, error);
    if (!path)
        return error_wrap(error, "--mount");

    for (size_t i = 0; i < plan->mount_count; i++) {
        if (text_equal(plan->mounts[i].path, path)) {
            plan->mounts[i].read_only |= read_only;
            return true;
        }
    }
    *ARRAY_PUSH(plan->mounts, plan->mount_count) = (struct view_mount){STEAL(path), read_only};
    return true;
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
    const char *in_home = home ? text_after(entry, "~/") : NULL;
    AUTO_STRLIST struct strlist parts = {0};
    AUTO_BUFFER struct buffer path = {0};
    strlist_split(&parts, in_home ? in_home : entry, "/");
    buffer_add_text(&path, in_home ? home : *entry == '/' ? "" : base);
    for (size_t i = 0; i < parts.count; i++) {
        if (text_equal(parts.items[i], ".."))
            return error_set(error, ERROR_INVALID,
                             "--expose %s has \"..\" in it; give the path that `brig info` lists",
                             entry);
        if (!text_equal(parts.items[i], "."))
            buffer_printf(&path, "/%s", parts.items[i]);
    }
    strlist_add_unique(&plan->exposed, buffer_text(&path));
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

bool view_plan_make(struct view_plan *plan, const struct project *project,
                    const struct settings *settings, const char *workspace, const char *cwd,
                    const char *home, struct error *error)
{
    *plan = (struct view_plan){
        .project = project ? text_copy(project->root) : NULL,
        .review = project && settings_on(settings, SETTING_REVIEW),
        .shares_caches = project && text_equal(settings_text(settings, SETTING_HOME), "hybrid"),
    };
    const struct strlist *mounts = settings_list(settings, SETTING_MOUNT);
    for (size_t i = 0; i < mounts->count; i++)
        if (!add_mount(plan, mounts->items[i], cwd, home, error))
            return false;
    const struct strlist *exposed = settings_list(settings, SETTING_EXPOSE);
    for (size_t i = 0; i < exposed->count; i++)
        if (!add_exposed(plan, exposed->items[i], project ? project->root : workspace, home, error))
            return false;
    return add_excludes(plan, settings_list(settings, SETTING_EXCLUDE), home, error) &&
           check_needs_project(plan, settings, error);
}

struct json *view_plan_to_json(const struct view_plan *plan)
{
    struct json *json = json_new(JSON_OBJECT);
    json_set_string(json, "project", plan->project);
    json_set_bool(json, "review", plan->review);
    json_set_bool(json, "sharesCaches", plan->shares_caches);
    struct json *mounts = json_set(json, "mounts", json_new(JSON_ARRAY));
    for (size_t i = 0; i < plan->mount_count; i++) {
        struct json *mount = json_push(mounts, json_new(JSON_OBJECT));
        json_set_string(mount, "path", plan->mounts[i].path);
        json_set_bool(mount, "readOnly", plan->mounts[i].read_only);
    }
    json_set(json, "excludes", json_new_strings(&plan->excludes));
    json_set(json, "exposed", json_new_strings(&plan->exposed));
    return json;
}

bool view_plan_shows(const struct view_plan *plan, const char *dir)
{
    return path_in_view(plan, dir) != NULL;
}

char *view_plan_describe(const struct view_plan *plan)
{
    AUTO_STRLIST struct strlist parts = {0};
    if (plan->project)
        strlist_printf(&parts, "%s%s", plan->project,
                       plan->review ? " (a private copy, for review)" : "");
    for (size_t i = 0; i < plan->mount_count; i++)
        strlist_printf(&parts, "%s (%s)", plan->mounts[i].path,
                       plan->mounts[i].read_only ? "read-only" : "writable");
    if (parts.count == 0)
        return NULL;
    if (plan->shares_caches)
        strlist_add(&parts, "shared package caches");
    for (size_t i = 0; i < plan->exposed.count; i++) {
        const char *inner =
            plan->project ? path_within(plan->exposed.items[i], plan->project) : NULL;
        strlist_printf(&parts, "exposing %s", inner && *inner ? inner : plan->exposed.items[i]);
    }
    return strlist_join(&parts, ", ");
}
