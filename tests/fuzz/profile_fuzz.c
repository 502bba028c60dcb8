/* Any text is refused with a reason, or is a profile whose copy reads back under its new name. */
/* Sources: daemon/config/profile_export.c daemon/lib/form.c daemon/config/profile.c */
/* Sources: daemon/config/profile_rules.c daemon/lib/yaml.c */
#include "common/text.h"
#include "daemon/config/profile_export.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ERROR struct error error = {0};
    AUTO_PROFILE const struct profile *profile =
        profile_parse((const char *)data, size, NULL, &error);
    if (!profile == !error.message)
        abort();
    if (!profile)
        return 0;

    AUTO_BUFFER struct buffer text = {0};
    export_profile(profile, "copy", EXPORT_YAML, &text);
    AUTO_PROFILE const struct profile *copy = profile_parse(text.data, text.length, NULL, &error);
    if (!copy || !text_equal(copy->name, "copy"))
        abort();
    return 0;
}
