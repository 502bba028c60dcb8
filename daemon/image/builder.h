/* How the store runs a recipe: in a container that has nothing of the host's, which a driver
 * provides. */
#pragma once

#include "common/child.h"
#include "daemon/call/call.h"
#include "daemon/lib/command.h"

struct image;

/* All of it is borrowed. */
struct build_sandbox {
    const char *name;
    const char *dir;
    const struct call *call;
    void *context; /* the one that the store was given with its builder */
};

struct image_builder {
    bool (*start)(const struct build_sandbox *sandbox, const struct image *base,
                  struct error *error);
    /* As child_run, whose timeout, input and output fields it takes from `how`. */
    bool (*run)(const struct build_sandbox *sandbox, const struct command *command,
                const struct child_spec *how, struct child_result *result, struct error *error);
    /* Stops it, and returns the path of what it wrote: the upper directory of a plain `userxattr`
     * overlay, with nothing that the boot itself added, and with owners as brig-unshare maps them.
     * The caller may take it away by rename. */
    char *(*finish)(const struct build_sandbox *sandbox, struct error *error);
    /* Ends it, whichever daemon started it. */
    void (*discard)(const struct build_sandbox *sandbox);
};
