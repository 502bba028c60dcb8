/* Finds the values of a profile's secrets elsewhere: on the host, and in its sandbox. */
#pragma once

#include "daemon/config/profile.h"
#include "daemon/secret/delivery.h"

/* Appends those that a `secret.import` request asks for, from their sources or from its "value". */
bool import_from_host(const struct call *call, const struct profile *profile,
                      struct secret_list *found, struct error *error);

/* Appends those that are files in a running guest. ERROR_NOT_FOUND when it has none. */
bool import_from_guest(const struct recipient *from, const struct profile *profile,
                       struct secret_list *found, struct error *error);

/* Call it once they are stored. Otherwise the next command would write the saved copy over a token
 * that the guest has refreshed since. */
bool import_mark_saved(const struct recipient *from, const struct profile *profile,
                       const struct store *store, const struct secret_list *saved,
                       struct error *error);
