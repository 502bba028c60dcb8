/* The guest's user, and its entries in an image's /etc/passwd and /etc/group. Pure. */
#pragma once

#include "common/buffer.h"

#include <stdbool.h>

struct account {
    unsigned id; /* of the user and of its group */
    char *name;
};

/* Root if asked for; else the image's own user, unless that is root; else IDS_USER, named after its
 * home. `image_user` may be NULL. */
void account_choose(struct account *account, bool as_root, const char *image_user, const char *home,
                    const char *passwd);
void account_clear(struct account *account);

/* Each appends the image's file with the account's entry in place of any that has its id. */
void account_edit_passwd(const struct account *account, const char *home, const char *shell,
                         const char *passwd, struct buffer *out);
void account_edit_group(const struct account *account, const char *group, struct buffer *out);
