/* The one description of a plan. Its JSON in both directions, its comparison, its clearing and the
 * members that are simply a setting's value all follow these rows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum plan_type {
    PLAN_TEXT,    /* char * */
    PLAN_TEXTS,   /* struct strlist */
    PLAN_SWITCH,  /* bool */
    PLAN_NUMBER,  /* int64_t */
    PLAN_CHOICE,  /* an enum, as the index of one of `names` */
    PLAN_BITS,    /* unsigned, with a bit for each of `names` */
    PLAN_GROUP,   /* an embedded struct */
    PLAN_RECORDS, /* an array of structs, and its count */
};

enum plan_effect {
    PLAN_RESTARTS, /* a sandbox that runs with another value must restart */
    PLAN_LIVE,     /* likewise, unless an op tells it of the new one */
    PLAN_HARMLESS, /* a sandbox that runs is as good with any value */
    PLAN_DERIVED,  /* it follows from the others, so it is written and never read */
};

/* A table of these ends with a zeroed row. */
struct plan_field {
    const char *key;
    enum plan_type type;
    unsigned offset;
    unsigned setting; /* 1 + the id of the setting whose value it starts as; or 0 */
    enum plan_effect effect;
    const char *word; /* for "restarting for its new …", at the top level; by default the key */

    const char *const *names;        /* NULL-terminated */
    const struct plan_field *fields; /* of a group, or of each record */
    size_t count_offset;
    size_t record_size;
};

extern const struct plan_field plan_fields[];
extern const struct plan_field plan_network_fields[];

extern const char *const isolation_names[];
extern const char *const net_mode_names[];
extern const char *const net_egress_names[];

/* The address of a field's member in its struct. */
void *plan_member(const struct plan_field *field, const void *record);
/* Sets a PLAN_CHOICE or PLAN_BITS member. False if the name is not one of the field's. */
bool plan_member_set_name(const struct plan_field *field, void *record, const char *name);
