#include "daemon/files/boot_record.h"

#include "daemon/lib/stored.h"

static const struct stored_format record_format = {.version = 1, .makes_dir = true};

void boot_record_add(struct json *trees, const struct scan *scan)
{
    AUTO_STRLIST struct strlist paths = {0};
    scan_add_paths(scan, &paths);

    struct json *tree = json_push(trees, json_new(JSON_OBJECT));
    json_set_string(tree, "source", scan->tree->source);

    json_set(tree, "paths", json_new_strings(&paths));
    json_set(tree, "tracked", json_new_strings(&scan->tracked));
    struct json *covered = json_set(tree, "covered", json_new(JSON_ARRAY));
    struct json *hidden = json_set(tree, "hidden", json_new(JSON_ARRAY));
    struct json *hidden_tracked = json_set(tree, "hiddenTracked", json_new(JSON_ARRAY));
    for (size_t i = 0; i < scan->findings.count; i++) {
        const struct finding *finding = &scan->findings.items[i];
        if (finding_needs_cover(&scan->findings, i))
            json_push(covered, json_new_string(finding->path));
        if (finding->kind == FOUND_HIDDEN)
            json_push(hidden, json_new_string(finding->path));
        if (finding->tracked)
            json_push(hidden_tracked, json_new_string(finding->path));
    }
}

bool boot_record_save(const struct json *trees, const char *sandbox_dir, struct error *error)
{
    AUTO_FREE char *path = layout_path(sandbox_dir, BOOT_RECORD_FILE);
    AUTO_JSON struct json *record = json_new(JSON_OBJECT);
    json_set(record, "trees", json_copy(trees));
    return stored_write(&record_format, path, record, FILE_VOLATILE, error);
}

struct json *boot_record_load(const char *sandbox_dir, struct error *error)
{
    AUTO_FREE char *path = layout_path(sandbox_dir, BOOT_RECORD_FILE);
    AUTO_JSON struct json *record = stored_read(&record_format, path, error);
    if (!record)
        return NULL;
    struct json *trees = json_take(record, "trees");
    return trees ? trees : json_new(JSON_ARRAY);
}
