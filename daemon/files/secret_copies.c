#include "daemon/files/secret_copies.h"

#include "common/confined.h"
#include "common/text.h"
#include "daemon/files/entries.h"

#include <string.h>

/* What is put around a file's name by Vim, Emacs, nano, Kate, JetBrains, patch and people. */
static const struct {
    const char *before, *after;
} copy_marks[] = {
    {".", ".un~"}, {".", ".swp"},      {".", ".swo"},        {"", "~"},     {"#", "#"},
    {"", ".save"}, {".", ".kate-swp"}, {"", "___jb_tmp___"}, {"", ".orig"}, {"", "___jb_old___"},
    {"", ".bak"},  {"", ".backup"},    {"", ".old"},
};

void secret_copies_clear(struct secret_copies *copies)
{
    strlist_clear(&copies->files);
    copies->linked_count = 0;
}

void secret_copies_note(struct secret_copies *copies, int root_fd, const char *path)
{
    AUTO_ERROR struct error ignored = {0};
    struct stat status;
    if (!confined_stat(root_fd, path, &status, &ignored))
        return;
    AUTO_FREE char *entry = text_printf("%ju/%s", (uintmax_t)status.st_ino, path);
    if (sorted_add(&copies->files, entry) && status.st_nlink > 1)
        copies->linked_count++;
}

/* The file that was noted may be gone, and its number have passed to another. */
bool secret_copies_has_link(const struct secret_copies *copies, int root_fd, const char *path,
                            ino_t inode)
{
    if (copies->files.count == 0)
        return false;
    AUTO_FREE char *key = text_printf("%ju/", (uintmax_t)inode);
    for (size_t i = sorted_place(&copies->files, key); i < copies->files.count; i++) {
        AUTO_ERROR struct error ignored = {0};
        struct stat status;
        const char *noted = text_after(copies->files.items[i], key);
        if (!noted)
            break;
        if (!text_equal(noted, path) && confined_stat(root_fd, noted, &status, &ignored) &&
            status.st_ino == inode && status.st_nlink > 1)
            return true;
    }
    return false;
}

char *secret_copies_original_name(const char *name)
{
    for (size_t i = 0; i < ARRAY_COUNT(copy_marks); i++) {
        const char *rest = text_after(name, copy_marks[i].before);
        if (rest && text_ends_with(rest, copy_marks[i].after) &&
            !text_equal(rest, copy_marks[i].after))
            return text_slice(rest, strlen(rest) - strlen(copy_marks[i].after));
    }
    return NULL;
}
