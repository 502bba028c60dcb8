#include "cli/verb.h"

#include "cli/verbs/approve.h"
#include "cli/verbs/completion.h"
#include "cli/verbs/config.h"
#include "cli/verbs/daemon.h"
#include "cli/verbs/doctor.h"
#include "cli/verbs/editor.h"
#include "cli/verbs/help.h"
#include "cli/verbs/image.h"
#include "cli/verbs/net.h"
#include "cli/verbs/profile.h"
#include "cli/verbs/project.h"
#include "cli/verbs/receipts.h"
#include "cli/verbs/reference.h"
#include "cli/verbs/review.h"
#include "cli/verbs/runbook.h"
#include "cli/verbs/sandbox.h"
#include "cli/verbs/secret.h"
#include "cli/verbs/telemetry.h"
#include "common/suggest.h"
#include "common/text.h"

#include <string.h>

/* In the order of help. */
static const struct verb *const tables[] = {
    sandbox_verbs, review_verbs,     project_verbs, net_verbs,       profile_verbs,
    config_verbs,  secret_verbs,     image_verbs,   receipts_verbs,  runbook_verbs,
    approve_verbs, reference_verbs,  editor_verbs,  telemetry_verbs, daemon_verbs,
    doctor_verbs,  completion_verbs, help_verbs,
};

/* Words that people try, and the verb that does what they want. */
static const char *const replacements[][2] = {
    {"env", "info"},   {"template", "profile"}, {"agents", "profiles"},     {"ps", "ls"},
    {"list", "ls"},    {"status", "ls"},        {"start", "create"},        {"remove", "rm"},
    {"delete", "rm"},  {"kill", "stop"},        {"images", "image ls"},     {"attach", "shell"},
    {"-v", "version"}, {"-V", "version"},       {"login", "secret import"},
};

const struct param verb_agent_params[] = {{"AGENT", "agent", PARAM_REQUIRED}, {0}};

bool param_ends_flags(const struct param *param)
{
    return param->kind == PARAM_COMMAND || param->kind == PARAM_ARGUMENTS;
}

const struct verb *verb_at(size_t index)
{
    for (size_t i = 0; i < ARRAY_COUNT(tables); i++)
        for (const struct verb *verb = tables[i]; verb->name; verb++)
            if (index-- == 0)
                return verb;
    return NULL;
}

const char *verb_in_group(const struct verb *verb, const char *group)
{
    const char *rest = text_after(verb->name, group);
    return rest && *rest == ' ' ? rest + 1 : NULL;
}

static bool explain_group(char *const *words, struct error *error)
{
    AUTO_STRLIST struct strlist members = {0};
    struct suggestion guess = {.typed = words[1] ? words[1] : ""};
    const struct verb *verb;
    for (size_t i = 0; (verb = verb_at(i)); i++) {
        const char *member = verb_in_group(verb, words[0]);
        if (member && !(verb->traits & VERB_UNLISTED)) {
            strlist_add(&members, member);
            suggestion_offer(&guess, member);
        }
    }
    AUTO_FREE char *listed = strlist_join(&members, ", ");
    error_set(error, ERROR_USAGE, "`brig %s` takes one of %s", words[0], listed);
    suggestion_explain(&guess, error);
    return members.count > 0;
}

static void explain_unknown(const char *word, struct error *error)
{
    AUTO_STRLIST struct strlist first_words = {0};
    struct suggestion guess = {.typed = word};
    const struct verb *verb;
    for (size_t i = 0; (verb = verb_at(i)); i++) {
        strlist_take(&first_words, text_slice(verb->name, strcspn(verb->name, " ")));
        suggestion_offer(&guess, first_words.items[i]);
    }
    for (size_t i = 0; i < ARRAY_COUNT(replacements); i++)
        if (strcmp(word, replacements[i][0]) == 0)
            guess.best = replacements[i][1];
    error_set(error, ERROR_USAGE, "unknown command \"%s\"%s", word,
              guess.best ? "" : "; `brig help` lists them");
    suggestion_explain(&guess, error);
}

const struct verb *verb_find(char *const *words, size_t *used, struct error *error)
{
    const struct verb *verb;
    const struct verb *single = NULL;
    for (size_t i = 0; (verb = verb_at(i)); i++) {
        *used = 2;
        if (words[1] && text_equal(verb_in_group(verb, words[0]), words[1]))
            return verb;
        if (strcmp(verb->name, words[0]) == 0)
            single = verb;
    }
    *used = 1;
    if (!single && !explain_group(words, error))
        explain_unknown(words[0], error);
    return single;
}
