/* What a user gives brig in a file. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

/* Appends all of the file, or of stdin for "-". ERROR_LIMIT when that is more than `limit`. */
bool input_read(const char *path, size_t limit, struct buffer *text, struct error *error);

/* What to call it in a message. */
const char *input_name(const char *path);
