#include "daemon/helpers/shim/net/egress_log.h"

#include "common/clock.h"
#include "common/text.h"
#include "daemon/lib/journal.h"

#include <string.h>

enum {
    REPEAT_MS = 10 * 1000,
    EVENTS_PER_SECOND_MAX = 100,
};

/* FNV-1a. */
static uint64_t hash_text(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *c = text; *c; c++)
        hash = (hash ^ (uint8_t)*c) * 0x100000001b3;
    return hash;
}

static bool is_due(struct egress_log *log, bool allowed, const char *description)
{
    uint64_t hash = hash_text(description);
    size_t slot = hash % EGRESS_LOG_RECENT;
    int64_t now_ms = clock_now_ms();

    if (log->recent[slot].hash == hash && now_ms - log->recent[slot].time_ms < REPEAT_MS)
        return false;
    if (log->second != now_ms / 1000) {
        log->second = now_ms / 1000;
        log->allowed_in_second = log->denied_in_second = 0;
    }
    unsigned *count = allowed ? &log->allowed_in_second : &log->denied_in_second;
    if (++*count > EVENTS_PER_SECOND_MAX) {
        log->skipped++;
        return false;
    }
    log->recent[slot].hash = hash;
    log->recent[slot].time_ms = now_ms;
    return true;
}

static void record(struct egress_log *log, bool allowed, const struct host *host, uint16_t port,
                   const char *reason)
{
    const char *decision = allowed ? "allow" : "deny";
    AUTO_FREE char *description =
        text_printf("%s %s %u %s", decision, host ? host->text : "", port, reason ? reason : "");
    if (!is_due(log, allowed, description))
        return;

    struct json *event = json_new(JSON_OBJECT);
    json_set_string(event, "event", "egress");
    json_set_string(event, "decision", decision);
    json_set_string(event, "host", host ? host->text : NULL);
    if (port)
        json_set_int(event, "port", port);
    json_set_string(event, "reason", reason);
    if (log->skipped)
        json_set_int(event, "skipped", log->skipped);
    log->skipped = 0;
    journal_append(log->journal, event);
}

void egress_log_allowed(struct egress_log *log, const struct host *host, uint16_t port,
                        const char *note)
{
    record(log, true, host, port, note);
}

void egress_log_denied(struct egress_log *log, const struct host *host, uint16_t port,
                       const char *reason)
{
    record(log, false, host, port, reason);
}

void egress_log_forget(struct egress_log *log)
{
    memset(log->recent, 0, sizeof log->recent);
}
