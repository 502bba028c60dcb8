/* brigd's part in showing host directories to a guest, as steps of a sandbox's life. */
#pragma once

#include "common/json.h"

struct target;

/* On every ensure, before anything else is made: the backup that --save asks for, if any. */
bool view_save(const struct target *target, struct error *error);

/* Before a boot, when the workspace and the instance's directory exist. Checks each directory of
 * the view, makes the private copy for a review, and leaves the runtime its instructions. */
bool view_prepare(const struct target *target, struct error *error);

/* After a boot: tells the user what is hidden. */
void view_after_start(const struct target *target);

/* Says what is hidden in the trees of a boot record. */
void view_say_hidden(const struct target *target, const struct json *trees);

/* For `info`: {hidden, protected, withheld, warnings}, each a list of strings, as a boot would find
 * them now. `withheld` has the keys of .brig.yaml that wait for `brig trust`. Fails as a boot
 * would. */
struct json *view_describe(const struct target *target, struct error *error);

/* After the guest has ended: warns of files that the host may run and that appeared meanwhile, and
 * records them. Does nothing the second time. */
void view_after_stop(const struct target *target);

/* Before `rm` without --force, when the guest has ended or is still running: ERROR_REFUSED while a
 * review has work that was not applied. */
bool view_check_removable(const struct target *target, struct error *error);
