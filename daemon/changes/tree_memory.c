#include "daemon/changes/tree_memory.h"

#include "common/digest.h"
#include "common/text.h"
#include "daemon/lib/stored.h"

#include <string.h>

static const struct stored_format memory_format = {.version = 1, .makes_dir = true};

static char *path_of(const char *state_dir, const char *root)
{
    return text_printf("%s/trees/%s.json", state_dir, digest_of(root, strlen(root)).hex);
}

bool tree_memory_recall(const char *state_dir, struct tree *tree, struct error *error)
{
    AUTO_FREE char *path = path_of(state_dir, tree->source);
    AUTO_JSON struct json *memory = stored_read(&memory_format, path, error);
    if (!memory && error_forgive(error, ERROR_NOT_FOUND))
        return true;

    /* With a damaged memory, every file must prove that it is tracked. */
    tree->was_shared = true;
    json_to_strings(json_get(memory, "tracked"), &tree->tracked);
    json_to_strings(json_get(memory, "covered"), &tree->covered);
    return memory || error_forgive(error, ERROR_INVALID) || error_forgive(error, ERROR_UNSUPPORTED);
}

bool tree_memory_keep(const char *state_dir, const struct json *found,
                      enum file_durability durability, struct error *error)
{
    const char *source = json_get_string(found, "source");
    const struct json *tracked = json_get(found, "tracked"), *covered = json_get(found, "covered");
    if (!source || !tracked || !covered)
        return error_set(error, ERROR_INVALID, "the record of the boot is damaged");

    AUTO_FREE char *path = path_of(state_dir, source);
    AUTO_JSON struct json *memory = json_new(JSON_OBJECT);
    json_set(memory, "tracked", json_copy(tracked));
    json_set(memory, "covered", json_copy(covered));
    json_set_string(memory, "source", source);
    return stored_write(&memory_format, path, memory, durability, error);
}
