#include "daemon/secret/host_file.h"

#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/secret.h"
#include "daemon/lib/yaml.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* The guest has its own values for these, and the host's would break it. */
static const char *const guests_own[] = {"HOME",  "LOGNAME", "PATH", "PWD",
                                         "SHELL", "TMPDIR",  "USER"};

/* Steps over a quoted string, from its opening quote. */
static const char *after_string(const char *text)
{
    char quote = *text++;
    while (*text && *text != quote)
        text += *text == '\\' && text[1] ? 2 : 1;
    return *text ? text + 1 : text;
}

/* NULL when no comment starts here. One that never closes runs to the end. */
static const char *after_comment(const char *text)
{
    if (text_after(text, "//"))
        return text + strcspn(text, "\n");
    if (!text_after(text, "/*"))
        return NULL;
    const char *end = strstr(text + 2, "*/");
    return end ? end + 2 : text + strlen(text);
}

void host_file_to_yaml(const char *text, struct buffer *out)
{
    while (*text) {
        const char *end = after_comment(text);
        if (end) {
            for (; text < end; text++)
                buffer_add_char(out, *text == '\n' ? '\n' : ' ');
            continue;
        }
        end = *text == '"' || *text == '\'' ? after_string(text) : text + 1;
        buffer_add(out, text, end - text);
        if (*text == ':')
            buffer_add_char(out, ' ');
        text = end;
    }
}

static struct json *read_document(const char *path, struct error *error)
{
    AUTO_SECRET struct buffer text = {0};
    if (!file_read(path, SECRET_VALUE_MAX, &text, error))
        return NULL;
    AUTO_SECRET struct buffer yaml = {0};
    host_file_to_yaml(buffer_text(&text), &yaml);
    AUTO_JSON struct json *document = yaml_parse(yaml.data, yaml.length, error);
    if (json_is(document, JSON_OBJECT))
        return STEAL(document);
    if (document)
        error_set(error, ERROR_INVALID, "it is not a JSON object");
    error_wrap(error, "%s", path);
    return NULL;
}

static bool save_starter(const char *path, const struct json *starter, struct error *error)
{
    AUTO_FREE char *dir = path_parent(path);
    if (!file_make_dirs(dir, 0700, error))
        return false;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(error, "cannot make %s", path);
    AUTO_BUFFER struct buffer text = {0};
    json_write_pretty(starter, &text);
    return fd_write_all(fd, text.data, text.length, error);
}

static void add_variable(struct strlist *variables, const char *start, size_t length)
{
    AUTO_FREE char *name = text_slice(start, length);
    for (size_t i = 0; i < ARRAY_COUNT(guests_own); i++) {
        if (text_equal(name, guests_own[i]))
            return;
    }
    if (length && !isdigit((unsigned char)*name))
        strlist_add_unique(variables, name);
}

void host_file_list_references(const char *text, struct strlist *variables)
{
    while ((text = strchr(text, '$'))) {
        bool braced = *++text == '{';
        text += braced;
        size_t length = braced ? strspn(text, NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz")
                               : strspn(text, NAME_CHARACTERS);
        if (!braced || text[length] == '}')
            add_variable(variables, text, length);
    }
}

/* Where the file says "this machine", it means the host. */
static void point_at_host(struct json *string)
{
    static const char *const loopbacks[] = {"://localhost:", "://127.0.0.1:", "://[::1]:"};
    for (size_t i = 0; i < ARRAY_COUNT(loopbacks); i++) {
        if (!strstr(string->text, loopbacks[i]))
            continue;
        char *moved = text_replace(string->text, loopbacks[i], "://host.brig.internal:");
        free(string->text);
        string->text = moved;
        string->length = strlen(moved);
    }
}

static void adapt(struct json *node, struct strlist *variables)
{
    if (node->type == JSON_STRING) {
        host_file_list_references(node->text, variables);
        point_at_host(node);
    }
    for (size_t i = 0; i < node->count; i++)
        adapt(node->items[i], variables);
}

static struct json *load(const struct host_file *file, const char *path, bool write_starter,
                         const struct progress *progress, struct error *error)
{
    struct json *document = read_document(path, error);
    if (document || !file->starter || !error_forgive(error, ERROR_NOT_FOUND))
        return document;
    if (write_starter) {
        if (!save_starter(path, file->starter, error))
            return NULL;
        progress_say(progress, PROGRESS_NOTE, "wrote %s for you to edit", path);
    }
    return json_copy(file->starter);
}

bool host_file_render(const struct host_file *file, const char *home, bool write_starter,
                      const struct progress *progress, struct buffer *out,
                      struct strlist *variables, struct error *error)
{
    AUTO_FREE char *path = path_resolve(file->source, NULL, home, error);
    AUTO_JSON struct json *document =
        path ? load(file, path, write_starter, progress, error) : NULL;
    if (!document)
        return false;

    /* What the profile replaces is not in the guest, so neither are its variables. */
    for (size_t i = 0; i < json_count(file->set); i++)
        json_free(json_take(document, file->set->items[i]->key));
    adapt(document, variables);
    for (size_t i = 0; i < json_count(file->set); i++)
        json_add(document, file->set->items[i]->key, json_copy(file->set->items[i]));

    json_write_line(document, out);
    return out->length <= SECRET_VALUE_MAX ||
           error_set(error, ERROR_LIMIT, "%s is over %zu KiB", path, SECRET_VALUE_MAX / KIB);
}
