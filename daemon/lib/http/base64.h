/* Base64, for Basic authentication. It is the C library's, so the shim needs no libcrypto. */
#pragma once

#include "common/buffer.h"

#include <stdbool.h>

void base64_add_encoded(struct buffer *out, const void *data, size_t length);

/* False, with nothing added, unless all of `text` is base64. */
bool base64_add_decoded(struct buffer *out, const char *text);
