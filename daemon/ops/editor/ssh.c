#include "daemon/ops/editor/ssh.h"

#include "common/child.h"
#include "common/env.h"
#include "common/file.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/sandbox/inventory.h"
#include "specs/specs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define ENTRY_FILE "ssh_config"
#define KEY_FILE "ssh_key"
#define CONFIG_SIZE_MAX (16 * MIB)
#define USER_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

enum {
    PROGRAM_TIMEOUT_MS = 60 * 1000
};

/* The first value wins in ssh's configuration, so these hold against the user's own `Host *`. The
 * host key proves nothing: the way there is brig's socket, and the guest is not trusted anyway. */
static const char fixed_options[] = "    IdentitiesOnly yes\n"
                                    "    IdentityAgent none\n"
                                    "    PreferredAuthentications publickey\n"
                                    "    ForwardAgent no\n"
                                    "    ForwardX11 no\n"
                                    "    GSSAPIDelegateCredentials no\n"
                                    "    ControlPath none\n"
                                    "    StrictHostKeyChecking no\n"
                                    "    UserKnownHostsFile /dev/null\n"
                                    "    LogLevel ERROR\n";

/* Appends text with a backslash before each of `quoted`, and with % doubled if ssh expands it. */
static bool add_escaped(struct buffer *out, const char *text, const char *quoted, bool is_expanded,
                        struct error *error)
{
    if (strpbrk(text, "\r\n") || (is_expanded && *quoted && strstr(text, "${")))
        return error_set(error, ERROR_UNSUPPORTED, "ssh's configuration cannot hold \"%s\"", text);
    for (; *text; text++) {
        if (strchr(quoted, *text) || (is_expanded && *text == '%'))
            buffer_add_char(out, *text == '%' ? '%' : '\\');
        buffer_add_char(out, *text);
    }
    return true;
}

/* An editor that is started from the desktop has neither the variables nor the directory of the
 * user's shell, so what they resolved to is written down. */
static void add_locating_variables(const struct sandbox *sandbox, struct strlist *words)
{
    const struct locations *locations = sandbox->call->locations;
    const struct settings *settings = &sandbox->settings;
    env_copy(words, &sandbox->call->request->env, (const char *const[]){"HOME", NULL});
    env_set(words, "BRIG_PROFILE_DIR", sandbox->profile_dir);
    env_set(words, "BRIG_STATE_DIR", locations->state_dir);
    env_set(words, "BRIG_IMAGE_STORE", locations->image_store);

    if (settings_chosen(settings, SETTING_SECRET_STORE))
        env_set(words, "BRIG_SECRET_STORE", settings_text(settings, SETTING_SECRET_STORE));
}

static bool add_proxy_command(const struct sandbox *sandbox, struct buffer *entry,
                              struct error *error)
{
    AUTO_FREE char *client = path_find_helper("brig", error);
    if (!client)
        return false;

    AUTO_STRLIST struct strlist words = {0};
    strlist_add(&words, "/usr/bin/env");
    add_locating_variables(sandbox, &words);
    STRLIST_ADD(&words, client, "__ssh", "--quiet", sandbox->name);

    buffer_add_text(entry, "    ProxyCommand");
    for (size_t i = 0; i < words.count; i++) {
        AUTO_FREE char *word = text_shell_word(words.items[i]);
        buffer_add_char(entry, ' ');
        if (!add_escaped(entry, word, "", true, error))
            return false;
    }
    buffer_add_char(entry, '\n');
    return true;
}

/* The guest's answer goes into a file that ssh obeys, so it is checked. */
static char *ask_user_name(const struct sandbox *sandbox, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, "/bin/sh", "-c", "test -x /usr/sbin/sshd && id -un");
    const struct command command = {&argv, &(struct strlist){0}, &(struct strlist){0}, "/"};
    const struct child_spec how = {.timeout_ms = PROGRAM_TIMEOUT_MS, .output_max = KIB};
    CLEANUP(child_result_clear) struct child_result result = {0};
    if (!driver_run(&sandbox->handle, &sandbox->plan, &command, &how, &result, error))
        return NULL;

    AUTO_FREE char *name = text_trim(buffer_steal(&result.out));
    if (result.status == 0 && *name && *name != '-' && name[strspn(name, USER_LETTERS)] == '\0')
        return STEAL(name);
    error_set(error, ERROR_UNAVAILABLE, "%s has no sshd; install the openssh-server package in it",
              sandbox->name);
    return NULL;
}

static bool make_key(const struct sandbox *sandbox, const char *path, struct error *error)
{
    AUTO_FREE char *public_path = text_printf("%s.pub", path);
    if (access(public_path, F_OK) == 0)
        return true;
    const struct strlist *env = &sandbox->call->request->env;
    AUTO_FREE char *program = program_find("ssh-keygen", "openssh-client", env, error);
    if (!program || !file_remove_tree(AT_FDCWD, path, error))
        return false;
    AUTO_STRLIST struct strlist argv = {0};
    STRLIST_ADD(&argv, program, "-q", "-t", "ed25519", "-N", "", "-C", "brig", "-f", path);
    return child_check(&(struct child_spec){&argv, .timeout_ms = PROGRAM_TIMEOUT_MS}, NULL, error);
}

bool ssh_write_entry(const struct sandbox *sandbox, struct buffer *entry, struct error *error)
{
    AUTO_FREE char *key = path_join(sandbox->dir, KEY_FILE);
    AUTO_FREE char *path = path_join(sandbox->dir, ENTRY_FILE);
    AUTO_FREE char *user = ask_user_name(sandbox, error);
    if (!user || !make_key(sandbox, key, error))
        return false;

    buffer_printf(entry, "Host %s\n    User %s\n    IdentityFile \"", sandbox->name, user);
    if (!add_escaped(entry, key, "\"\\", true, error))
        return false;
    buffer_printf(entry, "\"\n%s", fixed_options);
    return add_proxy_command(sandbox, entry, error) &&
           file_replace(AT_FDCWD, path, entry, 0600, FILE_VOLATILE, error);
}

bool ssh_include_entries(const struct call *call, struct error *error)
{
    AUTO_FREE char *any_sandbox = inventory_dir(call->services->inventory, "*");
    /* Newer versions of ssh expand % here and older ones do not, but all of them take a pattern. */
    for (char *percent = any_sandbox; (percent = strchr(percent, '%'));)
        *percent = '?';

    AUTO_BUFFER struct buffer config = {0};
    buffer_add_text(&config, "Include \"");
    if (!add_escaped(&config, any_sandbox, "\"\\", false, error))
        return false;
    buffer_add_text(&config, "/" ENTRY_FILE "\"");
    AUTO_FREE char *line = text_printf("\n%s", config.data);
    buffer_add_text(&config, "\n\n");

    /* Resolved, so that a link into the user's dotfiles stays one. */
    size_t start = config.length;
    AUTO_FREE char *path = path_resolve("~/.ssh/config", NULL, call->locations->home, error);
    if (!path || (!file_read(path, CONFIG_SIZE_MAX, &config, error) &&
                  !error_forgive(error, ERROR_NOT_FOUND)))
        return false;
    /* At the start of a line, so that one that is commented out does not count. */
    if (strstr(config.data + start - 1, line))
        return true;

    AUTO_FREE char *dir = path_parent(path);
    return progress_confirm(call->progress, "ssh-config", error,
                            "an editor finds sandboxes by this line at the top of %s: %s", path,
                            line + 1) &&
           file_make_dirs(dir, 0700, error) &&
           file_replace(AT_FDCWD, path, &config, 0600, FILE_DURABLE, error);
}

bool ssh_server_argv(const struct sandbox *sandbox, struct strlist *argv, struct error *error)
{
    AUTO_FREE char *path = text_printf("%s/" KEY_FILE ".pub", sandbox->dir);
    AUTO_BUFFER struct buffer key = {0};
    if (!file_read(path, 4 * KIB, &key, error))
        return error_wrap(error, "run `brig ssh-config` for %s again", sandbox->name);
    STRLIST_ADD(argv, "/bin/sh", "-c", spec_find("guest/sshd.sh")->text, "sshd", buffer_text(&key));
    return true;
}
