#include "daemon/lib/account.h"

#include "common/path.h"
#include "common/strlist.h"
#include "common/text.h"
#include "daemon/lib/ids.h"

#include <string.h>

#define NAME_START "abcdefghijklmnopqrstuvwxyz_"
#define NAME_REST NAME_START "0123456789-"

enum {
    NAME_LENGTH_MAX = 32,
    NO_ID = -1,
};

/* Both files have lines that start NAME:PASSWORD:ID. */
static int64_t id_of_line(const char *line)
{
    const char *password = strchr(line, ':');
    const char *id = password ? strchr(password + 1, ':') : NULL;
    AUTO_FREE char *text = id ? text_slice(id + 1, strcspn(id + 1, ":")) : NULL;
    int64_t value;

    return text && text_to_int(text, 0, UINT32_MAX, &value) ? value : NO_ID;
}

static int64_t id_of_name(const struct strlist *lines, const char *name)
{
    for (size_t i = 0; i < lines->count; i++) {
        const char *rest = text_after(lines->items[i], name);

        if (rest && *rest == ':')
            return id_of_line(lines->items[i]);
    }
    return NO_ID;
}

static char *name_of_id(const struct strlist *lines, int64_t id)
{
    for (size_t i = 0; i < lines->count; i++)
        if (id_of_line(lines->items[i]) == id)
            return text_slice(lines->items[i], strcspn(lines->items[i], ":"));
    return NULL;
}

static bool is_usable(const struct strlist *lines, const char *name, unsigned id)
{
    if (!name || strspn(name, NAME_START) == 0 || name[strspn(name, NAME_REST)] != '\0' ||
        strlen(name) > NAME_LENGTH_MAX)
        return false;

    int64_t owner = id_of_name(lines, name);
    return owner == id || (owner == NO_ID && !text_equal(name, "root"));
}

static int64_t id_of_image_user(const struct strlist *lines, const char *image_user)
{
    AUTO_FREE char *user = text_slice(image_user, strcspn(image_user, ":"));
    int64_t id;

    if (!text_to_int(user, 0, UINT32_MAX, &id))
        id = id_of_name(lines, user);
    return id > 0 && id < IDS_COUNT ? id : NO_ID;
}

void account_choose(struct account *account, bool as_root, const char *image_user, const char *home,
                    const char *passwd)
{
    AUTO_STRLIST struct strlist lines = {0};

    if (as_root) {
        *account = (struct account){.id = 0, .name = text_copy("root")};
        return;
    }
    strlist_split(&lines, passwd, "\r\n");

    int64_t own_id = image_user ? id_of_image_user(&lines, image_user) : NO_ID;
    AUTO_FREE char *own_name = own_id == NO_ID ? NULL : name_of_id(&lines, own_id);
    const char *const names[] = {own_name, path_base(home), "agent", "brig-agent"};
    size_t choice = 0;

    account->id = own_id == NO_ID ? IDS_USER : own_id;
    while (choice < ARRAY_COUNT(names) - 1 && !is_usable(&lines, names[choice], account->id))
        choice++;
    account->name = text_copy(names[choice]);
}

void account_clear(struct account *account)
{
    memory_release(&account->name);
}

/* Copies all lines but those with the account's id, and root's if the file lacks it. */
static void copy_others(const struct account *account, const struct strlist *lines,
                        const char *root_line, struct buffer *out)
{
    if (account->id != 0 && id_of_name(lines, "root") == NO_ID)
        buffer_add_text(out, root_line);
    for (size_t i = 0; i < lines->count; i++)
        if (id_of_line(lines->items[i]) != account->id)
            buffer_printf(out, "%s\n", lines->items[i]);
}

void account_edit_passwd(const struct account *account, const char *home, const char *shell,
                         const char *passwd, struct buffer *out)
{
    AUTO_STRLIST struct strlist lines = {0};

    strlist_split(&lines, passwd, "\r\n");
    copy_others(account, &lines, "root:*:0:0:root:/root:/bin/sh\n", out);

    /* With "*" for a password, PAM wants no entry in /etc/shadow. */
    buffer_printf(out, "%s:*:%u:%u::%s:%s\n", account->name, account->id, account->id,
                  strpbrk(home, ":\n") ? "/" : home, shell);
}

void account_edit_group(const struct account *account, const char *group, struct buffer *out)
{
    AUTO_STRLIST struct strlist lines = {0};

    strlist_split(&lines, group, "\r\n");
    copy_others(account, &lines, "root:*:0:\n", out);

    bool is_free = account->id == 0 || is_usable(&lines, account->name, account->id);
    buffer_printf(out, "%s%s:*:%u:\n", is_free ? "" : "brig-", account->name, account->id);
}
