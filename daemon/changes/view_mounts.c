#include "daemon/changes/view_mounts.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/files/boot_record.h"
#include "daemon/files/entries.h"
#include "daemon/files/private_config.h"

#include <sys/stat.h>

void view_binds_clear(struct view_binds *binds)
{
    for (size_t i = 0; i < binds->count; i++) {
        memory_release(&binds->items[i].source);
        memory_release(&binds->items[i].target);
    }
    memory_release(&binds->items);
    binds->count = 0;
}

/* One tree's binds while they are being listed. */
struct listing {
    const char *sandbox_dir;
    struct scan *scan;
    struct view_binds *binds;
    struct strlist bound; /* sorted */
    struct strlist read_only_dirs;
};

static struct view_bind *add_bind(struct listing *listing, enum view_bind_kind kind,
                                  const char *path, bool directory)
{
    const struct tree *tree = listing->scan->tree;
    bool read_only = tree->read_only || kind == VIEW_PROTECT || kind == VIEW_HIDE;
    for (size_t i = 0; i < listing->read_only_dirs.count; i++)
        read_only |= relative_within(path, listing->read_only_dirs.items[i]);

    struct view_bind *bind = ARRAY_PUSH(listing->binds->items, listing->binds->count);
    *bind = (struct view_bind){kind, kind == VIEW_HIDE ? NULL : path_join(tree->source, path),
                               path_join(tree->target, path), read_only, directory};
    sorted_add(&listing->bound, path);
    return bind;
}

static void pin_parents(struct listing *listing, const char *path)
{
    AUTO_FREE char *parent = relative_parent(path);
    if (!*parent || sorted_has(&listing->bound, parent))
        return;
    pin_parents(listing, parent);
    add_bind(listing, VIEW_PIN, parent, true);
}

static bool add_cover(struct listing *listing, const struct finding *finding, struct error *error)
{
    /* An engine would follow a link. What it leads to is a finding of its own. */
    if (!S_ISREG(finding->type) && !S_ISDIR(finding->type))
        return true;
    pin_parents(listing, finding->path);
    struct view_bind *bind =
        add_bind(listing, finding->kind == FOUND_HIDDEN ? VIEW_HIDE : VIEW_PROTECT, finding->path,
                 S_ISDIR(finding->type));
    if (bind->directory)
        strlist_add(&listing->read_only_dirs, finding->path);
    if (finding->kind != FOUND_CONFIG)
        return true;

    AUTO_FREE char *dir = layout_path(listing->sandbox_dir, PRIVATE_CONFIG_DIR);
    AUTO_FREE char *name =
        private_config_update(listing->scan, listing->sandbox_dir, finding->path, error);
    memory_release(&bind->source);
    bind->source = name ? path_join(dir, name) : NULL;
    return name != NULL;
}

static bool add_covers(struct listing *listing, struct json *record, struct error *error)
{
    struct scan *scan = listing->scan;
    if (!scan_run(scan, error))
        return false;
    boot_record_add(record, scan);
    for (size_t i = 0; i < scan->findings.count; i++) {
        const struct finding *finding = &scan->findings.items[i];
        if (finding_is_forged(finding) && !scan->tree->read_only &&
            !scan_set_aside(scan, finding->path, error))
            return false;
        if (finding_needs_cover(&scan->findings, i) && !add_cover(listing, finding, error))
            return false;
        if (finding->kind == FOUND_HIDDEN &&
            !private_config_exclude(scan, listing->sandbox_dir, finding->path, error))
            return false;
    }
    return true;
}

static bool add_tree(const struct layout *layout, const struct tree *tree, const char *sandbox_dir,
                     struct json *record, struct view_binds *binds, struct error *error)
{
    if (tree->kind == TREE_OVERLAY)
        return error_set(error, ERROR_UNSUPPORTED,
                         "the private copy was made for the built-in runtime; first `brig apply` "
                         "or `brig discard` its work");
    AUTO_MATCHER struct matcher *matcher = matcher_new(layout->git, layout->scratch_dir);
    AUTO_SCAN struct scan scan = {layout, tree, matcher};
    struct listing listing = {sandbox_dir, &scan, binds};
    if (tree->kind != TREE_WORKSPACE)
        add_bind(&listing, tree->kind == TREE_REPOSITORY ? VIEW_PIN : VIEW_SHARE, "", true);
    bool added = !tree_is_guarded(tree) || add_covers(&listing, record, error);
    strlist_clear(&listing.bound);
    strlist_clear(&listing.read_only_dirs);
    return added;
}

bool view_list_mounts(const char *sandbox_dir, struct view_binds *binds, struct error *error)
{
    AUTO_LAYOUT struct layout layout = {0};
    AUTO_JSON struct json *record = json_new(JSON_ARRAY);
    if (!layout_load(&layout, sandbox_dir, error))
        return false;
    for (size_t i = 0; i < layout.tree_count; i++)
        if (!add_tree(&layout, &layout.trees[i], sandbox_dir, record, binds, error))
            return false;
    if (layout.tree_count == 0)
        return true;

    *ARRAY_PUSH(binds->items, binds->count) = (struct view_bind){
        VIEW_PROTECT, layout_path(sandbox_dir, PRIVATE_CONFIG_DIR),
        text_copy(LAYOUT_GUEST_DIR "/" PRIVATE_CONFIG_DIR), .read_only = true, .directory = true};
    return boot_record_save(record, sandbox_dir, error);
}
