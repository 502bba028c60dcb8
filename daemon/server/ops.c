#include "daemon/server/ops.h"

#include "daemon/server/job.h"
#include "daemon/server/schema.h"

#include <unistd.h>

enum {
    PROTOCOL_VERSION = 1
};

static bool run_version(struct call *call, struct error *error)
{
    (void)error;
    const struct locations *locations = call->locations;
    json_set_string(call->reply, "version", BRIG_VERSION);
    json_set_int(call->reply, "protocol", PROTOCOL_VERSION);
    json_set_int(call->reply, "pid", getpid());
    json_set_string(call->reply, "socket", locations->socket);
    json_set_string(call->reply, "stateDir", locations->state_dir);
    json_set_string(call->reply, "imageStore", locations->image_store);
    return true;
}

static bool run_events(struct call *call, struct error *error)
{
    (void)error;
    connection_subscribe(job_connection(call));
    return true;
}

static bool run_schema(struct call *call, struct error *error)
{
    (void)error;
    json_set(call->reply, "schema", schema_new());
    return true;
}

static bool run_shutdown(struct call *call, struct error *error)
{
    (void)error;
    server_stop(job_connection(call)->server);
    return true;
}

static const struct field version_returns[] = {
    {"version", FIELD_STRING, true, "The daemon's version."},
    {"protocol", FIELD_INT, true, "The protocol's version."},
    {"pid", FIELD_INT, true, "The daemon's process."},
    {"socket", FIELD_STRING, true, "Where it listens."},
    {"stateDir", FIELD_STRING, true, "Where it keeps its sandboxes."},
    {"imageStore", FIELD_STRING, true, "Where it keeps its images."},
    {0},
};

static const struct field schema_returns[] = {
    {"schema", FIELD_OBJECT, true, "The JSON Schema."},
    {0},
};

const struct op server_ops[] = {
    {"version", "Says which daemon this is.", OP_ON_LOOP, NULL, version_returns, run_version},
    {"events", "After its reply, sends each event as a line.", OP_ON_LOOP, NULL, NULL, run_events},
    {"schema", "Describes the protocol.", 0, NULL, schema_returns, run_schema},
    {"shutdown", "Ends the daemon. Sandboxes keep running.", OP_ON_LOOP, NULL, NULL, run_shutdown},
    {0},
};
