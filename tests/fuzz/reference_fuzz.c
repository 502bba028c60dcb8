/* Sources: daemon/config/image_reference.c daemon/lib/url.c */
#include "common/text.h"
#include "daemon/config/image_reference.h"
#include "daemon/lib/url.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

/* What apt and npm say of a mirror is written into an image: no login, query or line may be left.
 */
static void read_as_mirror(const char *text)
{
    AUTO_FREE char *url = url_public(text);
    if (!url)
        return;
    const char *host = strstr(url, "://") + strlen("://");
    if (strpbrk(url, "?#\" \r\n") || host[strcspn(host, "@/")] == '@')
        abort();
}

/* A registry reference's full spelling must mean the same when it is read again. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *text = text_slice((const char *)data, size);
    read_as_mirror(text);

    AUTO_REFERENCE struct reference first = {0};
    AUTO_REFERENCE struct reference second = {0};
    if (!reference_parse(&first, text, "/absent", "/absent", &error) || !first.repository)
        return 0;
    AUTO_FREE char *spelled = text_printf("docker://%s", first.name);
    if (!reference_parse(&second, spelled, "/absent", "/absent", &error) ||
        !text_equal(first.name, second.name))
        abort();
    return 0;
}
