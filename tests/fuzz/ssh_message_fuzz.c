/* Sources: daemon/helpers/bridge/ssh_message.c */
/* Libraries: brig_bridge */
#include "daemon/helpers/bridge/ssh_message.h"
#include "tests/fuzz/fuzz.h"

#include <ctype.h>
#include <stdlib.h>

/* Only a request to sign is described, and then in plain ASCII. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char answer[] = "\14\0\0\0\1\0\0\0\1K\0\0\0\0";
    const struct buffer message = {(char *)data, size};

    free(ssh_message_describe(&message, &message));

    AUTO_FREE char *text =
        ssh_message_describe(&message, &(struct buffer){answer, sizeof answer - 1});
    if (text && ssh_message_classify(&message) != SSH_REQUEST_SIGN)
        abort();
    for (const char *c = text; c && *c; c++)
        if (!isprint((unsigned char)*c))
            abort();
    return 0;
}
