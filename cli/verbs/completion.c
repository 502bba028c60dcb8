#include "cli/verbs/completion.h"

#include "cli/client.h"
#include "cli/flags.h"
#include "common/text.h"

#include <stdio.h>
#include <string.h>

/* With no candidate, each shell falls back to file names. */
static const char *const scripts[][2] = {
    /* bash cuts words at = and :, and replaces only the last piece, which is $2. */
    {"bash", "_brig() {\n"
             "    local line=$COMP_LINE word words=() last=-1\n"
             "    for word in \"${COMP_WORDS[@]:0:COMP_CWORD+1}\"; do\n"
             "        [[ $last != -1 && $word && $line == \"$word\"* ]] || last=$((last + 1))\n"
             "        words[last]+=$word\n"
             "        line=${line#*\"$word\"}\n"
             "    done\n"
             "    local kept=${words[last]%\"$2\"}\n"
             "    COMPREPLY=()\n"
             "    while IFS= read -r word; do\n"
             "        COMPREPLY+=(\"$(printf %q \"${word#\"$kept\"}\")\")\n"
             "    done < <(brig __complete -- \"${words[@]:1}\" 2>/dev/null)\n"
             "}\n"
             "complete -o default -F _brig brig\n"},
    {"zsh", "#compdef brig\n"
            "_brig() {\n"
            "    local -a found\n"
            "    found=(${(f)\"$(brig __complete -- \"${(@)words[2,CURRENT]}\" 2>/dev/null)\"})\n"
            "    if (( $#found )); then compadd -a found; else\n"
            "        compset -P '--*='; _files\n"
            "    fi\n"
            "}\n"
            "if [[ $funcstack[1] == _brig ]]; then _brig; else compdef _brig brig; fi\n"},
    {"fish", "function __brig_complete\n"
             "    set -l words (commandline -opc)\n"
             "    set -l partial (commandline -ct)\n"
             "    set -l flag (string match -r -- '^--[^=]*=' \"$partial\")\n"
             "    set -l path (string replace -r -- '^--[^=]*=' '' \"$partial\")\n"
             "    brig __complete -- $words[2..] \"$partial\" 2>/dev/null\n"
             "    or string join \\n -- \"$flag\"(__fish_complete_path \"$path\")\n"
             "end\n"
             "complete -c brig -f -a '(__brig_complete)'\n"},
};

static bool run_completion(struct invocation *invocation, struct error *error)
{
    const char *shell = json_get_string(invocation->request, "shell");
    for (size_t i = 0; i < ARRAY_COUNT(scripts); i++)
        if (strcmp(shell, scripts[i][0]) == 0)
            return fputs(scripts[i][1], stdout) >= 0;
    return error_set(error, ERROR_USAGE, "there is completion for bash, zsh and fish");
}

/* Adds the names and aliases in a list that the daemon gives; with `agent`, only that profile's. */
static void add_from_daemon(struct invocation *invocation, const char *op, const char *list,
                            const char *agent, struct strlist *candidates)
{
    AUTO_ERROR struct error error = {0};
    AUTO_JSON struct json *request = client_new_request(invocation, op);
    AUTO_JSON struct json *reply = client_call(invocation, request, &error);
    const struct json *entries = json_get(reply, list);
    for (size_t i = 0; i < json_count(entries); i++) {
        const struct json *entry = entries->items[i];
        const char *name = json_get_string(entry, "name");
        const char *owner = json_get_string(entry, "agent");
        if (name && (!agent || (owner && text_after(owner, agent))))
            strlist_add_unique(candidates, name);
        json_to_strings(json_get(entry, "aliases"), candidates);
    }
}

static void add_verbs(const char *group, struct strlist *candidates)
{
    const struct verb *verb;
    for (size_t i = 0; (verb = verb_at(i)); i++) {
        const char *name = group ? verb_in_group(verb, group) : verb->name;
        AUTO_FREE char *word = name ? text_slice(name, strcspn(name, " ")) : NULL;
        if (word && !(verb->traits & VERB_UNLISTED))
            strlist_add_unique(candidates, word);
    }
}

/* Where the word being typed stands in a verb's command line. */
struct position {
    const struct param *param;        /* that it would fill; NULL past the last */
    const struct known_flag *awaited; /* the flag whose value it is */
    const char *agent;
    bool is_guests; /* it belongs to the command in the guest */
};

static struct position locate(const struct verb *verb, const struct flag_list *flags,
                              char *const *words)
{
    struct position at = {.param = verb->params};
    for (; words[1] && !at.is_guests; words++) {
        const struct known_flag *flag = flags_find(flags, *words);
        if (at.awaited) {
            at.awaited = NULL;
        } else if (flag) {
            at.awaited = flag_takes_value(flag) && !strchr(*words, '=') ? flag : NULL;
        } else if (at.param && at.param->label) {
            at.agent = text_equal(at.param->field, "agent") ? *words : at.agent;
            at.is_guests = param_ends_flags(at.param);
            at.param += at.param->kind == PARAM_REQUIRED || at.param->kind == PARAM_OPTIONAL;
        }
    }
    return at;
}

static void add_values(struct invocation *invocation, const struct known_flag *flag,
                       const char *agent, struct strlist *candidates)
{
    if (flag->setting && flag->setting->type == SETTING_SWITCH)
        STRLIST_ADD(candidates, "on", "off");
    else if (flag->setting && !flag->implied_value)
        strlist_add_array(candidates, flag->setting->choices);
    else if (text_equal(flag->flag.field, "name"))
        add_from_daemon(invocation, "status", "sessions", agent, candidates);
}

static void add_flags(struct invocation *invocation, const struct flag_list *flags,
                      const char *partial, const char *agent, struct strlist *candidates)
{
    const struct known_flag *flag = strchr(partial, '=') ? flags_find(flags, partial) : NULL;
    AUTO_STRLIST struct strlist values = {0};
    if (flag)
        add_values(invocation, flag, agent, &values);
    for (size_t i = 0; flag && i < values.count; i++)
        strlist_printf(candidates, "--%s=%s", flag->flag.name, values.items[i]);
    for (size_t i = 0; i < flags->count; i++)
        strlist_printf(candidates, "--%s", flags->items[i].flag.name);
}

static void add_param(struct invocation *invocation, const struct param *param,
                      struct strlist *candidates)
{
    if (text_equal(param->field, "agent"))
        add_from_daemon(invocation, "profile.ls", "profiles", NULL, candidates);
    else if (text_equal(param->field, "secret"))
        add_from_daemon(invocation, "secret.ls", "secrets", NULL, candidates);
    else if (param->label && strchr(param->label, '|'))
        strlist_split(candidates, param->label, "|");
}

static void add_arguments(struct invocation *invocation, const struct verb *verb,
                          char *const *words, const char *partial, struct strlist *candidates)
{
    CLEANUP(flags_clear) struct flag_list flags = {0};
    flags_of_verb(verb, &flags);
    struct position at = locate(verb, &flags, words);

    if (at.is_guests)
        return;
    if (at.awaited)
        add_values(invocation, at.awaited, at.agent, candidates);
    else if (partial[0] == '-')
        add_flags(invocation, &flags, partial, at.agent, candidates);
    else if (text_equal(verb->name, "help"))
        add_verbs(words[1] ? words[0] : NULL, candidates);
    else if (at.param)
        add_param(invocation, at.param, candidates);
}

/* The words are those after `brig`, and the last is the one being typed. */
static bool run_complete(struct invocation *invocation, struct error *error)
{
    AUTO_STRLIST struct strlist words = {0};
    json_to_strings(json_get(invocation->request, "words"), &words);
    if (words.count == 0)
        return error_set(error, ERROR_USAGE, "there is no word to complete");
    const char *partial = words.items[words.count - 1];

    AUTO_STRLIST struct strlist candidates = {0};
    if (words.count <= 2)
        add_verbs(words.count == 2 ? words.items[0] : NULL, &candidates);
    size_t used;
    const struct verb *verb = verb_find(words.items, &used, error);
    if (verb && used < words.count)
        add_arguments(invocation, verb, words.items + used, partial, &candidates);

    invocation->exit_status = 1;
    for (size_t i = 0; i < candidates.count; i++) {
        AUTO_FREE char *shown = text_printable(candidates.items[i]);
        if (text_after(shown, partial) && text_equal(shown, candidates.items[i])) {
            puts(shown);
            invocation->exit_status = 0;
        }
    }
    return true;
}

static const struct param shell_params[] = {{"bash|zsh|fish", "shell", PARAM_REQUIRED}, {0}};
static const struct param word_params[] = {{"WORDS", "words", PARAM_COMMAND}, {0}};

const struct verb completion_verbs[] = {
    {"completion", "print that shell's completion script", 0, shell_params, .run = run_completion},
    {"__complete", "list what could come next", VERB_UNLISTED, word_params, .run = run_complete},
    {0},
};
