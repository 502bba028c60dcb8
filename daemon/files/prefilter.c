#include "daemon/files/prefilter.h"

#include "common/text.h"

#include <string.h>

#define WILDCARDS "*?"

static void trim_end(char *text, const char *unwanted)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(unwanted, text[length - 1]))
        text[--length] = '\0';
}

static char *literal_head(const char *part)
{
    return text_slice(part, strcspn(part, WILDCARDS "["));
}

/* What follows the first wildcards, for a pattern such as "*.tfstate*". */
static char *literal_middle(const char *part)
{
    part += strcspn(part, WILDCARDS "[");
    return literal_head(part + strspn(part, WILDCARDS));
}

static char *literal_tail(const char *part)
{
    const char *tail = part + strlen(part);
    while (tail > part && !strchr(WILDCARDS "]", tail[-1]))
        tail--;
    return text_copy(tail);
}

static void add_pattern(struct prefilter *prefilter, char *pattern)
{
    trim_end(pattern, "\r ");
    trim_end(pattern, "/");
    if (!*pattern || *pattern == '#' || *pattern == '!')
        return;

    AUTO_STRLIST struct strlist parts = {0};
    strlist_split(&parts, pattern, "/");
    for (size_t i = 0; i + 1 < parts.count; i++)
        strlist_add(&prefilter->dirs, parts.items[i]);

    /* An escape, or a slash that may lie in brackets, takes a real parser: leave it all to git. */
    const char *bracket = strchr(pattern, '[');
    bool is_intricate = strchr(pattern, '\\') || (bracket && strchr(bracket, '/'));
    const char *name = is_intricate ? "*" : parts.items[parts.count - 1];
    const char *parent = !is_intricate && parts.count > 1 ? parts.items[parts.count - 2] : "";
    /* Git lets the two stars that end a parent match nothing at all, the slash included. */
    bool is_joined = text_ends_with(parent, "**") && !text_equal(parent, "**");
    *ARRAY_PUSH(prefilter->patterns, prefilter->count) = (struct pattern_literals){
        .head = literal_head(is_joined ? "" : name),
        .middle = literal_middle(name),
        .tail = literal_tail(name),
        .parent = literal_head(parent),
    };
}

void prefilter_init(struct prefilter *prefilter, const struct buffer *rules)
{
    const char *unmarked = text_after(buffer_text(rules), UTF8_MARK);
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, unmarked ? unmarked : buffer_text(rules), "\n");
    for (size_t i = 0; i < lines.count; i++)
        add_pattern(prefilter, lines.items[i]);
}

void prefilter_clear(struct prefilter *prefilter)
{
    for (size_t i = 0; i < prefilter->count; i++) {
        memory_release(&prefilter->patterns[i].head);
        memory_release(&prefilter->patterns[i].middle);
        memory_release(&prefilter->patterns[i].tail);
        memory_release(&prefilter->patterns[i].parent);
    }
    memory_release(&prefilter->patterns);
    strlist_clear(&prefilter->dirs);
    prefilter->count = 0;
}

bool prefilter_passes(const struct prefilter *prefilter, const char *path, const char *name)
{
    for (size_t i = 0; i < prefilter->count; i++) {
        const struct pattern_literals *literals = &prefilter->patterns[i];
        if (*literals->head && *literals->head != *name)
            continue;
        if (text_ends_with(name, literals->tail) && text_after(name, literals->head) &&
            strstr(name, literals->middle) && strstr(path, literals->parent))
            return true;
    }
    return false;
}

bool prefilter_has_parent(const struct prefilter *prefilter, const char *name)
{
    return strlist_has(&prefilter->dirs, name);
}
