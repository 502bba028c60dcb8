#include "daemon/receipts/throttle.h"

#include "common/text.h"
#include "tests/unit/unit.h"

static bool connect_at(struct throttle *throttle, int64_t time_ms, const char *decision, int host)
{
    AUTO_JSON struct json *event = json_new(JSON_OBJECT);
    AUTO_FREE char *name = text_printf("host%d.test", host);
    json_set_string(event, "event", "egress");
    json_set_int(event, "time", time_ms);
    json_set_string(event, "decision", decision);
    json_set_string(event, "host", name);
    return throttle_admit(throttle, event);
}

TEST(repeats_cannot_hide_a_new_destination)
{
    struct throttle throttle = {0};
    int admitted = 0;
    for (int i = 0; i < 2 * THROTTLE_BURST; i++)
        admitted += connect_at(&throttle, 1, "allow", 0);
    ck_assert_int_eq(admitted, THROTTLE_BURST / 2);
    ck_assert(connect_at(&throttle, 1, "allow", 1));
}

TEST(denials_cannot_hide_a_connection_and_the_allowance_returns)
{
    struct throttle throttle = {0};
    int admitted = 0;
    for (int i = 0; i < 2 * THROTTLE_BURST; i++)
        admitted += connect_at(&throttle, 1, "deny", i);
    ck_assert_int_eq(admitted, THROTTLE_BURST);
    ck_assert(connect_at(&throttle, 1, "allow", 0));

    ck_assert(connect_at(&throttle, 1 + THROTTLE_INTERVAL_MS, "deny", -1));
    ck_assert(!connect_at(&throttle, 1 + THROTTLE_INTERVAL_MS, "deny", -2));
}
