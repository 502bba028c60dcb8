#include "cli/verbs/review.h"

#include "cli/client.h"
#include "cli/output.h"
#include "cli/prompt.h"
#include "cli/verbs/review_show.h"
#include "common/path.h"
#include "common/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <termios.h>
#include <unistd.h>

static void show_diff(struct invocation *invocation, const struct json *reply)
{
    const struct json *changes = json_get(reply, "changes"), *commits = json_get(reply, "commits");
    if (json_get_bool(invocation->request, "stat"))
        review_show_stat(stdout, changes);
    else
        for (size_t i = 0; i < json_count(changes); i++)
            review_show_patch(stdout, changes->items[i]);
    review_show_commits(stdout, commits);
    if (json_count(changes) + json_count(commits) == 0 && !invocation->quiet)
        output_print(stderr, STYLE_DIM, "no changes\n");
}

static void suggest_adopting(const struct json *commits)
{
    const struct json *first = json_count(commits) > 0 ? commits->items[0] : NULL;
    if (text_equal(json_get_string(first, "ref"), "HEAD"))
        output_print(
            stderr, STYLE_DIM,
            "If your branch has not moved meanwhile, this adopts those commits:\n  git reset %s\n",
            json_get_string(first, "branch"));
}

static void show_applied(struct invocation *invocation, const struct json *reply)
{
    const struct json *applied = json_get(reply, "applied"), *refused = json_get(reply, "refused");
    const struct json *commits = json_get(reply, "commits");
    for (size_t i = 0; i < json_count(applied); i++) {
        AUTO_FREE char *name = review_name_change(applied->items[i]);
        output_print(stdout, STYLE_PLAIN, "%-9s%s\n", json_get_string(applied->items[i], "status"),
                     name);
    }
    for (size_t i = 0; i < json_count(commits); i++) {
        AUTO_FREE char *branch = text_printable(json_get_string(commits->items[i], "branch"));
        output_print(stdout, STYLE_PLAIN, "%-9s%s\n", "branch", branch);
    }
    fflush(stdout);
    for (size_t i = 0; i < json_count(refused); i++) {
        AUTO_FREE char *name = review_name_change(refused->items[i]);
        output_print(stderr, STYLE_YELLOW, "%-9s%s: %s\n", "refused", name,
                     json_get_string(refused->items[i], "reason"));
    }
    if (json_count(applied) + json_count(commits) + json_count(refused) == 0)
        output_print(stderr, STYLE_DIM, "nothing to apply\n");
    else if (json_count(refused) == 0 && !invocation->quiet)
        suggest_adopting(commits);
}

static bool has_refusals(const struct json *reply)
{
    return json_count(json_get(reply, "refused")) > 0;
}

static void show_dropped(const struct json *reply, bool is_whole_copy)
{
    size_t count = json_count(json_get(reply, "discarded"));
    output_print(stdout, STYLE_PLAIN, "discarded %s changes to %zu file%s\n",
                 is_whole_copy ? "the private copy, with its" : "the", count,
                 count == 1 ? "" : "s");
}

static void show_discarded(struct invocation *invocation, const struct json *reply)
{
    show_dropped(reply, !json_get(invocation->request, "paths"));
}

/* The user's answers. Nothing is written until the last of them. */
struct choices {
    struct json *apply;
    struct json *discard;
    char standing; /* 'a' or 'q', once one has been given for all the rest */
};

static void choices_clear(struct choices *choices)
{
    json_release(&choices->apply);
    json_release(&choices->discard);
}

/* The end of input keeps everything, as 'q' does. */
static char ask(const char *question, const char *letters)
{
    for (;;) {
        AUTO_ERROR struct error ended = {0};
        AUTO_BUFFER struct buffer line = {0};
        if (!prompt_line(question, false, &line, &ended))
            return 'q';
        AUTO_FREE char *answer = text_trim(buffer_steal(&line));
        bool is_word = strcasecmp(answer, "yes") == 0 || strcasecmp(answer, "no") == 0;
        char letter = (char)tolower((unsigned char)*answer);
        if ((strlen(answer) == 1 || is_word) && strchr(letters, letter))
            return letter;
    }
}

static char decide(struct choices *choices, const struct json *change, size_t number, size_t count)
{
    if (choices->standing)
        return choices->standing;
    bool is_refused = json_get(change, "refusal") != NULL;
    AUTO_FREE char *question = text_printf(
        "(%zu/%zu) %s[n] keep for later, [d] discard, %s[q] keep the rest: ", number, count,
        is_refused ? "" : "[y] apply, ", is_refused ? "" : "[a] apply the rest, ");
    output_print(stdout, STYLE_PLAIN, "\n");
    review_show_patch(stdout, change);
    fflush(stdout);
    char answer = ask(question, is_refused ? "ndq" : "yndaq");
    if (answer == 'a' || answer == 'q')
        choices->standing = answer;
    return answer;
}

static void choose_files(struct choices *choices, const struct json *diff)
{
    const struct json *changes = json_get(diff, "changes");
    struct json *ids = json_ensure(choices->apply, "ids", JSON_ARRAY);
    struct json *applied = json_ensure(choices->apply, "paths", JSON_ARRAY);
    struct json *discarded = json_ensure(choices->discard, "paths", JSON_ARRAY);
    for (size_t i = 0; i < json_count(changes); i++) {
        const struct json *change = changes->items[i], *own_ids = json_get(change, "ids");
        char answer = decide(choices, change, i + 1, changes->count);
        bool applies = answer == 'y' || answer == 'a';
        AUTO_FREE char *path =
            path_join(json_get_string(diff, "project"), json_get_string(change, "path"));
        if (applies || answer == 'd')
            json_push(applies ? applied : discarded, json_new_string(path));
        for (size_t j = 0; applies && j < json_count(own_ids); j++)
            json_push(ids, json_copy(own_ids->items[j]));
    }
}

static bool choose_commits(const struct choices *choices, const struct json *commits)
{
    if (json_count(commits) == 0 || choices->standing)
        return json_count(commits) > 0 && choices->standing == 'a';
    output_print(stdout, STYLE_PLAIN, "\n");
    review_show_commits(stdout, commits);
    fflush(stdout);
    return ask("[y] bring them over, [n] keep for later: ", "yn") == 'y';
}

static bool carry_out(struct invocation *invocation, const struct choices *choices,
                      struct error *error)
{
    if (json_count(json_get(choices->apply, "paths")) > 0 ||
        json_get_bool(choices->apply, "commits")) {
        AUTO_JSON struct json *reply = client_call(invocation, choices->apply, error);
        if (!reply)
            return false;
        show_applied(invocation, reply);
    }
    if (json_count(json_get(choices->discard, "paths")) == 0)
        return true;
    AUTO_JSON struct json *reply = client_call(invocation, choices->discard, error);
    if (reply)
        show_dropped(reply, false);
    return reply != NULL;
}

bool review_offer(struct invocation *invocation, struct error *error)
{
    AUTO_JSON struct json *request = client_new_request(invocation, "review.diff");
    AUTO_JSON struct json *diff = client_call(invocation, request, error);
    const struct json *changes = json_get(diff, "changes"), *commits = json_get(diff, "commits");
    if (json_count(changes) + json_count(commits) == 0)
        return diff != NULL;

    output_print(stdout, STYLE_PLAIN, "\n");
    review_show_stat(stdout, changes);
    CLEANUP(choices_clear)
    struct choices choices = {client_new_request(invocation, "review.apply"),
                              client_new_request(invocation, "review.discard"),
                              prompt_is_possible() ? '\0' : 'q'};
    /* Keys meant for the agent, or replies that it had the terminal send, are no answer. */
    tcflush(STDIN_FILENO, TCIFLUSH);
    choose_files(&choices, diff);
    bool wants_commits = choose_commits(&choices, commits);
    json_set_bool(choices.apply, "commits", wants_commits);
    if (!carry_out(invocation, &choices, error))
        return false;

    size_t decided = json_count(json_get(choices.apply, "paths")) +
                     json_count(json_get(choices.discard, "paths"));
    if (decided < json_count(changes) || (json_count(commits) > 0 && !wants_commits))
        output_print(stderr, STYLE_DIM, "the rest waits for `brig apply` or `brig discard`\n");
    return true;
}

static const struct param path_params[] = {
    {"AGENT", "agent", PARAM_REQUIRED},
    {"PATH", "paths", PARAM_REST},
    {0},
};

static const struct flag diff_flags[] = {
    {"stat", 0, NULL, "stat", "list the files, without their diffs"},
    {0},
};

const struct verb review_verbs[] = {
    {"diff", "show what the agent has changed in its private copy",
     VERB_EVERYDAY | VERB_ADDRESSES | VERB_REPORTS, path_params, diff_flags, "review.diff",
     .show = show_diff},
    {"apply", "write those changes to the project", VERB_EVERYDAY | VERB_ADDRESSES | VERB_REPORTS,
     path_params, NULL, "review.apply", .show = show_applied, .is_bad_news = has_refusals},
    {"discard", "drop those changes", VERB_ADDRESSES | VERB_REPORTS | VERB_CONFIRMS, path_params,
     NULL, "review.discard", .show = show_discarded},
    {0},
};
