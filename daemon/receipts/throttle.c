#include "daemon/receipts/throttle.h"

#include "common/digest.h"
#include "common/text.h"

#include <stdlib.h>

#define DEBT_MAX_MS ((int64_t)THROTTLE_BURST * THROTTLE_INTERVAL_MS)

bool throttle_exempts(const struct json *event)
{
    const char *kind = json_get_string(event, "event");
    if (text_equal(kind, "approval"))
        return text_equal(json_get_string(event, "decision"), "allow");
    return text_equal(kind, "attach") || text_equal(kind, "detach") || text_equal(kind, "exit");
}

static size_t class_of(const struct json *event)
{
    if (!text_equal(json_get_string(event, "event"), "egress"))
        return 0;
    return text_equal(json_get_string(event, "decision"), "allow") ? 1 : 2;
}

static uint32_t hash_destination(const struct json *event)
{
    static const char *const members[] = {"event", "decision", "host", "port", "subject"};
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < ARRAY_COUNT(members); i++) {
        const struct json *member = json_get(event, members[i]);
        buffer_printf(&text, "%s\n", member && member->text ? member->text : "");
    }
    struct digest digest = digest_of(text.data, text.length);
    return (uint32_t)strtoul(digest.hex + DIGEST_HEX_LENGTH - 2 * sizeof(uint32_t), NULL, 16);
}

bool throttle_admit(struct throttle *throttle, const struct json *event)
{
    if (throttle_exempts(event))
        return true;

    /* The event's own time counts, so that what gathered while brigd was down is no burst. */
    struct throttle_bucket *bucket = &throttle->buckets[class_of(event)];
    int64_t now_ms = json_get_int(event, "time", 0);
    if (now_ms > bucket->updated_ms) {
        int64_t passed_ms = now_ms - bucket->updated_ms;
        bucket->debt_ms = passed_ms < bucket->debt_ms ? bucket->debt_ms - passed_ms : 0;
    }
    bucket->updated_ms = now_ms > 0 ? now_ms : 0;

    uint32_t hash = hash_destination(event);
    uint32_t *seen = &throttle->seen[hash % THROTTLE_REMEMBERED];
    if (bucket->debt_ms + THROTTLE_INTERVAL_MS > (*seen == hash ? DEBT_MAX_MS / 2 : DEBT_MAX_MS))
        return false;
    bucket->debt_ms += THROTTLE_INTERVAL_MS;
    *seen = hash;
    return true;
}
