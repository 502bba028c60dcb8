#include "cli/verbs/image.h"

#include "cli/output.h"
#include "cli/table.h"
#include "common/text.h"

enum {
    SHORT_ID_LENGTH = 12,
    DATE_LENGTH = sizeof "2000-01-01" - 1,
};

static char *join_member(const struct json *image, const char *member)
{
    AUTO_STRLIST struct strlist items = {0};
    json_to_strings(json_get(image, member), &items);
    return items.count ? strlist_join(&items, ", ") : NULL;
}

/* An image has no name once a newer one has taken it. */
static char *name_of(const struct json *image)
{
    char *names = join_member(image, "names");
    return names ? names : text_printf("%s (superseded)", json_get_string(image, "reference"));
}

static void show_list(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    const struct json *images = json_get(reply, "images");
    if (json_count(images) == 0) {
        output_print(stderr, STYLE_DIM, "No images. The first `brig run` builds one.\n");
        return;
    }

    CLEANUP(table_clear) struct table table = {0};
    TABLE_ROW(&table, "IMAGE", "ID", "SIZE", "STORED", "SANDBOXES");
    for (size_t i = 0; i < images->count; i++) {
        const struct json *image = images->items[i];
        AUTO_FREE char *name = name_of(image);
        AUTO_FREE char *id = text_printf("%.*s", SHORT_ID_LENGTH, json_get_string(image, "id"));
        AUTO_FREE char *size = text_size(json_get_int(image, "bytes", 0));
        AUTO_FREE char *time = output_local_time(json_get_int(image, "created", 0));
        AUTO_FREE char *date = text_slice(time, DATE_LENGTH);
        AUTO_FREE char *sandboxes = join_member(image, "sandboxes");
        TABLE_ROW(&table, name, id, size, date, sandboxes);
    }
    table_print(&table, stdout);
    AUTO_FREE char *total = text_size(json_get_int(reply, "totalBytes", 0));
    output_print(stderr, STYLE_DIM, "%s in all, with shared layers counted once\n", total);
}

static void show_obtained(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    AUTO_FREE char *reference = text_printable(json_get_string(reply, "reference"));
    output_print(stdout, STYLE_PLAIN, "%s is image %.*s\n", reference, SHORT_ID_LENGTH,
                 json_get_string(reply, "id"));
}

static void show_removed(struct invocation *invocation, const struct json *reply)
{
    (void)invocation;
    const struct json *images = json_get(reply, "removed");
    for (size_t i = 0; i < json_count(images); i++) {
        AUTO_FREE char *name = name_of(images->items[i]);
        AUTO_FREE char *printable = text_printable(name);
        output_print(stdout, STYLE_PLAIN, "removed %s\n", printable);
    }
    AUTO_FREE char *size = text_size(json_get_int(reply, "freedBytes", 0));
    output_print(stdout, STYLE_PLAIN, "freed %s\n", size);
}

const struct verb image_verbs[] = {
    {
        .name = "image ls",
        .summary = "list the images in the store",
        .traits = VERB_REPORTS,
        .op = "image.ls",
        .show = show_list,
    },
    {
        .name = "image build",
        .summary = "build a profile's image again, with the newest agent",
        .traits = VERB_REPORTS,
        .params = verb_agent_params,
        .op = "image.build",
        .show = show_obtained,
    },
    {
        .name = "image pull",
        .summary = "pull an image, or get a profile's ready",
        .traits = VERB_REPORTS,
        .params = (const struct param[]){{"IMAGE", "image", PARAM_REQUIRED}, {0}},
        .op = "image.pull",
        .show = show_obtained,
    },
    {
        .name = "image rm",
        .summary = "remove images that no sandbox uses",
        .traits = VERB_REPORTS,
        .params = (const struct param[]){{"IMAGE", "images", PARAM_REST}, {0}},
        .op = "image.rm",
        .show = show_removed,
    },
    {
        .name = "image prune",
        .summary = "remove every image that no sandbox uses",
        .traits = VERB_REPORTS,
        .op = "image.prune",
        .show = show_removed,
    },
    {0},
};
