/* A list of owned strings. A zeroed list is empty; `items` is NULL-terminated once it is set, so
 * a list serves as an argv or an environment. */
#pragma once

#include "common/memory.h"

#include <stdbool.h>

struct strlist {
    char **items;
    size_t count;
};

#define AUTO_STRLIST CLEANUP(strlist_clear)

/* Wipes the strings too, since an environment may hold secrets. */
void strlist_clear(struct strlist *list);

void strlist_add(struct strlist *list, const char *text);
void strlist_take(struct strlist *list, char *text);
void strlist_printf(struct strlist *list, const char *format, ...) PRINTF_LIKE(2, 3);
void strlist_add_unique(struct strlist *list, const char *text);
void strlist_extend(struct strlist *list, const struct strlist *more);
void strlist_remove(struct strlist *list, size_t index);

/* Adds each of a NULL-terminated array, or with STRLIST_ADD each of its arguments. */
void strlist_add_array(struct strlist *list, const char *const *texts);
#define STRLIST_ADD(list, ...) strlist_add_array((list), (const char *const[]){__VA_ARGS__, NULL})

/* Adds the non-empty pieces of `text` that lie between any of the `separators`. */
void strlist_split(struct strlist *list, const char *text, const char *separators);

bool strlist_has(const struct strlist *list, const char *text);
bool strlist_equal(const struct strlist *a, const struct strlist *b);
void strlist_sort(struct strlist *list);

/* A new string. */
char *strlist_join(const struct strlist *list, const char *separator);
