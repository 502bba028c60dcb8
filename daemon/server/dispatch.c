#include "daemon/server/dispatch.h"

#include "common/suggest.h"
#include "daemon/ops/doctor/ops.h"
#include "daemon/ops/editor/ops.h"
#include "daemon/ops/runbook/ops.h"
#include "daemon/ops/tables.h"
#include "daemon/server/ops.h"

#include <string.h>

static const struct op *const tables[] = {
    sandbox_ops, review_ops,  project_ops, net_ops,      profile_ops,   secret_ops, image_ops,
    receipt_ops, runbook_ops, editor_ops,  approval_ops, telemetry_ops, server_ops, doctor_ops,
};

const struct op *op_at(size_t index)
{
    for (size_t i = 0; i < ARRAY_COUNT(tables); i++)
        for (const struct op *op = tables[i]; op->name; op++)
            if (index-- == 0)
                return op;
    return NULL;
}

static const struct op *find(const char *name, struct error *error)
{
    const struct op *op;
    for (size_t i = 0; (op = op_at(i)); i++)
        if (strcmp(op->name, name) == 0)
            return op;

    struct suggestion guess = {.typed = name};
    for (size_t i = 0; (op = op_at(i)); i++)
        suggestion_offer(&guess, op->name);
    error_set(error, ERROR_USAGE, "unknown op \"%s\"", name);
    suggestion_explain(&guess, error);
    return NULL;
}

/* A misspelt "options" that was ignored would run a sandbox with less protection than asked for. */
static bool check_member(const struct op *op, const char *name, struct error *error)
{
    const struct field *lists[] = {request_fields, op->fields};
    if (strcmp(name, "id") == 0 || field_find(lists[0], name) || field_find(lists[1], name))
        return true;

    struct suggestion guess = {.typed = name};
    for (size_t i = 0; i < ARRAY_COUNT(lists); i++)
        for (const struct field *field = lists[i]; field && field->name; field++)
            suggestion_offer(&guess, field->name);
    error_set(error, ERROR_USAGE, "\"%s\" takes no \"%s\"", op->name, name);
    return suggestion_explain(&guess, error);
}

static bool check(const struct op *op, const struct request *request, struct error *error)
{
    for (size_t i = 0; i < request->body->count; i++)
        if (!check_member(op, request->body->items[i]->key, error))
            return false;
    if ((op->traits & OP_NEEDS_AGENT) && !request->agent)
        return error_set(error, ERROR_USAGE, "\"%s\" needs an \"agent\"", op->name);
    return field_check(op->fields, request->body, error);
}

const struct op *op_for_request(const struct request *request, struct error *error)
{
    const struct op *op = find(request->op, error);
    return op && check(op, request, error) ? op : NULL;
}
