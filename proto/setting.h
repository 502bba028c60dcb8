/* Every setting, as one table. It drives flags, BRIG_* variables, settings files, a request's
 * `options`, help, completion and the reference. */
#pragma once

#include <stdint.h>

enum setting_id {
#define SETTING(id, ...) SETTING_##id,
#include "proto/setting_rows.h"
#undef SETTING
    SETTING_COUNT
};

enum setting_type {
    SETTING_TEXT,
    SETTING_PATH, /* made absolute from the directory in which it was given */
    SETTING_NUMBER,
    SETTING_SWITCH,
    SETTING_CHOICE,
    SETTING_LIST,
};

enum setting_trait {
    SETTING_REMEMBERED = 1 << 0, /* a sandbox keeps an explicit choice until it is removed */
    SETTING_POLICY = 1 << 1,     /* its choices run from loosest to strictest */
    SETTING_ADDITIVE = 1 << 2,   /* a list that only tightens, so every source adds to it */
    SETTING_NOT_STORED = 1 << 3, /* it names the sandbox or one run, so no settings file sets it */
    SETTING_OF_WORDS = 1 << 4,   /* a list whose entries may also be given as one line of words */
    SETTING_OF_PATHS = 1 << 5,   /* a list of paths, each made absolute as a SETTING_PATH is */
};

struct setting {
    const char *key;  /* in files and `options`; in upper case after BRIG_ */
    const char *flag; /* without its dashes; NULL when there is none */
    char letter;
    enum setting_type type;
    unsigned traits;
    const char *value_name;     /* for help */
    const char *const *choices; /* NULL-terminated */
    int64_t min, max;
    const char *fallback; /* the default, as it would be typed; NULL when unset */
    const char *summary;
};

extern const struct setting setting_table[SETTING_COUNT];
