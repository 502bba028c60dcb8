/* --save: a backup beside the project. It has every file, the hidden ones too, so only the user can
 * read it. It takes its name when it is whole. */
#include "common/child.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "common/program.h"
#include "common/text.h"
#include "daemon/changes/view_host.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    SAVE_TIMEOUT_MS = 60 * 60 * 1000
};

static char *free_name(const char *project, const char *extension)
{
    char stamp[sizeof "20270102-081641"];
    time_t now = (time_t)(clock_wall_ms() / 1000);
    struct tm parts;
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &parts));

    char *name = text_printf("%s-backup-%s%s", project, stamp, extension);
    for (unsigned n = 2; access(name, F_OK) == 0; n++) {
        memory_release(&name);
        name = text_printf("%s-backup-%s-%u%s", project, stamp, n, extension);
    }
    return name;
}

static bool write_backup(const char *project, bool zips, const char *draft, struct error *error)
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist env = {0};
    AUTO_FREE char *parent = path_parent(project);
    AUTO_FREE char *name = text_printf("./%s", path_base(project));
    AUTO_FREE char *program =
        program_find(zips ? "zip" : "cp", zips ? "zip" : "coreutils", NULL, error);
    if (!program)
        return false;
    if (zips)
        STRLIST_ADD(&argv, program, "--quiet", "--recurse-paths", "--symlinks", "--no-wild",
                    "--must-match", draft, name);
    else
        STRLIST_ADD(&argv, program, "-a", name, draft);
    strlist_add(&env, "LC_ALL=C.UTF-8");
    struct child_spec spec = {&argv, &env, parent, .timeout_ms = SAVE_TIMEOUT_MS};
    return child_check(&spec, NULL, error) &&
           (chmod(draft, zips ? 0600 : 0700) == 0 || error_errno(error, "cannot protect it"));
}

bool view_save(const char *project, const char *kind, const struct progress *progress,
               struct error *error)
{
    bool zips = text_equal(kind, "zip");
    AUTO_FREE char *backup = free_name(project, zips ? ".zip" : "");
    AUTO_FREE char *draft_dir = text_printf("%s.partial-XXXXXX", backup);
    progress_say(progress, PROGRESS_STEP, "saving %s", backup);
    if (!mkdtemp(draft_dir))
        return error_errno(error, "cannot make a backup beside %s", project);

    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *draft = path_join(draft_dir, zips ? "backup.zip" : "backup");
    bool saved = write_backup(project, zips, draft, error) &&
                 (rename(draft, backup) == 0 || error_errno(error, "cannot name it"));
    file_remove_tree(AT_FDCWD, draft_dir, &ignored);
    if (!saved)
        return error_wrap(error, "cannot save %s, so nothing was started", backup);
    progress_say(progress, PROGRESS_NOTE, "saved %s", backup);
    return true;
}
