/* Approvals wait in each sandbox's bridge, so that they outlast brigd. These ops wait in no
 * sandbox's queue, since whatever holds it may be what waits for an answer. */
#include "daemon/bridge/link.h"
#include "daemon/lib/contract/bridge.h"
#include "daemon/ops/tables.h"
#include "daemon/sandbox/inventory.h"

/* NULL for a sandbox whose bridge is not running, with no error. */
static struct json *ask(const struct call *call, const struct inventory_entry *entry,
                        const struct json *request, struct error *error)
{
    if (!entry->record->plan || !entry->record->plan->bridge.ssh_agent)
        return NULL;

    AUTO_FREE char *dir = inventory_dir(call->services->inventory, entry->name);
    struct json *reply = bridge_link_ask(dir, request, error);
    error_forgive(error, ERROR_UNAVAILABLE);
    return reply;
}

static bool run_list(struct call *call, struct error *error)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);
    struct json *approvals = json_set(call->reply, "approvals", json_new(JSON_ARRAY));

    (void)error;
    json_set_string(request, "op", BRIDGE_APPROVALS);
    inventory_list(call->services->inventory, NULL, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        AUTO_ERROR struct error failure = {0};
        AUTO_JSON struct json *reply = ask(call, &listing.entries[i], request, &failure);
        const struct json *waiting = json_get(reply, "approvals");

        if (failure.code)
            progress_say(call->progress, PROGRESS_WARNING, "%s", failure.message);
        for (size_t j = 0; j < json_count(waiting); j++)
            json_set_string(json_push(approvals, json_copy(waiting->items[j])), "sandbox",
                            listing.entries[i].name);
    }
    return true;
}

static bool run_answer(struct call *call, struct error *error)
{
    CLEANUP(inventory_listing_clear) struct inventory_listing listing = {0};
    AUTO_JSON struct json *request = json_new(JSON_OBJECT);
    const char *id = json_get_string(call->request->body, "approval");

    json_set_string(request, "op", BRIDGE_ANSWER);
    json_set_string(request, "approval", id);
    json_set_bool(request, "allow", json_get_bool(call->request->body, "allow"));
    error_set(error, ERROR_NOT_FOUND,
              "no request %s is waiting: it has been answered or has run out of time; see "
              "`brig approve --list`",
              id);
    inventory_list(call->services->inventory, NULL, &listing);
    for (size_t i = 0; i < listing.count; i++) {
        AUTO_ERROR struct error failure = {0};
        AUTO_JSON struct json *reply = ask(call, &listing.entries[i], request, &failure);

        if (reply) {
            json_set_string(call->reply, "sandbox", listing.entries[i].name);
            json_set_string(call->reply, "subject", json_get_string(reply, "subject"));
            error_clear(error);
            return true;
        }
        if (failure.code && failure.code != ERROR_NOT_FOUND)
            error_set(error, failure.code, "%s", failure.message);
    }
    return false;
}

const struct op approval_ops[] = {
    {
        .name = "approval.ls",
        .summary = "Lists the signatures that sandboxes are waiting for.",
        .returns =
            (const struct field[]){
                {"approvals", FIELD_OBJECTS, true,
                 "each with approval (its id), sandbox, subject, and expires in milliseconds"},
                {0},
            },
        .run = run_list,
    },
    {
        .name = "approval.answer",
        .summary = "Allows or refuses one signature.",
        .fields =
            (const struct field[]){
                {"approval", FIELD_STRING, true, "its id, from approval.ls or an approval event"},
                {"allow", FIELD_BOOL, true, "false refuses it"},
                {0},
            },
        .returns =
            (const struct field[]){
                {"sandbox", FIELD_STRING, true, "the sandbox that asked"},
                {"subject", FIELD_STRING, true, "what it asked for"},
                {0},
            },
        .run = run_answer,
    },
    {0},
};
