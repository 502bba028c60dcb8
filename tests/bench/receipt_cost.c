/* Does all that receipts add to one warm exec, many times over, and prints the mean in seconds: the
 * daemon's signed receipt, the shim's two journal events, and taking those into the ledger. */
#include "daemon/lib/journal.h"
#include "daemon/receipts/ledger.h"
#include "daemon/receipts/receipts.h"
#include "daemon/sandbox/command.h"

#include <stdio.h>
#include <time.h>

enum {
    EXECS = 5000
};

/* Nobody subscribes here. This takes the place of the server's own. */
void events_publish(struct events *events, const struct json *event);
void events_publish(struct events *events, const struct json *event)
{
    (void)events;
    (void)event;
}

static void add_event(struct journal *journal, const char *kind, int id, const char *member)
{
    struct json *event = json_new(JSON_OBJECT);
    json_set_string(event, "event", kind);
    json_set_int(event, "id", id);
    json_set_int(event, member, 0);
    journal_append(journal, event);
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double measure(struct receipts *receipts, struct journal *journal)
{
    char name[] = "brig-debian", dir[] = "/home/agent";
    struct services services = {.receipts = receipts};
    struct sandbox sandbox = {&(struct call){0}, &services, name, .start_dir = dir};
    CLEANUP(command_env_clear) struct command_env env = {0};
    STRLIST_ADD(&env.variables,
                "TERM=", "LANG=", "GH_TOKEN=", "GIT_TERMINAL_PROMPT=", "GIT_AUTHOR_NAME=",
                "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=", "GIT_COMMITTER_EMAIL=");

    double start = cpu_seconds();
    for (int i = 0; i < EXECS; i++) {
        command_record(&sandbox, "exec", &env);
        add_event(journal, "attach", i, "terminal");
        add_event(journal, "detach", i, "status");
    }
    receipts_settled_ledger(receipts);
    return (cpu_seconds() - start) / EXECS;
}

static void ignore_event(void *context, const struct json *event)
{
    (void)context, (void)event;
}

int main(void)
{
    const struct events events = {ignore_event};
    AUTO_ERROR struct error error = {0};
    AUTO_FREE char *path = journal_path(".", "brig-debian");
    struct receipts *receipts = receipts_new(".", &events, &error);
    AUTO_FREE char *key =
        receipts ? ledger_change_key(receipts_settled_ledger(receipts), "receipts.key", &error)
                 : NULL;
    struct journal *journal = key ? journal_open(path, &error) : NULL;

    if (journal)
        printf("%.9f\n", measure(receipts, journal));
    else
        fprintf(stderr, "%s\n", error.message);
    journal_close(journal);
    receipts_free(receipts);
    return error.code != ERROR_NONE;
}
