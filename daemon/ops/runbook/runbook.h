/* A runbook, parsed and checked. One that breaks its own `allowed_commands` does not parse. */
#pragma once

#include "common/digest.h"
#include "common/json.h"

#define RUNBOOK_SIZE_MAX (128 * KIB)

struct runbook_step {
    const char *name; /* may be NULL, like version_command */
    const char *run;
    const char *version_command;
    int64_t timeout_s;
    struct strlist programs; /* as `run` names them */
};

/* Its `const` pointers lead into `document`. */
struct runbook {
    const char *name; /* may be NULL, like version */
    const char *version;
    struct strlist allowed_commands;
    bool claims_approval; /* which grants nothing */
    bool is_restricted;   /* it has `allowed_commands` */
    struct runbook_step *steps;
    size_t step_count;
    struct digest digest; /* of the text */
    struct json *document;
};

/* An error names the line. Clear the runbook either way. */
bool runbook_parse(struct runbook *runbook, const char *text, size_t length, struct error *error);
void runbook_clear(struct runbook *runbook);
