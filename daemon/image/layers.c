#include "daemon/image/layers.h"

#include "common/child.h"
#include "common/digest.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/contract/layer.h"
#include "daemon/lib/stored.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>

enum {
    FLUSH_START_TIMEOUT_MS = 10 * 1000
};

static const struct stored_format facts_format = {.size_max = KIB};

static bool read_part(const char *dir, const char *name, struct buffer *text, struct error *error)
{
    AUTO_FREE char *path = path_join(dir, name);
    return file_read(path, KIB, text, error);
}

struct json *layers_facts(const char *dir)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *path = path_join(dir, LAYER_FACTS);
    return stored_read(&facts_format, path, &error);
}

static bool was_cut_off(const char *dir)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer then = {0};
    AUTO_BUFFER struct buffer now = {0};
    return read_part(dir, LAYER_UNFLUSHED, &then, &error) &&
           file_read(BOOT_ID_FILE, KIB, &now, &error) &&
           !text_equal(buffer_text(&then), buffer_text(&now));
}

struct json *layers_find(const struct image_store *store, const char *name)
{
    AUTO_FREE char *dir = store_path(store, STORE_LAYERS, name);
    return was_cut_off(dir) ? NULL : layers_facts(dir);
}

char *layers_root(const struct image_store *store, const char *name)
{
    AUTO_FREE char *dir = store_path(store, STORE_LAYERS, name);
    return path_join(dir, LAYER_ROOT);
}

/* An overlay refuses a directory twice. The upper of two equal layers hides all of the lower. */
bool layers_stack(const struct image_store *store, const struct strlist *names,
                  struct strlist *roots)
{
    for (size_t i = names->count; i-- > 0;) {
        AUTO_JSON struct json *facts = layers_find(store, names->items[i]);
        if (!facts)
            return false;
        AUTO_FREE char *root = layers_root(store, names->items[i]);
        strlist_add_unique(roots, root);
        if (json_get_bool(facts, "hidesLower"))
            break;
    }
    return true;
}

char *layers_name_over(const struct strlist *below, const char *diff_id)
{
    AUTO_FREE char *lower = strlist_join(below, " ");
    AUTO_FREE char *identity = text_printf("%s over %s", diff_id, lower);
    return text_copy(digest_of(identity, strlen(identity)).hex);
}

bool layers_add(const struct image_store *store, const struct scratch *scratch, const char *dir,
                const char *name, struct error *error)
{
    AUTO_CLOSE int lock = store_lock(store, STORE_LAYERS, LOCK_EX, NULL, error);
    if (lock < 0)
        return false;
    AUTO_JSON struct json *present = layers_find(store, name);
    if (present)
        return true;

    AUTO_FREE char *path = store_path(store, STORE_LAYERS, name);
    if (!scratch_take(scratch, path, error) && !error_forgive(error, ERROR_NOT_FOUND))
        return false;
    return rename(dir, path) == 0 || error_errno(error, "cannot store the layer %s", path);
}

void layers_flush(const struct image_store *store, const struct json *names)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist argv = {0};
    char *helper = path_find_helper("brig-layer", &error);
    if (!helper)
        return;
    strlist_take(&argv, helper);
    strlist_add(&argv, "flush");
    for (size_t i = 0; i < json_count(names); i++)
        strlist_take(&argv, store_path(store, STORE_LAYERS, json_string(names->items[i])));

    /* A failure only means that the layers are fetched again after the next boot. */
    child_check(&(struct child_spec){.argv = &argv, .timeout_ms = FLUSH_START_TIMEOUT_MS}, NULL,
                &error);
}

bool layers_command(struct strlist *argv, const char *command, struct error *error)
{
    AUTO_FREE char *unshare = path_find_helper("brig-unshare", error);
    AUTO_FREE char *layer = unshare ? path_find_helper("brig-layer", error) : NULL;
    if (layer)
        STRLIST_ADD(argv, unshare, "--as-user", layer, command);
    return layer != NULL;
}
