#include "daemon/receipts/ledger.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/receipts/ledger_segments.h"
#include "daemon/receipts/signer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct ledger {
    pthread_mutex_t lock;
    char *dir;
    struct ledger_limits limits;
    struct signer signer;

    bool recovered; /* the members below are known */
    struct link head;
    int64_t segment;
    int64_t segment_size;
    size_t log_bytes; /* of the segment's logs */
    bool needs_trim;
    size_t holds;
    int64_t lost; /* receipts that could not be written, and that no RECEIPT_GAP has told of */
};

struct ledger *ledger_new(const char *state_dir, struct ledger_limits limits)
{
    struct ledger *ledger = memory_new(sizeof *ledger);
    pthread_mutex_init(&ledger->lock, NULL);
    ledger->dir = path_join(state_dir, "receipts");
    ledger->limits = limits;

    AUTO_FREE char *default_key = path_join(state_dir, "receipts.key");
    signer_init(&ledger->signer, state_dir, default_key);
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    if (!ledger)
        return;
    signer_clear(&ledger->signer);
    pthread_mutex_destroy(&ledger->lock);
    free(ledger->dir);
    free(ledger);
}

const char *ledger_dir(const struct ledger *ledger)
{
    return ledger->dir;
}

/* Sets `head` to a segment's last receipt, if it has one, and `size` to where its lines end. */
static bool read_to_end(const char *dir, int64_t segment, struct link *head, int64_t *size,
                        struct error *error)
{
    CLEANUP(lines_clear) struct lines lines = {0};
    if (!segments_open(dir, segment, &lines, error))
        return false;

    const char *line;
    size_t length;
    enum lines_status status;
    while ((status = lines_next(&lines, &line, &length, error)) == LINES_READY) {
        struct receipt_view view;
        if (receipt_scan(line, length, &view) && view.seq >= head->seq)
            *head = receipt_link(&view);
    }
    *size = lines.offset;
    return status == LINES_END;
}

/* Removes what a write that was cut short has left after the last whole line. */
static bool drop_unfinished(struct ledger *ledger, struct error *error)
{
    AUTO_FREE char *path = segments_path(ledger->dir, ledger->segment, LEDGER_SEGMENT_SUFFIX);
    if (file_stamp_of(path).size <= (uint64_t)ledger->segment_size)
        return true;
    if (truncate(path, ledger->segment_size) < 0)
        return error_errno(error, "cannot repair %s", path);
    ledger->lost++;
    return true;
}

static bool weigh_logs(struct ledger *ledger, struct error *error)
{
    CLEANUP(segment_numbers_clear) struct segment_numbers logs = {0};
    if (!segments_list(ledger->dir, LEDGER_LOG_SUFFIX, &logs, error))
        return false;

    ledger->log_bytes = 0;
    for (size_t i = logs.count; i > 0 && logs.items[i - 1] >= ledger->segment; i--) {
        AUTO_FREE char *path = segments_path(ledger->dir, logs.items[i - 1], LEDGER_LOG_SUFFIX);
        ledger->log_bytes += file_stamp_of(path).size;
    }
    return true;
}

/* Finds where the chain ends. Damage is for verification to report, and does not stop it here. */
static bool recover(struct ledger *ledger, struct error *error)
{
    if (ledger->recovered)
        return true;
    CLEANUP(segment_numbers_clear) struct segment_numbers segments = {0};
    if (!file_make_dirs(ledger->dir, 0700, error) ||
        !segments_list(ledger->dir, LEDGER_SEGMENT_SUFFIX, &segments, error))
        return false;

    ledger->head = link_origin();
    ledger->segment = segments.count > 0 ? segments.items[segments.count - 1] : 1;
    for (size_t i = segments.count; i > 0 && ledger->head.seq == 0; i--) {
        int64_t size;
        if (!read_to_end(ledger->dir, segments.items[i - 1], &ledger->head, &size, error))
            return false;
        if (i == segments.count)
            ledger->segment_size = size;
    }
    ledger->needs_trim = segments.count > ledger->limits.segments;
    ledger->recovered = drop_unfinished(ledger, error) && weigh_logs(ledger, error);
    return ledger->recovered;
}

/* The file is opened for each receipt, so that one that was replaced meanwhile still gets it. */
static int open_segment(const struct ledger *ledger, struct error *error)
{
    const int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC;
    AUTO_FREE char *path = segments_path(ledger->dir, ledger->segment, LEDGER_SEGMENT_SUFFIX);
    int fd = open(path, flags, 0600);
    if (fd < 0 && errno == ENOENT && mkdir(ledger->dir, 0700) == 0)
        fd = open(path, flags, 0600);
    if (fd < 0)
        error_errno(error, "cannot open %s", path);
    return fd;
}

static bool write_receipt(struct ledger *ledger, const struct receipt *receipt,
                          enum file_durability durability, struct error *error)
{
    AUTO_CLOSE int fd = open_segment(ledger, error);
    if (fd < 0)
        return false;

    /* If someone else has left half a line, this receipt must not become part of it. */
    AUTO_BUFFER struct buffer line = {0};
    off_t size = lseek(fd, 0, SEEK_END);
    char last;
    if (size != ledger->segment_size && pread(fd, &last, 1, size - 1) == 1 && last != '\n')
        buffer_add_char(&line, '\n');

    struct link link = receipt_write(receipt, &ledger->head, signer_key(&ledger->signer), &line);
    if (line.length > RECEIPT_MAX)
        return error_set(error, ERROR_LIMIT, "a receipt is over %zu KiB", RECEIPT_MAX / KIB);
    if (fd_write_all(fd, line.data, line.length, error) &&
        (durability == FILE_VOLATILE || fsync(fd) == 0 || error_errno(error, "cannot save it"))) {
        ledger->head = link;
        ledger->segment_size = size + (off_t)line.length;
        return true;
    }
    if (ftruncate(fd, size) < 0)
        ledger->recovered = false;
    return error_wrap(error, "%s", ledger->dir);
}

/* One of the ledger's own receipts, which have a single detail. It takes `value` over. */
static bool write_note(struct ledger *ledger, const char *kind, const char *name,
                       struct json *value, struct error *error)
{
    AUTO_JSON struct json *details = json_new(JSON_OBJECT);
    json_add(details, name, value);
    struct receipt note = {clock_wall_ms(), kind, NULL, details};
    return write_receipt(ledger, &note, FILE_DURABLE, error);
}

static bool remove_before(const char *dir, const char *suffix, int64_t first, struct error *error)
{
    CLEANUP(segment_numbers_clear) struct segment_numbers numbers = {0};
    bool ok = segments_list(dir, suffix, &numbers, error);
    for (size_t i = 0; ok && i < numbers.count && numbers.items[i] < first; i++) {
        AUTO_FREE char *path = segments_path(dir, numbers.items[i], suffix);
        ok = file_remove_tree(AT_FDCWD, path, error);
    }
    return ok;
}

/* The chain says where it will begin before anything is deleted, so that no other loss of its
 * beginning can pass for rotation. */
static bool trim(struct ledger *ledger, struct error *error)
{
    CLEANUP(segment_numbers_clear) struct segment_numbers segments = {0};
    if (!segments_list(ledger->dir, LEDGER_SEGMENT_SUFFIX, &segments, error))
        return false;
    if (segments.count == 0 || segments.items[segments.count - 1] != ledger->segment)
        *ARRAY_PUSH(segments.items, segments.count) = ledger->segment;

    if (segments.count > ledger->limits.segments) {
        int64_t first = segments.items[segments.count - ledger->limits.segments];
        if (!write_note(ledger, RECEIPT_ROTATE, "first", json_new_int(first), error) ||
            !remove_before(ledger->dir, LEDGER_SEGMENT_SUFFIX, first, error) ||
            !remove_before(ledger->dir, LEDGER_LOG_SUFFIX, first, error))
            return false;
    }
    ledger->needs_trim = false;
    return true;
}

/* Flushes the full segment, so that a power cut cannot leave a hole in the middle of the chain. */
static bool start_segment(struct ledger *ledger, struct error *error)
{
    AUTO_CLOSE int fd = open_segment(ledger, error);
    if (fd < 0)
        return false;
    if (fsync(fd) < 0)
        return error_errno(error, "cannot save %s", ledger->dir);

    ledger->segment = (ledger->head.seq > ledger->segment ? ledger->head.seq : ledger->segment) + 1;
    ledger->segment_size = 0;
    ledger->log_bytes = 0;
    ledger->needs_trim = true;
    return true;
}

/* Does whatever is due before a receipt. */
static bool prepare(struct ledger *ledger, struct error *error)
{
    if (!recover(ledger, error))
        return false;
    if ((size_t)ledger->segment_size + ledger->log_bytes >= ledger->limits.segment_bytes &&
        !start_segment(ledger, error))
        return false;
    if (ledger->needs_trim && ledger->holds == 0 && !trim(ledger, error))
        return false;
    if (ledger->lost > 0 &&
        !write_note(ledger, RECEIPT_GAP, "unwritten", json_new_int(ledger->lost), error))
        return false;
    ledger->lost = 0;
    return true;
}

static bool store_log(struct ledger *ledger, const struct buffer *log, struct json *details,
                      struct error *error)
{
    AUTO_FREE char *path = segments_path(ledger->dir, ledger->head.seq + 1, LEDGER_LOG_SUFFIX);
    struct digest digest = digest_of(buffer_text(log), log->length);
    struct json *entry = json_set(details, "log", json_new(JSON_OBJECT));
    json_set_string(entry, "file", path_base(path));
    json_set_int(entry, "bytes", (int64_t)log->length);
    json_set_string(entry, "sha256", digest.hex);

    if (!file_replace(AT_FDCWD, path, log, 0600, FILE_DURABLE, error))
        return false;
    ledger->log_bytes += log->length;
    return true;
}

bool ledger_append_with_log(struct ledger *ledger, const struct receipt *receipt,
                            struct json *details, const struct buffer *log, struct error *error)
{
    pthread_mutex_lock(&ledger->lock);
    bool ok = prepare(ledger, error) && (!log || store_log(ledger, log, details, error)) &&
              write_receipt(ledger, receipt, FILE_VOLATILE, error);
    if (!ok)
        ledger->lost++;
    pthread_mutex_unlock(&ledger->lock);
    return ok;
}

bool ledger_append(struct ledger *ledger, const struct receipt *receipt, struct error *error)
{
    return ledger_append_with_log(ledger, receipt, NULL, NULL, error);
}

bool ledger_hold(struct ledger *ledger, struct link *head, struct error *error)
{
    pthread_mutex_lock(&ledger->lock);
    bool ok = recover(ledger, error);
    if (ok)
        ledger->holds++;
    *head = ledger->head;
    pthread_mutex_unlock(&ledger->lock);
    return ok;
}

void ledger_release(struct ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    ledger->holds--;
    pthread_mutex_unlock(&ledger->lock);
}

char *ledger_key_path(struct ledger *ledger)
{
    pthread_mutex_lock(&ledger->lock);
    char *path = text_copy(ledger->signer.path);
    pthread_mutex_unlock(&ledger->lock);
    return path;
}

bool ledger_check_key(struct ledger *ledger, const char *named, struct error *error)
{
    pthread_mutex_lock(&ledger->lock);
    bool ok = (!named || recover(ledger, error)) && signer_check(&ledger->signer, named, error);
    pthread_mutex_unlock(&ledger->lock);
    return ok;
}

/* The old key, if there is one, signs the handover. Whoever verifies with it later can then tell a
 * real change of key from a forged one. */
static bool install_key(struct ledger *ledger, const char *path, struct receipt_key **key,
                        struct error *error)
{
    if (!prepare(ledger, error) ||
        !write_note(ledger, RECEIPT_HANDOVER, "to", json_new_string((*key)->id), error))
        return false;
    (*key)->anchor = ledger->head;
    return receipt_key_save(*key, path, error) &&
           signer_switch(&ledger->signer, path, STEAL(*key), error) &&
           write_note(ledger, RECEIPT_KEY, "file", json_new_string(path), error);
}

char *ledger_change_key(struct ledger *ledger, const char *path, struct error *error)
{
    struct receipt_key *key = receipt_key_new();
    AUTO_FREE char *id = text_copy(key->id);

    pthread_mutex_lock(&ledger->lock);
    bool ok = install_key(ledger, path, &key, error);
    pthread_mutex_unlock(&ledger->lock);

    receipt_key_free(key);
    return ok ? STEAL(id) : NULL;
}
