#include "daemon/receipts/journal_importer.h"

#include "common/clock.h"
#include "common/file.h"
#include "common/text.h"
#include "daemon/call/events.h"
#include "daemon/lib/journal.h"
#include "daemon/receipts/throttle.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    KIND_LENGTH_MAX = 64
};

/* One sandbox's journal. */
struct source {
    struct source *next;
    struct journal_importer *importer;
    char *sandbox;
    char *path;
    struct file_stamp stamp;
    struct journal_cursor cursor;
    struct throttle throttle;
    int64_t throttled, overwritten; /* events with no receipt, that no RECEIPT_GAP has told of */
};

struct journal_importer {
    pthread_mutex_t lock;
    char *state_dir;
    struct ledger *ledger;
    const struct events *events;
    struct source *sources;
};

struct journal_importer *journal_importer_new(const char *state_dir, struct ledger *ledger,
                                              const struct events *events)
{
    struct journal_importer *importer = memory_new(sizeof *importer);
    pthread_mutex_init(&importer->lock, NULL);
    importer->state_dir = text_copy(state_dir);
    importer->ledger = ledger;
    importer->events = events;
    return importer;
}

static void drop_source(struct source **place)
{
    struct source *source = *place;
    *place = source->next;
    free(source->sandbox);
    free(source->path);
    free(source);
}

void journal_importer_free(struct journal_importer *importer)
{
    if (!importer)
        return;
    while (importer->sources)
        drop_source(&importer->sources);
    pthread_mutex_destroy(&importer->lock);
    free(importer->state_dir);
    free(importer);
}

/* Adds the source if it is new. */
static struct source **find_source(struct journal_importer *importer, const char *sandbox)
{
    struct source **place = &importer->sources;
    while (*place && !text_equal((*place)->sandbox, sandbox))
        place = &(*place)->next;
    if (!*place) {
        struct source *source = *place = memory_new(sizeof *source);
        source->importer = importer;
        source->sandbox = text_copy(sandbox);
        source->path = journal_path(importer->state_dir, sandbox);
        source->cursor.seq = journal_load_mark(source->path);
    }
    return place;
}

/* There is nobody to tell of a failure, but the ledger counts it. */
static void record(const struct source *source, int64_t time_ms, const char *kind,
                   const struct json *details)
{
    AUTO_ERROR struct error counted = {0};
    struct receipt receipt = {time_ms, kind, source->sandbox, details};
    ledger_append(source->importer->ledger, &receipt, &counted);
}

static void record_gap(struct source *source)
{
    if (source->throttled == 0 && source->overwritten == 0)
        return;
    AUTO_JSON struct json *details = json_new(JSON_OBJECT);
    if (source->throttled > 0)
        json_set_int(details, "throttled", source->throttled);
    if (source->overwritten > 0)
        json_set_int(details, "overwritten", source->overwritten);
    record(source, clock_wall_ms(), RECEIPT_GAP, details);
    source->throttled = source->overwritten = 0;
}

static void record_event(const struct source *source, const struct json *event)
{
    AUTO_JSON struct json *details = json_copy(event);
    json_free(json_take(details, "v"));
    json_free(json_take(details, "time"));
    json_set(details, "journalSeq", json_take(details, "seq"));

    const char *kind = json_get_string(event, "event");
    if (strchr(kind, '.') || strlen(kind) > KIND_LENGTH_MAX)
        kind = "event";
    else
        json_free(json_take(details, "event"));

    int64_t time_ms = json_get_int(event, "time", -1);
    record(source, time_ms >= 0 ? time_ms : clock_wall_ms(), kind, details);
}

static void publish(const struct source *source, const struct json *event)
{
    AUTO_JSON struct json *message = json_copy(event);
    json_free(json_take(message, "seq"));
    json_free(json_take(message, "v"));
    json_set_string(message, "sandbox", source->sandbox);
    const struct events *events = source->importer->events;
    events->publish(events->context, message);
}

static bool take_event(void *context, const struct json *event)
{
    struct source *source = context;
    int64_t seq = json_get_int(event, "seq", 0);
    if (seq > source->cursor.seq)
        source->overwritten += seq - source->cursor.seq - 1;

    if (throttle_exempts(event))
        record_gap(source);
    if (throttle_admit(&source->throttle, event))
        record_event(source, event);
    else
        source->throttled++;
    publish(source, event);
    return true;
}

static void poll_source(struct source *source)
{
    struct file_stamp stamp = file_stamp_of(source->path);
    if (file_stamp_equal(&stamp, &source->stamp))
        return;

    AUTO_ERROR struct error retried = {0};
    int64_t before = source->cursor.seq;
    if (journal_read(source->path, &source->cursor, take_event, source, &retried))
        source->stamp = stamp;
    if (source->cursor.seq != before)
        journal_save_mark(source->path, source->cursor.seq);
}

static void poll_all(struct journal_importer *importer)
{
    AUTO_FREE char *dir = journal_dir(importer->state_dir);
    AUTO_STRLIST struct strlist names = {0};
    AUTO_ERROR struct error retried = {0};
    if (!file_list(AT_FDCWD, dir, &names, &retried))
        return;

    for (size_t i = 0; i < names.count; i++) {
        char *name = names.items[i];
        if (!text_ends_with(name, JOURNAL_SUFFIX))
            continue;
        name[strlen(name) - strlen(JOURNAL_SUFFIX)] = '\0';
        poll_source(*find_source(importer, name));
    }
}

void journal_importer_poll(struct journal_importer *importer)
{
    pthread_mutex_lock(&importer->lock);
    poll_all(importer);
    pthread_mutex_unlock(&importer->lock);
}

void journal_importer_settle(struct journal_importer *importer, const char *sandbox)
{
    pthread_mutex_lock(&importer->lock);
    if (sandbox)
        poll_source(*find_source(importer, sandbox));
    else
        poll_all(importer);

    for (struct source *source = importer->sources; source; source = source->next) {
        if (!sandbox || text_equal(source->sandbox, sandbox))
            record_gap(source);
    }
    pthread_mutex_unlock(&importer->lock);
}

bool journal_importer_forget(struct journal_importer *importer, const char *sandbox,
                             struct error *error)
{
    pthread_mutex_lock(&importer->lock);
    struct source **place = find_source(importer, sandbox);
    bool ok = journal_remove((*place)->path, error);
    drop_source(place);
    pthread_mutex_unlock(&importer->lock);
    return ok;
}
