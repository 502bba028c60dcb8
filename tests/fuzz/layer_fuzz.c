/* Sources: daemon/helpers/layer/extract.c daemon/helpers/layer/gunzip.c */
/* Libraries: brig_digest archive isal */
#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "daemon/helpers/layer/extract.h"
#include "daemon/helpers/layer/gunzip.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scratch.h"

#include <archive_entry.h>

/* An entry is a byte for its kind and two paths, each byte of which chooses a part. A tar header's
 * checksum would stop the fuzzer, and free paths could leave the scratch directory if they did get
 * out of the layer. */
enum {
    PATH_PARTS = 3,
    ENTRY_SIZE = 1 + 2 * PATH_PARTS,
    ENTRIES_MAX = 12,
};

#define DEPTH "1/2/3/4/5/6/7/8/"

static char *make_path(const uint8_t *choices)
{
    static const char *const parts[] = {"",      "a",     "b",       ".",    "..",
                                        ".wh.a", ".wh.b", "outside", ".wh.", ".wh..wh..opq"};
    struct buffer path = {0};
    for (size_t i = 0; i < PATH_PARTS; i++)
        buffer_printf(&path, "%s/", parts[choices[i] % ARRAY_COUNT(parts)]);
    return buffer_steal(&path);
}

static void add_entry(struct archive *archive, const uint8_t *choices, const char *outside)
{
    static const unsigned types[] = {AE_IFREG, AE_IFDIR, AE_IFLNK, AE_IFIFO, AE_IFCHR, 0};
    unsigned type = types[choices[0] % ARRAY_COUNT(types)];
    AUTO_FREE char *path = make_path(choices + 1);
    AUTO_FREE char *name = text_printf("./%s.", path);
    AUTO_FREE char *target = make_path(choices + 1 + PATH_PARTS);
    AUTO_FREE char *original = text_printf("./%s", target);

    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, (type ? type : AE_IFREG) | S_IRWXU);
    if (type == AE_IFLNK)
        archive_entry_set_symlink(entry, outside);
    if (type == 0)
        archive_entry_set_hardlink(entry, original);
    archive_write_header(archive, entry);
    archive_entry_free(entry);
}

static la_ssize_t collect(struct archive *archive, void *tar, const void *data, size_t size)
{
    (void)archive;
    buffer_add(tar, data, size);
    return (la_ssize_t)size;
}

static void make_tar(const uint8_t *data, size_t size, const char *outside, struct buffer *tar)
{
    struct archive *archive = archive_write_new();
    archive_write_set_format_ustar(archive);
    archive_write_open(archive, tar, NULL, collect, NULL);
    for (size_t i = 0; i < size / ENTRY_SIZE && i < ENTRIES_MAX; i++)
        add_entry(archive, data + i * ENTRY_SIZE, outside);
    archive_write_free(archive);
}

/* It goes on after a refusal, which gives later entries more to run into. */
static void extract_all(struct extraction *extraction, const struct buffer *tar)
{
    struct archive *archive = archive_read_new();
    archive_read_support_format_tar(archive);
    archive_read_open_memory(archive, tar->data, tar->length);
    for (struct archive_entry *entry; archive_read_next_header(archive, &entry) == ARCHIVE_OK;) {
        AUTO_ERROR struct error error = {0};
        extract_entry(extraction, archive, entry, &error);
    }
    extract_finish(extraction);
    archive_read_free(archive);
}

static size_t count_entries(int dir_fd, const char *path)
{
    AUTO_ERROR struct error error = {0};
    AUTO_STRLIST struct strlist names = {0};
    file_list(dir_fd, path, &names, &error);
    return names.count;
}

/* Nothing is made beside the layer or behind a link, and no file there gains a name. */
static void read_as_entries(const uint8_t *data, size_t size)
{
    AUTO_ERROR struct error error = {0};
    AUTO_SCRATCH_DIR char *dir = scratch_make();
    AUTO_FREE char *outside = path_join(dir, DEPTH "outside");
    AUTO_CLOSE int dir_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int file_fd = confined_open(dir_fd, DEPTH "outside/a", O_CREAT, S_IRUSR, &error);
    AUTO_EXTRACTION struct extraction extraction = {
        .layer_fd = dir_fd,
        .root_fd = confined_open_dir(dir_fd, DEPTH "root", true, &error),
        .dir_fd = -1};
    AUTO_BUFFER struct buffer tar = {0};
    make_tar(data, size, outside, &tar);
    extract_all(&extraction, &tar);

    struct stat file;
    if (count_entries(dir_fd, DEPTH) != 2 || count_entries(dir_fd, outside) != 1 ||
        fstat(file_fd, &file) < 0 || file.st_nlink != 1 || file.st_mode != (S_IFREG | S_IRUSR))
        abort();
}

static bool discard(void *context, const void *data, size_t size, struct error *error)
{
    (void)context, (void)data, (void)size, (void)error;
    return true;
}

static void read_as_gzip(const uint8_t *data, size_t size)
{
    AUTO_ERROR struct error error = {0};
    struct gunzip *gunzip = gunzip_new(discard, NULL);
    size_t split = data[size - 1] % size;
    if (gunzip_feed(gunzip, data, split, &error))
        gunzip_feed(gunzip, data + split, size - split, &error);
    gunzip_free(gunzip);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (gunzip_recognises(data, size))
        read_as_gzip(data, size);
    else
        read_as_entries(data, size);
    return 0;
}
