#include "cli/arguments.h"

#include "cli/flags.h"
#include "cli/output.h"
#include "common/suggest.h"
#include "common/text.h"

#include <string.h>

struct parser {
    struct invocation *invocation;
    struct flag_list flags;
    char *const *next;         /* the word to read */
    const struct param *param; /* that the next plain word fills */
    bool flags_ended;
};

static void parser_clear(struct parser *parser)
{
    flags_clear(&parser->flags);
}

static void set_option(struct json *request, const struct setting *setting, const char *value)
{
    struct json *options = json_ensure(request, "options", JSON_OBJECT);
    if (setting->type == SETTING_LIST)
        json_push(json_ensure(options, setting->key, JSON_ARRAY), json_new_string(value));
    else
        json_set(options, setting->key, value ? json_new_string(value) : json_new_bool(true));
}

static void apply_flag(struct invocation *invocation, const struct known_flag *flag,
                       const char *value)
{
    switch (flag->effect) {
    case FLAG_SETS_FIELD:
        json_set(invocation->request, flag->flag.field,
                 value ? json_new_string(value) : json_new_bool(true));
        break;
    case FLAG_SETS_OPTION:
        set_option(invocation->request, flag->setting, value ? value : flag->implied_value);
        break;
    case FLAG_JSON:
        invocation->json = true;
        break;
    case FLAG_QUIET:
        invocation->quiet = true;
        break;
    case FLAG_YES:
        invocation->yes = true;
        break;
    }
}

static bool read_flag(struct parser *parser, const struct known_flag *flag, struct error *error)
{
    const char *equals = strchr(*parser->next++, '=');
    const char *value = equals ? equals + 1 : NULL;
    bool is_switch = flag->effect == FLAG_SETS_OPTION && flag->setting->type == SETTING_SWITCH;
    if (value && !flag_takes_value(flag) && !is_switch)
        return error_set(error, ERROR_USAGE, "--%s takes no value", flag->flag.name);
    if (!value && flag_takes_value(flag)) {
        /* In `--name $UNSET --offline`, taking the flag for the value would lose its protection. */
        if (!*parser->next || flags_find(&parser->flags, *parser->next)) {
            AUTO_FREE char *synopsis = flag_synopsis(flag);
            return error_set(error, ERROR_USAGE, "a value is missing: %s", synopsis);
        }
        value = *parser->next++;
    }
    /* `brig rm claude --name "$UNSET"` must not remove the sandbox that has no name. */
    if (text_equal(flag->flag.field, "name") && text_equal(value, ""))
        return error_set(error, ERROR_USAGE, "--%s is empty", flag->flag.name);

    apply_flag(parser->invocation, flag, value);
    return true;
}

static struct suggestion guess_flag(const struct parser *parser, const char *name)
{
    struct suggestion guess = {.typed = name};
    for (size_t i = 0; i < parser->flags.count; i++)
        suggestion_offer(&guess, parser->flags.items[i].flag.name);
    return guess;
}

static bool refuse_flag(const struct parser *parser, struct error *error)
{
    const char *word = *parser->next;
    AUTO_FREE char *typed = text_slice(word, strcspn(word, "="));
    struct suggestion guess = guess_flag(parser, typed + strspn(typed, "-"));

    const char *verb = parser->invocation->verb->name;
    if (guess.best)
        return error_set(error, ERROR_USAGE, "`brig %s` has no %s; did you mean --%s?", verb, typed,
                         guess.best);
    return error_set(error, ERROR_USAGE, "`brig %s` has no %s; see `brig help %s`", verb, typed,
                     verb);
}

/* An agent may ignore a flag that it does not know, and then run with less protection than the
 * user asked for. */
static void warn_of_lost_flags(const struct parser *parser)
{
    for (char *const *word = parser->next; *word && strcmp(*word, "--") != 0; word++) {
        const char *name = text_after(*word, "--");
        if (!name)
            continue;
        AUTO_FREE char *typed = text_slice(name, strcspn(name, "="));
        struct suggestion guess = guess_flag(parser, typed);
        if (guess.best && guess.distance <= 1)
            output_print(stderr, STYLE_YELLOW,
                         "brig: warning: --%s goes to the agent; for brig's --%s, write that "
                         "before the agent's arguments\n",
                         typed, guess.best);
    }
}

static bool read_plain(struct parser *parser, struct error *error)
{
    const struct param *param = parser->param;
    struct json *request = parser->invocation->request;
    if (param->kind == PARAM_ARGUMENTS && !parser->flags_ended)
        warn_of_lost_flags(parser);
    const char *word = *parser->next++;
    /* The word is not shown: it may be a secret that someone took for an argument. */
    if (!param->label)
        return error_set(error, ERROR_USAGE, "too many arguments; see `brig help %s`",
                         parser->invocation->verb->name);
    if (param->kind == PARAM_REQUIRED || param->kind == PARAM_OPTIONAL) {
        json_set_string(request, param->field, word);
        parser->param++;
    } else {
        json_push(json_ensure(request, param->field, JSON_ARRAY), json_new_string(word));
        parser->flags_ended |= param_ends_flags(param);
    }
    return true;
}

static bool check_complete(const struct parser *parser, struct error *error)
{
    const struct param *param = parser->param;
    const char *verb = parser->invocation->verb->name;
    if (!param->label || param->kind != PARAM_REQUIRED)
        return true;
    if (text_equal(param->field, "agent"))
        return error_set(error, ERROR_USAGE,
                         "AGENT is missing, as in `brig %s claude`; `brig profiles` lists them",
                         verb);
    return error_set(error, ERROR_USAGE, "%s is missing; see `brig help %s`", param->label, verb);
}

bool arguments_parse(struct invocation *invocation, char *const *words, bool *wants_help,
                     struct error *error)
{
    static const struct param no_params[] = {{0}};
    const struct verb *verb = invocation->verb;
    CLEANUP(parser_clear)
    struct parser parser = {
        .invocation = invocation,
        .next = words,
        .param = verb->params ? verb->params : no_params,
    };
    flags_of_verb(verb, &parser.flags);

    while (*parser.next) {
        const char *word = *parser.next;
        bool is_flag = !parser.flags_ended && word[0] == '-' && word[1] != '\0';
        const struct known_flag *flag = is_flag ? flags_find(&parser.flags, word) : NULL;
        bool is_understood = true;
        if (is_flag && strcmp(word, "--") == 0) {
            parser.flags_ended = true;
            parser.next++;
        } else if (flag) {
            is_understood = read_flag(&parser, flag, error);
        } else if (!is_flag || parser.param->kind == PARAM_ARGUMENTS) {
            is_understood = read_plain(&parser, error);
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            *wants_help = true;
            return true;
        } else {
            is_understood = refuse_flag(&parser, error);
        }
        if (!is_understood)
            return false;
    }
    return check_complete(&parser, error);
}
