/* One setting's value: read from what a person gave, and written back. */
#pragma once

#include "daemon/config/settings.h"

enum {
    SETTING_ENTRIES_MAX = 4096 /* of a list */
};

/* Where a relative path starts. Either may be NULL. */
struct path_origin {
    const char *dir;
    const char *home;
};

/* `given` is a scalar, or for a list also an array of them. Fills a zeroed value. */
bool setting_value_parse(struct setting_value *value, const struct setting *setting,
                         const struct json *given, const struct path_origin *origin,
                         struct error *error);

/* A form that parses to the same value, from any directory. */
struct json *setting_value_to_json(const struct setting_value *value,
                                   const struct setting *setting);

void setting_value_clear(struct setting_value *value);
