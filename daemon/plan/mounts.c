#include "daemon/plan/mounts.h"

#include "common/path.h"
#include "common/text.h"

/* Below the guest's home: what `--home hybrid` shares between projects. */
static const char *const package_caches[] = {
    ".npm",
    ".cache/pip",
    ".cache/uv",
    ".cache/yarn",
    ".cache/go-build",
    ".local/share/pnpm/store",
    ".cargo/registry",
    ".m2/repository",
    ".gradle/caches",
    "go/pkg/mod",
};

static void add(struct plan *plan, struct plan_mount mount)
{
    *ARRAY_PUSH(plan->mounts, plan->mount_count) = mount;
}

static void add_volume(struct plan *plan, const struct volume *volume)
{
    bool in_memory = volume->kind == VOLUME_TMPFS;

    add(plan, (struct plan_mount){
                  .kind = in_memory ? PLAN_MEMORY : PLAN_PERSISTED,
                  .source = in_memory ? NULL : path_join(plan->workspace, volume->path),
                  .target = path_join(plan->guest_home, volume->path),
                  .is_file = volume->file,
                  .size_bytes = volume->size_bytes,
              });
}

static void add_in_place(struct plan *plan, enum plan_mount_kind kind, const char *path,
                         bool read_only)
{
    add(plan, (struct plan_mount){kind, text_copy(path), text_copy(path), read_only});
}

void plan_lay_out_mounts(struct plan *plan)
{
    const struct view_plan *view = &plan->view;

    if (plan->workspace)
        add(plan, (struct plan_mount){PLAN_WORKSPACE, text_copy(plan->workspace),
                                      text_copy(plan->guest_home)});
    for (size_t i = 0; i < plan->volume_count; i++)
        add_volume(plan, &plan->volumes[i]);
    if (view->project)
        add_in_place(plan, PLAN_PROJECT, view->project, false);
    for (size_t i = 0; i < view->mount_count; i++)
        add_in_place(plan, PLAN_DIRECTORY, view->mounts[i].path, view->mounts[i].read_only);
    for (size_t i = 0; view->cache_dir && i < ARRAY_COUNT(package_caches); i++)
        add(plan, (struct plan_mount){PLAN_CACHE, path_join(view->cache_dir, package_caches[i]),
                                      path_join(plan->guest_home, package_caches[i])});
}

bool plan_mount_is_given(const struct plan_mount *mount)
{
    return mount->kind == PLAN_WORKSPACE || mount->kind == PLAN_PROJECT ||
           mount->kind == PLAN_DIRECTORY;
}

bool plan_mount_is_writable(const struct plan *plan, const struct plan_mount *mount)
{
    return mount->source && !mount->read_only &&
           !(mount->kind == PLAN_PROJECT && plan->view.review);
}

const struct plan_mount *plan_find_mount(const struct plan *plan, const char *host_path)
{
    const struct plan_mount *found = NULL;

    for (size_t i = 0; i < plan->mount_count && (!found || found->kind == PLAN_WORKSPACE); i++)
        if (plan_mount_is_given(&plan->mounts[i]) && path_within(host_path, plan->mounts[i].source))
            found = &plan->mounts[i];
    return found;
}

bool plan_shows_in_place(const struct plan *plan, const char *host_path)
{
    const struct plan_mount *mount = plan_find_mount(plan, host_path);

    return mount && mount->kind != PLAN_WORKSPACE;
}

char *plan_guest_path(const struct plan *plan, const char *host_path)
{
    const struct plan_mount *mount = plan_find_mount(plan, host_path);

    return mount ? path_join(mount->target, path_within(host_path, mount->source)) : NULL;
}
