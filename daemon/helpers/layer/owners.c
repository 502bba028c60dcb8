/* A guest whose user is not IDS_USER sees those two ids exchanged (see ids_new_guest_namespace).
 * This layer exchanges them on the image's files too, so that the user still owns its own. It holds
 * only those files, and is made by changing their owners through an overlay. */
#include "common/confined.h"
#include "common/fd.h"
#include "common/text.h"
#include "daemon/helpers/layer/layer.h"
#include "daemon/lib/account.h"
#include "daemon/lib/contract/layer.h"
#include "daemon/lib/ids.h"

#include <fcntl.h>
#include <fts.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#define SPARE "spare"
#define MERGED SPARE "/merged"
#define WORK SPARE "/work"
#define PASSWD_SIZE_MAX (4 * MIB)

enum {
    DIR_MODE = 0755,
    PERMISSIONS = 07777,
};

/* The layers go by short links, since all of a mount's options must fit in a page. */
static bool mount_image(char **roots, struct error *error)
{
    static const char *const dirs[] = {LAYER_ROOT, SPARE, MERGED, WORK};
    for (size_t i = 0; i < ARRAY_COUNT(dirs); i++) {
        if (mkdir(dirs[i], DIR_MODE) < 0)
            return error_errno(error, "cannot make %s", dirs[i]);
    }

    AUTO_BUFFER struct buffer options = {0};
    buffer_add_text(&options,
                    "userxattr,volatile,upperdir=" LAYER_ROOT ",workdir=" WORK ",lowerdir=");
    for (size_t i = 0; roots[i]; i++) {
        AUTO_FREE char *link = text_printf(SPARE "/%zu", i);
        if (symlink(roots[i], link) < 0)
            return error_errno(error, "cannot make %s", link);
        buffer_printf(&options, "%s%s", i ? ":" : "", link);
    }
    return mount("overlay", MERGED, "overlay", MS_NOSUID | MS_NODEV | MS_NOEXEC, options.data) ==
               0 ||
           error_errno(error, "cannot mount the image");
}

static unsigned id_of_user(const char *image_user)
{
    AUTO_ERROR struct error absent = {0};
    AUTO_BUFFER struct buffer passwd = {0};
    AUTO_CLOSE int root_fd = open(MERGED, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    confined_read(root_fd, "etc/passwd", PASSWD_SIZE_MAX, &passwd, &absent);

    CLEANUP(account_clear) struct account account = {0};
    account_choose(&account, text_equal(image_user, "root"), image_user, "/", buffer_text(&passwd));
    return account.id;
}

static unsigned exchanged(unsigned id, unsigned user)
{
    return id == user ? IDS_USER : id == IDS_USER ? user : id;
}

/* An overlay copies a file once for each of its names, and some programs have hundreds. */
struct copy {
    dev_t device;
    ino_t inode;
    char path[];
};

struct exchange {
    unsigned user;
    int start_fd; /* where the walk's paths start */
    void *copies; /* a tsearch tree, of the files with several names */
};

static int compare_copies(const void *left, const void *right)
{
    const struct copy *a = left, *b = right;
    return a->inode != b->inode ? (a->inode > b->inode) - (a->inode < b->inode)
                                : (a->device > b->device) - (a->device < b->device);
}

/* The path at which this file was first met, or NULL if that is now. */
static const char *find_copy(struct exchange *exchange, const FTSENT *file)
{
    struct copy *copy = memory_new(sizeof *copy + file->fts_pathlen + 1);
    copy->device = file->fts_statp->st_dev;
    copy->inode = file->fts_statp->st_ino;
    memcpy(copy->path, file->fts_path, file->fts_pathlen);

    struct copy **found = tsearch(copy, &exchange->copies, compare_copies);
    if (found && *found == copy)
        return NULL;
    free(copy);
    return found ? (*found)->path : NULL;
}

static bool exchange_owner(struct exchange *exchange, const FTSENT *file)
{
    const struct stat *status = file->fts_statp;
    uid_t uid = exchanged(status->st_uid, exchange->user);
    gid_t gid = exchanged(status->st_gid, exchange->user);
    if (uid == status->st_uid && gid == status->st_gid)
        return true;

    bool is_linked = S_ISREG(status->st_mode) && status->st_nlink > 1;
    const char *copy = is_linked ? find_copy(exchange, file) : NULL;
    if (copy)
        return unlink(file->fts_accpath) == 0 &&
               linkat(exchange->start_fd, copy, AT_FDCWD, file->fts_accpath, 0) == 0;

    /* A change of owner drops the setuid and setgid bits. */
    return lchown(file->fts_accpath, uid, gid) == 0 &&
           (S_ISLNK(status->st_mode) ||
            chmod(file->fts_accpath, status->st_mode & PERMISSIONS) == 0);
}

static bool exchange_owners(unsigned user, struct error *error)
{
    AUTO_CLOSE int start_fd = open(".", O_PATH | O_CLOEXEC);
    struct exchange exchange = {user, start_fd};
    char merged[] = MERGED;
    FTS *walk = fts_open((char *[]){merged, NULL}, FTS_PHYSICAL, NULL);
    if (!walk)
        return error_errno(error, "cannot read the image");

    bool done = true;
    for (const FTSENT *file; done && (file = fts_read(walk));) {
        if (file->fts_info != FTS_DP && (file->fts_errno || !exchange_owner(&exchange, file)))
            done = error_errno(error, "cannot change the owner of %s",
                               file->fts_path + strlen(MERGED));
    }
    fts_close(walk);
    tdestroy(exchange.copies, free);
    return done;
}

bool layer_owners(char **words, struct error *error)
{
    if (chdir(words[0]) < 0)
        return error_errno(error, "cannot enter %s", words[0]);
    if (!mount_image(words + 2, error))
        return false;

    unsigned user = id_of_user(words[1]);
    if (user != IDS_USER && !exchange_owners(user, error))
        return false;
    if (umount(MERGED) < 0)
        return error_errno(error, "cannot unmount the image");
    return file_remove_tree(AT_FDCWD, SPARE, error) && layer_seal(error);
}
