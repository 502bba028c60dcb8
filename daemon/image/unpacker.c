#include "daemon/image/unpacker.h"

#include "common/child.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/image/layers.h"
#include "daemon/lib/contract/layer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define READ_SIZE (4 * KIB)

enum {
    NAME_BYTES = 6,
    EXIT_TIMEOUT_MS = 60 * 1000,
    BORROW_TIMEOUT_MS = 30 * 60 * 1000,
};

bool unpacker_start(struct unpacker *unpacker, const struct scratch *scratch, int input,
                    struct error *error)
{
    AUTO_FREE char *name = digest_random_hex(NAME_BYTES);
    AUTO_FREE char *dir = scratch_make_dir(scratch, name, error);
    AUTO_STRLIST struct strlist argv = {0};
    int ends[2];
    if (!dir || !layers_command(&argv, "unpack", error) || !fd_pipe(ends, error))
        return false;
    AUTO_CLOSE int ours = ends[0];
    AUTO_CLOSE int theirs = ends[1];
    strlist_add(&argv, dir);

    /* Go's pipes may be non-blocking, which libarchive takes for an error. */
    if (!fd_set_nonblocking(input, false, error))
        return false;
    pid_t pid = child_start(&(struct child_spec){.argv = &argv},
                            (const int[]){input, theirs, theirs}, error);
    if (pid < 0)
        return false;
    *unpacker = (struct unpacker){.pid = pid, .dir = STEAL(dir), .output = fd_steal(&ours)};
    return true;
}

void unpacker_listen(struct unpacker *unpacker)
{
    struct buffer *said = &unpacker->said;
    ssize_t count = read(unpacker->output, buffer_reserve(said, READ_SIZE), READ_SIZE);
    if (count == 0 || (count < 0 && errno != EINTR))
        fd_close(&unpacker->output);
    buffer_commit(said, count > 0 ? (size_t)count : 0);

    /* Any other line is its error, and stays. */
    for (const char *number, *end; (number = text_after(buffer_text(said), LAYER_READ_PREFIX)) &&
                                   (end = strchr(number, '\n'));) {
        AUTO_FREE char *digits = text_slice(number, end - number);
        int64_t bytes = 0;
        text_to_int(digits, 0, INT32_MAX, &bytes);
        unpacker->bytes_read += bytes;
        buffer_consume(said, end + 1 - said->data);
    }
}

static bool reap(struct unpacker *unpacker, struct error *error)
{
    int status;
    pid_t pid = unpacker->pid;
    unpacker->pid = -1;
    if (!child_wait(pid, clock_now_ms() + EXIT_TIMEOUT_MS, &status, error))
        return false;
    if (status == 0)
        return true;

    const char *said = buffer_text(&unpacker->said);
    if (!*said)
        return error_set(error, ERROR_FAILED, "brig-layer ended with status %d", status);
    return error_set(error, status < ERROR_CONFIRM ? (enum error_code)status : ERROR_FAILED, "%.*s",
                     (int)strcspn(said, "\n"), said);
}

static bool borrow(const struct unpacker *unpacker, const struct image_job *job,
                   const struct strlist *below, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    if (!layers_command(&argv, "borrow", error))
        return false;
    strlist_add(&argv, unpacker->dir);
    if (!layers_stack(job->store, below, &argv))
        return error_set(error, ERROR_FAILED, "a layer below it has left the store; pull again");
    struct child_spec spec = {.argv = &argv,
                              .timeout_ms = BORROW_TIMEOUT_MS,
                              .is_cancelled = image_job_is_abandoned,
                              .context = (void *)job};
    return child_check(&spec, NULL, error);
}

char *unpacker_finish(struct unpacker *unpacker, const struct image_job *job,
                      const struct scratch *scratch, const char *expected,
                      const struct strlist *below, struct error *error)
{
    if (!reap(unpacker, error))
        return NULL;
    AUTO_JSON struct json *facts = layers_facts(unpacker->dir);
    const char *diff_id = json_get_string(facts, "diffId");
    if (!diff_id || (expected && !text_equal(diff_id, expected))) {
        error_set(error, ERROR_REFUSED, "its contents do not have the digest that the image gives");
        return NULL;
    }
    bool borrows = json_get_bool(facts, "borrows");
    if (borrows && !borrow(unpacker, job, below, error))
        return NULL;
    AUTO_FREE char *name = borrows ? layers_name_over(below, diff_id) : text_copy(diff_id);
    return layers_add(job->store, scratch, unpacker->dir, name, error) ? STEAL(name) : NULL;
}

void unpacker_close(struct unpacker *unpacker)
{
    if (!unpacker->dir)
        return;
    AUTO_ERROR struct error killed = {0};
    int status;
    if (unpacker->pid > 0)
        child_wait(unpacker->pid, clock_now_ms(), &status, &killed);
    fd_close(&unpacker->output);
    buffer_clear(&unpacker->said);
    memory_release(&unpacker->dir);
}
