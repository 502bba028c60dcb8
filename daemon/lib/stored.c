#include "daemon/lib/stored.h"

#include "common/path.h"

#include <fcntl.h>

enum {
    STORED_VERSION = 1
};
#define STORED_SIZE_MAX (256 * MIB)

struct json *stored_read(const char *path, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!file_read(path, STORED_SIZE_MAX, &text, error))
        return NULL;
    AUTO_JSON struct json *object = json_parse(buffer_text(&text), text.length, error);
    if (json_get_int(object, "version", 0) == STORED_VERSION)
        return STEAL(object);
    error_set(error, ERROR_INVALID, "%s is damaged, or is from another version of brig", path);
    return NULL;
}

bool stored_write(const char *path, struct json *object, enum file_durability durability,
                  struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE char *dir = path_parent(path);
    json_set_int(object, "version", STORED_VERSION);
    json_write_line(object, &text);
    return file_make_dirs(dir, 0700, error) &&
           file_replace(AT_FDCWD, path, &text, 0600, durability, error);
}
