#include "daemon/driver/engine/container.h"

#include "common/digest.h"
#include "common/text.h"

#include <string.h>

/* The first process ends at once when it is told to. This is for one that is frozen, or that has a
 * very large tree to hand over. */
#define STOP_GRACE_SECONDS "5"

enum {
    MARK_LENGTH = 12,
    STOP_GRACE_MS = 5000,
};

char *container_mark(const char *dir)
{
    return text_slice(digest_of(dir, strlen(dir)).hex, MARK_LENGTH);
}

bool container_list(const struct runtime_cli *cli, const char *label, const char *value,
                    struct strlist *ids, struct error *error)
{
    AUTO_FREE char *filter = text_printf("label=%s=%s", label, value);
    AUTO_BUFFER struct buffer out = {0};
    if (!CLI_CALL(cli, &out, error, "ps", "--all", "--quiet", "--no-trunc", "--filter", filter))
        return false;
    strlist_split(ids, buffer_text(&out), "\r\n");
    return true;
}

static bool list_own(const struct runtime_cli *cli, struct strlist *ids, struct error *error)
{
    AUTO_FREE char *mark = container_mark(cli->handle->dir);
    return container_list(cli, CONTAINER_LABEL, mark, ids, error);
}

bool container_find(struct runtime_cli *cli, struct error *error)
{
    AUTO_STRLIST struct strlist ids = {0};
    if (!list_own(cli, &ids, error))
        return false;

    /* A container that the user has made from a commit of ours carries the label too. */
    AUTO_JSON struct json *known = json_take(cli->record, "id");
    if (json_string(known) && strlist_has(&ids, json_string(known))) {
        json_set(cli->record, "id", STEAL(known));
        return true;
    }
    for (size_t i = 0; i < ids.count; i++) {
        AUTO_BUFFER struct buffer name = {0};
        if (!CLI_CALL(cli, &name, error, "container", "inspect", "--format", "{{.Name}}",
                      ids.items[i]))
            return false;
        const char *text = name.data ? text_trim(name.data) : "";
        if (text_equal(text + (*text == '/'), cli->handle->name))
            json_set_string(cli->record, "id", ids.items[i]);
    }
    return true;
}

/* `format` asks for a part of the container's description, as JSON. */
static struct json *inspect(const struct runtime_cli *cli, const char *format, struct error *error)
{
    AUTO_BUFFER struct buffer out = {0};
    if (!CLI_CALL(cli, &out, error, "container", "inspect", "--format", format,
                  json_get_string(cli->record, "id")))
        return NULL;
    return cli_parse(cli, &out, error);
}

bool container_read_image(const struct runtime_cli *cli, char **image, struct error *error)
{
    if (!json_get(cli->record, "id"))
        return true;
    AUTO_JSON struct json *labels = inspect(cli, "{{json .Config.Labels}}", error);
    if (!labels)
        return false;
    *image = text_copy(json_get_string(labels, IMAGE_LABEL));
    return *image || error_set(error, ERROR_FAILED, "the container of %s has no label " IMAGE_LABEL,
                               cli->handle->name);
}

bool container_find_process(const struct runtime_cli *cli, int64_t *pid, struct error *error)
{
    *pid = 0;
    const char *id = json_get_string(cli->record, "id");
    if (!id)
        return true;
    AUTO_JSON struct json *state = inspect(cli, "{{json .State}}", error);
    if (state) {
        if (json_get_bool(state, "Running") || json_get_bool(state, "Paused"))
            *pid = json_get_int(state, "Pid", 0);
        return true;
    }

    /* `inspect` fails alike for a container that is gone and for an engine that is down. */
    AUTO_STRLIST struct strlist ids = {0};
    if (error->code == ERROR_TIMEOUT || !list_own(cli, &ids, error) || strlist_has(&ids, id))
        return false;
    error_clear(error);
    return true;
}

bool container_count_execs(const struct runtime_cli *cli, int64_t *count, struct error *error)
{
    AUTO_JSON struct json *ids = inspect(cli, "{{json .ExecIDs}}", error);
    *count = (int64_t)json_count(ids);
    return ids;
}

bool container_stop(const struct runtime_cli *cli, struct error *error)
{
    const char *id = json_get_string(cli->record, "id");
    if (!id)
        return true;
    AUTO_STRLIST struct strlist words = {0};
    /* The long form of -t differs from one version to the next. */
    STRLIST_ADD(&words, "stop", "-t", STOP_GRACE_SECONDS, id);
    struct child_spec how = {.timeout_ms = STOP_GRACE_MS + cli->timeout_ms};
    if (cli_run(cli, &words, &how, NULL, error))
        return true;

    /* podman does not stop a container that is paused. */
    AUTO_ERROR struct error ignored = {0};
    if (error->code == ERROR_TIMEOUT || !CLI_CALL(cli, NULL, &ignored, "unpause", id))
        return false;
    error_clear(error);
    return cli_run(cli, &words, &how, NULL, error);
}

bool container_remove(struct runtime_cli *cli, struct error *error)
{
    const char *id = json_get_string(cli->record, "id");
    if (!id)
        return true;
    AUTO_STRLIST struct strlist words = {0};
    STRLIST_ADD(&words, "rm", "--force", "--volumes", id);
    if (!container_stop(cli, error) || !cli_transfer(cli, &words, NULL, error))
        return false;
    json_free(json_take(cli->record, "id"));
    return true;
}
