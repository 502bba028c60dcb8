/* A profile as text for someone to read and change. */
#pragma once

#include "daemon/config/profile.h"

enum export_format {
    EXPORT_YAML, /* with its comments, under a header that explains each field */
    EXPORT_JSON,
};

/* Appends the profile under `name`. A copy under a new name has no aliases and is not reserved,
 * since those belong to the original. */
void export_profile(const struct profile *profile, const char *name, enum export_format format,
                    struct buffer *out);

/* The JSON Schema of a profile file. */
struct json *export_schema(void);
