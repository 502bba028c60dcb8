/* The value of every setting for one request, and where it came from. */
#pragma once

#include "common/json.h"
#include "proto/setting.h"

/* A remembered list may be {"also": LIST}, which adds to a file's list and does not replace it. */
#define SETTINGS_ALSO "also"

/* In rising order of precedence. */
enum setting_source {
    SOURCE_DEFAULT,
    SOURCE_PROFILE,
    SOURCE_USER_FILE,
    SOURCE_PROJECT_FILE,
    SOURCE_REMEMBERED,
    SOURCE_VARIABLE,
    SOURCE_PROFILE_VARIABLE,
    SOURCE_FLAG,
};

struct setting_value {
    enum setting_source source;
    char *text;          /* a text, path or choice, checked and in canonical form; or NULL */
    int64_t number;      /* a number; a switch as 0 or 1; a choice's index */
    struct strlist list; /* a list's entries, as typed */
    struct json *choice; /* for a remembered setting: what the user explicitly asked for */
};

struct settings {
    struct setting_value values[SETTING_COUNT];
};

#define AUTO_SETTINGS CLEANUP(settings_clear)

/* Gives every setting its default. */
void settings_init(struct settings *settings);
void settings_clear(struct settings *settings);

const char *settings_text(const struct settings *settings, enum setting_id id);
int64_t settings_number(const struct settings *settings, enum setting_id id);
bool settings_on(const struct settings *settings, enum setting_id id);
const struct strlist *settings_list(const struct settings *settings, enum setting_id id);

/* Whether the user chose the value, as opposed to brig or the profile. */
bool settings_chosen(const struct settings *settings, enum setting_id id);

/* Finds a setting by its key, in any letter case and with `-` for `_`; suggests one on failure. */
bool settings_find_key(const char *key, enum setting_id *id, struct error *error);

/* Checks an object of values by key, and lets each win where `source` outranks the present one.
 * Relative paths start at `dir`. An error names the value's line, if it has one. */
bool settings_apply(struct settings *settings, const struct json *object,
                    enum setting_source source, const char *dir, const char *home,
                    struct error *error);

/* Applies the BRIG_<KEY> variables and, unless `profile` is NULL, the BRIG_<PROFILE>_<KEY> ones. */
bool settings_apply_variables(struct settings *settings, const struct strlist *env,
                              const char *profile, const char *dir, struct error *error);

/* Puts every setting that a sandbox remembers back to its default. */
void settings_forget_choices(struct settings *settings);

/* What a sandbox is to remember, as a new object for settings_apply. */
struct json *settings_choices(const struct settings *settings);

/* For `info`: [{key, value, source}] for each setting that has a value. */
struct json *settings_to_json(const struct settings *settings);
