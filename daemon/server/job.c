#include "daemon/server/job.h"

#include "common/clock.h"
#include "common/env.h"
#include "common/text.h"
#include "daemon/server/dispatch.h"
#include "daemon/server/state_lock.h"
#include "proto/reply.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define STACK_SIZE (1 * MIB)

enum {
    CATCH_UP_MS = 5
};

struct job {
    struct call call;
    struct connection *connection;
    const struct op *op;
    struct request request;
    struct progress progress;
    pthread_mutex_t warnings_lock; /* an op may report from several threads */
    struct strlist warnings;       /* for a caller that did not ask for progress */
};

struct connection *job_connection(const struct call *call)
{
    return ((const struct job *)call->client_context)->connection;
}

/* Takes a message over, and gives the line that carries it. */
static struct buffer render(struct job *job, struct json *message)
{
    if (job->request.id)
        json_set(message, "id", json_copy(job->request.id));
    struct buffer line = {0};
    json_write_line(message, &line);
    json_free(message);
    connection_count_output(job->connection, &line);
    return line;
}

static void deliver_line(void *recipient, struct buffer *line)
{
    struct job *job = recipient;
    connection_send(job->connection, line);
}

static bool is_hung_up(void *context)
{
    return connection_is_hung_up(((const struct job *)context)->connection);
}

static bool is_daemon_stopping(void *context)
{
    return ((const struct job *)context)->connection->server->stopping;
}

static void send_line(void *context, struct json *line)
{
    struct job *job = context;

    while (connection_is_behind(job->connection) && !call_is_abandoned(&job->call))
        clock_sleep_ms(CATCH_UP_MS);

    struct buffer text = render(job, line);
    mailbox_post(&job->connection->server->mailbox, deliver_line, job, &text);
}

static const struct call_client client = {send_line, is_hung_up, is_daemon_stopping};

static void report(void *context, enum progress_kind kind, const char *text)
{
    struct job *job = context;
    if (!job->request.wants_progress) {
        pthread_mutex_lock(&job->warnings_lock);
        if (kind == PROGRESS_WARNING)
            strlist_add(&job->warnings, text);
        pthread_mutex_unlock(&job->warnings_lock);
        return;
    }
    /* A suspended client must not hold up a build, and the next detail replaces this one. */
    if (kind == PROGRESS_DETAIL && job->connection->unread_bytes > 0)
        return;
    struct json *line = json_new(JSON_OBJECT);
    json_set_string(line, "progress", progress_kind_name(kind));
    json_set_string(line, "text", text);
    call_send(&job->call, line);
}

static struct job *job_new(struct connection *connection)
{
    struct job *job = memory_new(sizeof *job);
    job->connection = connection;
    job->progress = (struct progress){report, job, &job->request.confirmed};
    job->call = (struct call){
        .services = connection->server->services,
        .request = &job->request,
        .progress = &job->progress,
        .reply = reply_new(),
        .locations = &connection->server->services->locations,
        .client = &client,
        .client_context = job,
    };
    pthread_mutex_init(&job->warnings_lock, NULL);
    connection->jobs++;
    connection->server->jobs++;
    return job;
}

/* `failure` is NULL after success. */
static struct buffer render_reply(struct job *job, const struct error *failure)
{
    if (failure)
        reply_fail(job->call.reply, failure);
    if (job->warnings.count > 0)
        json_set(job->call.reply, "warnings", json_new_strings(&job->warnings));
    return render(job, STEAL(job->call.reply));
}

static void deliver_reply(void *recipient, struct buffer *line)
{
    struct job *job = recipient;
    struct connection *connection = job->connection;
    connection_send(connection, line);
    connection->jobs--;
    connection->server->jobs--;
    if (!job->request.id)
        connection->awaits_bare_reply = false;

    request_clear(&job->request);
    strlist_clear(&job->warnings);
    pthread_mutex_destroy(&job->warnings_lock);
    free(job);
    connection_advance(connection);
}

static void reply_now(struct job *job, const struct error *failure)
{
    struct buffer line = render_reply(job, failure);
    deliver_reply(job, &line);
}

static void *work(void *context)
{
    struct job *job = context;
    AUTO_ERROR struct error error = {0};
    bool succeeded = job->op->run(&job->call, &error);
    struct buffer line = render_reply(job, succeeded ? NULL : &error);
    mailbox_post(&job->connection->server->mailbox, deliver_reply, job, &line);
    return NULL;
}

/* libuv's pool has four threads, which four slow pulls would take from everyone else. */
static bool start_thread(struct job *job, struct error *error)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    job->connection->awaits_bare_reply = !job->request.id;
    int failure = pthread_create(&thread, &attributes, work, job);
    pthread_attr_destroy(&attributes);
    return failure == 0 ||
           error_set(error, ERROR_LIMIT, "brigd cannot start a thread: %s", strerror(failure));
}

static bool check_daemon_is_the_one_meant(struct job *job, struct error *error)
{
    const struct server *server = job->connection->server;
    const struct locations *locations = &server->services->locations;

    /* Two homes can share a runtime directory, and `reset` in one must not empty the other. */
    const char *state_dir = json_get_string(job->request.body, "stateDir");
    if (state_dir && !text_equal(state_dir, locations->state_dir))
        return error_set(error, ERROR_REFUSED,
                         "the brigd at %s serves %s; set BRIG_STATE_DIR to use %s",
                         locations->socket, locations->state_dir, state_dir);

    const char *build = json_get_string(job->request.body, "build");
    if (!build || (text_equal(build, server->build) && state_lock_is_intact(server->lock_fd)))
        return true;
    json_set_string(job->call.reply, "daemonBuild", server->build);
    return error_set(error, ERROR_UNAVAILABLE, "brigd is out of date; run `brig daemon stop`");
}

static bool admit(struct job *job, struct error *error)
{
    const struct server *server = job->connection->server;
    struct request *request = &job->request;
    if (!check_daemon_is_the_one_meant(job, error))
        return false;
    if (!request->has_env)
        strlist_extend(&request->env, &server->bare_env);
    if (!env_get(&request->env, "HOME"))
        env_set(&request->env, "HOME", server->services->locations.home);
    job->op = op_for_request(request, error);
    return job->op != NULL;
}

void job_start(struct connection *connection, const char *line, size_t length)
{
    AUTO_ERROR struct error error = {0};
    struct job *job = job_new(connection);
    bool admitted = request_parse(&job->request, line, length, &error) && admit(job, &error);
    if (admitted && (job->op->traits & OP_ON_LOOP))
        reply_now(job, job->op->run(&job->call, &error) ? NULL : &error);
    else if (!admitted || !start_thread(job, &error))
        reply_now(job, &error);
}

void job_refuse(struct connection *connection, const struct error *error)
{
    reply_now(job_new(connection), error);
}
