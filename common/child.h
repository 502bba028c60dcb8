/* Runs other programs. Safe on any thread. A child has a session of its own, default signal
 * handling, the environment given, and no descriptors but those asked for. Neither it nor its PATH
 * lies where a guest can write: see common/program.h. A program
 * that gives a child input ignores SIGPIPE. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/strlist.h"

#include <stdint.h>
#include <sys/types.h>

enum {
    CHILD_OUTPUT_MAX = 64 * 1024 * 1024
};

struct child_spec {
    const struct strlist *argv; /* its first word is a path: see program_find */
    const struct strlist *env;  /* NULL for none */
    const char *cwd;            /* NULL for this process's */
    const int *extra_fds;       /* these become 3, 4, … */
    size_t extra_fd_count;
    bool foreground; /* stays in this process's session and group, to use its terminal */

    /* For child_run alone: */
    int64_t timeout_ms;         /* required; then the child's process group is killed */
    const struct buffer *input; /* NULL for none */
    size_t output_max;          /* of stdout; 0 for CHILD_OUTPUT_MAX */
    /* If set, this gets each line of stdout and stderr, with NUL as a space; `out` stays empty. */
    void (*on_line)(void *context, const char *line);
    /* If set, this is asked now and then; true ends the child as the deadline would. */
    bool (*is_cancelled)(void *context);
    void *context;
};

struct child_result {
    int status; /* its exit status, or 128 + the signal */
    struct buffer out;
    struct buffer err; /* the end of stderr; with `on_line`, of both streams */
};

void child_result_clear(struct child_result *result);

/* Runs a child to its end. Any exit status is success; a deadline or a limit passed is not. */
bool child_run(const struct child_spec *spec, struct child_result *result, struct error *error);

/* As child_run, but a status other than 0 is an error that quotes the end of stderr. `out` may be
 * NULL. */
bool child_check(const struct child_spec *spec, struct buffer *out, struct error *error);

/* Starts a child on the given standard descriptors, where -1 is /dev/null. Returns its id, for
 * child_wait, or -1. */
pid_t child_start(const struct child_spec *spec, const int stdio[3], struct error *error);

/* Reaps a child. At the deadline it kills the process group and fails with ERROR_TIMEOUT. */
bool child_wait(pid_t pid, int64_t deadline_ms, int *status, struct error *error);
