#include "daemon/files/layout.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/stored.h"

#include <fcntl.h>

#define LAYOUT_FILE "layout.json"

static const struct stored_format layout_format = {.version = 1, .makes_dir = true};

void layout_clear(struct layout *layout)
{
    for (size_t i = 0; i < layout->tree_count; i++) {
        struct tree *tree = &layout->trees[i];
        memory_release(&tree->source);
        memory_release(&tree->target);
        memory_release(&tree->layer);
        strlist_clear(&tree->tracked);
        strlist_clear(&tree->covered);
    }
    memory_release(&layout->trees);
    memory_release(&layout->git);
    memory_release(&layout->home);
    memory_release(&layout->scratch_dir);
    json_release(&layout->patterns);
    strlist_clear(&layout->excludes);
    strlist_clear(&layout->exposed);
    layout->tree_count = 0;
}

struct tree *layout_add(struct layout *layout, enum tree_kind kind, const char *source,
                        const char *target)
{
    struct tree *tree = ARRAY_PUSH(layout->trees, layout->tree_count);
    tree->kind = kind;
    tree->source = text_copy(source);
    tree->target = text_copy(target);
    return tree;
}

bool tree_is_guarded(const struct tree *tree)
{
    return tree->kind == TREE_FILES || tree->kind == TREE_GIT || tree_is_in_workspace(tree);
}

bool tree_is_in_workspace(const struct tree *tree)
{
    return tree->kind == TREE_REPOSITORY || tree->kind == TREE_WORKSPACE;
}

const struct tree *layout_tree_holding(const struct layout *layout, const char *path)
{
    for (size_t i = 0; i < layout->tree_count; i++)
        if (tree_is_guarded(&layout->trees[i]) && path_within(path, layout->trees[i].source))
            return &layout->trees[i];
    return NULL;
}

char *layout_path(const char *sandbox_dir, const char *name)
{
    return text_printf("%s/" LAYOUT_DIR "/%s", sandbox_dir, name);
}

static struct json *tree_to_json(const struct tree *tree)
{
    struct json *json = json_new(JSON_OBJECT);
    json_set_int(json, "kind", tree->kind);
    json_set_string(json, "source", tree->source);
    json_set_string(json, "target", tree->target);
    json_set_string(json, "layer", tree->layer);
    json_set_bool(json, "readOnly", tree->read_only);
    json_set_bool(json, "wasShared", tree->was_shared);
    json_set(json, "tracked", json_new_strings(&tree->tracked));
    json_set(json, "covered", json_new_strings(&tree->covered));
    return json;
}

struct json *layout_trees_to_json(const struct layout *layout)
{
    struct json *trees = json_new(JSON_ARRAY);
    for (size_t i = 0; i < layout->tree_count; i++)
        json_push(trees, tree_to_json(&layout->trees[i]));
    return trees;
}

bool layout_save(const struct layout *layout, const char *sandbox_dir, struct error *error)
{
    AUTO_JSON struct json *json = json_new(JSON_OBJECT);
    json_set(json, "trees", layout_trees_to_json(layout));
    json_set_string(json, "git", layout->git);
    json_set_string(json, "home", layout->home);
    json_set_string(json, "scratchDir", layout->scratch_dir);
    if (layout->patterns)
        json_set(json, "patterns", json_copy(layout->patterns));
    json_set(json, "excludes", json_new_strings(&layout->excludes));
    json_set(json, "exposed", json_new_strings(&layout->exposed));

    AUTO_FREE char *path = layout_path(sandbox_dir, LAYOUT_FILE);
    return stored_write(&layout_format, path, json, FILE_VOLATILE, error);
}

static bool add_tree(struct layout *layout, const struct json *json)
{
    int64_t kind = json_get_int(json, "kind", -1);
    if (kind < TREE_FILES || kind > TREE_OVERLAY)
        return false;
    struct tree *tree = layout_add(layout, (enum tree_kind)kind, json_get_string(json, "source"),
                                   json_get_string(json, "target"));
    tree->layer = text_copy(json_get_string(json, "layer"));
    tree->read_only = json_get_bool(json, "readOnly");
    tree->was_shared = json_get_bool(json, "wasShared");
    return tree->source && tree->target && (tree->kind != TREE_OVERLAY || tree->layer) &&
           json_to_strings(json_get(json, "tracked"), &tree->tracked) &&
           json_to_strings(json_get(json, "covered"), &tree->covered);
}

bool layout_add_trees(struct layout *layout, const struct json *trees)
{
    for (size_t i = 0; i < json_count(trees); i++)
        if (!add_tree(layout, trees->items[i]))
            return false;
    return true;
}

bool layout_load(struct layout *layout, const char *sandbox_dir, struct error *error)
{
    AUTO_FREE char *path = layout_path(sandbox_dir, LAYOUT_FILE);
    AUTO_JSON struct json *json = stored_read(&layout_format, path, error);
    if (!json)
        return error_forgive(error, ERROR_NOT_FOUND);

    if (!layout_add_trees(layout, json_get(json, "trees")))
        return error_set(error, ERROR_INVALID, "%s is damaged", path);
    layout->git = text_copy(json_get_string(json, "git"));
    layout->home = text_copy(json_get_string(json, "home"));
    layout->scratch_dir = text_copy(json_get_string(json, "scratchDir"));
    layout->patterns = json_take(json, "patterns");
    json_to_strings(json_get(json, "excludes"), &layout->excludes);
    json_to_strings(json_get(json, "exposed"), &layout->exposed);
    return true;
}

bool layout_remove(const char *sandbox_dir, struct error *error)
{
    AUTO_FREE char *path = layout_path(sandbox_dir, LAYOUT_FILE);
    return file_remove_tree(AT_FDCWD, path, error);
}
