/* A tar archive on standard input becomes a layer. */
#include "common/fd.h"
#include "daemon/helpers/layer/decompress.h"
#include "daemon/helpers/layer/extract.h"
#include "daemon/helpers/layer/layer.h"
#include "daemon/lib/contract/layer.h"
#include "daemon/lib/ids.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_SIZE (256 * KIB)

enum {
    ENTRIES_MAX = 4 * 1000 * 1000,
    ROOT_MODE = 0755,
};

static bool extract_entries(struct extraction *extraction, struct archive *archive,
                            struct error *error)
{
    for (size_t count = 0; count <= ENTRIES_MAX; count++) {
        struct archive_entry *entry;
        int status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF)
            return true;

        /* The warning is for a name that the C locale cannot spell. Its bytes are kept as they are,
         * where a UTF-8 locale would have libarchive normalise them. */
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return error_set(error, ERROR_INVALID, "it is not a tar archive, or is cut short");
        if (!extract_entry(extraction, archive, entry, error))
            return false;
    }
    return error_set(error, ERROR_LIMIT, "it has more than %d entries", ENTRIES_MAX);
}

static bool extract_all(struct extraction *extraction, int input, struct error *error)
{
    struct archive *archive = archive_read_new();
    archive_read_support_format_tar(archive);
    bool done = archive_read_open_fd(archive, input, BLOCK_SIZE) == ARCHIVE_OK
                    ? extract_entries(extraction, archive, error)
                    : error_set(error, ERROR_INVALID, "it is not a tar archive");
    archive_read_free(archive);
    return done;
}

bool layer_unpack(char **words, struct error *error)
{
    AUTO_CLOSE int dir_fd = open(words[0], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir_fd < 0 || fchdir(dir_fd) < 0)
        return error_errno(error, "cannot enter %s", words[0]);
    if (!ids_become(0, error) || !layer_mark_unflushed(error))
        return false;

    /* Hashing nothing has libcrypto read its configuration while it can. The chroot is a second
     * fence, behind that of extract.h. */
    struct digest digest = digest_of("", 0);
    AUTO_EXTRACTION struct extraction extraction = {
        .layer_fd = dir_fd, .root_fd = -1, .dir_fd = -1};
    if (mkdir(LAYER_ROOT, ROOT_MODE) < 0 || chroot(LAYER_ROOT) < 0 || chdir("/") < 0 ||
        (extraction.root_fd = open("/", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return error_errno(error, "cannot make the layer's root");

    /* After a failure the thread is left to end with the program, so this must outlast the call. */
    static struct decompressor decompressor;
    if (!decompressor_start(&decompressor, error) ||
        !extract_all(&extraction, decompressor.output, error))
        return false;
    extract_finish(&extraction);
    if (!decompressor_finish(&decompressor, &digest, error))
        return false;

    AUTO_JSON struct json *facts = json_new(JSON_OBJECT);
    json_set_int(facts, "bytes", extraction.bytes);
    json_set_string(facts, "diffId", digest.hex);
    json_set_bool(facts, "hidesLower", extraction.hides_lower);
    json_set_bool(facts, "borrows", extraction.borrows);
    return layer_write_facts(dir_fd, facts, error);
}
