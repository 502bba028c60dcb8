#include "daemon/ops/runbook/step_log.h"

#include "daemon/receipts/ledger.h"

#include <stdlib.h>
#include <string.h>

#define MASK "[masked]"

enum {
    SECRET_LENGTH_MIN = 8
}; /* masking "1" or "true" would only spoil the log */

void step_log_clear(struct step_log *log)
{
    buffer_wipe(&log->text);
}

static void mask(struct buffer *text, const char *secret)
{
    const char *rest = buffer_text(text);
    if (strlen(secret) < SECRET_LENGTH_MIN || !strstr(rest, secret))
        return;

    struct buffer masked = {0};
    for (const char *found; (found = strstr(rest, secret)); rest = found + strlen(secret)) {
        buffer_add(&masked, rest, (size_t)(found - rest));
        buffer_add_text(&masked, MASK);
    }
    buffer_add_text(&masked, rest);
    buffer_wipe(text);
    *text = masked;
}

static int longer_first(const void *a, const void *b)
{
    size_t a_length = strlen(*(char *const *)a), b_length = strlen(*(char *const *)b);
    return (a_length < b_length) - (a_length > b_length);
}

/* A secret may hold a shorter one, and would no longer be found once that was masked. */
static void mask_all(struct step_log *log)
{
    AUTO_STRLIST struct strlist secrets = {0};
    strlist_extend(&secrets, log->secrets);
    if (secrets.count > 1)
        qsort(secrets.items, secrets.count, sizeof *secrets.items, longer_first);
    for (size_t i = 0; i < secrets.count; i++)
        mask(&log->text, secrets.items[i]);
}

/* Masking comes first, so that the cut cannot leave the end of a secret. */
void step_log_finish(struct step_log *log)
{
    mask_all(log);
    if (log->text.length <= LEDGER_LOG_MAX)
        return;

    size_t excess = log->text.length - LEDGER_LOG_MAX;
    buffer_consume(&log->text, excess);
    log->dropped_bytes += (int64_t)excess;
}

void step_log_add(struct step_log *log, const char *line)
{
    buffer_add_text(&log->text, line);
    buffer_add_char(&log->text, '\n');
    if (log->text.length > LEDGER_LOG_MAX + LEDGER_LOG_MAX / 2)
        step_log_finish(log);
}
