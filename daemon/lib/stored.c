#include "daemon/lib/stored.h"

#include "common/path.h"

#include <fcntl.h>

#define STORED_SIZE_MAX (256 * MIB)

static struct json *add_version(const struct stored_format *format, struct json *object)
{
    if (format->version && !json_get(object, "version"))
        json_set_int(object, "version", format->version);
    return object;
}

struct json *stored_new(const struct stored_format *format)
{
    return add_version(format, json_new(JSON_OBJECT));
}

struct json *stored_read(const struct stored_format *format, const char *path, struct error *error)
{
    CLEANUP(buffer_wipe) struct buffer text = {0};
    if (!file_read(path, format->size_max ? format->size_max : STORED_SIZE_MAX, &text, error))
        return NULL;

    AUTO_JSON struct json *object = json_parse(buffer_text(&text), text.length, error);
    int64_t version =
        json_get_int(object, "version", format->may_lack_version ? format->version : 0);
    if (json_is(object, JSON_OBJECT) && version == format->version)
        return STEAL(object);
    if (version > format->version)
        error_set(error, ERROR_UNSUPPORTED, "%s was written by a newer brig; upgrade", path);
    else
        error_set(error, ERROR_INVALID, "%s is damaged", path);
    return NULL;
}

bool stored_write(const struct stored_format *format, const char *path, struct json *object,
                  enum file_durability durability, struct error *error)
{
    CLEANUP(buffer_wipe) struct buffer text = {0};
    AUTO_FREE char *dir = path_parent(path);

    add_version(format, object);
    if (format->is_indented)
        json_write_pretty(object, &text);
    else
        json_write_line(object, &text);
    return (!format->makes_dir || file_make_dirs(dir, 0700, error)) &&
           file_replace(AT_FDCWD, path, &text, 0600, durability, error);
}
