/* brig: runs a coding agent in a sandbox. */
#include "cli/arguments.h"
#include "cli/client.h"
#include "cli/output.h"
#include "cli/verbs/help.h"
#include "common/fd.h"
#include "common/text.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

/* 125 cannot be mistaken for an ordinary status of the guest's command. */
enum {
    EXIT_USAGE = 2,
    EXIT_NOT_STARTED = 125,
    EXIT_PIPE_CLOSED = 128 + SIGPIPE
};

static void invocation_clear(struct invocation *invocation)
{
    json_free(invocation->request);
    client_free(invocation->client);
}

static bool send_and_show(struct invocation *invocation, struct error *error)
{
    const struct verb *verb = invocation->verb;
    if (verb->prepare && !verb->prepare(invocation, error))
        return false;
    AUTO_JSON struct json *reply = client_call(invocation, invocation->request, error);
    if (reply && invocation->json)
        output_json(reply);
    else if (reply && verb->show)
        verb->show(invocation, reply);
    if (reply && verb->is_bad_news && verb->is_bad_news(reply))
        invocation->exit_status = EXIT_FAILURE;
    return reply != NULL;
}

static bool run(struct invocation *invocation, char *const *words, struct error *error)
{
    size_t used;
    bool wants_help = false;
    const struct verb *verb = invocation->verb = verb_find(words, &used, error);
    if (!verb && (text_equal(words[1], "--help") || text_equal(words[1], "-h")))
        return help_print_group(words[0]);
    if (!verb || !arguments_parse(invocation, words + used, &wants_help, error))
        return false;
    if (wants_help) {
        help_print_verb(verb);
        return true;
    }
    json_set_string(invocation->request, "op", verb->op);
    client_init(invocation);
    return verb->run ? verb->run(invocation, error) : send_and_show(invocation, error);
}

static int report(const struct invocation *invocation, const struct error *error)
{
    /* Indented, so that a newline in a file's name cannot pass for a message of brig's. */
    AUTO_FREE char *message = text_replace(error->message, "\n", "\n  ");
    output_print(stderr, STYLE_RED, "brig:");
    output_print(stderr, STYLE_PLAIN, " %s\n", message);
    if (invocation->verb && (invocation->verb->traits & VERB_ATTACHES))
        return EXIT_NOT_STARTED;
    return error->code == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    fd_fill_standard();
    signal(SIGPIPE, SIG_IGN);
    if (argc < 2) {
        help_print_overview(false);
        return EXIT_USAGE;
    }

    AUTO_ERROR struct error error = {0};
    CLEANUP(invocation_clear) struct invocation invocation = {.request = json_new(JSON_OBJECT)};
    bool succeeded = run(&invocation, argv + 1, &error);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        if (errno == EPIPE)
            return EXIT_PIPE_CLOSED;
        succeeded = error_errno(&error, "cannot write the output");
    }
    return succeeded ? invocation.exit_status : report(&invocation, &error);
}
