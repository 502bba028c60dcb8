/* Layers flow from skopeo's pipes into unpackers, several at a time, and never rest on the disk as
 * archives. */
#include "daemon/image/pull.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/image/layers.h"
#include "daemon/image/skopeo.h"
#include "daemon/image/unpacker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

enum {
    AT_ONCE_MAX = 6,
    STALL_TIMEOUT_MS = 5 * 60 * 1000,
    REPORT_EVERY_MS = 100,
};

/* One layer that the store lacks. Its strings borrow from the manifest and the configuration. */
struct fetch {
    const char *digest;
    const char *name;
    int64_t size;
    size_t place; /* among the image's layers: its first, if it has several */
    struct proxy_pipe pipe;
    struct unpacker unpacker;
};

struct pull {
    const struct image_job *job;
    struct scratch scratch;
    struct proxy proxy;
    struct strlist names; /* of all the image's layers, the lowest first */
    struct fetch fetches[IMAGE_LAYERS_MAX];
    size_t count, started, finished;
    int64_t total_bytes;
    int64_t reported_ms;
};

static void pull_clear(struct pull *pull)
{
    for (size_t i = 0; i < pull->count; i++)
        unpacker_close(&pull->fetches[i].unpacker);
    strlist_clear(&pull->names);
    proxy_close(&pull->proxy);
    scratch_close(&pull->scratch);
}

static void report(struct pull *pull)
{
    if (clock_now_ms() - pull->reported_ms < REPORT_EVERY_MS)
        return;
    pull->reported_ms = clock_now_ms();
    int64_t bytes = 0;
    for (size_t i = 0; i < pull->started; i++)
        bytes += pull->fetches[i].unpacker.bytes_read;
    AUTO_FREE char *done = text_size(bytes);
    AUTO_FREE char *total = text_size(pull->total_bytes);
    progress_say(pull->job->progress, PROGRESS_DETAIL, "%s of %s, %zu of %zu layers", done, total,
                 pull->finished, pull->count);
}

/* Listens to the unpackers until `socket` is readable or, if it is -1, the oldest has ended. */
static bool wait_for(struct pull *pull, int socket, struct error *error)
{
    struct fetch *active = &pull->fetches[pull->finished];
    size_t count = pull->started - pull->finished;
    int64_t heard_ms = clock_now_ms();
    while (socket >= 0 || active->unpacker.output >= 0) {
        struct pollfd polled[AT_ONCE_MAX + 1];
        for (size_t i = 0; i < count; i++)
            polled[i] = (struct pollfd){.fd = active[i].unpacker.output, .events = POLLIN};
        polled[count] = (struct pollfd){.fd = socket, .events = POLLIN};

        int ready = poll(polled, count + 1, REPORT_EVERY_MS);
        if (ready > 0)
            heard_ms = clock_now_ms();
        if (call_is_abandoned(pull->job->call))
            return error_set(error, ERROR_FAILED, "the request was abandoned");
        if (clock_now_ms() - heard_ms > STALL_TIMEOUT_MS)
            return error_set(error, ERROR_TIMEOUT, "nothing has arrived for five minutes");
        if (ready < 0 && errno != EINTR)
            return error_errno(error, "cannot wait for the layers");
        for (size_t i = 0; i < count; i++) {
            if (polled[i].revents)
                unpacker_listen(&active[i].unpacker);
        }
        report(pull);
        if (polled[count].revents)
            break;
    }
    return true;
}

static bool start_next(struct pull *pull, struct error *error)
{
    struct fetch *fetch = &pull->fetches[pull->started];
    if (!proxy_blob(&pull->proxy, fetch->digest, fetch->size, &fetch->pipe, error))
        return false;
    AUTO_CLOSE int input = fd_steal(&fetch->pipe.fd);
    pull->started++;
    return unpacker_start(&fetch->unpacker, &pull->scratch, input, error);
}

static bool finish_oldest(struct pull *pull, struct error *error)
{
    struct fetch *fetch = &pull->fetches[pull->finished];
    if (!proxy_finish(&pull->proxy, &fetch->pipe, error) ||
        !wait_for(pull, pull->proxy.socket, error))
        return false;

    /* Where the unpacker gave up first, its reason is the better one. */
    if (!proxy_finished(&pull->proxy, error) && !strstr(error->message, "broken pipe"))
        return false;
    error_clear(error);
    if (!wait_for(pull, -1, error))
        return false;
    struct strlist *names = &pull->names;
    const struct strlist below = {names->items, fetch->place};
    AUTO_FREE char *name =
        unpacker_finish(&fetch->unpacker, pull->job, &pull->scratch, fetch->name, &below, error);
    for (size_t i = fetch->place; name && i < names->count; i++) {
        if (text_equal(names->items[i], fetch->name)) {
            memory_release(&names->items[i]);
            names->items[i] = text_copy(name);
        }
    }
    pull->finished++;
    return name != NULL;
}

static bool fetch_all(struct pull *pull, struct error *error)
{
    while (pull->finished < pull->count) {
        bool has_room = pull->started < pull->count && pull->started - pull->finished < AT_ONCE_MAX;
        const char *digest = pull->fetches[has_room ? pull->started : pull->finished].digest;
        if (!(has_room ? start_next(pull, error) : finish_oldest(pull, error)))
            return error_wrap(error, "layer %.19s", digest);
    }
    return true;
}

static bool is_stored(const struct pull *pull, const char *name)
{
    AUTO_JSON struct json *facts = layers_find(pull->job->store, name);
    return facts != NULL;
}

/* Lists the layers' names, and plans to fetch those that the store lacks. */
static bool plan_fetches(struct pull *pull, const struct json *manifest, const struct json *config,
                         struct error *error)
{
    const struct json *layers = json_get(manifest, "layers");
    const struct json *diff_ids = json_get(json_get(config, "rootfs"), "diff_ids");
    if (json_count(layers) > IMAGE_LAYERS_MAX)
        return error_set(error, ERROR_LIMIT, "it has more than %d layers", IMAGE_LAYERS_MAX);
    if (json_count(layers) == 0 || json_count(layers) != json_count(diff_ids))
        return error_set(error, ERROR_INVALID, "it is not an image with a file system");

    for (size_t i = 0; i < layers->count; i++) {
        const char *diff_id = json_string(diff_ids->items[i]);
        const char *digest = json_get_string(layers->items[i], "digest");
        int64_t size = json_get_int(layers->items[i], "size", -1);
        if (!reference_is_digest(diff_id) || !reference_is_digest(digest) || size < 0 ||
            size > INT64_MAX / IMAGE_LAYERS_MAX)
            return error_set(error, ERROR_INVALID, "layer %zu has no SHA-256 or no size", i + 1);

        const char *name = strchr(diff_id, ':') + 1;
        AUTO_FREE char *borrower = layers_name_over(&pull->names, name);
        if (is_stored(pull, borrower)) {
            name = borrower;
        } else if (!is_stored(pull, name) && !strlist_has(&pull->names, name)) {
            pull->fetches[pull->count++] = (struct fetch){digest, name, size, .place = i};
            pull->total_bytes += size;
        }
        strlist_add(&pull->names, name);
    }
    return true;
}

static bool check_platform(const struct json *config, struct error *error)
{
    const char *system = json_get_string(config, "os");
    const char *architecture = json_get_string(config, "architecture");
    if (system && *system && !text_equal(system, "linux"))
        return error_set(error, ERROR_UNSUPPORTED, "it is for %s, not Linux", system);
    if (architecture && *architecture && !text_equal(architecture, IMAGE_ARCHITECTURE))
        return error_set(error, ERROR_UNSUPPORTED, "it is for %s, and this machine is %s",
                         architecture, IMAGE_ARCHITECTURE);
    return true;
}

static void add_user_and_env(struct json *record, const struct json *config)
{
    const char *user = json_get_string(config, "User");
    if (user && *user)
        json_set_string(record, "user", user);

    const struct json *variables = json_get(config, "Env");
    struct json *env = json_set(record, "env", json_new(JSON_ARRAY));
    for (size_t i = 0; i < json_count(variables); i++) {
        const char *variable = json_string(variables->items[i]);
        if (variable && variable[0] != '=' && strchr(variable, '='))
            json_push(env, json_new_string(variable));
    }
}

bool pull_image(const struct image_job *job, const struct reference *reference, const char *digest,
                const char *id, struct error *error)
{
    AUTO_JSON struct json *manifest = NULL;
    AUTO_JSON struct json *config = NULL;
    CLEANUP(pull_clear) struct pull pull = {.job = job};
    if (!scratch_open(&pull.scratch, job, error) ||
        !proxy_open(&pull.proxy, job, reference, digest, &pull.scratch, error) ||
        !(manifest = proxy_manifest(&pull.proxy, error)) ||
        !(config = proxy_config(&pull.proxy, error)) || !check_platform(config, error) ||
        !plan_fetches(&pull, manifest, config, error) || !fetch_all(&pull, error))
        return false;

    AUTO_JSON struct json *record = json_new(JSON_OBJECT);
    AUTO_FREE char *pinned = digest ? text_printf("%s@%s", reference->repository, digest) : NULL;
    json_set_string(record, "reference", pinned ? pinned : reference->name);
    json_set_string(record, "digest", digest ? digest : json_get_string(manifest, "digest"));
    json_set(record, "layers", json_new_strings(&pull.names));
    add_user_and_env(record, json_get(config, "config"));
    return image_save(job->store, id, record, error);
}

bool pull_rootfs(const struct image_job *job, const struct reference *reference, const char *id,
                 struct error *error)
{
    struct stat status;
    AUTO_CLOSE int input = open(reference->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (input < 0 || fstat(input, &status) < 0)
        return error_errno(error, "cannot open it");
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_INVALID, "it is not a file; rootfs: takes a tar archive");

    CLEANUP(pull_clear)
    struct pull pull = {.job = job, .count = 1, .started = 1, .total_bytes = status.st_size};
    struct unpacker *unpacker = &pull.fetches[0].unpacker;
    AUTO_FREE char *name = NULL;
    if (!scratch_open(&pull.scratch, job, error) ||
        !unpacker_start(unpacker, &pull.scratch, input, error) || !wait_for(&pull, -1, error) ||
        !(name = unpacker_finish(unpacker, job, &pull.scratch, NULL, &pull.names, error)))
        return false;

    AUTO_JSON struct json *record = json_new(JSON_OBJECT);
    AUTO_FREE char *digest = text_printf("sha256:%s", name);
    json_set_string(record, "reference", reference->name);
    json_set_string(record, "digest", digest);
    json_push(json_set(record, "layers", json_new(JSON_ARRAY)), json_new_string(name));
    return image_save(job->store, id, record, error);
}
