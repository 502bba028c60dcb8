#include "daemon/helpers/bridge/ssh_message.h"

#include "tests/unit/unit.h"

#include <limits.h>
#include <string.h>

#define BYTES(literal) (&(struct buffer){(char[]){literal}, sizeof(literal) - 1})

/* The key "K", with no comment. */
#define IDENTITIES BYTES("\14\0\0\0\1\0\0\0\1K\0\0\0\0")

TEST(only_listing_and_signing_pass)
{
    for (int type = 0; type <= UCHAR_MAX; type++) {
        struct buffer *bare = BYTES("?");
        struct buffer *full = BYTES("?\0\0\0\1K\0\0\0\1D\0\0\0\0");

        bare->data[0] = full->data[0] = (char)type;
        ck_assert_int_eq(ssh_message_classify(bare), type == SSH_AGENT_REQUEST_IDENTITIES
                                                         ? SSH_REQUEST_LIST
                                                         : SSH_REQUEST_REFUSED);
        ck_assert_int_eq(ssh_message_classify(full),
                         type == SSH_AGENT_SIGN_REQUEST ? SSH_REQUEST_SIGN : SSH_REQUEST_REFUSED);
    }
    ck_assert_int_eq(ssh_message_classify(BYTES("\15\377\377\377\377K")), SSH_REQUEST_REFUSED);
}

TEST(the_guests_words_cannot_pose_as_the_question)
{
    AUTO_FREE char *text = ssh_message_describe(
        BYTES("\15\0\0\0\1K\0\0\0\21SSHSIG\0\0\0\7a <b>\n\33\0\0\0\0"), IDENTITIES);

    ck_assert_ptr_nonnull(strstr(text, "sign data for a??b??? with the key SHA256:"));
}

TEST(nobody_is_asked_about_a_key_that_the_agent_lacks)
{
    ck_assert_ptr_null(ssh_message_describe(BYTES("\15\0\0\0\1X\0\0\0\1D\0\0\0\0"), IDENTITIES));
}
