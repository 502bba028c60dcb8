#include "daemon/helpers/shim/boot_layer.h"

#include "common/confined.h"
#include "common/env.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/helpers/shim/fs/tree.h"
#include "daemon/helpers/shim/net/net.h"
#include "daemon/lib/account.h"
#include "daemon/lib/contract/shim.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define BUNDLE_PATH GUEST_DIR "/" BOOT_LAYER_BUNDLE
#define ACCOUNTS_FILE_MAX (16 * MIB)

static const char *const bundle_variables[] = {
    "SSL_CERT_FILE",  "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",      "PIP_CERT",
};

struct builder {
    const struct boot *boot;
    int layer_fd;
    struct account account;
    const char *shell;
};

/* Opens the topmost layer that has an entry at `path`, or gives -1. */
static int find_in_image(const struct boot *boot, const char *path, struct stat *status)
{
    for (size_t i = 0; i < boot->layers.count; i++) {
        AUTO_ERROR struct error error = {0};
        AUTO_CLOSE int fd = open(boot->layers.items[i], O_PATH | O_DIRECTORY | O_CLOEXEC);

        if (confined_stat(fd, path, status, &error))
            return S_ISCHR(status->st_mode) ? -1 : fd_steal(&fd); /* a device is a whiteout */
        if (error.code == ERROR_REFUSED)
            break;
    }
    return -1;
}

/* The type of the image's entry, or 0. */
static mode_t type_in_image(const struct boot *boot, const char *path)
{
    struct stat status;
    AUTO_CLOSE int fd = find_in_image(boot, path, &status);

    return fd < 0 ? 0 : status.st_mode & S_IFMT;
}

static void read_from_image(const struct boot *boot, const char *path, struct buffer *text)
{
    AUTO_ERROR struct error ignored = {0};
    struct stat status;
    AUTO_CLOSE int fd = find_in_image(boot, path, &status);

    if (fd >= 0 && !confined_read(fd, path, ACCOUNTS_FILE_MAX, text, &ignored))
        buffer_clear(text);
}

static bool add_file(const struct builder *builder, const char *path, mode_t mode, const char *text,
                     struct error *error)
{
    AUTO_CLOSE int fd = confined_open(builder->layer_fd, path, O_WRONLY | O_CREAT, mode, error);

    return fd >= 0 && fd_write_all(fd, text, strlen(text), error);
}

static bool add_dir(const struct builder *builder, const char *path, mode_t mode,
                    struct error *error)
{
    AUTO_CLOSE int fd = confined_open_dir(builder->layer_fd, path, true, error);

    return fd >= 0 && (fchmod(fd, mode) == 0 || error_errno(error, "cannot make %s", path));
}

static bool add_mount_points(const struct builder *builder, struct error *error)
{
    static const char *const points[] = {"dev", "proc", "sys", &GUEST_DIR[1]};

    for (size_t i = 0; i < ARRAY_COUNT(points); i++)
        if (!add_dir(builder, points[i], 0755, error))
            return false;
    return type_in_image(builder->boot, "tmp") || add_dir(builder, "tmp", 01777, error);
}

static bool add_account(struct builder *builder, struct error *error)
{
    const struct boot *boot = builder->boot;
    AUTO_BUFFER struct buffer passwd = {0};
    AUTO_BUFFER struct buffer group = {0};
    AUTO_BUFFER struct buffer new_passwd = {0};
    AUTO_BUFFER struct buffer new_group = {0};

    read_from_image(boot, "etc/passwd", &passwd);
    account_choose(&builder->account, boot->plan.run_as_root, boot->image_user,
                   boot->plan.guest_home, buffer_text(&passwd));
    builder->shell = type_in_image(boot, "bin/bash")       ? "/bin/bash"
                     : type_in_image(boot, "usr/bin/bash") ? "/usr/bin/bash"
                                                           : "/bin/sh";

    /* A build's packages may add users, and would then copy an edited file into their layer. */
    if (boot->plan.run_as_root && !boot->plan.workspace && passwd.length > 0)
        return true;
    read_from_image(boot, "etc/group", &group);
    account_edit_passwd(&builder->account, boot->plan.guest_home, builder->shell,
                        buffer_text(&passwd), &new_passwd);
    account_edit_group(&builder->account, buffer_text(&group), &new_group);
    return add_file(builder, "etc/passwd", 0644, new_passwd.data, error) &&
           add_file(builder, "etc/group", 0644, new_group.data, error);
}

static bool add_sudo_rule(const struct builder *builder, struct error *error)
{
    AUTO_BUFFER struct buffer rule = {0};

    if (!builder->boot->plan.sudo || builder->account.id == 0)
        return true;
    buffer_printf(&rule, "%s ALL=(ALL:ALL) NOPASSWD: ALL\n", builder->account.name);
    for (size_t i = 0; i < ARRAY_COUNT(bundle_variables); i++)
        buffer_printf(&rule, "Defaults env_keep += %s\n", bundle_variables[i]);
    return add_file(builder, "etc/sudoers.d/brig", 0440, rule.data, error);
}

static bool add_names(const struct builder *builder, const char *host_name, struct error *error)
{
    AUTO_FREE char *line = text_printf("%s\n", host_name);
    AUTO_FREE char *hosts = text_printf("127.0.0.1 localhost\n::1 localhost ip6-localhost\n"
                                        "127.0.0.1 %s\n::1 %s\n",
                                        host_name, host_name);

    return add_file(builder, "etc/hostname", 0644, line, error) &&
           add_file(builder, "etc/hosts", 0644, hosts, error) &&
           add_file(builder, "etc/resolv.conf", 0644, "nameserver " NET_NAMESERVER "\n", error);
}

/* For programs that read no variable. apt is told apart, since an upgrade replaces the link. */
static bool add_trust(const struct builder *builder, struct error *error)
{
    mode_t certs = type_in_image(builder->boot, "etc/ssl/certs");

    if (!builder->boot->ca_bundle)
        return true;
    if (certs == S_IFDIR || (!certs && type_in_image(builder->boot, "etc/ssl") != S_IFLNK)) {
        if (!add_dir(builder, "etc/ssl/certs", 0755, error))
            return false;
        if (symlinkat(BUNDLE_PATH, builder->layer_fd, "etc/ssl/certs/ca-certificates.crt") < 0)
            return error_errno(error, "cannot link the certificates");
    }
    return type_in_image(builder->boot, "etc/apt/apt.conf.d") != S_IFDIR ||
           add_file(builder, "etc/apt/apt.conf.d/90brig-authorities", 0644,
                    "Acquire::https::CAInfo \"" BUNDLE_PATH "\";\n", error);
}

static void make_env(const struct builder *builder, struct strlist *env)
{
    const struct boot *boot = builder->boot;
    const char *image_path = env_get(&boot->image_env, "PATH");

    /* The user's own programs come last, since `sudo -E` and commands run as root look here too. */
    AUTO_FREE char *path =
        text_printf("%s:%s/.local/bin:" GUEST_DIR, image_path ? image_path : "/usr/bin:/bin",
                    strchr(boot->plan.guest_home, ':') ? "" : boot->plan.guest_home);

    strlist_extend(env, &boot->image_env);
    env_set(env, "PATH", path);
    env_set(env, "HOME", boot->plan.guest_home);
    env_set(env, "USER", builder->account.name);
    env_set(env, "LOGNAME", builder->account.name);
    env_set(env, "SHELL", builder->shell);
    env_set(env, "BROWSER", GUEST_DIR "/" BOOT_LAYER_BROWSER);
    for (size_t i = 0; boot->ca_bundle && i < ARRAY_COUNT(bundle_variables); i++)
        env_set(env, bundle_variables[i], BUNDLE_PATH);
}

static bool give_to_root(void *context, int dir_fd, const char *name, const struct statx *status)
{
    unsigned root_id = ((const struct builder *)context)->boot->root_id;

    (void)status;
    return fchownat(dir_fd, name, root_id, root_id, AT_SYMLINK_NOFOLLOW) == 0;
}

bool boot_layer_make(struct boot_layer *layer, const struct boot *boot, struct error *error)
{
    AUTO_FREE char *path = path_join(boot->dir, SHIM_BOOT_LAYER);

    if (!file_remove_tree(AT_FDCWD, path, error) || !tree_make_root_dir(path, boot->root_id, error))
        return false;

    AUTO_CLOSE int layer_fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct builder builder = {.boot = boot, .layer_fd = layer_fd};
    layer->host_name =
        text_slice(boot->plan.sandbox, strnlen(boot->plan.sandbox, HOST_NAME_MAX - 1));

    bool made = add_account(&builder, error) && add_mount_points(&builder, error) &&
                add_sudo_rule(&builder, error) && add_names(&builder, layer->host_name, error) &&
                add_trust(&builder, error);
    tree_walk(layer_fd, ".", give_to_root, &builder);
    layer->user = builder.account.id;
    make_env(&builder, &layer->env);
    account_clear(&builder.account);
    return made || error_wrap(error, "cannot make the guest's boot layer");
}
