/* brigd's part in showing host directories to a guest, as steps of a sandbox's life. */
#pragma once

#include "daemon/changes/view_layout.h"

/* Makes a backup of the project beside it, as --save asks: `kind` is "zip" or "copy". */
bool view_save(const char *project, const char *kind, const struct progress *progress,
               struct error *error);

/* Before a boot, when the workspace and the sandbox's directory exist. Checks each directory of
 * the view, makes the private copy for a review, and leaves the runtime its instructions. */
bool view_prepare(const struct view_request *view, struct error *error);

/* After a boot: tells the user what is hidden. */
void view_after_start(const struct view_request *view);

/* Says what is hidden in the trees of a boot record. */
void view_say_hidden(const struct view_request *view, const struct json *trees);

/* For `info`: {hidden, protected, warnings}, each a list of strings, as a boot would find
 * them now. Fails as a boot would. */
struct json *view_describe(const struct view_request *view, struct error *error);

/* After the guest has ended: warns of files that the host may run and that appeared meanwhile, and
 * adds their names to `appeared`. Does nothing the second time. `project` may be NULL. */
void view_after_stop(const struct sandbox_place *place, const char *project,
                     const struct progress *progress, struct strlist *appeared);
