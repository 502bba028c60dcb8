/* Layers become a docker-archive, the one form that every engine can load. */
#include "common/digest.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/helpers/layer/layer.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#define CONFIG_NAME "config.json"
#define CONFIG_SIZE_MAX (4 * MIB)
#define XATTR_BYTES_MAX (64 * KIB)

enum {
    OUTPUT_FD = 3,
    MEMBER_MODE = 0644,
};

#define AUTO_ENTRY CLEANUP(entry_release)

static void entry_release(struct archive_entry **entry)
{
    archive_entry_free(*entry);
}

static bool check(struct archive *archive, la_ssize_t status, struct error *error)
{
    return status >= ARCHIVE_OK || status == ARCHIVE_WARN ||
           error_set(error, ERROR_FAILED, "cannot write the archive: %s",
                     archive_error_string(archive));
}

static struct archive *start_archive(int fd)
{
    struct archive *archive = archive_write_new();
    archive_write_set_format_pax_restricted(archive);
    archive_write_open_fd(archive, fd);
    return archive;
}

static bool end_archive(struct archive *archive, bool written, struct error *error)
{
    written = written && check(archive, archive_write_close(archive), error);
    archive_write_free(archive);
    return written;
}

static bool add_data(struct archive *archive, int fd, struct error *error)
{
    char block[64 * KIB];
    for (;;) {
        ssize_t count = read(fd, block, sizeof block);
        if (count <= 0)
            return count == 0 || error_errno(error, "cannot read");
        if (!check(archive, archive_write_data(archive, block, count), error))
            return false;
    }
}

static bool add_header(struct archive *archive, const char *name, int64_t size, struct error *error)
{
    AUTO_ENTRY struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | MEMBER_MODE);
    archive_entry_set_size(entry, size);
    return check(archive, archive_write_header(archive, entry), error);
}

static bool add_json(struct archive *archive, const char *name, const struct json *json,
                     struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    json_write_line(json, &text);
    return add_header(archive, name, (int64_t)text.length, error) &&
           check(archive, archive_write_data(archive, text.data, text.length), error);
}

static void copy_xattrs(struct archive_entry *entry, const char *path)
{
    char names[XATTR_BYTES_MAX];
    char value[XATTR_BYTES_MAX];
    ssize_t length = llistxattr(path, names, sizeof names);
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        ssize_t size = layer_keeps_xattr(name) ? lgetxattr(path, name, value, sizeof value) : -1;
        if (size >= 0)
            archive_entry_xattr_add_entry(entry, name, value, size);
    }
}

static bool add_file(struct archive *archive, struct archive_entry_linkresolver *links,
                     const FTSENT *file, struct error *error)
{
    const struct stat *status = file->fts_statp;
    const char *path = file->fts_path;
    if (S_ISSOCK(status->st_mode))
        return true;
    if (S_ISCHR(status->st_mode)) {
        AUTO_FREE char *whiteout =
            text_printf("%.*s" WHITEOUT_PREFIX "%s", file->fts_pathlen - file->fts_namelen, path,
                        file->fts_name);
        return add_header(archive, whiteout, 0, error);
    }

    AUTO_ENTRY struct archive_entry *entry = archive_entry_new();
    struct archive_entry *deferred = NULL; /* only for cpio */
    char target[4 * KIB] = "";
    archive_entry_copy_pathname(entry, path);
    archive_entry_copy_stat(entry, status);
    if (S_ISLNK(status->st_mode) && readlink(path, target, sizeof target - 1) > 0)
        archive_entry_copy_symlink(entry, target);
    copy_xattrs(entry, path);
    archive_entry_linkify(links, &entry, &deferred);
    if (!check(archive, archive_write_header(archive, entry), error))
        return false;

    if (S_ISDIR(status->st_mode) && lgetxattr(path, OPAQUE_XATTR, target, 1) == 1 &&
        target[0] == 'y') {
        AUTO_FREE char *whiteout = path_join(path, OPAQUE_WHITEOUT);
        return add_header(archive, whiteout, 0, error);
    }
    if (!S_ISREG(status->st_mode) || archive_entry_hardlink(entry))
        return true;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 ? add_data(archive, fd, error) : error_errno(error, "cannot open %s", path);
}

/* Sorted, so that a layer has one digest however often it is packed, and engines store it once. */
static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool pack_tree(const char *root, int fd, struct error *error)
{
    char here[] = ".";
    FTS *walk = NULL;
    if (chdir(root) < 0 ||
        !(walk = fts_open((char *[]){here, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, compare_names)))
        return error_errno(error, "cannot read %s", root);

    struct archive *archive = start_archive(fd);
    struct archive_entry_linkresolver *links = archive_entry_linkresolver_new();
    archive_entry_linkresolver_set_strategy(links, archive_format(archive));

    bool written = true;
    for (const FTSENT *file; written && (file = fts_read(walk));) {
        if (file->fts_errno)
            written = error_set(error, ERROR_FAILED, "cannot read %s: %s", file->fts_path,
                                strerror(file->fts_errno));
        else if (file->fts_level > 0 && file->fts_info != FTS_DP)
            written = add_file(archive, links, file, error);
    }
    archive_entry_linkresolver_free(links);
    fts_close(walk);
    return end_archive(archive, written, error);
}

/* A member's size comes before its data, so the layer is first packed into a file beside it. */
static bool add_layer(struct archive *archive, const char *root, struct json *names,
                      struct json *diff_ids, struct error *error)
{
    AUTO_FREE char *dir = path_parent(root);
    AUTO_CLOSE int fd = open(dir, O_RDWR | O_TMPFILE | O_CLOEXEC, MEMBER_MODE);
    if (fd < 0)
        return error_errno(error, "cannot make a file in %s", dir);
    if (!pack_tree(root, fd, error))
        return false;

    struct digest digest;
    off_t size = lseek(fd, 0, SEEK_CUR);
    lseek(fd, 0, SEEK_SET);
    if (!digest_of_fd(fd, &digest, error))
        return false;
    lseek(fd, 0, SEEK_SET);

    AUTO_FREE char *name = text_printf("%zu.tar", json_count(names));
    AUTO_FREE char *diff_id = text_printf("sha256:%s", digest.hex);
    json_push(names, json_new_string(name));
    json_push(diff_ids, json_new_string(diff_id));
    return add_header(archive, name, size, error) && add_data(archive, fd, error);
}

bool layer_pack(char **words, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!fd_read_all(STDIN_FILENO, CONFIG_SIZE_MAX, &text, error))
        return false;
    AUTO_JSON struct json *config = json_parse(buffer_text(&text), text.length, error);
    if (!config)
        return false;
    struct json *rootfs = json_set(config, "rootfs", json_new(JSON_OBJECT));
    struct json *diff_ids = json_set(rootfs, "diff_ids", json_new(JSON_ARRAY));
    json_set_string(rootfs, "type", "layers");

    AUTO_JSON struct json *manifest = json_new(JSON_ARRAY);
    struct json *image = json_push(manifest, json_new(JSON_OBJECT));
    struct json *names = json_set(image, "Layers", json_new(JSON_ARRAY));
    json_set_string(image, "Config", CONFIG_NAME);
    json_push(json_set(image, "RepoTags", json_new(JSON_ARRAY)), json_new_string(words[0]));

    struct archive *archive = start_archive(OUTPUT_FD);
    bool written = true;
    for (char **root = words + 1; written && *root; root++)
        written = add_layer(archive, *root, names, diff_ids, error);
    written = written && add_json(archive, CONFIG_NAME, config, error) &&
              add_json(archive, "manifest.json", manifest, error);
    return end_archive(archive, written, error);
}
