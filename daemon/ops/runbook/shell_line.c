#include "daemon/ops/runbook/shell_line.h"

#include "common/path.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define WORD_ENDS " \t\n;|&<>()`"

/* Lists of words, with a space on either side of each. */
#define KEYWORDS " ! { } do done elif else esac fi if then until while coproc "
#define HEADING_KEYWORDS " [[ case for function select " /* what follows these is no command */
#define EVALUATORS " alias eval trap "
#define SHELLS " ash bash csh dash fish ksh mksh rbash sh tcsh zsh "
#define LAUNCHERS                                                                           \
    " builtin busybox command doas env exec find flock nice nohup setsid stdbuf sudo time " \
    "timeout watch xargs "

static const char *const harmless_redirections[] = {"2>&1", ">&2", ">/dev/null", "2>/dev/null"};

struct scanner {
    const char *at;
    struct shell_line *line;
    struct shell_command command;
    bool in_heading;
    struct buffer word;
    bool word_varies;
};

static bool is_among(const char *word, const char *list)
{
    AUTO_FREE char *spaced = text_printf(" %s ", word);
    return !strchr(word, ' ') && strstr(list, spaced);
}

static void obscure(struct scanner *scanner, const char *obscurity)
{
    if (!scanner->line->obscurity)
        scanner->line->obscurity = obscurity;
}

static void scan_dollar(struct scanner *scanner, bool quoted)
{
    const char *next = scanner->at + 1;
    size_t braced = *next == '{' ? strspn(next + 1, NAME_CHARACTERS) : 0;
    bool is_plain = (braced > 0 && next[braced + 1] == '}') ||
                    strchr(NAME_CHARACTERS "?#@*$ \t\n", *next) || (quoted && *next == '"');
    if (!is_plain)
        obscure(scanner, *next == '(' ? "a command substitution" : "an expansion with `$`");
    scanner->word_varies = true;
    buffer_add_char(&scanner->word, *scanner->at++);
}

/* Between double quotes, a backslash escapes only a few characters. */
static void scan_backslash(struct scanner *scanner, bool quoted)
{
    char next = scanner->at[1];
    if (!next || (quoted && !strchr("$`\"\\\n", next))) {
        buffer_add_char(&scanner->word, *scanner->at++);
        return;
    }
    if (next != '\n')
        buffer_add_char(&scanner->word, next);
    scanner->at += 2;
}

static void scan_quoted(struct scanner *scanner)
{
    char quote = *scanner->at++;
    while (*scanner->at && *scanner->at != quote) {
        if (quote == '"' && *scanner->at == '`')
            obscure(scanner, "a command substitution");
        if (quote == '"' && *scanner->at == '$')
            scan_dollar(scanner, true);
        else if (quote == '"' && *scanner->at == '\\')
            scan_backslash(scanner, true);
        else
            buffer_add_char(&scanner->word, *scanner->at++);
    }
    if (*scanner->at)
        scanner->at++;
    else
        obscure(scanner, "an unclosed quote");
}

static void scan_word(struct scanner *scanner)
{
    buffer_truncate(&scanner->word, 0);
    scanner->word_varies = false;
    while (!strchr(WORD_ENDS, *scanner->at)) {
        char c = *scanner->at;
        if (c == '\'' || c == '"') {
            scan_quoted(scanner);
        } else if (c == '$') {
            scan_dollar(scanner, false);
        } else if (c == '\\') {
            scan_backslash(scanner, false);
        } else {
            scanner->word_varies |= strchr("*?{~]", c) && (c != ']' || scanner->word.length > 0);
            buffer_add_char(&scanner->word, *scanner->at++);
        }
    }
}

static void add_word(struct scanner *scanner)
{
    struct shell_command *command = &scanner->command;
    const char *word = buffer_text(&scanner->word);
    if (command->words.count == 0) {
        size_t name_length = strspn(word, NAME_CHARACTERS "+");
        if (name_length > 0 && word[name_length] == '=') {
            obscure(scanner, "a variable assignment");
            return;
        }
        scanner->in_heading |= is_among(word, HEADING_KEYWORDS);
        if (scanner->in_heading || is_among(word, KEYWORDS)) {
            obscure(scanner, "a compound command");
            return;
        }
    }
    if (command->fixed == command->words.count && !scanner->word_varies)
        command->fixed++;
    strlist_add(&command->words, word);
}

static void end_command(struct scanner *scanner)
{
    if (scanner->command.words.count > 0)
        *ARRAY_PUSH(scanner->line->commands, scanner->line->count) = scanner->command;
    scanner->command = (struct shell_command){0};
    scanner->in_heading = false;
}

static bool skip_harmless_redirection(struct scanner *scanner)
{
    for (size_t i = 0; i < ARRAY_COUNT(harmless_redirections); i++) {
        const char *rest = text_after(scanner->at, harmless_redirections[i]);
        if (rest && strchr(" \t\n;|&", *rest)) {
            scanner->at = rest;
            return true;
        }
    }
    return false;
}

static void scan_redirection(struct scanner *scanner)
{
    obscure(scanner, "a redirection");
    if (text_after(scanner->at, "<<")) {
        scanner->at += strlen(scanner->at); /* a here-document's lines are not commands */
        return;
    }
    scanner->at += strspn(scanner->at, "<>&| \t");
    scan_word(scanner);
}

static void scan_separator(struct scanner *scanner)
{
    char c = *scanner->at++;
    if (c == '&' && *scanner->at == '&')
        scanner->at++;
    else if (c == '&')
        obscure(scanner, "a background job");
    else if (c == '`')
        obscure(scanner, "a command substitution");
    else if (c == '(' || c == ')')
        obscure(scanner, "a subshell");
    end_command(scanner);
}

void shell_line_init(struct shell_line *line, const char *text)
{
    *line = (struct shell_line){0};
    struct scanner scanner = {text, line};
    while (*scanner.at) {
        char c = *scanner.at;
        if (c == ' ' || c == '\t') {
            scanner.at++;
        } else if (text_after(scanner.at, "\\\n")) {
            scanner.at += 2;
        } else if (c == '#') {
            scanner.at += strcspn(scanner.at, "\n");
        } else if (skip_harmless_redirection(&scanner)) {
            continue;
        } else if (c == '<' || c == '>') {
            scan_redirection(&scanner);
        } else if (strchr(WORD_ENDS, c)) {
            scan_separator(&scanner);
        } else {
            scan_word(&scanner);
            add_word(&scanner);
        }
    }
    end_command(&scanner);
    buffer_clear(&scanner.word);
}

void shell_line_clear(struct shell_line *line)
{
    for (size_t i = 0; i < line->count; i++)
        strlist_clear(&line->commands[i].words);
    free(line->commands);
    *line = (struct shell_line){0};
}

/* Whether the words from `at` on are options that take no text, and then a script's path. */
static bool names_script(const struct shell_command *command, size_t at)
{
    for (; at < command->fixed; at++) {
        const char *word = command->words.items[at];
        if (*word != '-' && *word != '+')
            return !strstr(word, "dev/") && !strstr(word, "proc/");
        if (!word[1] || word[1 + strspn(word + 1, "euvx")])
            return false;
    }
    return false;
}

bool shell_command_is_wrapper(const struct shell_command *command)
{
    bool launches = is_among(path_base(command->words.items[0]), LAUNCHERS);
    for (size_t i = 0; i < (launches ? command->words.count : 1); i++) {
        const char *name = path_base(command->words.items[i]);
        if (is_among(name, EVALUATORS) || (is_among(name, SHELLS) && !names_script(command, i + 1)))
            return true;
    }
    return false;
}

bool shell_command_starts_with(const struct shell_command *command,
                               const struct shell_command *prefix)
{
    if (command->fixed < prefix->words.count)
        return false;
    for (size_t i = 0; i < prefix->words.count; i++) {
        if (!text_equal(command->words.items[i], prefix->words.items[i]))
            return false;
    }
    return true;
}
