/* How long work speaks to whoever asked for it. Every function accepts a NULL `progress`. */
#pragma once

#include "common/error.h"
#include "common/strlist.h"

enum progress_kind {
    PROGRESS_STEP,   /* a new stage has begun */
    PROGRESS_DETAIL, /* how the stage is going; shown only until the next report */
    PROGRESS_NOTE,   /* worth knowing; --quiet drops it */
    PROGRESS_WARNING,
};

struct progress {
    void (*report)(void *context, enum progress_kind kind, const char *text);
    void *context;
    const struct strlist *confirmed; /* the questions that the user has agreed to */
};

/* The kind's name on the wire, such as "step". */
const char *progress_kind_name(enum progress_kind kind);

void progress_say(const struct progress *progress, enum progress_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* True when the user has agreed to `question`, a static word such as "restart". Otherwise fails
 * with ERROR_CONFIRM: the client then shows the text, asks, and sends the request again. So ask
 * before changing anything. The text states what would happen, and is not itself a question. */
bool progress_confirm(const struct progress *progress, const char *question, struct error *error,
                      const char *format, ...) PRINTF_LIKE(4, 5);
