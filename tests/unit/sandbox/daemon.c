#include "tests/unit/sandbox/daemon.h"

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/lib/yaml.h"
#include "daemon/sandbox/live.h"
#include "daemon/server/dispatch.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DIED = 42
};

struct services services;

static const char profile[] = "{name: box, kind: shell, image: 'registry.test/box:1', guestHome: "
                              "/home/agent, mem: 512, cpus: 1,\n"
                              " secrets: [{name: login, required: false}, {name: token, required: "
                              "false}, {name: key, required: false}],\n"
                              " volumes: [{kind: tmpfs, path: .auth, size: 1m}],\n"
                              " files: [{ref: secrets.login, path: .auth/login}],\n"
                              " env: [{name: TOKEN, ref: secrets.token, hosts: [api.test]}, {name: "
                              "KEY, ref: secrets.key}]}\n";

static void add_env(struct strlist *env)
{
    strlist_printf(env, "HOME=%s/home", unit_dir());
    STRLIST_ADD(env, "BRIG_SECRET_STORE=file", "BRIG_VERIFY=off", "BRIG_GIT_IDENTITY=off");
}

static void ignore_event(void *context, const struct json *event)
{
    (void)context, (void)event;
}

bool daemon_start(void)
{
    AUTO_ERROR struct error error = {0};
    CLEANUP(request_clear) struct request own = {0};

    unit_write("home/.config/brig/box.yaml", profile);
    ASSERT_OK(file_make_dirs("home/app", 0700, &error), error);
    add_env(&own.env);

    services = (struct services){.events = {ignore_event}, .drivers = fake_drivers};
    ASSERT_OK(locations_init(&services.locations, &own.env, NULL, &error), error);
    ASSERT_OK(services_start(&services, &error), error);
    live_settle_all(&(struct call){&own, &services.locations, .services = &services});
    return true;
}

void daemon_stop(void)
{
    services_clear(&services);
}

void daemon_leave(const bool *runs)
{
    (void)runs;
    daemon_stop();
}

struct json *daemon_ask(const char *text, struct error *error)
{
    AUTO_JSON struct json *body = yaml_parse(text, strlen(text), error);
    AUTO_FREE char *cwd = path_join(unit_dir(), "home/app");
    AUTO_BUFFER struct buffer line = {0};
    CLEANUP(request_clear) struct request request = {0};

    ASSERT_OK(body, *error);
    json_set_string(body, "cwd", cwd);
    json_write(body, &line);
    ASSERT_OK(request_parse(&request, line.data, line.length, error), *error);
    add_env(&request.env);

    const struct op *op = op_for_request(&request, error);
    const struct progress progress = {.confirmed = &request.confirmed};
    AUTO_JSON struct json *reply = json_new(JSON_OBJECT);
    struct call call = {&request, &services.locations, &progress, reply, &services};

    return op && op->run(&call, error) ? STEAL(reply) : NULL;
}

static void *serve(void *request)
{
    AUTO_ERROR struct error error = {0};
    struct json *reply = daemon_ask(request, &error);

    ck_assert_msg(reply, "%s: %s", (char *)request, error.message);
    return reply;
}

void daemon_do(const char *request)
{
    json_free(serve((void *)request));
}

void daemon_refuses(const char *request, enum error_code code, const char *words)
{
    AUTO_ERROR struct error error = {0};

    ck_assert_msg(!daemon_ask(request, &error), "%s succeeded", request);
    unit_assert_error(&error, code, words);
}

pthread_t daemon_begin(const char *request)
{
    pthread_t thread;

    ck_assert_int_eq(pthread_create(&thread, NULL, serve, (void *)request), 0);
    return thread;
}

struct json *daemon_finish(pthread_t thread)
{
    void *reply;

    ck_assert_int_eq(pthread_join(thread, &reply), 0);
    return reply;
}

static const char *fatal_event;

static bool die(const char *event, struct error *error)
{
    (void)error;
    if (text_equal(event, fatal_event))
        _exit(DIED);
    return true;
}

/* The child's fake is a copy, so the parent's is a sandbox that has heard nothing. */
void daemon_die_during(const char *request, const char *event)
{
    daemon_stop();

    int status;
    pid_t child = fork();
    if (child == 0) {
        fatal_event = event;
        fake.hook = die;
        daemon_start();
        daemon_do(request);
        _exit(0);
    }
    ck_assert(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == DIED);
    daemon_start();
}

char *daemon_record_text(const char *name)
{
    AUTO_ERROR struct error absent = {0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE char *path =
        text_printf("%s/sandboxes/%s/sandbox.json", services.locations.state_dir, name);

    return file_read(path, MIB, &text, &absent) ? buffer_steal(&text) : NULL;
}
