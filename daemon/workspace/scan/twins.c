#include "daemon/workspace/scan/twins.h"

#include "common/confined.h"
#include "common/text.h"
#include "daemon/workspace/scan/entries.h"

#include <string.h>

/* What is put around a file's name by Vim, Emacs, nano, Kate, JetBrains, patch and people. */
static const struct {
    const char *before, *after;
} copy_marks[] = {
    {".", ".un~"}, {".", ".swp"},      {".", ".swo"},        {"", "~"},     {"#", "#"},
    {"", ".save"}, {".", ".kate-swp"}, {"", "___jb_tmp___"}, {"", ".orig"}, {"", "___jb_old___"},
    {"", ".bak"},  {"", ".backup"},    {"", ".old"},
};

void twins_clear(struct twins *twins)
{
    strlist_clear(&twins->files);
    twins->linked_count = 0;
}

void twins_note(struct twins *twins, int root_fd, const char *path)
{
    AUTO_ERROR struct error ignored = {0};
    struct stat status;
    if (!confined_stat(root_fd, path, &status, &ignored))
        return;
    AUTO_FREE char *entry = text_printf("%ju/%s", (uintmax_t)status.st_ino, path);
    if (sorted_add(&twins->files, entry) && status.st_nlink > 1)
        twins->linked_count++;
}

/* The file that was noted may be gone, and its number have passed to another. */
bool twins_has_link(const struct twins *twins, int root_fd, const char *path, ino_t inode)
{
    if (twins->files.count == 0)
        return false;
    AUTO_FREE char *key = text_printf("%ju/", (uintmax_t)inode);
    for (size_t i = sorted_place(&twins->files, key); i < twins->files.count; i++) {
        AUTO_ERROR struct error ignored = {0};
        struct stat status;
        const char *noted = text_after(twins->files.items[i], key);
        if (!noted)
            break;
        if (!text_equal(noted, path) && confined_stat(root_fd, noted, &status, &ignored) &&
            status.st_ino == inode && status.st_nlink > 1)
            return true;
    }
    return false;
}

char *twins_original_name(const char *name)
{
    for (size_t i = 0; i < ARRAY_COUNT(copy_marks); i++) {
        const char *rest = text_after(name, copy_marks[i].before);
        if (rest && text_ends_with(rest, copy_marks[i].after) &&
            !text_equal(rest, copy_marks[i].after))
            return text_slice(rest, strlen(rest) - strlen(copy_marks[i].after));
    }
    return NULL;
}
