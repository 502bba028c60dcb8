#include "cli/verbs/reference.h"

#include "cli/flags.h"
#include "cli/verbs/help.h"
#include "common/text.h"

#include <stdio.h>
#include <string.h>

#define SETTINGS_LEAD                                                                         \
    "Each is a key in a settings file and, in upper case after BRIG_, a variable. A sandbox " \
    "remembers those that are marked."

/* Each piece is printed between its two strings. */
struct format {
    const char *name;
    const char *opening;
    const char *closing;
    const char *heading[2];
    const char *paragraph[2];
    const char *list_start;
    const char *term[2];
    const char *meaning[2];
    const char *escaped; /* the characters that take a backslash */
};

static const struct format formats[] = {
    {
        .name = "markdown",
        .opening = "# Reference\n\nEvery command, flag and setting, as `brig help` knows them. "
                   "[Commands](commands.md) and\n[settings](settings.md) explain how they work.\n",
        .closing = "",
        .heading = {"\n## ", "\n"},
        .paragraph = {"\n", "\n"},
        .list_start = "\n| | |\n|---|---|\n",
        .term = {"| `", "` | "},
        .meaning = {"", " |\n"},
        .escaped = "|",
    },
    {
        .name = "man",
        .opening = ".TH BRIG 1 \"\" \"brig " BRIG_VERSION "\"\n.nh\n.ad l\n.SH NAME\n"
                   "brig \\- run a coding agent in a sandbox\n"
                   ".SH SYNOPSIS\n.B brig run claude\n[\\fB\\-\\-here\\fR] [\\fIARGS\\fR...]\n"
                   ".SH DESCRIPTION\nbrig runs a coding agent in a microVM or a rootless "
                   "container,\nwhere one directory is its whole world.\n"
                   "AGENT is a profile, such as claude;\n.B brig profiles\nlists them.\n",
        .closing = ".SH \"EXIT STATUS\"\nrun, shell and exec give the command's own status,\n"
                   "or 125 when they fail before it starts.\n"
                   "Otherwise 1 is a failure and 2 a usage error.\n"
                   ".SH \"SEE ALSO\"\n.BR brigd (1),\nand the manual in share/doc/brig.\n",
        .heading = {".SS \"", "\"\n"},
        .paragraph = {".PP\n", "\n"},
        .list_start = "",
        .term = {".TP\n\\fB", "\\fR\n"},
        .meaning = {"\\&", "\n"},
        .escaped = "-",
    },
};

static void print_piece(const struct format *format, const char *const around[2], const char *text)
{
    fputs(around[0], stdout);
    for (; *text; text++)
        printf("%s%c", strchr(format->escaped, *text) ? "\\" : "", *text);
    fputs(around[1], stdout);
}

static void print_section(const struct format *format, const char *heading, const char *lead)
{
    print_piece(format, format->heading, heading);
    if (lead)
        print_piece(format, format->paragraph, lead);
    fputs(format->list_start, stdout);
}

static void print_entry(const struct format *format, const char *term, const char *meaning)
{
    print_piece(format, format->term, term);
    print_piece(format, format->meaning, meaning);
}

static void print_verb(const struct format *format, const struct verb *verb)
{
    AUTO_BUFFER struct buffer shared = {0};
    AUTO_BUFFER struct buffer meaning = {0};
    buffer_add_text(&meaning, verb->summary);

    CLEANUP(flags_clear) struct flag_list flags = {0};
    flags_of_verb(verb, &flags);
    for (size_t i = 0; i < flags.count; i++) {
        const struct known_flag *flag = &flags.items[i];
        AUTO_FREE char *form = flag_synopsis(flag);
        bool is_own =
            verb->flags && flag->effect == FLAG_SETS_FIELD && !text_equal(flag->flag.field, "name");
        if (is_own)
            buffer_printf(&meaning, ". %s: %s", form, flag->flag.summary);
        else if (flag->effect == FLAG_JSON || flag->effect == FLAG_YES)
            buffer_printf(&shared, " [--%s]", flag->flag.name);
    }
    if (verb->traits & (VERB_CONFIGURES | VERB_ADDRESSES))
        buffer_add_text(&shared, verb->traits & VERB_CONFIGURES ? " [FLAGS]" : " [ADDRESS]");
    AUTO_FREE char *synopsis = help_synopsis(verb, buffer_text(&shared));
    print_entry(format, synopsis, meaning.data);
}

static void print_flags(const struct format *format)
{
    static const struct verb configuring = {.traits = VERB_CONFIGURES, .op = "ensure"};
    CLEANUP(flags_clear) struct flag_list flags = {0};
    flags_of_verb(&configuring, &flags);
    for (size_t i = 0; i < flags.count; i++) {
        AUTO_FREE char *form = flag_synopsis(&flags.items[i]);
        print_entry(format, form, flags.items[i].flag.summary);
    }
}

static void print_setting(const struct format *format, const struct setting *setting)
{
    AUTO_FREE char *form = flag_value_form(setting);
    AUTO_FREE char *term = text_printf("%s: %s", setting->key, form);
    AUTO_BUFFER struct buffer meaning = {0};
    buffer_add_text(&meaning, setting->summary);
    if (setting->fallback)
        buffer_printf(&meaning, ". Default: %s", setting->fallback);
    if (setting->traits & SETTING_REMEMBERED)
        buffer_add_text(&meaning, " (remembered)");
    if (setting->traits & SETTING_NOT_STORED)
        buffer_add_text(&meaning, " (not in files)");
    print_entry(format, term, meaning.data);
}

static void print_reference(const struct format *format)
{
    fputs(format->opening, stdout);
    print_section(format, "Commands", NULL);
    const struct verb *verb;
    for (size_t i = 0; (verb = verb_at(i)); i++)
        if (!(verb->traits & VERB_UNLISTED))
            print_verb(format, verb);
    print_section(format, "Flags",
                  "FLAGS is any of these. ADDRESS is --name, --project or --here.");
    print_flags(format);
    print_section(format, "Settings", SETTINGS_LEAD);
    for (size_t id = 0; id < SETTING_COUNT; id++)
        print_setting(format, &setting_table[id]);
    fputs(format->closing, stdout);
}

static bool run_reference(struct invocation *invocation, struct error *error)
{
    for (size_t i = 0; i < ARRAY_COUNT(formats); i++) {
        if (text_equal(formats[i].name, json_get_string(invocation->request, "format"))) {
            print_reference(&formats[i]);
            return true;
        }
    }
    return error_set(error, ERROR_USAGE, "the formats are markdown and man");
}

static const struct param format_params[] = {{"FORMAT", "format", PARAM_REQUIRED}, {0}};

const struct verb reference_verbs[] = {
    {"__reference", "print the reference as markdown or man", VERB_UNLISTED, format_params,
     .run = run_reference},
    {0},
};
