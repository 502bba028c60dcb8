#include "daemon/files/ignores.h"

#include "common/confined.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/files/repository.h"

#include <string.h>

#define IGNORE_FILE_MAX (1 * MIB)

struct ignore_scope {
    char *worktree;
    unsigned list;
    struct strlist read_dirs; /* sorted, and relative to the working tree */
};

void ignores_clear(struct ignores *ignores)
{
    for (size_t i = 0; i < ignores->scope_count; i++) {
        memory_release(&ignores->scopes[i].worktree);
        strlist_clear(&ignores->scopes[i].read_dirs);
    }
    memory_release(&ignores->scopes);
    ignores->scope_count = 0;
}

static struct ignore_scope *find_scope(struct ignores *ignores, const char *path)
{
    AUTO_FREE char *found = repository_worktree_of(ignores->root_fd, path);
    const char *worktree = found ? found : "";
    for (size_t i = 0; i < ignores->scope_count; i++)
        if (text_equal(ignores->scopes[i].worktree, worktree))
            return &ignores->scopes[i];

    struct ignore_scope *scope = ARRAY_PUSH(ignores->scopes, ignores->scope_count);
    scope->worktree = text_copy(worktree);
    scope->list = matcher_new_list(ignores->matcher);
    return scope;
}

/* A file that cannot be read ignores nothing, which errs on the side of searching and showing. */
static void add_rules(int root_fd, const char *dir, const char *name, struct buffer *rules)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE char *path = relative_join(dir, name);
    if (!confined_read(root_fd, path, IGNORE_FILE_MAX, &text, &ignored))
        return;
    if (text_after(buffer_text(&text), UTF8_MARK))
        buffer_consume(&text, strlen(UTF8_MARK));
    buffer_add(rules, buffer_text(&text), text.length);
    buffer_add_char(rules, '\n');
}

static bool read_dir(struct ignores *ignores, struct ignore_scope *scope, const char *dir,
                     struct error *error)
{
    if (!sorted_add(&scope->read_dirs, dir))
        return true;
    AUTO_FREE char *parent = relative_parent(dir);
    if (!read_dir(ignores, scope, parent, error))
        return false;

    AUTO_BUFFER struct buffer rules = {0};
    AUTO_FREE char *from_root = relative_join(scope->worktree, dir);
    /* The last rule that matches counts, and git lets .gitignore outrank info/exclude. */
    if (!*dir)
        add_rules(ignores->root_fd, from_root, ".git/info/exclude", &rules);
    add_rules(ignores->root_fd, from_root, ".gitignore", &rules);
    return rules.length == 0 ||
           matcher_set_rules(ignores->matcher, scope->list, dir, &rules, error);
}

bool ignores_ask(struct ignores *ignores, const char *path, bool directory, bool *ignored,
                 struct error *error)
{
    struct ignore_scope *scope = find_scope(ignores, path);
    const char *inner = path + (*scope->worktree ? strlen(scope->worktree) + 1 : 0);
    AUTO_FREE char *dir = relative_parent(inner);
    return read_dir(ignores, scope, dir, error) &&
           matcher_ask(ignores->matcher, scope->list, inner, directory, ignored, error);
}
