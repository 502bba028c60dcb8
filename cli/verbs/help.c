#include "cli/verbs/help.h"

#include "cli/flags.h"
#include "cli/output.h"
#include "common/text.h"

enum {
    VERB_COLUMN = 19,
    FLAG_COLUMN = 30,
    SYNOPSIS_COLUMN = 38
};

char *help_synopsis(const struct verb *verb, const char *flags)
{
    static const char *const brackets[][2] = {
        [PARAM_REQUIRED] = {"", ""},       [PARAM_OPTIONAL] = {"[", "]"},
        [PARAM_REST] = {"[", "...]"},      [PARAM_COMMAND] = {"[", "...]"},
        [PARAM_ARGUMENTS] = {"[", "...]"},
    };
    struct buffer text = {0};
    buffer_printf(&text, "brig %s", verb->name);
    for (const struct param *param = verb->params; param && param->label; param++) {
        if (param_ends_flags(param)) {
            buffer_add_text(&text, flags);
            flags = "";
        }
        buffer_printf(&text, " %s%s%s", brackets[param->kind][0], param->label,
                      brackets[param->kind][1]);
    }
    buffer_add_text(&text, flags);
    return buffer_steal(&text);
}

static void print_entry(const char *term, int column, const char *meaning)
{
    int width = printf("  %s", term);
    if (width >= column - 1) {
        putchar('\n');
        width = 0;
    }
    printf("%*s", column - width, "");
    output_column(column, meaning);
}

void help_print_overview(bool is_whole)
{
    puts("brig runs a coding agent in a sandbox, where one directory is its whole world.\n"
         "\n"
         "  brig run claude                   in a home of its own\n"
         "  brig run claude --here            on the project that you are standing in\n"
         "  brig run claude --here --review   on a private copy of it\n"
         "\n"
         "Commands:");
    const struct verb *verb;
    for (size_t i = 0; (verb = verb_at(i)); i++)
        if (is_whole ? !(verb->traits & VERB_UNLISTED) : (verb->traits & VERB_EVERYDAY) != 0)
            print_entry(verb->name, VERB_COLUMN, verb->summary);
    printf("\n%s`brig help COMMAND` shows a command's flags.\n",
           is_whole ? "" : "`brig help` lists them all. ");
}

static bool print_group(const char *heading, const char *group)
{
    bool is_group = false;
    const struct verb *verb;
    for (size_t i = 0; (verb = verb_at(i)); i++) {
        if ((verb->traits & VERB_UNLISTED) || !verb_in_group(verb, group))
            continue;
        if (!is_group)
            puts(heading);
        AUTO_FREE char *synopsis = help_synopsis(verb, "");
        print_entry(synopsis, SYNOPSIS_COLUMN, verb->summary);
        is_group = true;
    }
    return is_group;
}

bool help_print_group(const char *group)
{
    return print_group("Commands:", group);
}

void help_print_verb(const struct verb *verb)
{
    CLEANUP(flags_clear) struct flag_list flags = {0};
    flags_of_verb(verb, &flags);
    AUTO_FREE char *synopsis = help_synopsis(verb, flags.count > 0 ? " [FLAGS]" : "");
    output_print(stdout, STYLE_BOLD, "%s\n", synopsis);
    printf("  %s\n", verb->summary);

    if (flags.count > 0)
        puts("\nFlags:");
    for (size_t i = 0; i < flags.count; i++) {
        AUTO_FREE char *flag = flag_synopsis(&flags.items[i]);
        print_entry(flag, FLAG_COLUMN, flags.items[i].flag.summary);
    }
    print_group("\nSee also:", verb->name);
}

static bool run_help(struct invocation *invocation, struct error *error)
{
    AUTO_STRLIST struct strlist words = {0};
    json_to_strings(json_get(invocation->request, "words"), &words);
    if (words.count == 0) {
        help_print_overview(true);
        return true;
    }
    size_t used;
    const struct verb *verb = verb_find(words.items, &used, error);
    if (verb)
        help_print_verb(verb);
    return verb || (words.count == 1 && help_print_group(words.items[0]));
}

static bool run_version(struct invocation *invocation, struct error *error)
{
    (void)error;
    puts(invocation->json ? "{\"version\": \"" BRIG_VERSION "\"}" : "brig " BRIG_VERSION);
    return true;
}

static const struct param help_params[] = {{"COMMAND", "words", PARAM_REST}, {0}};

const struct verb help_verbs[] = {
    {"version", "print the version", VERB_REPORTS, .run = run_version},
    {"help", "explain a command", 0, help_params, .run = run_help},
    {"--version", "print the version", VERB_UNLISTED, .run = run_version},
    {"--help", "explain a command", VERB_UNLISTED, help_params, .run = run_help},
    {"-h", "explain a command", VERB_UNLISTED, help_params, .run = run_help},
    {0},
};
