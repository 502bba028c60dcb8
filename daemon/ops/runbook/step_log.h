/* What is kept of a step's output: its last LEDGER_LOG_MAX bytes, with credentials masked. */
#pragma once

#include "common/buffer.h"
#include "common/strlist.h"

#include <stdint.h>

/* Zero it and set `secrets`. */
struct step_log {
    const struct strlist *secrets;
    struct buffer text;
    int64_t dropped_bytes; /* from the beginning */
};

void step_log_clear(struct step_log *log);
void step_log_add(struct step_log *log, const char *line);

/* Call it before using `text`. */
void step_log_finish(struct step_log *log);
