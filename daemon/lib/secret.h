/* A stored secret. This is the brig_secret library. */
#pragma once

#include "common/json.h"

enum {
    SECRET_NAME_MAX = 128
};
#define SECRET_VALUE_MAX (64 * KIB)

/* The origin of a secret that `secret create` or `secret update` stored. */
#define SECRET_BY_HAND "by hand"

/* In a listing, the origin of a secret whose record cannot be read. */
#define SECRET_UNREADABLE "unreadable"

/* For a buffer that may hold a value. */
#define AUTO_SECRET CLEANUP(buffer_wipe)

struct secret {
    char *name;
    struct buffer value;
    char *origin; /* a phrase for people, such as "file ~/.codex/auth.json" */
    int64_t modified_ms;
    int64_t expires_ms; /* 0 when it is not known to */
};

/* Wipes the value. */
void secret_clear(struct secret *secret);

bool secret_check_name(const char *name, struct error *error);
bool secret_check_value(const struct buffer *value, struct error *error);

/* {name, value, origin, modified, expires}, without what is empty. */
struct json *secret_to_json(const struct secret *secret);
void secret_from_json(struct secret *secret, const struct json *object);

struct secret_list {
    struct secret *items;
    size_t count;
};

void secret_list_clear(struct secret_list *list);

void secret_list_extend(struct secret_list *list, const struct secret_list *more);

/* Appends a zeroed secret. */
struct secret *secret_list_push(struct secret_list *list);

/* NULL when there is none. */
struct secret *secret_list_find(const struct secret_list *list, const char *name);
