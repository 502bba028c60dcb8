/* An engine's `run` command line. */
#pragma once

#include "daemon/driver/engine/host.h"

struct run_request {
    const struct dialect *dialect;
    const struct plan *plan;
    const struct engine_fit *fit;
    const struct mounts *mounts;
    const char *mark;
    const char *image;
    const char *network; /* NULL for none */
    const char *seccomp; /* the path of the profile; likewise */
};

/* Pure: the words up to the image, and those after it. No value of a variable is among them, since
 * an engine stores all that `run` is given. */
bool run_words_options(const struct run_request *request, struct strlist *words,
                       struct error *error);
void run_words_command(const struct run_request *request, struct strlist *words);
