#include "daemon/changes/view_layout.h"

#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/changes/tree_memory.h"
#include "daemon/config/boundary.h"
#include "daemon/files/entries.h"
#include "daemon/files/outer_git.h"
#include "daemon/files/patterns.h"
#include "daemon/files/repository.h"
#include "daemon/files/safe_git.h"
#include "daemon/plan/mounts.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static bool overlaps(const char *a, const char *b)
{
    return path_within(a, b) || path_within(b, a);
}

/* By way of an overlapping directory, the guest would reach what is hidden in the other. */
static bool check_dir(const struct layout *layout, const struct view_request *view, const char *dir,
                      const char *role, struct error *error)
{
    const struct plan *plan = view->plan;
    AUTO_FREE char *profile_dir = call_profile_dir(view->call, error);

    if (!profile_dir || !boundary_check(dir, role, view->call->locations, profile_dir, error))
        return false;

    mode_t type = entries_type(AT_FDCWD, dir);
    if (!S_ISDIR(type))
        return error_set(error, type ? ERROR_INVALID : ERROR_NOT_FOUND, "the %s %s %s", role, dir,
                         type ? "is not a directory" : "does not exist");
    if (path_within(plan->guest_home, dir))
        return error_set(error, ERROR_REFUSED, "the %s %s would cover the guest's home, %s", role,
                         dir, plan->guest_home);

    const char *other = overlaps(dir, plan->workspace) ? plan->workspace : NULL;
    for (size_t i = 0; i < layout->tree_count && !other; i++)
        if (overlaps(dir, layout->trees[i].source))
            other = layout->trees[i].source;
    return !other ||
           error_set(error, ERROR_REFUSED,
                     "the %s %s overlaps %s, which the guest has too; keep only the outer one",
                     role, dir, other);
}

static void add_outer_git(struct layout *layout, const struct view_request *view, const char *root,
                          bool read_only, struct strlist *warnings)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *dir = outer_git_find(root, layout->git, layout->scratch_dir, &error);

    if (dir && !view->plan->view.review && plan_shows_in_place(view->plan, dir))
        return;
    for (size_t i = 0; dir && i < layout->tree_count; i++)
        if (path_within(dir, layout->trees[i].source))
            return;

    if (dir && check_dir(layout, view, dir, "git directory", &error))
        layout_add(layout, TREE_GIT, dir, dir)->read_only = read_only;
    else if (error.code != ERROR_NOT_FOUND)
        strlist_printf(warnings, "git will not work in %s in the guest: %s", root, error.message);
}

static bool find_git(struct layout *layout, const struct view_request *view, struct error *error)
{
    if (!layout->git)
        layout->git = safe_git_find(&view->call->request->env, error);
    return layout->git != NULL;
}

/* Adds the project or a --mount. Any other mount is passed over. */
static bool add_given(struct layout *layout, const struct view_request *view,
                      const struct plan_mount *mount, struct error *error)
{
    const char *role = mount->kind == PLAN_PROJECT ? "project" : "mount";

    if (mount->kind != PLAN_PROJECT && mount->kind != PLAN_DIRECTORY)
        return true;
    if (!check_dir(layout, view, mount->source, role, error))
        return false;
    if (!find_git(layout, view, error))
        return error_wrap(error, "brig needs git to tell which files of a %s to hide", role);
    layout_add(layout, TREE_FILES, mount->source, mount->target)->read_only = mount->read_only;
    return true;
}

bool view_check(const struct view_request *view, struct error *error)
{
    AUTO_LAYOUT struct layout layout = {0};

    for (size_t i = 0; i < view->plan->mount_count; i++)
        if (!add_given(&layout, view, &view->plan->mounts[i], error))
            return false;
    return true;
}

static bool add_files(struct layout *layout, const struct view_request *view,
                      const struct plan_mount *mount, struct strlist *warnings, struct error *error)
{
    size_t index = layout->tree_count;

    if (!add_given(layout, view, mount, error))
        return false;
    if (layout->tree_count == index)
        return true;
    if (!tree_memory_recall(view->place.state_dir, &layout->trees[index], error))
        return false;
    add_outer_git(layout, view, mount->source, mount->read_only, warnings);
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
static void expose_agent_state(struct layout *layout, const struct view_request *view)
{
    const struct plan *plan = view->plan;
    const struct strlist *state = view->agent_state;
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

static bool add_repositories(struct layout *layout, const struct view_request *view,
                             struct error *error)
{
    const struct plan *plan = view->plan;
    AUTO_STRLIST struct strlist names = {0};
    if (!list_repositories(plan, &names, error))
        return false;
    /* A host without git runs no hook. */
    if (names.count > 0 && !find_git(layout, view, error))
        return error_forgive(error, ERROR_UNAVAILABLE);

    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *source = path_join(plan->workspace, names.items[i]);
        AUTO_FREE char *guest = path_join(plan->guest_home, names.items[i]);
        struct tree *tree =
            layout_add(layout, *names.items[i] ? TREE_REPOSITORY : TREE_WORKSPACE, source, guest);
        if (!tree_memory_recall(view->place.state_dir, tree, error))
            return false;
        if (!*names.items[i])
            expose_agent_state(layout, view);
    }
    return true;
}

static void check_exposed(const struct plan *plan, struct strlist *warnings)
{
    const struct view_plan *view = &plan->view;
    for (size_t i = 0; i < view->exposed.count; i++) {
        const char *path = view->exposed.items[i];
        if (!plan_find_mount(plan, path))
            strlist_printf(warnings, "--expose %s lifts nothing: it is outside the project", path);
    }
}

bool view_layout_make(struct layout *layout, const struct view_request *view,
                      struct strlist *warnings, struct error *error)
{
    const struct plan *plan = view->plan;

    layout->scratch_dir = place_scratch_dir(&view->place);
    layout->home = text_copy(view->call->locations->home);
    strlist_extend(&layout->excludes, &plan->view.excludes);
    strlist_extend(&layout->exposed, &plan->view.exposed);

    for (size_t i = 0; i < plan->mount_count; i++)
        if (!add_files(layout, view, &plan->mounts[i], warnings, error))
            return false;
    if (!add_repositories(layout, view, error))
        return false;
    if (layout->tree_count == 0)
        return true;

    for (size_t i = 0; i < plan->mount_count; i++)
        if (plan->mounts[i].kind == PLAN_CACHE)
            layout_add(layout, TREE_PLAIN, plan->mounts[i].source, plan->mounts[i].target);
    check_exposed(plan, warnings);
    layout->patterns = patterns_load(error);
    return layout->patterns != NULL;
}
