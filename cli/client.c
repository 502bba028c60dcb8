#include "cli/client.h"

#include "cli/launch.h"
#include "cli/output.h"
#include "cli/prompt.h"
#include "cli/reporter.h"
#include "common/clock.h"
#include "common/env.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"
#include "proto/build.h"
#include "proto/environment.h"
#include "proto/line.h"
#include "proto/reply.h"

#include <stdlib.h>
#include <unistd.h>

#define REPLY_LENGTH_MAX (256 * MIB)

enum {
    ATTEMPTS_MAX = 4
};

/* Ops that may be sent again even if the daemon that went away had begun them. */
static const char *const repeatable_ops[] = {"ensure", "info", "status", "stop"};

struct client {
    struct strlist env;
    char *cwd; /* NULL when it has been deleted */
    struct locations locations;
    struct reporter reporter;
    bool went_unread; /* the last request reached a daemon that ended without reading it */
};

void client_init(struct invocation *invocation)
{
    struct client *client = memory_new(sizeof *client);
    env_add_own(&client->env);
    client->cwd = getcwd(NULL, 0);
    client->reporter.quiet = invocation->quiet;
    invocation->client = client;

    AUTO_ERROR struct error told_when_needed = {0};
    if (locations_init(&client->locations, &client->env, client->cwd, &told_when_needed))
        program_set_state_dir(client->locations.state_dir);
    else
        locations_clear(&client->locations);

    json_set(invocation->request, "env", environment_to_json(&client->env));
    json_set_string(invocation->request, "cwd", client->cwd);
}

void client_free(struct client *client)
{
    if (!client)
        return;
    reporter_clear(&client->reporter);
    locations_clear(&client->locations);
    strlist_clear(&client->env);
    free(client->cwd);
    free(client);
}

struct json *client_new_request(const struct invocation *invocation, const char *op)
{
    static const char *const kept[] = {"env", "cwd", "agent", "name", "options"};
    struct json *request = json_new(JSON_OBJECT);
    json_set_string(request, "op", op);
    for (size_t i = 0; i < ARRAY_COUNT(kept); i++)
        if (json_get(invocation->request, kept[i]))
            json_set(request, kept[i], json_copy(json_get(invocation->request, kept[i])));
    return request;
}

/* Unless the user has named a socket, the request is only for this state directory's daemon. */
static bool address(struct client *client, struct json *request, struct error *error)
{
    if (!client->locations.socket &&
        !locations_init(&client->locations, &client->env, client->cwd, error))
        return false;
    if (!env_get(&client->env, "BRIG_SOCKET"))
        json_set_string(request, "stateDir", client->locations.state_dir);
    return true;
}

static void pass_on(struct invocation *invocation, const struct json *line)
{
    struct reporter *reporter = &invocation->client->reporter;
    if (json_get(line, "progress")) {
        reporter_show(reporter, line);
    } else if (invocation->on_line) {
        reporter_pause(reporter);
        invocation->on_line(invocation, line);
    }
}

/* Returns the reply, whatever it says. */
static struct json *exchange(struct invocation *invocation, int fd, const struct json *request,
                             struct error *error)
{
    /* If sending fails, the daemon has closed, and may have said why. */
    AUTO_ERROR struct error unsent = {0};
    bool was_sent = line_send(fd, request, &unsent);

    CLEANUP(line_reader_clear) struct line_reader reader = {.limit = REPLY_LENGTH_MAX};
    struct json *line;
    while ((line = line_receive(&reader, fd, DEADLINE_NEVER, error)) && !json_get(line, "ok")) {
        pass_on(invocation, line);
        json_free(line);
        if (ferror(stdout)) {
            error_set(error, ERROR_FAILED, "cannot write the output");
            return NULL;
        }
    }
    reporter_pause(&invocation->client->reporter);
    invocation->client->went_unread = !was_sent || reader.was_reset;
    if (!line && error->code == ERROR_UNAVAILABLE)
        error_set(error, ERROR_UNAVAILABLE, "brigd ended before it answered; see %s/brigd.log",
                  invocation->client->locations.state_dir);
    return line;
}

struct json *client_call_running(struct invocation *invocation, struct json *request,
                                 struct error *error)
{
    struct client *client = invocation->client;
    AUTO_CLOSE int fd =
        address(client, request, error) ? locations_connect(&client->locations, error) : -1;
    AUTO_JSON struct json *reply = fd < 0 ? NULL : exchange(invocation, fd, request, error);
    return reply && reply_check(reply, error) ? STEAL(reply) : NULL;
}

static struct json *new_shutdown(void)
{
    struct json *request = json_new(JSON_OBJECT);
    json_set_string(request, "op", "shutdown");
    return request;
}

bool client_stop_daemon(struct invocation *invocation, struct error *error)
{
    AUTO_JSON struct json *request = new_shutdown();
    AUTO_JSON struct json *reply = client_call_running(invocation, request, error);
    return (reply || error_forgive(error, ERROR_UNAVAILABLE)) &&
           launch_await_exit(&invocation->client->locations, error);
}

static bool is_repeatable(const struct json *request)
{
    for (size_t i = 0; i < ARRAY_COUNT(repeatable_ops); i++)
        if (text_equal(json_get_string(request, "op"), repeatable_ops[i]))
            return true;
    return false;
}

/* Gets a reply from a daemon of this client's own build. */
static struct json *ask(struct invocation *invocation, const char *program,
                        const struct json *request, struct error *error)
{
    struct client *client = invocation->client;
    for (int attempt = 1;; attempt++) {
        AUTO_CLOSE int fd = launch_connect(program, &client->locations, &client->env, error);
        if (fd < 0)
            return NULL;
        AUTO_JSON struct json *reply = exchange(invocation, fd, request, error);
        bool is_outdated = json_get(reply, "daemonBuild") != NULL;
        bool is_lost = !reply && error->code == ERROR_UNAVAILABLE &&
                       (client->went_unread || is_repeatable(request));
        if (attempt == ATTEMPTS_MAX || (!is_outdated && !is_lost))
            return STEAL(reply);
        if (is_outdated) {
            /* On this connection, lest it reach a successor that another client started. */
            AUTO_JSON struct json *shutdown = new_shutdown();
            json_free(exchange(invocation, fd, shutdown, error));
        }
        error_clear(error);
    }
}

static bool agree(const struct invocation *invocation, const char *statement, struct error *error)
{
    if (invocation->yes)
        return true;
    if (!prompt_is_possible())
        return error_set(error, ERROR_REFUSED, "%s (%s)", statement,
                         invocation->verb->traits & VERB_CONFIRMS
                             ? "-y goes ahead"
                             : "at a terminal, brig would ask");
    output_print(stderr, STYLE_YELLOW, "brig: %s\n", statement);
    return prompt_yes("Go ahead?") || error_set(error, ERROR_REFUSED, "nothing was changed");
}

struct json *client_call(struct invocation *invocation, struct json *request, struct error *error)
{
    AUTO_FREE char *program = path_find_helper("brigd", error);
    if (!program || !address(invocation->client, request, error))
        return NULL;
    AUTO_FREE char *build = build_id(program);
    json_set_string(request, "build", build);
    json_set_bool(request, "progress", true);

    for (;;) {
        AUTO_JSON struct json *reply = ask(invocation, program, request, error);
        if (!reply || reply_check(reply, error))
            return STEAL(reply);
        const char *question = json_get_string(reply, "question");
        if (!question || !agree(invocation, error->message, error))
            return NULL;
        json_push(json_ensure(request, "confirm", JSON_ARRAY), json_new_string(question));
        error_clear(error);
    }
}
