#include "daemon/secret/dotenv.h"

#include "common/confined.h"
#include "common/env.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/lib/secret.h"

#include <fcntl.h>
#include <string.h>

#define DOTENV_NAME ".env"
#define DOTENV_SIZE_MAX (1 * MIB)
#define BLANKS " \t"

/* From the opening quote to after the closing one; NULL when there is none. */
static const char *read_quoted(const char *text, struct buffer *value)
{
    char quote = *text++;
    for (; *text && *text != quote; text++) {
        if (quote == '"' && *text == '\\' && text[1] && strchr("n\"\\", text[1]))
            buffer_add_char(value, *++text == 'n' ? '\n' : *text);
        else if (!text_after(text, "\r\n"))
            buffer_add_char(value, *text);
    }
    return *text ? text + 1 : NULL;
}

/* A comment starts at a `#` that follows a blank. */
static const char *read_bare(const char *text, struct buffer *value)
{
    size_t length = 0;
    while (text[length] && !strchr("\r\n", text[length]) &&
           !(text[length] == '#' && strchr(BLANKS, *(text + length - 1))))
        length++;
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    buffer_add(value, text, length);
    return text + length;
}

bool dotenv_parse(const char *text, const struct strlist *wanted, struct strlist *env,
                  struct error *error)
{
    if (text_after(text, UTF8_MARK))
        text += strlen(UTF8_MARK);
    for (; *(text += strspn(text, BLANKS "\r\n")); text += strcspn(text, "\r\n")) {
        if (text_after(text, "export "))
            text += strlen("export") + strspn(text + strlen("export"), BLANKS);
        AUTO_FREE char *name = text_slice(text, strcspn(text, BLANKS "#=\r\n"));
        text += strlen(name) + strspn(text + strlen(name), BLANKS);
        if (*text != '=')
            continue;
        text += 1 + strspn(text + 1, BLANKS);

        AUTO_SECRET struct buffer value = {0};
        text = *text == '"' || *text == '\'' ? read_quoted(text, &value) : read_bare(text, &value);
        if (!text)
            return error_set(error, ERROR_INVALID, "the quote around %s's value never closes",
                             name);
        if (strlist_has(wanted, name))
            env_set(env, name, buffer_text(&value));
    }
    return true;
}

static bool read_text(const char *project, struct buffer *text, struct error *error)
{
    AUTO_CLOSE int dir_fd = open(project, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0)
        return error_errno(error, "cannot open it");
    /* Python projects often give this name to a virtual environment. */
    struct stat status;
    if (!confined_stat(dir_fd, DOTENV_NAME, &status, error) || S_ISDIR(status.st_mode))
        return !error->code || error_forgive(error, ERROR_NOT_FOUND);
    if (!confined_read(dir_fd, DOTENV_NAME, DOTENV_SIZE_MAX, text, error))
        return false;
    return strlen(buffer_text(text)) == text->length ||
           error_set(error, ERROR_INVALID, "it has NUL bytes, as UTF-16 does; save it as UTF-8");
}

bool dotenv_read(const char *project, const struct strlist *wanted, struct strlist *env,
                 struct error *error)
{
    AUTO_SECRET struct buffer text = {0};
    return (read_text(project, &text, error) &&
            dotenv_parse(buffer_text(&text), wanted, env, error)) ||
           error_wrap(error, "%s/" DOTENV_NAME, project);
}
