/* The live requests of a driver's `control`. Each is {"op":…} with these members:
 *
 *   freeze, thaw   None. Stops every process of the guest until it is thawed or stopped.
 *
 *   file.put       path, in the guest or relative to its home; contents, any bytes; mode; and
 *                  stamp, a string. Writes a file that belongs to the guest's user, and replies
 *                  {written}. When this boot has already been given that stamp for that path it
 *                  writes nothing, so a token that the guest has refreshed stays. ERROR_REFUSED
 *                  unless the place is verified to be a tmpfs volume. Without contents, it only
 *                  records the stamp. With empty contents, it deletes the file.
 *
 *   file.get       path. Replies {contents}, or ERROR_NOT_FOUND. Verified likewise.
 *
 *   attached       Replies {attached}, a count of commands. Only for a driver whose `status` cannot
 *                  tell.
 *
 * The built-in runtime passes "net.…" to daemon/runtime/net and "view.…" to daemon/runtime/view.
 * A sandbox that is not running gives ERROR_UNAVAILABLE. */
#pragma once

#define CONTROL_FREEZE "freeze"
#define CONTROL_THAW "thaw"
#define CONTROL_FILE_PUT "file.put"
#define CONTROL_FILE_GET "file.get"
#define CONTROL_ATTACHED "attached"

enum {
    CONTROL_FILE_MAX = 64 * 1024
};
