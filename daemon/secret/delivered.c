#include "daemon/secret/delivered.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/stored.h"

#include <fcntl.h>

#define DELIVERED_NAME "holdings.json"

static const struct stored_format delivered_format = {.version = 1, .size_max = 16 * MIB};

struct json *delivered_read(const char *dir)
{
    AUTO_FREE char *path = path_join(dir, DELIVERED_NAME);
    AUTO_ERROR struct error ignored = {0};
    AUTO_JSON struct json *document = stored_read(&delivered_format, path, &ignored);
    bool is_sound = json_is(json_get(document, "holdings"), JSON_OBJECT);
    return is_sound ? json_take(document, "holdings") : json_new(JSON_OBJECT);
}

bool delivered_is_of(const struct json *entry, const char *store, const char *secret)
{
    return text_equal(json_get_string(entry, "store"), store) &&
           text_equal(json_get_string(entry, "secret"), secret);
}

/* A power cut ends the sandbox too, so the file need not outlast one. */
static bool add(const char *dir, const char *key, const struct json *entry, struct error *error)
{
    AUTO_JSON struct json *document = stored_new(&delivered_format);
    struct json *delivered = json_add(document, "holdings", delivered_read(dir));
    if (json_equal(json_get(delivered, key), entry))
        return true;
    json_set(delivered, key, json_copy(entry));

    AUTO_FREE char *path = path_join(dir, DELIVERED_NAME);
    return stored_write(&delivered_format, path, document, FILE_VOLATILE, error);
}

bool delivered_add_file(const char *dir, const char *store, const char *secret, const char *path,
                        struct error *error)
{
    AUTO_JSON struct json *entry = json_new(JSON_OBJECT);
    json_set_string(entry, "store", store);
    json_set_string(entry, "secret", secret);
    json_set_string(entry, "path", path);
    return add(dir, path, entry, error);
}

bool delivered_add_brokered(const char *dir, const struct json *entry, struct error *error)
{
    return add(dir, json_get_string(entry, "id"), entry, error);
}

bool delivered_reset(const char *dir, struct error *error)
{
    AUTO_FREE char *path = path_join(dir, DELIVERED_NAME);
    return file_remove_tree(AT_FDCWD, path, error);
}
