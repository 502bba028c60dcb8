#include "daemon/driver/engine/snapshots.h"

#include "common/digest.h"
#include "common/text.h"
#include "daemon/driver/engine/container.h"

#include <string.h>

/* How the name of each of this sandbox's snapshots begins. */
static char *name_prefix(const struct sandbox_handle *handle)
{
    AUTO_FREE char *mark = container_mark(handle->dir);
    return text_printf("localhost/brig/sandbox:%s", mark);
}

/* Version 0.1.0 recorded one image, whose snapshot had the bare prefix for a name. */
static struct json *recorded_images(struct runtime_cli *cli)
{
    AUTO_JSON struct json *image = json_take(cli->record, "image");
    AUTO_JSON struct json *id = json_take(cli->record, "imageId");
    struct json *images = json_ensure(cli->record, "images", JSON_OBJECT);

    if (json_string(image)) {
        AUTO_FREE char *snapshot = name_prefix(cli->handle);
        struct json *entry = json_ensure(images, json_string(image), JSON_OBJECT);

        json_set_string(entry, "id", json_string(id));
        json_set_string(entry, "snapshot", snapshot);
    }
    return images;
}

/* The name follows from the image's, so it is found again after the record has been lost. */
static char *snapshot_name(struct runtime_cli *cli, const char *image)
{
    const char *recorded = json_get_string(json_get(recorded_images(cli), image), "snapshot");
    AUTO_FREE char *prefix = name_prefix(cli->handle);

    return recorded ? text_copy(recorded)
                    : text_printf("%s-%.12s", prefix, digest_of(image, strlen(image)).hex);
}

/* Unlike `inspect`, this fails only when the engine cannot tell. The filter is there for speed,
 * since engines differ in what else it matches. */
static bool list(const struct runtime_cli *cli, struct strlist *snapshots, struct error *error)
{
    AUTO_FREE char *prefix = name_prefix(cli->handle);
    AUTO_FREE char *filter = text_printf("reference=%s*", prefix);
    AUTO_BUFFER struct buffer out = {0};

    if (!CLI_CALL(cli, &out, error, "images", "--filter", filter, "--format",
                  "{{.Repository}}:{{.Tag}}"))
        return false;
    strlist_split(snapshots, buffer_text(&out), "\r\n");
    for (size_t i = snapshots->count; i-- > 0;)
        if (!text_after(snapshots->items[i], prefix))
            strlist_remove(snapshots, i);
    return true;
}

/* A new string: the image's snapshot if it has one, and otherwise the image. */
static char *choose_source(struct runtime_cli *cli, const char *image, struct error *error)
{
    AUTO_FREE char *snapshot = snapshot_name(cli, image);
    AUTO_STRLIST struct strlist snapshots = {0};

    if (!list(cli, &snapshots, error))
        return NULL;
    return text_copy(strlist_has(&snapshots, snapshot) ? snapshot : image);
}

static bool drop(const struct runtime_cli *cli, const char *snapshot, struct error *error)
{
    AUTO_STRLIST struct strlist words = {0};

    STRLIST_ADD(&words, "rmi", snapshot);
    return cli_transfer(cli, &words, NULL, error);
}

static bool start_afresh(struct runtime_cli *cli, const char *image, struct error *error)
{
    AUTO_FREE char *present = NULL;
    if (!container_read_image(cli, &present, error) ||
        (text_equal(present, image) && !container_remove(cli, error)))
        return false;

    AUTO_FREE char *source = choose_source(cli, image, error);
    return source && (text_equal(source, image) || drop(cli, source, error));
}

bool snapshots_use_image(struct runtime_cli *cli, const char *image, const char *id,
                         bool follows_tag, struct error *error)
{
    struct json *entry = json_ensure(recorded_images(cli), image, JSON_OBJECT);
    const char *recorded = json_get_string(entry, "id");

    if (recorded && (!follows_tag || text_equal(recorded, id)))
        return true;
    if (recorded && !start_afresh(cli, image, error))
        return false;
    json_set_string(entry, "id", id);
    return true;
}

static bool save_container(struct runtime_cli *cli, const char *image,
                           const struct progress *progress, struct error *error)
{
    AUTO_FREE char *snapshot = snapshot_name(cli, image);
    AUTO_STRLIST struct strlist words = {0};

    progress_say(progress, PROGRESS_STEP, "keeping what was installed in %s", cli->handle->name);
    STRLIST_ADD(&words, "commit", json_get_string(cli->record, "id"), snapshot);
    return cli_transfer(cli, &words, progress, error) ||
           error_wrap(error, "cannot keep what was installed in %s (`brig rm` gives it up)",
                      cli->handle->name);
}

char *snapshots_retire_container(struct runtime_cli *cli, const char *next_image,
                                 const struct progress *progress, struct error *error)
{
    AUTO_FREE char *image = NULL;

    if (!container_read_image(cli, &image, error) ||
        (image && (!save_container(cli, image, progress, error) || !container_remove(cli, error))))
        return NULL;
    return text_equal(image, next_image) ? snapshot_name(cli, next_image)
                                         : choose_source(cli, next_image, error);
}

bool snapshots_drop_all(const struct runtime_cli *cli, struct error *error)
{
    AUTO_STRLIST struct strlist snapshots = {0};
    bool dropped = list(cli, &snapshots, error);

    for (size_t i = 0; dropped && i < snapshots.count; i++)
        dropped = drop(cli, snapshots.items[i], error);
    return dropped;
}
