/* The live requests to a running sandbox. Each is {"op":…} with these members:
 *
 *   freeze         None. Stops every process of the guest for as long as the connection is open,
 *                  and replies {held}. Without `held`, the shim is that of version 0.1.0, whose
 *                  guest stays frozen until a `thaw`. Only a shim knows these two.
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
 * The built-in runtime also knows the "net.…" requests of the shim's network.
 * A sandbox that is not running gives ERROR_UNAVAILABLE. */
#pragma once

#include "common/json.h"

#define CONTROL_FREEZE "freeze"
#define CONTROL_THAW "thaw"
#define CONTROL_FILE_PUT "file.put"
#define CONTROL_FILE_GET "file.get"
#define CONTROL_ATTACHED "attached"
#define CONTROL_NET_UPDATE "net.update"
#define CONTROL_NET_SECRETS "net.secrets"

enum {
    CONTROL_FILE_MAX = 64 * 1024
};

/* The way to one running sandbox, for code that does not know its driver. The caller frees the
 * reply, and a failure is an error. */
struct control {
    struct json *(*ask)(const void *context, const struct json *request, struct error *error);
    const void *context;
};
