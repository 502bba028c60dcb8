#include "daemon/lib/http/base64.h"

#include <resolv.h>
#include <string.h>

void base64_add_encoded(struct buffer *out, const void *data, size_t length)
{
    size_t size = (length + 2) / 3 * 4 + 1;
    buffer_commit(out, b64_ntop(data, length, buffer_reserve(out, size), size));
}

bool base64_add_decoded(struct buffer *out, const char *text)
{
    size_t size = strlen(text) + 1;
    int length = b64_pton(text, (unsigned char *)buffer_reserve(out, size), size);

    buffer_commit(out, length > 0 ? length : 0);
    return length >= 0;
}
