/* A change, as clients are told of it. */
#include "common/text.h"
#include "daemon/changes/changes.h"

static const struct {
    const char *code;
    const char *reason;
} refusals[] = {
    [REFUSAL_NONE] = {NULL, NULL},
    [REFUSAL_HIDDEN] = {"hidden", "a file of this name is hidden on the host, unless --expose "
                                  "names it"},
    [REFUSAL_GIT] = {"git", "git would take it for part of a repository"},
    [REFUSAL_PROTECTED] = {"protected", "the host runs what it says, so it is written only if "
                                        "--expose names it"},
    [REFUSAL_OWN] = {"protected", "it is one of brig's own files, which only you can edit"},
    [REFUSAL_LINK] = {"link", "it is a link that leads out of the project"},
    [REFUSAL_CONFLICT] = {"conflict", "it has changed on the host too; make the two agree, or "
                                      "discard the guest's"},
    [REFUSAL_UNREADABLE] = {"unreadable", "you cannot read it; change its owner or mode in the "
                                          "guest"},
    [REFUSAL_TOO_LARGE] = {"too_large", "it is larger than 2 GiB"},
    [REFUSAL_UNSETTLED] = {"unsettled", "it changed while it was being read; look again"},
    [REFUSAL_NOT_SHOWN] = {"not_shown", "it is not what the last diff showed; look again"},
    [REFUSAL_SECRET] = {"secret", "it holds one of the sandbox's credentials; take that out in the "
                                  "guest"},
    [REFUSAL_BLOCKED] = {"blocked", "something else on the host is in its way"},
    [REFUSAL_PARTNER] = {"rename", "the other half of its rename cannot be applied"},
};

const char *refusal_code(enum refusal refusal)
{
    return refusals[refusal].code;
}

const char *refusal_reason(enum refusal refusal)
{
    return refusals[refusal].reason;
}

struct digest change_id(const struct change *change)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%o %s %o %s %s", change->host.mode, change->host.digest.hex,
                  change->guest.mode, change->guest.digest.hex, change->path);
    return digest_of(text.data, text.length);
}

bool change_is_origin(const struct change *change)
{
    return change->partner && change->guest.mode == CONTENT_ABSENT;
}

static void add_side(struct json *json, const char *key, const struct content *content)
{
    if (content->mode == CONTENT_ABSENT)
        return;
    AUTO_FREE char *mode = text_printf("%o", content->mode);
    struct json *side = json_set(json, key, json_new(JSON_OBJECT));
    json_set_string(side, "mode", mode);
    json_set_int(side, "size", (int64_t)content->size);
    json_set_string(side, "sha256", content->digest.hex);
}

static int64_t count_lines(const struct buffer *hunks, char mark)
{
    int64_t count = 0;
    for (size_t i = 1; i < hunks->length; i++)
        count += hunks->data[i - 1] == '\n' && hunks->data[i] == mark;
    return count;
}

static const char *status_of(const struct change *change)
{
    if (change->partner)
        return "renamed";
    if (change->guest.mode == CONTENT_ABSENT)
        return "deleted";
    return change->host.mode == CONTENT_ABSENT ? "added" : "modified";
}

struct json *change_to_json(const struct change *change, bool patches)
{
    const struct change *origin = change->partner ? change->partner : change;
    struct json *json = json_new(JSON_OBJECT);
    json_set_string(json, "path", change->path);
    json_set_string(json, "status", status_of(change));
    json_set_string(json, "from", change->partner ? origin->path : NULL);
    add_side(json, "old", &origin->host);
    add_side(json, "new", &change->guest);
    json_set_int(json, "added", count_lines(&change->hunks, '+'));
    json_set_int(json, "removed", count_lines(&change->hunks, '-'));
    json_set_string(json, "omitted", change->omitted);

    struct json *ids = json_set(json, "ids", json_new(JSON_ARRAY));
    json_push(ids, json_new_string(change_id(change).hex));
    if (change->partner)
        json_push(ids, json_new_string(change_id(origin).hex));
    enum refusal refusal = change->refusal != REFUSAL_NONE && change->refusal != REFUSAL_PARTNER
                               ? change->refusal
                               : origin->refusal;
    json_set_string(json, "refusal", refusal_code(refusal));
    json_set_string(json, "reason", refusal_reason(refusal));
    if (patches)
        json_set(json, "hunks",
                 json_new_scalar(JSON_STRING, buffer_text(&change->hunks), change->hunks.length));
    return json;
}
