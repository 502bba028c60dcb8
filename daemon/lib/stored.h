/* The JSON objects that projects and views keep on disk. Each carries its format's version. */
#pragma once

#include "common/file.h"
#include "common/json.h"

/* ERROR_NOT_FOUND when there is none, and ERROR_INVALID for another version. */
struct json *stored_read(const char *path, struct error *error);

/* Adds the version to `object`, and makes the file's directory if need be. */
bool stored_write(const char *path, struct json *object, enum file_durability durability,
                  struct error *error);
