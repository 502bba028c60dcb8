/* An image's /etc/passwd and its user, and the host's /etc/subuid. */
/* Sources: daemon/lib/account.c daemon/lib/id_ranges.c */
/* Libraries: brig_common */
#include "common/text.h"
#include "daemon/lib/account.h"
#include "daemon/lib/id_ranges.h"
#include "daemon/lib/ids.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = text_slice((const char *)data, size);
    AUTO_FREE char *user = text_slice(text, strcspn(text, "\n"));
    AUTO_BUFFER struct buffer edited = {0};
    CLEANUP(account_clear) struct account account;
    unsigned start;

    account_choose(&account, false, user, user, text);
    account_edit_passwd(&account, user, "/bin/sh", text, &edited);
    account_edit_group(&account, text, &edited);

    /* The name goes into sudoers, and the id into a namespace's map. */
    if (account.id == 0 || account.id >= IDS_COUNT || strpbrk(account.name, " \t\r\n:,#%!=\\"))
        abort();
    if (ranges_parse(text, "agent", IDS_USER, IDS_COUNT, &start) &&
        (start == 0 || start > UINT32_MAX - IDS_COUNT))
        abort();
    return 0;
}
