/* A form is a table that says how a mapping fills a struct. The same rows check a file, free the
 * struct, and yield the JSON Schema and the reference. */
#pragma once

#include "common/json.h"

enum {
    FORM_FIELDS_MAX = 64,
    FORM_LIST_MAX = 256,
};

enum form_type {
    FORM_TEXT,    /* const char *, borrowed from the mapping */
    FORM_TEXTS,   /* struct strlist */
    FORM_ENTRY,   /* one text, added to a struct strlist */
    FORM_SWITCH,  /* bool */
    FORM_NUMBER,  /* int64_t */
    FORM_SIZE,    /* int64_t, in bytes, from text such as "64m" */
    FORM_MODE,    /* int64_t, from octal digits */
    FORM_CHOICE,  /* an enum, as the index of the choice */
    FORM_WORD,    /* const char *, one of the choices */
    FORM_TREE,    /* const struct json *, borrowed: text or a mapping */
    FORM_ANY,     /* nothing is stored; it is for `finish` to look at, or only for people */
    FORM_RECORDS, /* an array of the structs of another form, and its count */
    FORM_RETIRED, /* refused; the summary names what replaces it */
};

/* Fields are read in the table's order, which ends with a zeroed row. */
struct form_field {
    const char *key;
    enum form_type type;
    unsigned offset;
    const char *summary;
    bool required;
    bool may_be_empty;                                    /* of text */
    bool (*check)(const char *text, struct error *error); /* of each text */
    const char *const *choices;                           /* NULL-terminated */
    int64_t min, max; /* of a number; a list with no `max` may have FORM_LIST_MAX entries */
    const struct form *form;
    size_t count_offset;
};

struct form {
    const char *noun; /* such as "a volume" */
    const struct form_field *fields;
    size_t size;
    const void *defaults;  /* the struct before any field is read; NULL for zeroes */
    const char *shorthand; /* the field that bare text in place of the mapping stands for */
    bool may_stand_alone;  /* one mapping may be given in place of a list */
    bool is_strict;        /* letter case matters in a key, and a null value is a mistake */

    /* Checks the fields against each other and against `root`, the outermost struct as far as it
     * has been read. May be NULL. */
    bool (*finish)(void *record, const struct json *node, const void *root, struct error *error);
};

/* Fills `record`, and respells the keys, numbers, switches and choices of `node` as the schema has
 * them. As a rule, a null value counts as absent. Clear the record even after a failure. */
bool form_read(const struct form *form, struct json *node, void *record, struct error *error);
void form_clear(const struct form *form, void *record);

/* A field of a mapping; NULL when it is absent or null. */
const struct json *form_given(const struct json *node, const char *key);

struct json *form_schema(const struct form *form);

/* Appends a comment line for each field. */
void form_explain(const struct form *form, struct buffer *out);
