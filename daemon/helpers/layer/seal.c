/* Completing a layer, and getting it onto the disk. */
#include "common/fd.h"
#include "common/file.h"
#include "common/path.h"
#include "daemon/helpers/layer/layer.h"
#include "daemon/lib/contract/layer.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <unistd.h>

enum {
    FILE_MODE = 0644
};

bool layer_mark_unflushed(struct error *error)
{
    AUTO_BUFFER struct buffer boot_id = {0};
    return file_read(BOOT_ID_FILE, KIB, &boot_id, error) &&
           file_replace(AT_FDCWD, LAYER_UNFLUSHED, &boot_id, FILE_MODE, FILE_VOLATILE, error);
}

bool layer_write_facts(int dir_fd, const struct json *facts, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    json_write_line(facts, &text);
    return file_replace(dir_fd, LAYER_FACTS, &text, FILE_MODE, FILE_VOLATILE, error);
}

bool layer_seal(struct error *error)
{
    char root[] = LAYER_ROOT;
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_XDEV, NULL);
    if (!walk)
        return error_errno(error, "cannot measure the layer");

    int64_t bytes = 0;
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_F)
            bytes += entry->fts_statp->st_size / (int64_t)entry->fts_statp->st_nlink;
    }
    fts_close(walk);

    AUTO_JSON struct json *facts = json_new(JSON_OBJECT);
    json_set_int(facts, "bytes", bytes);
    return layer_mark_unflushed(error) && layer_write_facts(AT_FDCWD, facts, error);
}

bool layer_adopt(char **words, struct error *error)
{
    if (chdir(words[0]) < 0 || rename(words[1], LAYER_ROOT) < 0)
        return error_errno(error, "cannot move %s into %s", words[1], words[0]);
    return layer_seal(error);
}

bool layer_flush(char **words, struct error *error)
{
    AUTO_CLOSE int dir = open(words[0], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return error_errno(error, "cannot open %s", words[0]);
    if (daemon(0, 0) < 0 || syncfs(dir) < 0)
        return error_errno(error, "cannot flush %s", words[0]);

    for (; *words; words++) {
        AUTO_FREE char *mark = path_join(*words, LAYER_UNFLUSHED);
        unlink(mark);
    }
    return true;
}
