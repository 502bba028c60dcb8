/* Sources: daemon/changes/base.c daemon/files/git_config.c daemon/lib/url.c */
/* Sources: daemon/files/prefilter.c daemon/files/index_line.c */
/* Sources: daemon/changes/patch.c daemon/home/seed_edit.c */
#include "daemon/changes/base.h"
#include "daemon/changes/patch.h"
#include "daemon/files/git_config.h"
#include "daemon/files/index_line.h"
#include "daemon/files/prefilter.h"
#include "daemon/home/seed_edit.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static void read_as_base(const struct buffer *input)
{
    AUTO_ERROR struct error error = {0};
    CLEANUP(base_clear) struct base base = {0};
    if (!base_parse(&base, input, &error))
        return;
    for (size_t i = 0; i < base.count; i++)
        if (base_find(&base, base.entries[i].path) != &base.entries[i])
            abort();
}

static void read_as_patterns(const struct buffer *input)
{
    CLEANUP(prefilter_clear) struct prefilter prefilter = {0};
    prefilter_init(&prefilter, input);
    prefilter_passes(&prefilter, "dir/name", "name");
}

static void read_as_git_config(const struct buffer *input)
{
    AUTO_STRLIST struct strlist entries = {0};
    AUTO_STRLIST struct strlist public = {0};
    AUTO_BUFFER struct buffer text = {0};
    git_split_output(input, &entries);
    git_config_add_public(&public, &entries);
    git_config_merge(&public, &entries, &entries);
    git_config_write(&public, &text);
}

static void read_as_index_line(const struct buffer *input)
{
    AUTO_INDEX_LINE struct index_line line = {0};
    if (index_line_parse(&line, buffer_text(input)) && (!line.object || !line.path))
        abort();
}

static void read_as_patch(const struct buffer *input)
{
    AUTO_ERROR struct error error = {0};
    AUTO_CHANGES struct changes changes = {0};
    for (int i = 0; i < 3; i++)
        ARRAY_PUSH(changes.items, changes.count);
    patch_read(&changes, buffer_text(input), &error);
}

/* A file that has been given the entry needs no second edit. */
static void read_as_trust_file(const struct buffer *input, const struct onboarding *onboarding)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUFFER struct buffer once = {0};
    AUTO_BUFFER struct buffer twice = {0};
    if (seed_edit_trust(onboarding, "/dir", input, &once, &error) && once.length > 0 &&
        (!seed_edit_trust(onboarding, "/dir", &once, &twice, &error) || twice.length > 0))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUFFER struct buffer input = {0};
    buffer_add(&input, data, size);
    read_as_base(&input);
    read_as_patterns(&input);
    read_as_git_config(&input);
    read_as_index_line(&input);
    read_as_patch(&input);

    AUTO_STRLIST struct strlist key = {0};
    STRLIST_ADD(&key, "projects", "trusted");
    read_as_trust_file(&input, &(struct onboarding){.trust_key = key});
    read_as_trust_file(&input, &(struct onboarding){.trust_text = "[projects.{dir}]\n"});
    return 0;
}
