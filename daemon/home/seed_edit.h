/* Adds "this directory is trusted" to the text of an agent's configuration file. */
#pragma once

#include "daemon/config/profile.h"

/* Fills `edited` with the new text, or leaves it empty when the directory is trusted already. Text
 * of the wrong shape is ERROR_INVALID or ERROR_LIMIT. */
bool seed_edit_trust(const struct onboarding *onboarding, const char *dir,
                     const struct buffer *text, struct buffer *edited, struct error *error);
