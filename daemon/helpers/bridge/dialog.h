/* A yes-or-no question on the user's desktop. */
#pragma once

#include "common/strlist.h"

#include <stdint.h>
#include <sys/types.h>

struct dialog {
    pid_t pid;   /* 0 when there is none */
    int exit_fd; /* readable once it has ended; -1 when there is none */
    int output_fd;
    int64_t opened_ms;
};

enum dialog_answer {
    DIALOG_YES,
    DIALOG_NO,
    DIALOG_FAILED, /* nobody was asked */
};

/* Opens nothing unless `env` has a display and there is a program for it. */
struct dialog dialog_open(const char *text, const struct strlist *env);

/* For one that has ended. */
enum dialog_answer dialog_answer(struct dialog *dialog);

/* Takes it off the screen. */
void dialog_close(struct dialog *dialog);
