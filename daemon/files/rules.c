#include "daemon/files/rules.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/prefilter.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <regex.h>
#include <string.h>
#include <unistd.h>

#define RULES_FILE_MAX (256 * KIB)
#define CONTENT_SEARCH_SIZE (1 * MIB)

struct pattern_list {
    struct buffer text;
    struct prefilter prefilter;
    unsigned number; /* in the matcher; 0 until git is first asked */
};

struct rules {
    struct matcher *matcher;
    const struct json *patterns;
    const struct json *by_content; /* NULL in a tree that hides nothing */
    struct pattern_list lists[RULES_COUNT];
    struct strlist exposed; /* relative to the tree */
};

static void add_lines(struct buffer *text, const struct strlist *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        buffer_printf(text, "\n%s", lines->items[i]);
}

static void add_defaults(struct rules *rules, enum rule_list list, const char *key)
{
    AUTO_STRLIST struct strlist lines = {0};
    json_to_strings(json_get(rules->patterns, key), &lines);
    add_lines(&rules->lists[list].text, &lines);
}

/* The user's own patterns come last, so that no `!` in a repository's file undoes them. */
static bool add_excluded(struct rules *rules, const struct layout *layout, int root_fd,
                         struct error *error)
{
    struct buffer *text = &rules->lists[RULES_EXCLUDED].text;
    if (!confined_read(root_fd, RULES_FILE, RULES_FILE_MAX, text, error) &&
        !error_forgive(error, ERROR_NOT_FOUND))
        return false;
    if (strlen(buffer_text(text)) < text->length)
        return error_set(error, ERROR_INVALID,
                         RULES_FILE " has NUL bytes, as UTF-16 does; save it as UTF-8");
    /* Git would read a file whose lines end in CR alone as one pattern, and hide nothing. */
    for (size_t i = 0; i < text->length; i++)
        if (text->data[i] == '\r')
            text->data[i] = '\n';
    add_lines(text, &layout->excludes);
    return true;
}

struct rules *rules_new(const struct layout *layout, const struct tree *tree, int root_fd,
                        struct matcher *matcher, struct error *error)
{
    struct rules *rules = memory_new(sizeof *rules);
    rules->matcher = matcher;
    rules->patterns = layout->patterns;
    add_defaults(rules, RULES_PROTECTED, "protected");
    if (tree->kind == TREE_FILES) {
        rules->by_content = json_get(layout->patterns, "secretsByContent");
        add_defaults(rules, RULES_SECRET, "secrets");
        if (!add_excluded(rules, layout, root_fd, error)) {
            rules_free(rules);
            return NULL;
        }
    }
    for (size_t i = 0; i < RULES_COUNT; i++)
        prefilter_init(&rules->lists[i].prefilter, &rules->lists[i].text);
    for (size_t i = 0; i < layout->exposed.count; i++) {
        const char *path = path_within(layout->exposed.items[i], tree->source);
        if (path)
            strlist_add(&rules->exposed, path);
    }
    return rules;
}

void rules_free(struct rules *rules)
{
    if (!rules)
        return;
    for (size_t i = 0; i < RULES_COUNT; i++) {
        buffer_clear(&rules->lists[i].text);
        prefilter_clear(&rules->lists[i].prefilter);
    }
    strlist_clear(&rules->exposed);
    memory_release(&rules);
}

/* A new string. The default patterns are in lower case, and some filesystems ignore case. */
static char *in_lower_case(const char *path)
{
    char *folded = text_copy(path);
    for (char *c = folded; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return folded;
}

bool rules_match(struct rules *rules, enum rule_list list, const char *path, mode_t type,
                 bool *matches, struct error *error)
{
    struct pattern_list *patterns = &rules->lists[list];
    bool is_default = list != RULES_EXCLUDED;
    AUTO_FREE char *folded = is_default ? in_lower_case(path) : NULL;
    path = folded ? folded : path;
    const char *name = path_base(path);

    /* A link called .vscode stands for whatever tasks.json it leads to, and one called .aws for a
     * directory. */
    bool is_directory = S_ISDIR(type) || (is_default && S_ISLNK(type));
    *matches = is_default && S_ISLNK(type) && prefilter_has_parent(&patterns->prefilter, name);
    if (*matches || !prefilter_passes(&patterns->prefilter, path, name))
        return true;

    if (patterns->number == 0) {
        unsigned number = matcher_new_list(rules->matcher);
        if (!matcher_set_rules(rules->matcher, number, "", &patterns->text, error))
            return false;
        patterns->number = number;
    }
    return matcher_ask(rules->matcher, patterns->number, path, is_directory, matches, error);
}

/* A file that cannot be read is taken for a secret, unless it is gone. */
static bool file_matches(int dir_fd, const char *name, const char *expression)
{
    AUTO_ERROR struct error error = {0};
    AUTO_CLOSE int fd = confined_open(dir_fd, name, O_RDONLY, 0, &error);
    if (fd < 0)
        return error.code != ERROR_NOT_FOUND;

    AUTO_FREE char *text = memory_new(CONTENT_SEARCH_SIZE + 1);
    regex_t compiled;
    if (read(fd, text, CONTENT_SEARCH_SIZE) < 0 ||
        regcomp(&compiled, expression, REG_EXTENDED | REG_NOSUB) != 0)
        return true;
    bool matches = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches;
}

bool rules_match_content(const struct rules *rules, int dir_fd, const char *name)
{
    return rules_match_content_as(rules, dir_fd, name, name);
}

bool rules_match_content_as(const struct rules *rules, int dir_fd, const char *name,
                            const char *original)
{
    for (size_t i = 0; i < json_count(rules->by_content); i++) {
        const struct json *rule = rules->by_content->items[i];
        if (fnmatch(rule->key, original, FNM_CASEFOLD) == 0 &&
            file_matches(dir_fd, name, rule->text))
            return true;
    }
    return false;
}

bool rules_match_name(const struct rules *rules, const char *key, const char *name)
{
    const struct json *globs = json_get(rules->patterns, key);
    for (size_t i = 0; i < json_count(globs); i++)
        if (fnmatch(globs->items[i]->text, name, 0) == 0)
            return true;
    return false;
}

bool rules_exclude_below(const struct rules *rules, const char *name)
{
    return prefilter_has_parent(&rules->lists[RULES_EXCLUDED].prefilter, name);
}

bool rules_expose(const struct rules *rules, const char *path)
{
    for (size_t i = 0; i < rules->exposed.count; i++)
        if (relative_within(path, rules->exposed.items[i]))
            return true;
    return false;
}

bool rules_expose_below(const struct rules *rules, const char *path)
{
    for (size_t i = 0; i < rules->exposed.count; i++)
        if (relative_within(rules->exposed.items[i], path))
            return true;
    return false;
}
