#include "daemon/lib/secret.h"

#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>

void secret_clear(struct secret *secret)
{
    free(secret->name);
    free(secret->origin);
    buffer_wipe(&secret->value);
    *secret = (struct secret){0};
}

/* The name is not quoted: what was typed in its place may have been the value. */
bool secret_check_name(const char *name, struct error *error)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '-' || name[length] == '_')
        length++;
    if (name[length] || !isalpha((unsigned char)*name) || length > SECRET_NAME_MAX)
        return error_set(error, ERROR_INVALID,
                         "a secret's name is a letter and then letters, digits, \"-\" or \"_\", "
                         "%d at most",
                         SECRET_NAME_MAX);
    return true;
}

bool secret_check_value(const struct buffer *value, struct error *error)
{
    if (value->length == 0)
        return error_set(error, ERROR_INVALID, "the value is empty, so nothing was stored");
    if (value->length > SECRET_VALUE_MAX)
        return error_set(error, ERROR_LIMIT, "a secret may be %zu KiB at most",
                         SECRET_VALUE_MAX / KIB);
    return true;
}

struct json *secret_to_json(const struct secret *secret)
{
    struct json *object = json_new(JSON_OBJECT);
    json_set_string(object, "name", secret->name);
    if (secret->value.length)
        json_set(object, "value",
                 json_new_scalar(JSON_STRING, secret->value.data, secret->value.length));
    json_set_string(object, "origin", secret->origin);
    if (secret->modified_ms)
        json_set_int(object, "modified", secret->modified_ms);
    if (secret->expires_ms)
        json_set_int(object, "expires", secret->expires_ms);
    return object;
}

void secret_from_json(struct secret *secret, const struct json *object)
{
    *secret = (struct secret){
        .name = text_copy(json_get_string(object, "name")),
        .origin = text_copy(json_get_string(object, "origin")),
        .modified_ms = json_get_int(object, "modified", 0),
        .expires_ms = json_get_int(object, "expires", 0),
    };
    const struct json *value = json_get(object, "value");
    if (json_is(value, JSON_STRING))
        buffer_add(&secret->value, value->text, value->length);
}

void secret_list_clear(struct secret_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        secret_clear(&list->items[i]);
    free(list->items);
    *list = (struct secret_list){0};
}

void secret_list_extend(struct secret_list *list, const struct secret_list *more)
{
    for (size_t i = 0; i < more->count; i++) {
        const struct secret *from = &more->items[i];
        struct secret *to = secret_list_push(list);
        *to = (struct secret){text_copy(from->name),
                              {0},
                              text_copy(from->origin),
                              from->modified_ms,
                              from->expires_ms};
        buffer_add(&to->value, from->value.data, from->value.length);
    }
}

struct secret *secret_list_push(struct secret_list *list)
{
    return ARRAY_PUSH(list->items, list->count);
}

struct secret *secret_list_find(const struct secret_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (text_equal(list->items[i].name, name))
            return &list->items[i];
    }
    return NULL;
}
