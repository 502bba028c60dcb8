#include "daemon/driver/engine/images.h"

#include "common/path.h"
#include "common/text.h"
#include "daemon/driver/engine/dialect.h"
#include "daemon/image/image.h"

#include <unistd.h>

char *images_name(const struct image *image)
{
    return image->id ? text_printf("localhost/brig/image:%.32s", image->id)
                     : text_copy(image->reference);
}

/* The engine's id for a name; it leaves `id` NULL when the engine has no such image. */
static bool find_id(const struct runtime_cli *cli, const char *name, char **id, struct error *error)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_add_array(&words, dialect_find(cli->kind->name)->image_query);
    strlist_add(&words, name);
    return cli_look_up(cli, &words, id, error);
}

static bool load(const struct runtime_cli *cli, const struct image *image, const char *name,
                 const struct progress *progress, struct error *error)
{
    progress_say(progress, PROGRESS_STEP, "loading %s into %s", image->reference, cli->kind->name);
    AUTO_FREE char *archive = path_join(cli->handle->dir, "image.tar");
    AUTO_STRLIST struct strlist words = {0};
    STRLIST_ADD(&words, "load", "--input", archive);
    bool loaded =
        image_export(image, name, archive, error) && cli_transfer(cli, &words, progress, error);
    unlink(archive);
    return loaded;
}

static bool pull_image(const struct runtime_cli *cli, const char *name, const char *pull,
                       const struct progress *progress, struct error *error)
{
    if (text_equal(pull, "never"))
        return error_set(error, ERROR_NOT_FOUND,
                         "%s does not have %s and BRIG_PULL is never; run `%s pull %s`",
                         cli->kind->name, name, cli->kind->name, name);
    progress_say(progress, PROGRESS_STEP, "pulling %s with %s", name, cli->kind->name);
    return cli_pull(cli, name, progress, error);
}

char *images_ensure(const struct runtime_cli *cli, const struct image *image, const char *pull,
                    const struct progress *progress, struct error *error)
{
    AUTO_FREE char *name = images_name(image);
    char *id = NULL;
    bool refreshes = !image->id && text_equal(pull, "always");
    if (!refreshes && !find_id(cli, name, &id, error))
        return NULL;
    if (id)
        return id;

    bool fetched = image->id ? load(cli, image, name, progress, error)
                             : pull_image(cli, name, pull, progress, error);
    if (fetched && find_id(cli, name, &id, error) && !id)
        error_set(error, ERROR_FAILED, "%s has fetched %s but does not list it; see `%s images`",
                  cli->kind->name, name, cli->kind->name);
    return id;
}
