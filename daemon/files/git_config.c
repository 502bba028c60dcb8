#include "daemon/files/git_config.h"

#include "common/confined.h"
#include "common/text.h"
#include "daemon/files/entries.h"
#include "daemon/lib/url.h"

#include <fnmatch.h>
#include <string.h>

#define CONFIG_SIZE_MAX (4 * MIB)

/* Globs for the keys that stay on the host. An included file may hold anything, the host's file
 * monitor is not in the guest, and a proxy's password may come without the "://" of a URL. */
static const char *const private_keys[] = {
    "credential.*",  "include.*",     "includeif.*",    "sendemail.*",
    "imap.*",        "core.askpass",  "core.fsmonitor", "http.*header",
    "http.*cookie*", "http.*sslkey*", "http.*proxy",    "remote.*.proxy",
};

/* Words that mark a value as a credential, in the last part of any key. */
static const char *const private_words[] = {"token", "pass", "secret", "apikey", "api-key", "auth"};

bool git_config_read(const struct safe_git *git, int root_fd, const char *path,
                     struct strlist *entries, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    if (!confined_read(root_fd, path, CONFIG_SIZE_MAX, &text, error))
        return false;

    AUTO_GIT_COMMAND struct git_command command;
    git_command_init(&command, git);
    STRLIST_ADD(&command.argv, "config", "--file", "-", "--no-includes", "--list", "-z");
    command.spec.input = &text;
    CLEANUP(child_result_clear) struct child_result result = {0};
    if (!child_run(&command.spec, &result, error))
        return false;
    if (result.status == 0)
        git_split_output(&result.out, entries);
    return true;
}

const char *git_config_get(const struct strlist *entries, const char *key)
{
    for (size_t i = entries->count; i-- > 0;) {
        const char *rest = text_after(entries->items[i], key);
        if (rest && *rest == '\n')
            return rest + 1;
    }
    return NULL;
}

bool git_config_is_sha256(const struct strlist *entries)
{
    return text_equal(git_config_get(entries, "extensions.objectformat"), "sha256");
}

static bool is_private(const char *key)
{
    for (size_t i = 0; i < ARRAY_COUNT(private_keys); i++)
        if (fnmatch(private_keys[i], key, 0) == 0)
            return true;
    const char *name = strrchr(key, '.');
    for (size_t i = 0; name && i < ARRAY_COUNT(private_words); i++)
        if (strstr(name, private_words[i]))
            return true;
    return name == NULL;
}

void git_config_add_public(struct strlist *entries, const struct strlist *from)
{
    for (size_t i = 0; i < from->count; i++) {
        AUTO_FREE char *key = text_slice(from->items[i], strcspn(from->items[i], "\n"));
        if (!is_private(key))
            strlist_take(entries, url_drop_logins(from->items[i]));
    }
}

static struct strlist sorted_copy(const struct strlist *list)
{
    struct strlist copy = {0};
    strlist_extend(&copy, list);
    strlist_sort(&copy);
    return copy;
}

void git_config_merge(struct strlist *entries, const struct strlist *before,
                      const struct strlist *after)
{
    AUTO_STRLIST struct strlist present = sorted_copy(entries);
    AUTO_STRLIST struct strlist old = sorted_copy(before);
    AUTO_STRLIST struct strlist new = sorted_copy(after);
    struct strlist merged = {0};
    for (size_t i = 0; i < entries->count; i++)
        if (!sorted_has(&old, entries->items[i]) || sorted_has(&new, entries->items[i]))
            strlist_add(&merged, entries->items[i]);
    for (size_t i = 0; i < after->count; i++)
        if (!sorted_has(&old, after->items[i]) && !sorted_has(&present, after->items[i]))
            strlist_add(&merged, after->items[i]);
    strlist_clear(entries);
    *entries = merged;
}

static void add_quoted(struct buffer *out, const char *text, size_t length)
{
    buffer_add_char(out, '"');
    for (size_t i = 0; i < length; i++) {
        if (strchr("\"\\\n", text[i]))
            buffer_add_char(out, '\\');
        buffer_add_char(out, text[i] == '\n' ? 'n' : text[i]);
    }
    buffer_add_char(out, '"');
}

/* `group` is a key less its last part: a section, and perhaps a dot and a subsection. */
static void add_heading(struct buffer *out, const char *group)
{
    size_t section_length = strcspn(group, ".");
    buffer_printf(out, "[%.*s", (int)section_length, group);
    if (group[section_length]) {
        const char *subsection = group + section_length + 1;
        buffer_add_char(out, ' ');
        add_quoted(out, subsection, strlen(subsection));
    }
    buffer_add_text(out, "]\n");
}

void git_config_write(const struct strlist *entries, struct buffer *out)
{
    AUTO_FREE char *previous = NULL;
    for (size_t i = 0; i < entries->count; i++) {
        const char *value = strchr(entries->items[i], '\n');
        AUTO_FREE char *group = text_slice(entries->items[i], strcspn(entries->items[i], "\n"));
        char *name = strrchr(group, '.');
        if (!name)
            continue;
        *name++ = '\0';
        if (!text_equal(group, previous))
            add_heading(out, group);
        buffer_printf(out, "\t%s%s", name, value ? " = " : "");
        if (value)
            add_quoted(out, value + 1, strlen(value + 1));
        buffer_add_char(out, '\n');
        memory_release(&previous);
        previous = STEAL(group);
    }
}
