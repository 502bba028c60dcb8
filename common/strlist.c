#include "common/strlist.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static void free_item(char *item)
{
    memory_wipe(item, strlen(item));
    free(item);
}

void strlist_clear(struct strlist *list)
{
    for (size_t i = 0; i < list->count; i++)
        free_item(list->items[i]);
    free(list->items);
    *list = (struct strlist){0};
}

void strlist_take(struct strlist *list, char *text)
{
    /* The new slot holds the terminator, and `text` takes the old terminator's place. */
    list->items = memory_grow(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = text;
}

void strlist_add(struct strlist *list, const char *text)
{
    strlist_take(list, text_slice(text, strlen(text)));
}

void strlist_printf(struct strlist *list, const char *format, ...)
{
    struct buffer text = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&text, format, args);
    va_end(args);
    strlist_take(list, buffer_steal(&text));
}

void strlist_add_unique(struct strlist *list, const char *text)
{
    if (!strlist_has(list, text))
        strlist_add(list, text);
}

void strlist_extend(struct strlist *list, const struct strlist *more)
{
    for (size_t i = 0; i < more->count; i++)
        strlist_add(list, more->items[i]);
}

void strlist_remove(struct strlist *list, size_t index)
{
    free_item(list->items[index]);
    memmove(&list->items[index], &list->items[index + 1],
            (list->count - index) * sizeof *list->items);
    list->count--;
}

void strlist_add_array(struct strlist *list, const char *const *texts)
{
    for (; texts && *texts; texts++)
        strlist_add(list, *texts);
}

void strlist_split(struct strlist *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        strlist_take(list, text_slice(text, length));
        text += length;
    }
}

bool strlist_has(const struct strlist *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

static int compare_items(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strlist_sort(struct strlist *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, compare_items);
}

char *strlist_join(const struct strlist *list, const char *separator)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0)
            buffer_add_text(&joined, separator);
        buffer_add_text(&joined, list->items[i]);
    }
    return buffer_steal(&joined);
}

bool strlist_equal(const struct strlist *a, const struct strlist *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return a->count == b->count;
}
