#include "daemon/config/settings_files.h"

#include "common/file.h"
#include "common/path.h"
#include "daemon/lib/yaml.h"

#include <errno.h>
#include <unistd.h>

static struct json *load(struct file_cache *cache, const char *path, struct file_stamp stamp,
                         struct error *error)
{
    struct json *document = file_cache_get(cache, path, &stamp, 1);
    if (!document && (document = yaml_read_file(path, error)))
        file_cache_put(cache, path, &stamp, 1, document);
    return document;
}

/* The file may hold a policy, so a link that has lost it is not the same as having none. */
static bool check_not_dangling(const char *path, struct error *error)
{
    struct stat status;
    return lstat(path, &status) < 0 || stat(path, &status) == 0 ||
           error_set(error, ERROR_INVALID, "%s is a link to nothing; mend or remove it", path);
}

static bool check_absent(const char *dir, const char *path, struct error *error)
{
    AUTO_FREE char *misnamed = path_join(dir, "config.yml");
    if (access(misnamed, F_OK) == 0)
        return error_set(error, ERROR_INVALID, "%s is not read; rename it to %s", misnamed,
                         path_base(path));
    return check_not_dangling(path, error) && check_not_dangling(dir, error);
}

bool settings_files_apply(struct file_cache *cache, const char *profile_dir, const char *home,
                          struct settings *settings, struct error *error)
{
    AUTO_FREE char *dir = path_join(profile_dir, "settings");
    AUTO_FREE char *path = path_join(dir, "config.yaml");
    struct stat status;
    if (stat(path, &status) < 0)
        return errno == ENOENT ? check_absent(dir, path, error)
                               : error_errno(error, "cannot read %s", path);

    AUTO_JSON struct json *document = load(cache, path, file_stamp_from(&status), error);
    return document && (settings_apply(settings, document, SOURCE_USER_FILE, dir, home, error) ||
                        error_wrap(error, "%s", path));
}
