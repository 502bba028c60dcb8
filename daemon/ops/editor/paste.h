/* Hands the clipboard's image to a guest, which has no way to read the clipboard itself. */
#pragma once

#include "daemon/sandbox/sandbox.h"

/* Writes the image in a running sandbox and puts a Markdown link to it on the clipboard. Returns
 * its path in the guest, as a new string. */
char *paste_image(const struct sandbox *sandbox, struct error *error);
