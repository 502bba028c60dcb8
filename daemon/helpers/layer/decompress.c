#include "daemon/helpers/layer/decompress.h"

#include "common/fd.h"
#include "daemon/helpers/layer/gunzip.h"
#include "daemon/lib/contract/layer.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define BLOCK_SIZE (256 * KIB)
#define PIPE_SIZE (1 * MIB)
#define REPORT_EVERY (512 * KIB)

static bool pass_on(void *context, const void *data, size_t size, struct error *error)
{
    struct decompressor *decompressor = context;
    decompressor->bytes += (int64_t)size;
    if (decompressor->bytes > LAYER_BYTES_MAX)
        return error_set(error, ERROR_LIMIT, "it is larger than 128 GiB");
    digest_add(decompressor->hash, data, size);
    return fd_write_all(decompressor->input, data, size, error);
}

/* libarchive undoes any compression but gzip. */
static bool copy_blocks(struct decompressor *decompressor, struct archive *archive,
                        struct gunzip *gunzip, struct error *error)
{
    bool gzipped = false;
    for (int64_t reported = 0;;) {
        const void *block;
        size_t size;
        la_int64_t offset;
        int status = archive_read_data_block(archive, &block, &size, &offset);
        if (status == ARCHIVE_EOF && gunzip_is_whole(gunzip))
            return true;
        if (status != ARCHIVE_OK)
            return error_set(error, ERROR_FAILED, "it is damaged or cut short");

        gzipped = gzipped || (offset == 0 && gunzip_recognises(block, size));
        if (gzipped ? !gunzip_feed(gunzip, block, size, error)
                    : !pass_on(decompressor, block, size, error))
            return false;

        int64_t consumed = archive_filter_bytes(archive, -1);
        if (consumed - reported >= (int64_t)REPORT_EVERY) {
            dprintf(STDOUT_FILENO, LAYER_READ_PREFIX "%" PRId64 "\n", consumed - reported);
            reported = consumed;
        }
    }
}

static void *decompress(void *context)
{
    struct decompressor *decompressor = context;
    struct gunzip *gunzip = gunzip_new(pass_on, decompressor);
    struct archive *archive = archive_read_new();
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_raw(archive);

    struct archive_entry *entry;
    if (archive_read_open_fd(archive, STDIN_FILENO, BLOCK_SIZE) == ARCHIVE_OK &&
        archive_read_next_header(archive, &entry) == ARCHIVE_OK)
        copy_blocks(decompressor, archive, gunzip, &decompressor->error);
    else
        error_set(&decompressor->error, ERROR_FAILED, "it is empty, damaged or cut short");

    archive_read_free(archive);
    gunzip_free(gunzip);
    fd_close(&decompressor->input);
    return NULL;
}

bool decompressor_start(struct decompressor *decompressor, struct error *error)
{
    int ends[2];
    if (!fd_pipe(ends, error))
        return false;
    *decompressor =
        (struct decompressor){.output = ends[0], .input = ends[1], .hash = digest_start()};

    /* Both are only for speed, and standard input need not be a pipe. */
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, (int)PIPE_SIZE);
    fcntl(decompressor->input, F_SETPIPE_SZ, (int)PIPE_SIZE);

    errno = pthread_create(&decompressor->thread, NULL, decompress, decompressor);
    return errno == 0 || error_errno(error, "cannot start a thread");
}

bool decompressor_finish(struct decompressor *decompressor, struct digest *digest,
                         struct error *error)
{
    char padding[16 * KIB];
    while (read(decompressor->output, padding, sizeof padding) > 0)
        continue;
    pthread_join(decompressor->thread, NULL);
    fd_close(&decompressor->output);

    *digest = digest_finish(decompressor->hash);
    if (decompressor->error.code == ERROR_NONE)
        return true;
    error_set(error, decompressor->error.code, "%s", decompressor->error.message);
    error_clear(&decompressor->error);
    return false;
}
