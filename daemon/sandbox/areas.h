/* What each area is told of a sandbox. The results borrow from it. `plan` is the sandbox's own, or
 * that of an earlier start. */
#pragma once

#include "daemon/bridge/request.h"
#include "daemon/changes/view_layout.h"
#include "daemon/home/home.h"
#include "daemon/image/lease.h"
#include "daemon/sandbox/sandbox.h"
#include "daemon/secret/credentials.h"

struct sandbox_place areas_place(const struct sandbox *sandbox);
struct view_request areas_view(const struct sandbox *sandbox, const struct plan *plan);
struct image_request areas_image(const struct sandbox *sandbox, const struct plan *plan);
struct home areas_home(const struct sandbox *sandbox);
struct recipient areas_recipient(const struct sandbox *sandbox,
                                 const struct sandbox_handle *handle);
struct credential_request areas_credentials(const struct sandbox *sandbox);
struct bridge_request areas_bridge(const struct sandbox *sandbox);

/* Adds a receipt about the sandbox, and takes `details` over; it may be NULL. */
void areas_record(const struct sandbox *sandbox, const char *kind, struct json *details);
/* Tells the subscribers to events. `failure` may be NULL. */
void areas_publish(const struct sandbox *sandbox, const char *event, const struct error *failure);
