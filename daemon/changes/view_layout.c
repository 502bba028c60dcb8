#include "daemon/changes/view_layout.h"

#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/config/boundary.h"
#include "daemon/config/project_record.h"
#include "daemon/files/entries.h"
#include "daemon/files/host_git.h"
#include "daemon/files/outer_git.h"
#include "daemon/files/repository.h"
#include "daemon/lib/yaml.h"
#include "daemon/sandbox/sandbox.h"
#include "specs/specs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* Below the user's home, beside the default workspaces. */
#define SHARED_CACHES_DIR "brig/.caches"

char *view_scratch_dir(const struct target *target)
{
    return text_printf("%s/scratch/%s", target->call->services->locations.state_dir, target->name);
}

struct json *view_patterns(struct error *error)
{
    const struct spec *spec = spec_find("patterns.yaml");
    return yaml_parse(spec->text, spec->length, error);
}

static char *find_git(const struct target *target, struct error *error)
{
    return host_git_find(&target->plan, &target->call->request->env, error);
}

static bool overlaps(const char *a, const char *b)
{
    return path_within(a, b) || path_within(b, a);
}

/* By way of an overlapping directory, the guest would reach what is hidden in the other. */
static bool check_dir(const struct layout *layout, const struct target *target, const char *dir,
                      const char *role, struct error *error)
{
    const struct request *request = target->call->request;
    AUTO_FREE char *profile_dir = locations_profile_dir(&request->env, request->cwd, error);
    if (!profile_dir ||
        !boundary_check(dir, role, &target->call->services->locations, profile_dir, error))
        return false;

    mode_t type = entries_type(AT_FDCWD, dir);
    if (!S_ISDIR(type))
        return error_set(error, type ? ERROR_INVALID : ERROR_NOT_FOUND, "the %s %s %s", role, dir,
                         type ? "is not a directory" : "does not exist");
    if (path_within(target->plan.guest_home, dir))
        return error_set(error, ERROR_REFUSED, "the %s %s would cover the guest's home, %s", role,
                         dir, target->plan.guest_home);

    const char *other = overlaps(dir, target->plan.workspace) ? target->plan.workspace : NULL;
    for (size_t i = 0; i < layout->tree_count && !other; i++)
        if (overlaps(dir, layout->trees[i].source))
            other = layout->trees[i].source;
    return !other ||
           error_set(error, ERROR_REFUSED,
                     "the %s %s overlaps %s, which the guest has too; keep only the outer one",
                     role, dir, other);
}

static void add_outer_git(struct layout *layout, const struct target *target, const char *root,
                          bool read_only, struct strlist *warnings)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *dir = outer_git_find(root, layout->git, layout->scratch_dir, &error);
    const struct view_plan *view = &target->plan.view;
    if (dir && !view->review && view_plan_shows(view, dir))
        return;
    for (size_t i = 0; dir && i < layout->tree_count; i++)
        if (path_within(dir, layout->trees[i].source))
            return;

    if (dir && check_dir(layout, target, dir, "git directory", &error))
        layout_add(layout, TREE_GIT, dir, dir)->read_only = read_only;
    else if (error.code != ERROR_NOT_FOUND)
        strlist_printf(warnings, "git will not work in %s in the guest: %s", root, error.message);
}

static bool add_files(struct layout *layout, const struct target *target, const char *dir,
                      const char *role, bool read_only, struct strlist *warnings,
                      struct error *error)
{
    if (!check_dir(layout, target, dir, role, error))
        return false;
    if (!layout->git)
        layout->git = find_git(target, error);
    if (!layout->git)
        return error_wrap(error, "brig needs git to tell which files of a %s to hide", role);

    struct tree *tree = layout_add(layout, TREE_FILES, dir, dir);
    tree->read_only = read_only;
    if (!tree_memory_recall(target->call->services->locations.state_dir, tree, error))
        return false;
    add_outer_git(layout, target, dir, read_only, warnings);
    return true;
}

static bool is_volume(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->volume_count; i++)
        if (text_equal(plan->volumes[i].path, name))
            return true;
    return false;
}

/* The agent keeps its own settings in its home, under names that a project's have too. */
static void expose_agent_state(struct layout *layout, const struct target *target)
{
    const struct plan *plan = &target->plan;
    const struct strlist *state = &target->profile->state_paths;
    for (size_t i = 0; i < plan->volume_count; i++)
        strlist_take(&layout->exposed, path_join(plan->workspace, plan->volumes[i].path));
    for (size_t i = 0; i < state->count; i++)
        strlist_take(&layout->exposed, path_join(plan->workspace, state->items[i]));
}

static bool list_repositories(const struct plan *plan, struct strlist *names, struct error *error)
{
    AUTO_ENTRIES struct entries entries = {0};
    AUTO_CLOSE int fd = entries_open_dir(AT_FDCWD, plan->workspace);
    if (fd < 0)
        return errno == ENOENT || error_errno(error, "cannot open %s", plan->workspace);
    if (entries_type(fd, GIT_DIR_NAME) != 0) {
        strlist_add(names, "");
        return true;
    }
    if (!entries_read(&entries, fd, plan->workspace, error))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = &entries.items[i];
        AUTO_FREE char *marker = relative_join(entry->name, GIT_DIR_NAME);
        if (S_ISDIR(entry->type) && entries_type(fd, marker) != 0 && !is_volume(plan, entry->name))
            strlist_add(names, entry->name);
    }
    return true;
}

static bool add_repositories(struct layout *layout, const struct target *target,
                             struct error *error)
{
    const struct plan *plan = &target->plan;
    AUTO_STRLIST struct strlist names = {0};
    if (!list_repositories(plan, &names, error))
        return false;
    if (names.count > 0 && !layout->git)
        layout->git = find_git(target, error);
    /* A host without git runs no hook. */
    if (!layout->git)
        return names.count == 0 || error_forgive(error, ERROR_UNAVAILABLE);

    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *source = path_join(plan->workspace, names.items[i]);
        AUTO_FREE char *guest = path_join(plan->guest_home, names.items[i]);
        struct tree *tree =
            layout_add(layout, *names.items[i] ? TREE_REPOSITORY : TREE_WORKSPACE, source, guest);
        if (!tree_memory_recall(target->call->services->locations.state_dir, tree, error))
            return false;
        if (!*names.items[i])
            expose_agent_state(layout, target);
    }
    return true;
}

static bool add_caches(struct layout *layout, const struct target *target, struct error *error)
{
    AUTO_FREE char *dir =
        path_resolve("~/" SHARED_CACHES_DIR, NULL, target->call->services->locations.home, error);
    const struct json *caches = json_get(layout->patterns, "packageCaches");
    for (size_t i = 0; dir && i < json_count(caches); i++) {
        AUTO_FREE char *source = path_join(dir, caches->items[i]->text);
        AUTO_FREE char *guest = path_join(target->plan.guest_home, caches->items[i]->text);
        layout_add(layout, TREE_PLAIN, source, guest);
    }
    return dir != NULL;
}

static void check_exposed(const struct target *target, struct strlist *warnings)
{
    const struct view_plan *view = &target->plan.view;
    for (size_t i = 0; i < view->exposed.count; i++) {
        const char *path = view->exposed.items[i];
        if (!view_plan_shows(view, path) && !path_within(path, target->plan.workspace))
            strlist_printf(warnings, "--expose %s lifts nothing: it is outside the project", path);
    }
}

bool view_layout_make(struct layout *layout, const struct target *target, struct strlist *warnings,
                      struct error *error)
{
    const struct view_plan *view = &target->plan.view;
    layout->scratch_dir = view_scratch_dir(target);
    layout->home = text_copy(target->call->services->locations.home);
    strlist_extend(&layout->excludes, &view->excludes);
    strlist_extend(&layout->exposed, &view->exposed);

    if (view->project &&
        !add_files(layout, target, view->project, "project", false, warnings, error))
        return false;
    for (size_t i = 0; i < view->mount_count; i++) {
        const struct view_mount *mount = &view->mounts[i];
        if (!add_files(layout, target, mount->path, "mount", mount->read_only, warnings, error))
            return false;
    }
    if (!add_repositories(layout, target, error))
        return false;
    if (layout->tree_count == 0)
        return true;

    check_exposed(target, warnings);
    layout->patterns = view_patterns(error);
    return layout->patterns && (!view->shares_caches || add_caches(layout, target, error));
}
