#include "daemon/files/index_line.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define OCTAL_DIGITS "01234567"

enum {
    GITLINK_TYPE = 0160000,
    OCTAL_ESCAPE_LENGTH = 3,
};

/* Adds the byte that an escape stands for, and returns what follows it. `text` is past the
 * backslash. */
static const char *add_escaped(struct buffer *out, const char *text)
{
    static const char letters[] = "abtnvfr"; /* in the order of their codes */
    if (strspn(text, OCTAL_DIGITS) >= OCTAL_ESCAPE_LENGTH) {
        buffer_add_char(out, (char)((text[0] - '0') << 6 | (text[1] - '0') << 3 | (text[2] - '0')));
        return text + OCTAL_ESCAPE_LENGTH;
    }
    const char *letter = strchr(letters, *text);
    buffer_add_char(out, (char)(letter ? '\a' + (letter - letters) : *text));
    return text + 1;
}

/* A new string. Git quotes a path with odd bytes in it as C would. */
static char *unquote(const char *path)
{
    if (*path != '"')
        return text_copy(path);
    AUTO_BUFFER struct buffer out = {0};
    for (const char *c = path + 1; *c && *c != '"';) {
        if (*c == '\\' && c[1])
            c = add_escaped(&out, c + 1);
        else
            buffer_add_char(&out, *c++);
    }
    return buffer_steal(&out);
}

bool index_line_parse(struct index_line *line, const char *text)
{
    const char *object = text_after(text + strspn(text, OCTAL_DIGITS), " ");
    const char *tab = object ? strchr(object, '\t') : NULL;
    if (!tab)
        return false;
    line->is_gitlink = (strtoul(text, NULL, 8) & S_IFMT) == GITLINK_TYPE;
    line->object = text_slice(object, strcspn(object, " \t"));
    line->path = unquote(tab + 1);
    return true;
}

void index_line_clear(struct index_line *line)
{
    memory_release(&line->object);
    memory_release(&line->path);
}
