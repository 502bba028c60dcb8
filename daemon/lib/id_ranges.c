#include "daemon/lib/id_ranges.h"

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#define RANGES_FILE_MAX (16 * MIB)
#define APPARMOR_PROFILE "/share/brig/apparmor/brig"
#define APPARMOR_SWITCH "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"

enum {
    FIRST_SUGGESTED_ID = 100000
};

struct range {
    bool is_ours;
    int64_t start, count;
};

static bool parse_line(char *line, const char *name, unsigned uid, struct range *range)
{
    AUTO_STRLIST struct strlist fields = {0};
    int64_t owner;

    strlist_split(&fields, text_trim(line), ":");
    if (fields.count != 3 || !text_to_int(fields.items[1], 1, UINT32_MAX, &range->start) ||
        !text_to_int(fields.items[2], 1, UINT32_MAX - range->start, &range->count))
        return false;
    range->is_ours =
        text_equal(fields.items[0], name) || text_to_int(fields.items[0], uid, uid, &owner);
    return true;
}

/* On failure, `start` is where a new range would overlap no other. */
bool ranges_parse(const char *text, const char *name, unsigned uid, unsigned count, unsigned *start)
{
    AUTO_STRLIST struct strlist lines = {0};

    *start = FIRST_SUGGESTED_ID;
    strlist_split(&lines, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        struct range range;

        if (!parse_line(lines.items[i], name, uid, &range))
            continue;
        if (range.is_ours && range.count >= count) {
            *start = range.start;
            return true;
        }
        if (range.start + range.count > *start)
            *start = range.start + range.count;
    }
    return false;
}

bool ranges_find(const char *path, unsigned count, unsigned *start, struct error *error)
{
    AUTO_BUFFER struct buffer text = {0};
    char storage[4096];
    struct passwd entry;
    struct passwd *user = NULL;

    if (!file_read(path, RANGES_FILE_MAX, &text, error) && !error_forgive(error, ERROR_NOT_FOUND))
        return false;
    getpwuid_r(geteuid(), &entry, storage, sizeof storage, &user);
    if (ranges_parse(buffer_text(&text), user ? user->pw_name : NULL, geteuid(), count, start))
        return true;

    AUTO_FREE char *range = text_printf("%u-%u", *start, *start + count - 1);
    return error_set(error, ERROR_UNAVAILABLE,
                     "%s gives you no range of %u ids, which a guest's users need; add one with "
                     "`sudo usermod --add-subuids %s --add-subgids %s %s`",
                     path, count, range, range, user ? user->pw_name : "$USER");
}

/* It is below the prefix that this program is installed or built in. */
static char *find_apparmor_profile(void)
{
    AUTO_ERROR struct error ignored = {0};
    AUTO_FREE char *dir = path_self(&ignored);

    for (char *slash; dir && (slash = strrchr(dir, '/'));) {
        *slash = '\0';

        AUTO_FREE char *path = text_printf("%s" APPARMOR_PROFILE, dir);
        if (access(path, F_OK) == 0)
            return STEAL(path);
    }
    return text_copy("/usr" APPARMOR_PROFILE);
}

bool ranges_explain_apparmor(struct error *error)
{
    AUTO_BUFFER struct buffer setting = {0};
    AUTO_ERROR struct error ignored = {0};

    if (geteuid() == 0 || error->code == ERROR_UNAVAILABLE ||
        !file_read(APPARMOR_SWITCH, KIB, &setting, &ignored) || buffer_text(&setting)[0] != '1')
        return false;

    AUTO_FREE char *profile = find_apparmor_profile();
    AUTO_FREE char *word = text_shell_word(profile);
    return error_set(error, ERROR_UNSUPPORTED,
                     "%s; AppArmor restricts user namespaces on this host, so allow them to brig "
                     "alone with `sudo install -m644 %s /etc/apparmor.d/brig && "
                     "sudo apparmor_parser -r /etc/apparmor.d/brig`",
                     error->message, word);
}
