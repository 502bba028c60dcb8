#include "daemon/home/seed.h"

#include "common/confined.h"
#include "common/fd.h"
#include "common/path.h"
#include "common/text.h"
#include "daemon/home/seed_edit.h"
#include "daemon/home/skills.h"
#include "daemon/lib/file_cache.h"
#include "daemon/plan/mounts.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRUST_FILE_MAX (8 * MIB)

enum {
    SEED_MODE = 0600,
    TRUST_ATTEMPTS = 3,
    REMEMBERED_MAX = 512,
};

struct seeder {
    struct file_cache *done;
    pthread_mutex_t editing; /* sandboxes that share a home also share the file to be edited */
};

struct seeder *seeder_new(void)
{
    struct seeder *seeder = memory_new(sizeof *seeder);
    seeder->done = file_cache_new(REMEMBERED_MAX);
    pthread_mutex_init(&seeder->editing, NULL);
    return seeder;
}

void seeder_free(struct seeder *seeder)
{
    if (!seeder)
        return;
    file_cache_free(seeder->done);
    pthread_mutex_destroy(&seeder->editing);
    free(seeder);
}

static int open_root(const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        error_errno(error, "cannot open %s", path);
    return fd;
}

/* A missing file has a status of zeroes. */
static bool stat_file(int home_fd, const char *file, struct stat *status, struct error *error)
{
    if (!confined_stat(home_fd, file, status, error)) {
        *status = (struct stat){0};
        return error_forgive(error, ERROR_NOT_FOUND);
    }
    if (S_ISREG(status->st_mode))
        return true;
    return error_set(error, ERROR_REFUSED, "%s is %s; remove it and try again", file,
                     S_ISLNK(status->st_mode) ? "a symbolic link" : "not a regular file");
}

static void add_seed(const struct json *seed, struct buffer *text)
{
    if (json_is(seed, JSON_STRING))
        buffer_add(text, seed->text, seed->length);
    else if (seed)
        json_write_pretty(seed, text);
}

static bool write_seed(int home_fd, const struct onboarding *onboarding, struct error *error)
{
    struct stat status;
    if (!stat_file(home_fd, onboarding->file, &status, error))
        return false;
    if (status.st_size > 0)
        return true;

    AUTO_BUFFER struct buffer text = {0};
    add_seed(onboarding->seed, &text);
    return confined_replace(home_fd, onboarding->file, &text, SEED_MODE, error);
}

bool seed_workspace(const struct profile *profile, const char *workspace, struct error *error)
{
    AUTO_CLOSE int home_fd = open_root(workspace, error);
    if (home_fd < 0)
        return false;

    for (size_t i = 0; i < profile->onboarding_count; i++) {
        if (profile->onboarding[i].seed && !write_seed(home_fd, &profile->onboarding[i], error))
            return error_wrap(error, "cannot prepare the workspace %s", workspace);
    }
    return true;
}

/* The innermost repository below `root_fd` that holds `below`, as the length of its path. */
static size_t find_repository(int root_fd, const char *below)
{
    for (size_t length = strlen(below);;) {
        AUTO_ERROR struct error absent = {0};
        AUTO_FREE char *marker = text_printf("%.*s%s.git", (int)length, below, length ? "/" : "");
        struct stat status;
        if (confined_stat(root_fd, marker, &status, &absent))
            return length;
        if (length == 0)
            return strlen(below);
        while (--length > 0 && below[length] != '/')
            continue;
    }
}

/* Where the agent will look for trust: the guest's path of the repository that the command starts
 * in, or else of the starting directory itself. */
static char *find_trusted_dir(const struct plan *plan, const char *start)
{
    const struct plan_mount *mount =
        plan_shows_in_place(plan, start) ? plan_find_mount(plan, start) : NULL;
    const char *below = path_within(start, mount ? mount->target : plan->guest_home);
    if (!below || !*below)
        return text_copy(start);

    AUTO_ERROR struct error absent = {0};
    AUTO_CLOSE int root_fd = open_root(mount ? mount->source : plan->workspace, &absent);
    size_t kept = root_fd < 0 ? strlen(below) : find_repository(root_fd, below);
    size_t root_length = strlen(start) - strlen(below) - 1;

    return text_slice(start, root_length + (kept ? 1 + kept : 0));
}

static bool is_mounted(const struct profile *profile, const char *file)
{
    for (size_t i = 0; i < profile->volume_count; i++) {
        if (profile->volumes[i].file && text_equal(profile->volumes[i].path, file))
            return true;
    }
    return false;
}

/* A file that is mounted by itself would vanish from a running guest if it were replaced. */
static bool overwrite(int home_fd, const char *file, const struct buffer *text, struct error *error)
{
    AUTO_CLOSE int fd = confined_open(home_fd, file, O_WRONLY | O_CREAT, SEED_MODE, error);
    return fd >= 0 && fd_write_all(fd, text->data, text->length, error) &&
           (ftruncate(fd, (off_t)text->length) == 0 || error_errno(error, "cannot write %s", file));
}

/* ERROR_EXISTS when the guest saved the file meanwhile, since writing would then undo that. */
static bool edit_once(const struct profile *profile, int home_fd,
                      const struct onboarding *onboarding, const char *dir, struct error *error)
{
    const char *file = onboarding->file;
    AUTO_BUFFER struct buffer text = {0};
    AUTO_BUFFER struct buffer edited = {0};
    struct stat before, after;
    if (!stat_file(home_fd, file, &before, error))
        return false;
    if (before.st_size == 0)
        add_seed(onboarding->seed, &text);
    else if (!confined_read(home_fd, file, TRUST_FILE_MAX, &text, error))
        return false;

    if (!seed_edit_trust(onboarding, dir, &text, &edited, error))
        return false;
    if (edited.length == 0)
        return true;

    if (!stat_file(home_fd, file, &after, error))
        return false;
    struct file_stamp was = file_stamp_from(&before), is = file_stamp_from(&after);
    if (!file_stamp_equal(&was, &is))
        return error_set(error, ERROR_EXISTS, "it keeps changing");
    if (is_mounted(profile, file))
        return overwrite(home_fd, file, &edited, error);
    mode_t mode = before.st_mode ? before.st_mode & 0666 : SEED_MODE;
    return confined_replace(home_fd, file, &edited, mode, error);
}

static bool edit(struct seeder *seeder, const struct profile *profile, int home_fd,
                 const struct onboarding *onboarding, const char *dir, struct error *error)
{
    pthread_mutex_lock(&seeder->editing);
    bool ok = edit_once(profile, home_fd, onboarding, dir, error);
    for (int i = 1; !ok && i < TRUST_ATTEMPTS && error_forgive(error, ERROR_EXISTS); i++)
        ok = edit_once(profile, home_fd, onboarding, dir, error);
    pthread_mutex_unlock(&seeder->editing);
    return ok;
}

static bool trust(struct seeder *seeder, const struct home *home, int home_fd,
                  const struct onboarding *onboarding, const char *dir, struct error *error)
{
    struct stat status;
    if (!stat_file(home_fd, onboarding->file, &status, error))
        return false;

    /* The stamp is from before the edit, so that no change of the guest's can go unnoticed. */
    struct file_stamp stamp = file_stamp_from(&status);
    AUTO_FREE char *key = text_printf("%s\n%s\n%s", home->plan->sandbox, onboarding->file, dir);
    if (file_cache_has(seeder->done, key, &stamp, 1))
        return true;
    if (!edit(seeder, home->profile, home_fd, onboarding, dir, error))
        return false;
    if (status.st_size > 0)
        file_cache_put(seeder->done, key, &stamp, 1, NULL);
    return true;
}

bool seed_trust(struct seeder *seeder, const struct home *home, const char *start_dir,
                struct error *error)
{
    const struct profile *profile = home->profile;
    const char *workspace = home->plan->workspace;
    if (profile->onboarding_count == 0)
        return true;

    AUTO_CLOSE int home_fd = open_root(workspace, error);
    AUTO_FREE char *dir = find_trusted_dir(home->plan, start_dir);

    for (size_t i = 0; home_fd >= 0 && i < profile->onboarding_count; i++) {
        const struct onboarding *onboarding = &profile->onboarding[i];

        if ((!onboarding->trust_text && onboarding->trust_key.count == 0) ||
            trust(seeder, home, home_fd, onboarding, dir, error))
            continue;
        if (error->code == ERROR_REFUSED)
            return error_wrap(error, "cannot prepare the workspace %s", workspace);
        progress_say(home->call->progress, PROGRESS_WARNING,
                     "%s/%s is left alone, so the agent may ask whether to trust %s: %s", workspace,
                     onboarding->file, dir, error->message);
        error_clear(error);
    }
    return home_fd >= 0;
}

bool seed_skills(struct seeder *seeder, const struct home *home, struct error *error)
{
    AUTO_CLOSE int home_fd = open_root(home->plan->workspace, error);

    return home_fd >= 0 && skills_copy(home, home_fd, seeder->done, error);
}
