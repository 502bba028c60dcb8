/* YAML or JSON text as a JSON tree whose values know their lines. This is the brig_yaml library.
 *
 * A plain scalar is null, a boolean or a number where JSON would read it so (and ~, True, FALSE and
 * the like), and otherwise a string: `no` and `0600` are strings. A member's line is its key's. */
#pragma once

#include "common/json.h"

#define YAML_SIZE_MAX (1 * MIB)

/* One document; an empty one is null. Duplicate keys and NUL are refused. Fails with ERROR_INVALID
 * or ERROR_LIMIT, and a message that starts "line N: " where there is a line to name. */
struct json *yaml_parse(const char *text, size_t length, struct error *error);

/* The message starts with the path. A missing file is ERROR_NOT_FOUND. */
struct json *yaml_read_file(const char *path, struct error *error);

/* Sets ERROR_INVALID with "line N: " for `node` before the message. Returns false. */
bool yaml_fail(const struct json *node, struct error *error, const char *format, ...)
    PRINTF_LIKE(3, 4);
